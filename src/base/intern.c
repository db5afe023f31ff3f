#include "base/intern.h"

#include "base/hash.h"

#include <stdlib.h>

gw_name gw_intern(gw_names *names, const char *text, size_t length) {
    if (length == 0)
        return 0;
    uint64_t key = gw_hash(text, length, 0);
    /* Texts whose hashes collide take the following keys. */
    for (uint32_t index; (index = gw_map_get(&names->by_hash, key)) != GW_NONE; key++) {
        gw_slice known = names->texts.at[index];
        if (known.length == length && memcmp(known.text, text, length) == 0)
            return index + 1;
    }
    const char *copy = gw_arena_copy(&names->arena, text, length);
    if (!names->arena.exhausted && GW_PUSH(names->texts, (gw_slice){copy, length})) {
        gw_map_put(&names->by_hash, key, names->texts.count - 1);
        if (!names->by_hash.exhausted)
            return names->texts.count;
    }
    names->arena.exhausted = true;
    return 0;
}

gw_name gw_intern_text(gw_names *names, const char *text) {
    return gw_intern(names, text, strlen(text));
}

void gw_names_free(gw_names *names) {
    gw_arena_free(&names->arena);
    gw_map_free(&names->by_hash);
    free(names->texts.at);
    *names = (gw_names){0};
}
