/* Reading inputs, with a progress bar. */
#include "cli/cli.h"

gw_status gw_load(const char *const *paths, size_t count, const gw_arguments *arguments, gw_study *study,
                  gw_error *error) {
    gw_bar bar = gw_bar_start("Reading");
    gw_study_progress progress = {bar.next_draw < INT64_MAX ? gw_bar_bytes : NULL, &bar};
    gw_status status = gw_study_make(paths, count, &arguments->report, progress, study, error);
    gw_bar_end(&bar);
    return status;
}

gw_status gw_load_drawn(const char *const *paths, size_t count, const gw_arguments *arguments, gw_study *study,
                        gw_drawing *drawing, gw_error *error) {
    gw_arguments watched = *arguments;
    *drawing = (gw_drawing){0};
    if (arguments->html || arguments->perfetto)
        watched.report.watcher = (gw_watcher){arguments->html ? gw_watch_for_html : gw_watch_for_perfetto, drawing};
    gw_status status = gw_load(paths, count, &watched, study, error);
    return status == GW_OK ? gw_drawing_check(drawing, error) : status;
}
