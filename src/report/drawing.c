#include "report/drawing.h"

#include "base/temporary.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

void gw_watch_for_html(void *drawing, const gw_report *part, uint32_t index, uint32_t count) {
    gw_drawing *self = drawing;
    gw_sketch_strips(&self->sketch, part, index, count);
    gw_sketch_scenes(&self->sketch, part, index, count);
}

/* It has no name, so nothing is left behind however the program ends. */
static FILE *open_spool(void) {
    char folder[PATH_MAX], path[PATH_MAX + 8];
    if (!gw_make_temporary_folder(folder, sizeof folder))
        return NULL;
    snprintf(path, sizeof path, "%s/events", folder);
    FILE *spool = fopen(path, "w+e");
    int reason = errno;
    unlink(path);
    rmdir(folder);
    errno = reason;
    return spool;
}

/* A lone part is still there when the output is written. */
void gw_watch_for_perfetto(void *drawing, const gw_report *part, uint32_t index, uint32_t count) {
    gw_drawing *self = drawing;
    const gw_window *window = &part->window;
    gw_sketch_scenes(&self->sketch, part, index, count);
    if (window->count) {
        self->windows.start =
            self->windows.end ? gw_min(self->windows.start, window->at[0].start) : window->at[0].start;
        self->windows.end = gw_max(self->windows.end, window->at[window->count - 1].end);
    }
    if (count == 1 || self->spool_error)
        return;
    if (self->spool || (self->spool = open_spool()))
        gw_put_trace_events(part, true, self, self->spool);
    if (!self->spool || fflush(self->spool) != 0 || ferror(self->spool))
        self->spool_error = errno ? errno : EIO;
}

gw_status gw_drawing_check(const gw_drawing *drawing, gw_error *error) {
    if (drawing->spool_error)
        return GW_FAIL(error, GW_ERROR_IO, "cannot keep the events in a temporary file (set TMPDIR): %s",
                       strerror(drawing->spool_error));
    return drawing->sketch.exhausted || drawing->sketch.names.arena.exhausted ? GW_NO_MEMORY(error) : GW_OK;
}

void gw_drawing_free(gw_drawing *drawing) {
    if (drawing->spool)
        fclose(drawing->spool);
    gw_sketch_free(&drawing->sketch);
}
