/* Everything that is said about one trace. Each output format is written from this value. */
#pragma once

#include "analyze/account.h"
#include "analyze/totals.h"

#include <stdio.h>

typedef struct {
    gw_selection selection;
} gw_report_options;

typedef struct {
    const gw_trace *trace;
    gw_arena arena;
    gw_window window;
    gw_causes causes;
    gw_account account;
    gw_totals totals;
    const char *verdict; /* NULL if none can be given. */
    bool complete;
    GW_ARRAY(const char *) warnings;
    const char **gap_words; /* For each group of gaps. */
} gw_report;

/* The report refers to the trace, and is freed even after a failure. */
gw_status gw_report_make(const gw_trace *trace, const gw_report_options *options, gw_report *report, gw_error *error);
void gw_report_free(gw_report *report);

void gw_report_warn(gw_report *report, const char *format, ...) GW_PRINTF(2, 3);

/* Words the verdict, and the warnings that follow from the accounts. */
void gw_give_verdict(gw_report *report);

void gw_write_report_text(const gw_report *report, bool colour, FILE *out);
void gw_write_report_json(const gw_report *report, FILE *out);
