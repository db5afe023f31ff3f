/* Reading inputs, with a progress bar. */
#include "cli/cli.h"

#include "base/units.h"

#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

typedef struct {
    int64_t next_draw;
    bool drawn;
} bar;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * GW_SECOND + time.tv_nsec;
}

static void draw(void *context, int64_t done, int64_t total) {
    bar *self = context;
    if (now() < self->next_draw)
        return;
    self->next_draw = now() + 100 * GW_MS;
    self->drawn = true;
    fputs("\rReading ", stderr);
    for (int i = 0; total > 0 && i < BAR_WIDTH; i++)
        fputs(i < gw_share(done, total) * BAR_WIDTH ? "█" : "░", stderr);
    fprintf(stderr, " %s\033[K", total > 0 ? gw_percent_words(gw_share(done, total)).text : gw_size_words(done).text);
}

gw_status gw_load(const char *const *paths, size_t count, const gw_arguments *arguments, gw_study *study,
                  gw_error *error) {
    bar progress = {.next_draw = now() + 150 * GW_MS};
    gw_status status = gw_study_make(paths, count, &arguments->report,
                                     (gw_study_progress){isatty(STDERR_FILENO) ? draw : NULL, &progress}, study, error);
    if (progress.drawn)
        fputs("\r\033[K", stderr);
    return status;
}
