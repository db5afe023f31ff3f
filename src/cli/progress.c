/* A progress bar on standard error, if that is a terminal and the work takes a while. */
#include "cli/cli.h"

#include "base/now.h"
#include "base/units.h"

#include <unistd.h>

enum { BAR_WIDTH = 30 };

gw_bar gw_bar_start(const char *label) {
    return (gw_bar){.label = label, .next_draw = isatty(STDERR_FILENO) ? gw_monotonic_ns() + 150 * GW_MS : INT64_MAX};
}

static bool begin_drawing(gw_bar *bar) {
    if (gw_monotonic_ns() < bar->next_draw)
        return false;
    bar->next_draw = gw_monotonic_ns() + 100 * GW_MS;
    bar->drawn = true;
    fprintf(stderr, "\r%s ", bar->label);
    return true;
}

void gw_bar_share(void *bar, double share) {
    if (!begin_drawing(bar))
        return;
    for (int i = 0; i < BAR_WIDTH; i++)
        fputs(i < share * BAR_WIDTH ? "█" : "░", stderr);
    fprintf(stderr, " %s\033[K", gw_percent_words(share).text);
}

void gw_bar_bytes(void *bar, int64_t done, int64_t total) {
    if (total > 0)
        gw_bar_share(bar, gw_share(done, total));
    else if (begin_drawing(bar))
        fprintf(stderr, " %s\033[K", gw_size_words(done).text);
}

void gw_bar_end(gw_bar *bar) {
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}
