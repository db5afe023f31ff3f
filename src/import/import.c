#include "import/import.h"

#include "base/text.h"
#include "import/hip_grids.h"
#include "import/nvidia_files.h"
#include "import/operator_work.h"
#include "import/pytorch.h"
#include "import/recording.h"

/* Each device's idle time is set against the host's whole timeline, so the work grows with their product. */
enum { MAX_DEVICES = 4096 };

typedef struct {
    gw_trace *trace;
    gw_error *error;
    gw_recordings *recordings;
    gw_progress progress;
} importer;

static gw_status refuse(const char *start, gw_error *error) {
    static const struct {
        const char *magic, *what;
    } known[] = {
        {"\xff\xfe", "UTF-16 text: convert it with iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "UTF-16 text: convert it with iconv -f UTF-16 -t UTF-8"},
        {"<?xml", "XML. If it is a Visual Profiler session, give the database that nvprof -o wrote"},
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
    return GW_FAIL(
        error, GW_ERROR_FORMAT,
        "unknown format: this is no gpuwhy recording, PyTorch profiler JSON, Nsight Systems export or nvprof database");
}

static gw_status read_content(importer *self, const char *path, gw_input *input, const char *label, bool alone) {
    size_t length;
    const char *start = gw_input_peek(input, &length);
    if (length == 0 && gw_input_fault(input))
        return GW_FAIL(self->error, GW_ERROR_FORMAT, "%s", gw_input_fault(input));
    if (length == 0)
        return GW_FAIL(self->error, GW_ERROR_FORMAT, "the file is empty");
    if (gw_starts_with(start, GW_FORMAT_MAGIC))
        return gw_read_recording(self->recordings, input, label, self->error);
    if (!alone)
        return GW_FAIL(self->error, GW_ERROR_FORMAT, "it is no part of the recording beside it");
    if (gw_starts_with(start, GW_SQLITE_MAGIC))
        return gw_read_sqlite(self->trace, path, input, label, self->error);
    if (gw_starts_with(start, GW_NSYS_REPORT_MAGIC))
        return gw_read_nsys_report(self->trace, path, label, self->error);
    const char *text = start + (gw_starts_with(start, GW_BYTE_ORDER_MARK) ? 3 : 0);
    text += strspn(text, " \t\r\n");
    if (*text == '{' || *text == '[' || text == start + length)
        return gw_read_pytorch(self->trace, input, label, self->error);
    return refuse(start, self->error);
}

static gw_status read_file(importer *self, const char *path, bool alone) {
    gw_input *input;
    gw_status status = gw_input_open(path, self->progress, &input, self->error);
    if (status != GW_OK)
        return status;
    status = read_content(self, path, input, strcmp(path, "-") == 0 ? "standard input" : gw_base_name(path), alone);
    gw_status refusal = gw_input_refusal(input, self->error);
    gw_input_close(input);
    return refusal != GW_OK ? refusal : status;
}

void gw_note_skipped(gw_trace *trace, const char *path, const gw_error *error) {
    gw_trace_warn(trace, "Skipped %s: %s.", gw_base_name(path), error->message);
    trace->incomplete |= gw_is_named_like_trace(path);
}

static gw_status read_files(importer *self, const gw_part *part) {
    gw_status status = GW_OK;
    bool any = false;
    for (const gw_input_file *file = part->files; file < part->files + part->count; file++) {
        status = read_file(self, file->path, part->count == 1);
        any |= status == GW_OK;
        if (status != GW_OK && !(file->in_folder && (status == GW_ERROR_FORMAT || status == GW_ERROR_IO)))
            return status;
        if (status != GW_OK)
            gw_note_skipped(self->trace, file->path, self->error);
    }
    return any ? GW_OK : status;
}

gw_status gw_import(const gw_part *part, gw_progress progress, gw_trace *trace, gw_error *error) {
    *trace = (gw_trace){0};
    importer self = {trace, error, gw_recordings_new(trace), progress};
    if (!self.recordings)
        return GW_NO_MEMORY(error);
    gw_status status = read_files(&self, part);
    gw_recordings_finish(self.recordings);
    if (status == GW_OK && trace->devices.count > MAX_DEVICES)
        status = GW_FAIL(error, GW_ERROR_LIMIT, "it has more devices than the limit of 4,096 for one trace");
    if (status == GW_OK)
        status = gw_trace_finish(trace, error);
    return status == GW_OK && !(gw_correct_hip_grids(trace) && gw_count_operators(trace)) ? GW_NO_MEMORY(error)
                                                                                          : status;
}
