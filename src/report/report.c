#include "report/report.h"

#include <stdlib.h>

void gw_report_warn(gw_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *warning = gw_arena_vformat(&report->arena, format, arguments);
    va_end(arguments);
    report->arena.exhausted |= !GW_PUSH(report->warnings, warning);
}

static bool word_gaps(gw_report *report) {
    report->gap_words = gw_arena_array(&report->arena, report->account.groups.count, sizeof *report->gap_words);
    for (uint32_t i = 0; report->gap_words && i < report->account.groups.count; i++)
        report->gap_words[i] = gw_activity_words(report->trace, report->account.groups.at[i].activity, &report->arena);
    return report->gap_words != NULL;
}

gw_status gw_report_make(const gw_trace *trace, const gw_report_options *options, gw_report *report, gw_error *error) {
    *report = (gw_report){.trace = trace, .complete = !trace->incomplete};
    gw_status status = gw_select(trace, options->selection, &report->arena, &report->window, error);
    if (status != GW_OK)
        return status;
    if (!gw_causes_make(trace, &report->arena, &report->causes) ||
        !gw_account_make(&report->causes, &report->window, &report->arena, &report->account) ||
        !gw_totals_make(trace, &report->window, &report->totals) || !word_gaps(report))
        return GW_NO_MEMORY(error);
    for (uint32_t i = 0; i < trace->warnings.count; i++)
        gw_report_warn(report, "%s", gw_text(trace, trace->warnings.at[i]));
    gw_give_verdict(report);
    return report->arena.exhausted ? GW_NO_MEMORY(error) : GW_OK;
}

void gw_report_free(gw_report *report) {
    gw_account_free(&report->account);
    gw_totals_free(&report->totals);
    free(report->warnings.at);
    gw_arena_free(&report->arena);
}
