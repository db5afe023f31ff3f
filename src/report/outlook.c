/* What the findings add up to, and how far the host's times can be trusted. */
#include "report/report.h"

#include "base/units.h"

#include <inttypes.h>

/* An assumption: what a profiler may spend on each operator, frame or call that it records. */
#define MOST_PER_EVENT (5 * GW_US)

static const char *no_gain(gw_report *report) {
    const gw_account *account = &report->account;
    for (uint32_t i = 0; i < report->findings.shown; i++) {
        const gw_finding *finding = &report->findings.at[i];
        if (finding->guess &&
            (finding->unpriced ? finding->notable : finding->saving_ns >= report->window.length / 20) &&
            report->healthy_once_started)
            return "No change is sure to save time, but the findings below may.";
    }
    if (report->healthy)
        return "The run is healthy: no change was found that would save 1% of it.";
    if (report->healthy_once_started)
        return "After start-up the run is healthy: no change was found that would save 1% of it.";
    if (account->sum.startup_ns / account->device_count < report->window.length / 2 || account->sum.steady_length == 0)
        return "No change was found that is sure to save 1% of the run.";
    return gw_arena_format(&report->arena, "For findings on the steady state alone, add --from %" PRId64 "us.",
                           account->devices[0].steady_start / GW_US);
}

static const char *outlook(gw_report *report) {
    static const char *const numbers[] = {"two", "three", "four", "five", "six", "seven", "eight", "nine"};
    const gw_findings *findings = &report->findings;
    int64_t length = report->window.length, saving = findings->total_saving_ns;
    size_t changes = (size_t)__builtin_popcount(findings->in_total);
    if (saving == GW_UNKNOWN)
        return NULL;
    if (saving < gw_max(1, length / 100) || changes == 0)
        return no_gain(report);
    const char *subject = changes == 1 ? "The change below"
                          : changes - 2 < GW_COUNT(numbers)
                              ? gw_arena_format(&report->arena, "The %s changes below", numbers[changes - 2])
                              : "The changes below";
    int64_t left = gw_max(1, length - saving);
    return gw_arena_format(&report->arena, "%s would take %s to about %s (%.*fx).", subject,
                           length == report->trace->wall ? "the run" : "this part of the run", gw_time_words(left).text,
                           gw_share(length, left) < 1.2 ? 2 : 1, gw_share(length, left));
}

static bool is_idle_at(const gw_report *report, uint32_t thread, int64_t time) {
    uint32_t source = gw_thread_source(report->trace, thread);
    return !report->trace->sources.at[source].whole_run && gw_window_touches(&report->window, time, time) &&
           !gw_window_touches(&report->causes.busy[source], time, time);
}

/* A recording measures its own cost. Another tool's trace does not, so only its number of events can be gone by. */
void gw_measure_profiler(gw_report *report) {
    const gw_trace *trace = report->trace;
    int64_t events = 0,
            gaps = gw_add(report->account.sum.time_ns[GW_TIME_HOST], report->account.sum.time_ns[GW_TIME_LAUNCH]);
    for (uint32_t i = 0; i < report->account.groups.count; i++)
        if (report->account.groups.at[i].activity.what == GW_DATA_LOADER)
            gaps -= report->account.groups.at[i].total_ns;
    if (!report->verdict || gaps / report->account.device_count < report->window.length / 5)
        return;
    for (uint32_t i = 0; i < trace->spans.count; i++)
        events += is_idle_at(report, trace->spans.at[i].thread, trace->spans.at[i].start);
    for (uint32_t i = 0; i < trace->calls.count; i++)
        events += is_idle_at(report, trace->calls.at[i].thread, trace->calls.at[i].start);
    if (events * MOST_PER_EVENT >= gaps / 10 && events > 0)
        report->event_spacing_ns = gw_max(1, gaps / events);
}

void gw_give_outlook(gw_report *report) {
    report->outlook = outlook(report);
    if (report->event_spacing_ns && report->verdict)
        gw_report_warn(report,
                       "The profiler's own overhead may explain part of the host's time: it recorded an event every %s "
                       "while the device was idle. Time the program without it before you count on these savings.",
                       gw_time_words(report->event_spacing_ns).text);
}
