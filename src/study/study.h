/* From the user's paths to one report. Several parts, such as ranks, are read in parallel and each by itself, so that
 * only their summaries are ever held together. */
#pragma once

#include "report/report.h"

typedef struct {
    gw_trace trace; /* With several parts, it holds only what the report refers to. */
    gw_report report;
} gw_study;

/* Told how far reading has come, by one thread at a time. `total` is GW_UNKNOWN for a pipe. */
typedef struct {
    void (*show)(void *context, int64_t done, int64_t total);
    void *context;
} gw_study_progress;

/* The study is not moved afterwards, and is freed even after a failure. */
gw_status gw_study_make(const char *const *paths, size_t count, const gw_report_options *options,
                        gw_study_progress progress, gw_study *study, gw_error *error);
void gw_study_free(gw_study *study);
