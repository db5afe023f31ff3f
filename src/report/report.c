#include "report/report.h"

#include "base/units.h"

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

static void warn_about_ranks(gw_report *report) {
    const gw_trace *trace = report->trace;
    gw_map seen = {0};
    int64_t ranks = 0, repeated = GW_UNKNOWN;
    for (const gw_source *source = trace->sources.at; source < trace->sources.at + trace->sources.count; source++) {
        if (source->rank != GW_UNKNOWN && gw_map_seen(&seen, (uint64_t)source->rank))
            repeated = source->rank;
        ranks = gw_max(ranks, source->ranks);
    }
    if (repeated != GW_UNKNOWN)
        gw_report_warn(report,
                       "Several inputs are rank %lld, so the ranks are not compared, and each input counts as a "
                       "device. Give one file for each rank.",
                       (long long)repeated);
    if (seen.count > 1 && (int64_t)seen.count < ranks)
        gw_report_warn(report, "Only %s of the job's %s are here.", gw_count_words((int64_t)seen.count).text,
                       gw_counted(ranks, "rank").text);
    report->arena.exhausted |= !gw_map_free(&seen);
}

static void warn_about_ratings(gw_report *report) {
    const gw_rating_options *options = &report->options.rating;
    if (*report->ratings.warning.message)
        gw_report_warn(report, "%s. It is ignored; `gpuwhy probe` replaces it.", report->ratings.warning.message);
    for (size_t i = 0; i < options->work_count; i++)
        if (!report->ratings.stated_seen[i])
            gw_report_warn(report, "No kernel is named \"%.*s\", so its --work is not used.",
                           (int)options->works[i].length, options->works[i].kernel);
}

bool gw_report_judge(gw_report *report) {
    if (!word_gaps(report))
        return false;
    for (uint32_t i = 0; i < report->trace->warnings.count; i++)
        gw_report_warn(report, "%s", gw_text(report->trace, report->trace->warnings.at[i]));
    warn_about_ranks(report);
    warn_about_ratings(report);
    gw_give_verdict(report);
    report->evidence = (gw_evidence){report->trace,   &report->causes, &report->window, &report->account,
                                     &report->totals, &report->replay, &report->arena,  &report->ratings};
    return true;
}

static bool replay_run(gw_report *report) {
    if (!gw_graph_make(&report->causes, &report->arena, &report->graph) ||
        !gw_replay_open(&report->graph, &report->arena, &report->replay))
        return false;
    report->replay_ns = gw_replay_run(&report->replay, GW_REPLAY_AS_RECORDED);
    if (report->options.host_speed > 0 && report->verdict) {
        int64_t base = gw_replay_run(&report->replay, GW_REPLAY_UNTRACED);
        gw_edit_host_speed(&report->replay, &report->window, report->options.host_speed);
        int64_t change = gw_replay_run(&report->replay, GW_REPLAY_UNTRACED) - base;
        report->host_speed_ns = gw_max(0, report->window.length + change);
    } else if (report->options.host_speed > 0) {
        gw_report_warn(report, "Without a verdict, the effect of another CPU cannot be told.");
    }
    gw_find(&report->evidence, report->verdict != NULL, report->options.all, &report->findings);
    gw_predict(report);
    return true;
}

static bool rate_kernels(gw_report *report) {
    if (!gw_ratings_make(report->trace, &report->options.rating, &report->arena, &report->ratings))
        return false;
    if (report->account.device_count)
        report->card = report->ratings.cards[report->account.devices[0].device];
    gw_account_fill(&report->account, &report->ratings, &report->window);
    return gw_totals_make(&report->ratings, &report->window, &report->totals);
}

gw_status gw_report_make(const gw_trace *trace, const gw_report_options *options, gw_report *report, gw_error *error) {
    *report =
        (gw_report){.trace = trace, .options = *options, .host_speed_ns = GW_UNKNOWN, .complete = !trace->incomplete};
    gw_status status = gw_select(trace, options->selection, &report->arena, &report->window, error);
    if (status != GW_OK)
        return status;
    if (!gw_causes_make(trace, &report->arena, &report->causes) ||
        !gw_account_make(&report->causes, &report->window, &report->arena, &report->account) || !rate_kernels(report) ||
        !gw_report_judge(report) || !replay_run(report))
        return GW_NO_MEMORY(error);
    gw_measure_profiler(report);
    gw_give_outlook(report);
    return report->arena.exhausted ? GW_NO_MEMORY(error) : GW_OK;
}

void gw_report_free(gw_report *report) {
    gw_account_free(&report->account);
    gw_graph_free(&report->graph);
    gw_totals_free(&report->totals);
    free(report->warnings.at);
    gw_arena_free(&report->arena);
}
