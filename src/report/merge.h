/* Folds the reports of parts into one. Their clocks need not agree: each is laid from its own start. */
#pragma once

#include "report/report.h"

/* What is kept of a part's report, besides its accounts and totals. */
typedef struct {
    const char *name;
    int64_t length;
    int64_t own_ns; /* Its steady state without the waiting for other ranks. */
    int64_t host_speed_ns;
    uint32_t first_device, device_count;
    gw_findings findings;
    gw_prediction *predictions; /* For each target. */
} gw_merged_part;

typedef struct {
    gw_trace *trace;
    gw_report *report;
    GW_ARRAY(gw_merged_part) parts;
    GW_ARRAY(gw_device_account) devices;
    gw_map groups, kernels, warnings;
    int64_t unlisted_warnings;
    bool ranks_wait; /* Some part waits for the others, so all of them go at the pace of the slowest. */
} gw_merge;

/* The trace and the report start zeroed, and are their owner's to free. */
void gw_merge_open(gw_merge *merge, gw_trace *trace, gw_report *report, const gw_report_options *options);
void gw_merge_add(gw_merge *merge, const gw_report *part, const char *label);

/* Finishes the report and releases the merge. False if memory ran out at any point. */
bool gw_merge_close(gw_merge *merge);

/* The steps of those two, in files of their own. */
void gw_merge_totals(gw_merge *merge, const gw_report *part);
void gw_merge_findings(gw_merge *merge);

/* A part's name as one of the merged trace. */
static inline gw_name gw_merged_name(gw_merge *merge, const gw_report *part, gw_name name) {
    return gw_intern_text(&merge->trace->names, gw_text(part->trace, name));
}
