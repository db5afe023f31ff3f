/* A comparison of two runs, for people. */
#include "base/demangle.h"
#include "base/text.h"
#include "base/units.h"
#include "report/diff.h"
#include "report/page.h"

#include <stdlib.h>

enum { NAME_WIDTH = 42, KERNEL_ROWS = 6 };

static void put_times(const gw_page *page, const char *name, const int64_t *ns) {
    fputs("  ", page->out);
    gw_page_left(page, name, NAME_WIDTH);
    for (int side = 0; side < 2; side++)
        gw_page_right(page, ns[side] == GW_UNKNOWN ? "-" : gw_time_words(ns[side]).text, 10);
}

static void put_change(const gw_page *page, const char *name, const int64_t *ns) {
    char change[64];
    int64_t difference = ns[GW_AFTER] - ns[GW_BEFORE];
    snprintf(change, sizeof change, "%s%s", difference > 0 ? "+" : "", gw_time_words(difference).text);
    put_times(page, name, ns);
    gw_page_right(page, change, 11);
}

static void put_summary(const gw_page *page, const gw_diff *diff) {
    const char *unit = diff->per_step ? "A step" : "The run";
    const int64_t *wall = diff->wall_ns;
    char text[400];
    int used;
    if (diff->cut_alike)
        used = snprintf(text, sizeof text,
                        "Which run is faster is unknown: both captures last %s, but hold different work.",
                        gw_time_words(wall[GW_AFTER]).text);
    else if (llabs(diff->achieved_ns) <= wall[GW_BEFORE] / 100)
        used = snprintf(text, sizeof text, "%s takes about as long as before: %s.", unit,
                        gw_time_words(wall[GW_AFTER]).text);
    else
        used = snprintf(text, sizeof text, "%s went from %s to %s: %s %s (%.2fx).", unit,
                        gw_time_words(wall[GW_BEFORE]).text, gw_time_words(wall[GW_AFTER]).text,
                        gw_time_words(llabs(diff->achieved_ns)).text, diff->achieved_ns > 0 ? "saved" : "lost",
                        gw_share(wall[GW_BEFORE], wall[GW_AFTER]));
    if (diff->predicted_ns != GW_UNKNOWN)
        snprintf(text + used, sizeof text - (size_t)used, " For what was fixed, the predicted saving was %s.",
                 gw_time_words(diff->predicted_ns).text);
    gw_page_paragraph(page, GW_STYLE_STRONG, 0, text);
}

static void put_categories(const gw_page *page, const gw_diff *diff) {
    gw_page_heading(page, diff->per_step
                              ? "Time, for each step                             before     after     change"
                              : "Time                                            before     after     change");
    for (gw_time_kind kind = 0; kind < GW_TIME_KINDS; kind++) {
        const int64_t *ns = diff->categories[kind].ns;
        if (kind != GW_TIME_KERNEL && gw_max(ns[0], ns[1]) <= gw_max(diff->wall_ns[0], diff->wall_ns[1]) / 500)
            continue;
        put_change(page, gw_time_label(kind), ns);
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
    put_summary(&page, diff);
    put_categories(&page, diff);
    put_findings(&page, diff);
    put_kernels(&page, diff);
    if (diff->warning_count)
        gw_page_heading(&page, "Warnings");
    for (uint32_t i = 0; i < diff->warning_count; i++)
        gw_page_paragraph(&page, GW_STYLE_WARNING, 2, diff->warnings[i]);
}
