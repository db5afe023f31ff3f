#include "import/inputs.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "trace/format.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    gw_inputs *inputs;
    gw_error *error;
    gw_map inodes;
} lister;

static gw_status add_file(lister *self, const char *path, const struct stat *info, bool in_folder) {
    gw_inputs *inputs = self->inputs;
    if (S_ISREG(info->st_mode) && gw_map_seen(&self->inodes, gw_hash_mix(info->st_dev, info->st_ino)))
        return GW_OK;
    inputs->bytes = S_ISREG(info->st_mode) && inputs->bytes != GW_UNKNOWN ? inputs->bytes + info->st_size : GW_UNKNOWN;
    return GW_PUSH(inputs->files, (gw_input_file){path, in_folder}) ? GW_OK : GW_NO_MEMORY(self->error);
}

/* The only folders that are entered are the ranks' own, one level down. */
static gw_status add_folder(lister *self, const char *folder, bool outermost) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return GW_FAIL(self->error, GW_ERROR_IO, "%s: %s", folder, strerror(errno));
    gw_status status = GW_OK;
    bool any = !outermost;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *path = gw_arena_format(&self->inputs->arena, "%s/%s", folder, name);
        struct stat info;
        bool usable = status == GW_OK && name[0] != '.' && stat(path, &info) == 0;
        bool rank = usable && outermost && S_ISDIR(info.st_mode) && gw_starts_with(name, "rank");
        if (rank || (usable && S_ISREG(info.st_mode))) {
            status = rank ? add_folder(self, path, false) : add_file(self, path, &info, true);
            any = true;
        }
        free(entries[i]);
    }
    free(entries);
    return any ? status : GW_FAIL(self->error, GW_ERROR_FORMAT, "%s: the folder holds no files", folder);
}

static gw_status add_path(lister *self, const char *path) {
    struct stat info = {0};
    if (strcmp(path, "-") != 0 && stat(path, &info) != 0)
        return GW_FAIL(self->error, GW_ERROR_IO, "%s: %s", path, strerror(errno));
    return S_ISDIR(info.st_mode) ? add_folder(self, path, true) : add_file(self, path, &info, false);
}

static bool is_recorded(const gw_input_file *file) {
    return strstr(gw_base_name(file->path), GW_FORMAT_SUFFIX) != NULL;
}

static bool are_neighbours(const gw_input_file *a, const gw_input_file *b) {
    size_t length = (size_t)(gw_base_name(a->path) - a->path);
    return gw_base_name(b->path) == b->path + length && memcmp(a->path, b->path, length) == 0;
}

static const char *label_of(gw_inputs *inputs, const gw_input_file *file, bool folder) {
    const char *name = gw_base_name(file->path);
    if (!folder || name == file->path)
        return strcmp(file->path, "-") == 0 ? "standard input" : name;
    return gw_base_name(gw_arena_copy(&inputs->arena, file->path, (size_t)(name - 1 - file->path)));
}

/* The files of a recording belong together, with whatever else lies in its folder. */
static bool group_files(gw_inputs *inputs) {
    const gw_input_file *files = inputs->files.at;
    for (uint32_t first = 0, end; first < inputs->files.count; first = end) {
        bool recording = false;
        for (end = first; end < inputs->files.count && are_neighbours(&files[first], &files[end]); end++)
            recording |= is_recorded(&files[end]);
        for (uint32_t i = first, count = recording ? end - first : 1; i < end; i += count)
            if (!GW_PUSH(inputs->parts, (gw_part){label_of(inputs, &files[i], recording), &files[i], count}))
                return false;
    }
    return true;
}

static const char *title_of(gw_inputs *inputs, const char *const *paths, size_t count) {
    size_t length = strlen(paths[0]);
    while (length > 1 && paths[0][length - 1] == '/')
        length--;
    const char *first =
        label_of(inputs, &(gw_input_file){gw_arena_copy(&inputs->arena, paths[0], length), false}, false);
    return count == 1 ? first : gw_arena_format(&inputs->arena, "%s and %zu more", first, count - 1);
}

gw_status gw_list_inputs(const char *const *paths, size_t count, gw_inputs *inputs, gw_error *error) {
    *inputs = (gw_inputs){0};
    lister self = {.inputs = inputs, .error = error};
    gw_status status = count ? GW_OK : GW_FAIL(error, GW_ERROR_ARGUMENT, "no input was given");
    for (size_t i = 0; i < count && status == GW_OK; i++)
        status = add_path(&self, paths[i]);
    bool kept = gw_map_free(&self.inodes);
    if (status != GW_OK)
        return status;
    if (inputs->files.count == 0)
        return GW_FAIL(error, GW_ERROR_FORMAT, "%s: the folder holds no files", paths[0]);
    inputs->title = title_of(inputs, paths, count);
    return kept && group_files(inputs) && !inputs->arena.exhausted ? GW_OK : GW_NO_MEMORY(error);
}

void gw_inputs_free(gw_inputs *inputs) {
    free(inputs->files.at);
    free(inputs->parts.at);
    gw_arena_free(&inputs->arena);
}

bool gw_is_named_like_trace(const char *path) {
    return gw_contains_any(gw_base_name(path),
                           (const char *[]){".json", ".gz", ".zst", ".sqlite", ".nvvp", GW_FORMAT_SUFFIX, NULL});
}
