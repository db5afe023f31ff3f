/* A comparison of two runs, for people. */
#include "base/demangle.h"
#include "base/text.h"
#include "base/units.h"
#include "report/diff.h"
#include "report/page.h"

enum { NAME_WIDTH = 42, KERNEL_ROWS = 6 };

static void put_times(const gw_page *page, const char *name, const int64_t *ns) {
    fputs("  ", page->out);
    gw_page_left(page, name, NAME_WIDTH);
    for (int side = 0; side < 2; side++)
        gw_page_right(page, ns[side] == GW_UNKNOWN ? "-" : gw_time_words(ns[side]).text, 10);
}

static void put_change(const gw_page *page, const char *name, const int64_t *ns) {
    put_times(page, name, ns);
    gw_page_right(page, gw_change_words(ns).text, 11);
}

static void put_categories(const gw_page *page, const gw_diff *diff) {
    gw_page_heading(page, diff->per_step
                              ? "Time, for each step                             before     after     change"
                              : "Time                                            before     after     change");
    for (gw_time_kind kind = 0; kind < GW_TIME_KINDS; kind++) {
        if (!gw_diff_shows(diff, kind))
            continue;
        put_change(page, gw_time_label(kind), diff->categories[kind].ns);
        fputc('\n', page->out);
    }
}

static void put_findings(const gw_page *page, const gw_diff *diff) {
    if (diff->finding_count)
        gw_page_heading(page, "Findings, with their predicted savings          before     after");
    for (const gw_diff_finding *row = diff->findings; row < diff->findings + diff->finding_count; row++) {
        put_times(page, gw_rule_code(row->rule), row->saving_ns);
        gw_page_last(page, row->status, 20);
    }
}

static void put_kernels(const gw_page *page, const gw_diff *diff) {
    if (diff->kernels.count)
        gw_page_heading(page, "Kernels that changed most                       before     after     change  launches");
    for (uint32_t i = 0; i < diff->kernels.count && i < KERNEL_ROWS; i++) {
        const gw_diff_row *row = &diff->kernels.at[i];
        char label[512], counts[128];
        gw_readable_function(row->name, NAME_WIDTH, label, sizeof label);
        snprintf(counts, sizeof counts, "%s, %s", gw_count_words(row->count[0]).text,
                 gw_count_words(row->count[1]).text);
        put_change(page, label, row->ns);
        gw_page_last(page, counts, 23);
    }
}

void gw_write_diff_text(const gw_diff *diff, bool colour, FILE *out) {
    const gw_page page = {out, colour};
    for (int side = 0; side < 2; side++) {
        const gw_trace *trace = diff->reports[side]->trace;
        fputs(side ? "   after: " : "before: ", out);
        gw_put_text(out, gw_text(trace, trace->title), 40);
    }
    fputs("\n\n", out);
    gw_page_paragraph(&page, GW_STYLE_STRONG, 0, gw_diff_words(diff).text);
    put_categories(&page, diff);
    put_findings(&page, diff);
    put_kernels(&page, diff);
    if (diff->warning_count)
        gw_page_heading(&page, "Warnings");
    for (uint32_t i = 0; i < diff->warning_count; i++)
        gw_page_paragraph(&page, GW_STYLE_WARNING, 2, diff->warnings[i]);
}
