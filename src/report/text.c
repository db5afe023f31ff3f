/* The report for people: one screen, the verdict first. */
#include "base/text.h"
#include "base/units.h"
#include "report/ceilings.h"
#include "report/text_findings.h"
#include "report/text_tables.h"
#include "report/wording.h"

enum { BAR_WIDTH = 40, SHOWN_WARNINGS = 6 };

static void put_title(const gw_page *page, const gw_report *report) {
    gw_subject subject = gw_subject_of(report);
    gw_put_text(page->out, subject.title, 40);
    if (subject.device) {
        fprintf(page->out, "   %s", subject.count.text);
        gw_put_text(page->out, subject.device, 40);
    }
    fprintf(page->out, "   %s%s%s%s\n\n", subject.length.text, *subject.steps.text ? "   " : "", subject.steps.text,
            report->complete ? "" : "   (incomplete)");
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

/* With several devices, the mean. */
static void put_bars(const gw_page *page, const gw_report *report) {
    gw_time_kind order[GW_TIME_KINDS];
    fputc('\n', page->out);
    for (size_t i = 0, count = gw_order_times(report, order); i < count; i++)
        put_bar(page, order[i], report->account.sum.time_ns[order[i]] / report->account.device_count,
                report->window.length);
}

static void put_line(const gw_page *page, const char *indent, const char *text) {
    if (*text)
        fprintf(page->out, "%s%s\n", indent, text);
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
    gw_page_paragraph(&page, GW_STYLE_STRONG, 0, gw_verdict_words(report));
    if (report->account.device_count) {
        if (report->outlook)
            gw_page_paragraph(&page, GW_STYLE_PLAIN, 0, report->outlook);
        put_line(&page, "", gw_host_speed_words(report).text);
        put_bars(&page, report);
        put_line(&page, "  ", gw_fill_words(report).text);
        put_line(&page, "  ", gw_startup_words(report).text);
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
