#include "import/import.h"

#include "base/text.h"
#include "import/pytorch.h"
#include "import/recording.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    const char *path;
    bool in_folder; /* The user did not name it, so it may be no trace at all. */
} input_file;

typedef struct {
    gw_trace *trace;
    gw_error *error;
    gw_arena arena;
    GW_ARRAY(input_file) files;
    gw_map inodes;
    gw_recordings *recordings;
    gw_import_progress progress;
    int64_t done, total;
    size_t read_count;
} importer;

static gw_status add_file(importer *self, const char *path, const struct stat *info, bool in_folder) {
    if (S_ISREG(info->st_mode) && gw_map_seen(&self->inodes, (uint64_t)info->st_dev << 44 ^ info->st_ino))
        return GW_OK;
    self->total = S_ISREG(info->st_mode) && self->total != GW_UNKNOWN ? self->total + info->st_size : GW_UNKNOWN;
    return GW_PUSH(self->files, (input_file){path, in_folder}) ? GW_OK : GW_NO_MEMORY(self->error);
}

static gw_status add_folder(importer *self, const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return GW_FAIL(self->error, GW_ERROR_IO, "%s: %s", folder, strerror(errno));
    gw_status status = GW_OK;
    bool any = false;
    for (int i = 0; i < count; i++) {
        const char *path = gw_arena_format(&self->arena, "%s/%s", folder, entries[i]->d_name);
        struct stat info;
        if (status == GW_OK && entries[i]->d_name[0] != '.' && stat(path, &info) == 0 && S_ISREG(info.st_mode)) {
            status = add_file(self, path, &info, true);
            any = true;
        }
        free(entries[i]);
    }
    free(entries);
    return any ? status : GW_FAIL(self->error, GW_ERROR_FORMAT, "%s: the folder holds no files", folder);
}

static gw_status add_path(importer *self, const char *path) {
    struct stat info = {0};
    if (strcmp(path, "-") != 0 && stat(path, &info) != 0)
        return GW_FAIL(self->error, GW_ERROR_IO, "%s: %s", path, strerror(errno));
    return S_ISDIR(info.st_mode) ? add_folder(self, path) : add_file(self, path, &info, false);
}

static void advance(void *context, int64_t bytes) {
    importer *self = context;
    self->done += bytes;
    if (self->progress.show)
        self->progress.show(self->progress.context, self->done, self->total);
}

static gw_status refuse(const char *start, gw_error *error) {
    static const struct {
        const char *magic, *what;
    } known[] = {
        {"SQLite format 3", "an SQLite database, which this version cannot read"},
        {"NVIDIA Tegra Profiler", "an Nsight Systems report, which this version cannot read"},
        {"\xff\xfe", "UTF-16 text: convert it with iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "UTF-16 text: convert it with iconv -f UTF-16 -t UTF-8"},
        {"PK\x03\x04", "a zip archive: unpack it first"},
        {"\x1f\x8b", "compressed twice: unpack it first"},
        {"BZh", "compressed with bzip2: unpack it first, or use gzip or zstd"},
        {"\xfd\x37zXZ", "compressed with xz: unpack it first, or use gzip or zstd"},
        {"\177ELF", "a program: to record it, use gpuwhy run -- PROGRAM"},
        {"version https://git-lfs", "a Git LFS pointer: fetch the trace with git lfs pull"},
    };
    for (size_t i = 0; i < GW_COUNT(known); i++)
        if (gw_starts_with(start, known[i].magic))
            return GW_FAIL(error, GW_ERROR_FORMAT, "this is %s", known[i].what);
    return GW_FAIL(error, GW_ERROR_FORMAT,
                   "unknown format: this is neither a gpuwhy recording nor PyTorch profiler JSON");
}

static gw_status read_content(importer *self, gw_input *input, const char *label) {
    size_t length;
    const char *start = gw_input_peek(input, &length);
    if (length == 0 && gw_input_fault(input))
        return GW_FAIL(self->error, GW_ERROR_FORMAT, "%s", gw_input_fault(input));
    if (length == 0)
        return GW_FAIL(self->error, GW_ERROR_FORMAT, "the file is empty");
    if (gw_starts_with(start, GW_FORMAT_MAGIC))
        return gw_read_recording(self->recordings, input, label, self->error);
    const char *text = start + (gw_starts_with(start, "\xef\xbb\xbf") ? 3 : 0);
    text += strspn(text, " \t\r\n");
    if (*text == '{' || *text == '[' || text == start + length)
        return gw_read_pytorch(self->trace, input, label, self->error);
    return refuse(start, self->error);
}

static gw_status read_file(importer *self, const input_file *file) {
    const char *shown = strcmp(file->path, "-") == 0 ? "standard input" : file->path;
    gw_input *input;
    gw_status status = gw_input_open(file->path, (gw_progress){advance, self}, &input, self->error);
    if (status == GW_OK) {
        status = read_content(self, input, gw_base_name(shown));
        gw_input_close(input);
    }
    self->read_count += status == GW_OK;
    if (status == GW_OK)
        return GW_OK;
    if (file->in_folder && (status == GW_ERROR_FORMAT || status == GW_ERROR_IO)) {
        gw_trace_warn(self->trace, "Skipped %s: %s.", gw_base_name(shown), self->error->message);
        self->trace->incomplete |=
            gw_contains_any(gw_base_name(shown), (const char *[]){".json", ".gz", ".zst", GW_FORMAT_SUFFIX, NULL});
        status = GW_OK;
    }
    gw_error_prefix(self->error, shown);
    return status;
}

static gw_status read_all(importer *self, const char *const *paths, size_t count) {
    gw_status status = GW_OK;
    for (size_t i = 0; i < count && status == GW_OK; i++)
        status = add_path(self, paths[i]);
    for (uint32_t i = 0; i < self->files.count && status == GW_OK; i++)
        status = read_file(self, &self->files.at[i]);
    if (status == GW_OK && self->read_count == 0) {
        gw_error_prefix(self->error, "no file in the folder is a trace");
        return GW_ERROR_FORMAT;
    }
    return status;
}

gw_status gw_import(const char *const *paths, size_t count, gw_import_progress progress, gw_trace *trace,
                    gw_error *error) {
    *trace = (gw_trace){0};
    if (count == 0)
        return GW_FAIL(error, GW_ERROR_ARGUMENT, "no input was given");
    importer self = {.trace = trace, .error = error, .progress = progress, .recordings = gw_recordings_new(trace)};
    if (!self.recordings)
        return GW_NO_MEMORY(error);
    gw_status status = read_all(&self, paths, count);
    gw_recordings_finish(self.recordings);
    if (!trace->title) {
        const char *first = strcmp(paths[0], "-") == 0 ? "standard input" : gw_base_name(paths[0]);
        trace->title = gw_intern_text(
            &trace->names, count == 1 ? first : gw_arena_format(&self.arena, "%s and %zu more", first, count - 1));
    }
    trace->exhausted |= !gw_map_free(&self.inodes) || self.arena.exhausted;
    free(self.files.at);
    gw_arena_free(&self.arena);
    return status == GW_OK ? gw_trace_finish(trace, error) : status;
}
