/* The report for people: one screen, the verdict first. */
#include "base/text.h"
#include "base/units.h"
#include "report/ceilings.h"
#include "report/text_findings.h"
#include "report/text_tables.h"

enum { BAR_WIDTH = 40, SHOWN_WARNINGS = 6 };

static void put_title(const gw_page *page, const gw_report *report) {
    const gw_trace *trace = report->trace;
    const gw_account *account = &report->account;
    gw_put_text(page->out, gw_text(trace, trace->title), 40);
    if (account->device_count) {
        gw_name name = trace->devices.at[account->devices[0].device].name;
        for (uint32_t i = 1; i < account->device_count; i++)
            name = trace->devices.at[account->devices[i].device].name == name ? name : 0;
        fputs("   ", page->out);
        if (account->device_count > 1)
            fprintf(page->out, "%u %s", account->device_count, name ? "× " : "devices");
        gw_put_text(page->out, name || account->device_count > 1 ? gw_text(trace, name) : "unnamed device", 40);
    }
    fprintf(page->out, "   %s", gw_time_words(report->window.length).text);
    if (report->window.length != trace->wall)
        fprintf(page->out, " of %s", gw_time_words(trace->wall).text);
    if (report->totals.steps > 1)
        fprintf(page->out, "   %s of %s", gw_counted(report->totals.steps, "step").text,
                gw_time_words(report->totals.step_ns).text);
    fprintf(page->out, "%s\n\n", report->complete ? "" : "   (incomplete)");
}

static void put_bar(const gw_page *page, gw_time_kind kind, int64_t ns, int64_t whole) {
    fputs("  ", page->out);
    gw_page_left(page, gw_time_label(kind), 14);
    gw_page_right(page, gw_time_words(ns).text, 8);
    gw_page_right(page, gw_percent_words(gw_share(ns, whole)).text, 6);
    int blocks = (int)(gw_share(ns, whole) * BAR_WIDTH * 2 + 1) / 2;
    gw_page_style(page, kind == GW_TIME_KERNEL        ? GW_STYLE_GOOD
                        : kind == GW_TIME_UNEXPLAINED ? GW_STYLE_FAINT
                                                      : GW_STYLE_WARNING);
    for (int i = 0; i < blocks; i++)
        fputs(i ? "█" : "  █", page->out);
    gw_page_style(page, GW_STYLE_PLAIN);
    fputc('\n', page->out);
}

/* Kernels first, then the rest by size. With several devices, the mean. */
static void put_bars(const gw_page *page, const gw_report *report) {
    const gw_account *account = &report->account;
    bool shown[GW_TIME_KINDS] = {false};
    fputc('\n', page->out);
    for (gw_time_kind next = GW_TIME_KERNEL; !shown[next];) {
        int64_t each = account->sum.time_ns[next] / account->device_count;
        if (next != GW_TIME_KERNEL && each <= report->window.length / 500)
            break;
        put_bar(page, next, each, report->window.length);
        shown[next] = true;
        for (gw_time_kind kind = 0; kind < GW_TIME_KINDS; kind++)
            if (!shown[kind] && (shown[next] || account->sum.time_ns[kind] > account->sum.time_ns[next]))
                next = kind;
    }
}

static void put_startup(const gw_page *page, const gw_report *report) {
    const gw_device_account *sum = &report->account.sum;
    int64_t devices = report->account.device_count;
    if (sum->startup_ns / devices <= report->window.length / 100 || sum->steady_length == 0)
        return;
    fprintf(page->out, "  Start-up took %s. In the steady state after it (%s), kernels ran %s of the time.\n",
            gw_time_words(sum->startup_ns / devices).text, gw_time_words(sum->steady_length / devices).text,
            gw_percent_words(gw_share(sum->steady_ns[GW_TIME_KERNEL], sum->steady_length)).text);
}

static void put_outlook(const gw_page *page, const gw_report *report) {
    if (report->outlook)
        gw_page_paragraph(page, GW_STYLE_PLAIN, 0, report->outlook);
    if (report->host_speed_ns != GW_UNKNOWN)
        fprintf(page->out, "With a CPU %g times as fast, it would take about %s: %.2f times as long.\n",
                report->options.host_speed, gw_time_words(report->host_speed_ns).text,
                gw_share(report->host_speed_ns, report->window.length));
}

static void put_warnings(const gw_page *page, const gw_report *report) {
    if (report->warnings.count)
        gw_page_heading(page, "Warnings");
    for (uint32_t i = 0; i < report->warnings.count && i < SHOWN_WARNINGS; i++)
        gw_page_paragraph(page, GW_STYLE_WARNING, 2, report->warnings.at[i]);
    if (report->warnings.count > SHOWN_WARNINGS)
        fprintf(page->out, "  %u more are in the output of --format json.\n", report->warnings.count - SHOWN_WARNINGS);
}

void gw_write_report_text(const gw_report *report, bool colour, FILE *out) {
    const gw_page page = {out, colour};
    put_title(&page, report);
    gw_page_paragraph(&page, GW_STYLE_STRONG, 0,
                      report->verdict                ? report->verdict
                      : report->account.device_count ? "No verdict can be given: see the warnings."
                                                     : "No verdict can be given: no device work was recorded.");
    if (report->account.device_count) {
        put_outlook(&page, report);
        put_bars(&page, report);
        gw_put_fill(&page, report);
        put_startup(&page, report);
        gw_put_findings(&page, report);
        gw_put_device_table(&page, report);
        gw_put_gap_table(&page, report);
        gw_put_kernel_table(&page, report);
        gw_put_ceiling_table(&page, report);
        gw_put_copy_table(&page, report);
    }
    put_warnings(&page, report);
    gw_put_further_reading(&page, report);
}
