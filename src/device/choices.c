#include "device/choices.h"

#include "base/files.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t choice_key(const gw_device *device, const char *key, gw_path *path) {
    char name[64];
    uint64_t hash = gw_hash(device->name, strlen(device->name), (uint64_t)device->info.multiprocessors);
    hash = gw_hash(key, strlen(key), gw_hash(device->driver, strlen(device->driver), hash));
    snprintf(name, sizeof name, "choices/%016llx", (unsigned long long)hash);
    if (path && !gw_cache_path(name, path))
        path->text[0] = '\0';
    return hash;
}

uint32_t gw_recall_choice(gw_queue *queue, const char *key, const char *const *names, size_t count) {
    uint32_t index = gw_map_get(&queue->choices, choice_key(queue->device, key, NULL));
    if (index != GW_NONE)
        return index;
    gw_path path;
    size_t size;
    uint64_t hash = choice_key(queue->device, key, &path);
    char *stored = gw_read_file(path.text, 64, &size);
    for (uint32_t i = 0; stored && i < count; i++)
        if (strcmp(stored, names[i]) == 0)
            gw_map_put(&queue->choices, hash, index = i);
    free(stored);
    return index;
}

void gw_keep_choice(gw_queue *queue, const char *key, const char *name, uint32_t index) {
    gw_path path;
    uint64_t hash = choice_key(queue->device, key, &path);
    gw_map_put(&queue->choices, hash, index);
    if (*path.text)
        gw_replace_file(path.text, name, strlen(name));
}
