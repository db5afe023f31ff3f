/* Everything that is said about one trace. Each output format is written from this value. */
#pragma once

#include "report/prediction.h"
#include "rules/findings.h"

#include <stdio.h>

struct gw_report;

/* Is shown the report on each of `count` parts, in their order and one at a time, while its events are still there. */
typedef struct {
    void (*see)(void *context, const struct gw_report *part, uint32_t index, uint32_t count);
    void *context;
} gw_watcher;

typedef struct {
    gw_selection selection;
    bool all;          /* Show findings however little they save. */
    double host_speed; /* Also replay with a CPU this many times as fast, unless it is 0. */
    gw_rating_options rating;
    const gw_card *targets; /* Also replay on these. */
    size_t target_count;
    gw_watcher watcher; /* Optional. */
} gw_report_options;

typedef struct gw_report {
    const gw_trace *trace;
    gw_report_options options;
    gw_arena arena;
    gw_window window;
    gw_causes causes;
    gw_account account;
    gw_ratings ratings; /* A merged report has only their `stated_seen` and `warning`. */
    gw_card card;       /* Of the first device. */
    gw_totals totals;
    gw_graph graph;
    gw_replay replay;
    gw_evidence evidence;
    gw_findings findings;
    gw_predictions predictions;
    int64_t replay_ns;             /* The whole trace, replayed with no edit. */
    int64_t host_speed_ns;         /* The window with the other CPU, or GW_UNKNOWN. */
    int64_t event_spacing_ns;      /* Between a profiler's events while the device idles, if they are dense; or 0. */
    const char *verdict, *outlook; /* NULL if none can be given. */
    bool merged;                   /* It is made of other reports, and has no causes, graph or replay of its own. */
    bool complete, healthy, healthy_once_started;
    GW_ARRAY(const char *) warnings;
    const char **gap_words; /* For each group of gaps. */
} gw_report;

/* The report refers to the trace and to itself, so it is not moved. It is freed even after a failure. */
gw_status gw_report_make(const gw_trace *trace, const gw_report_options *options, gw_report *report, gw_error *error);
void gw_report_free(gw_report *report);

void gw_report_warn(gw_report *report, const char *format, ...) GW_PRINTF(2, 3);

/* Once the accounts and totals stand: words the gaps, takes over the warnings and gives the verdict. */
bool gw_report_judge(gw_report *report);

/* Words the verdict, and the warnings that follow from the accounts. */
void gw_give_verdict(gw_report *report);

/* Sets `event_spacing_ns`. */
void gw_measure_profiler(gw_report *report);

/* Words what the findings would achieve together. */
void gw_give_outlook(gw_report *report);

void gw_write_report_text(const gw_report *report, bool colour, FILE *out);
void gw_write_report_json(const gw_report *report, FILE *out);
