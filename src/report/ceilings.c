#include "report/ceilings.h"

#include "base/text.h"
#include "base/units.h"
#include "report/labels.h"
#include "report/wording.h"

enum { NAME_WIDTH = 34, ROWS = 3 };

static void put_row(const gw_page *page, const gw_report *report, const gw_kernel_total *kernel,
                    gw_kernel_verdict verdict) {
    bool computes = verdict.bound == GW_BOUND_COMPUTE;
    gw_words (*rate)(double) = computes ? gw_flops_words : gw_bandwidth_words;
    fputs("  ", page->out);
    gw_page_left(page, gw_kernel_label(report->trace, kernel->name, NAME_WIDTH).text, NAME_WIDTH);
    gw_page_right(page, rate(verdict.rate).text, 13);
    if (!verdict.bound) {
        gw_page_last(page, "      not judged: its data fits in the cache", SIZE_MAX);
        return;
    }
    gw_page_right(page, gw_percent_words(verdict.share).text, 6);
    gw_page_last(page, gw_ceiling_words(&verdict).text, SIZE_MAX);
    if (verdict.note)
        gw_page_paragraph(page, GW_STYLE_FAINT, 4, verdict.note);
}

void gw_put_ceiling_table(const gw_page *page, const gw_report *report) {
    const gw_totals *totals = &report->totals;
    int shown = 0;
    bool counted = false;
    for (const gw_kernel_total *kernel = totals->kernels.at; kernel < totals->kernels.at + totals->kernels.count;
         kernel++) {
        gw_kernel_verdict verdict = gw_verdict_on(&kernel->standing, kernel->total_ns);
        bool minor = shown >= ROWS || kernel->total_ns < totals->kernels.at[0].total_ns / 10;
        counted |= !minor && kernel->counted_ns > kernel->total_ns / 2;
        if ((!verdict.bound && !verdict.note) || (minor && kernel->standing.stated_ns == 0))
            continue;
        if (shown++ == 0)
            gw_page_heading(page, "Against the ceilings                         rate share  of");
        put_row(page, report, kernel, verdict);
    }
    if (shown && *report->card.note)
        gw_page_paragraph(page, GW_STYLE_FAINT, 2, report->card.note);
    if (!shown && counted)
        gw_page_paragraph(
            page, GW_STYLE_FAINT, 2,
            "Their work is known, but not the ceiling for it. Run `gpuwhy probe` on that device, or give --card.");
}

void gw_put_kernel_verdict(gw_json_writer *json, const gw_kernel_total *kernel) {
    gw_kernel_verdict verdict = gw_verdict_on(&kernel->standing, kernel->total_ns);
    gw_json_put_text(json, "bound", gw_limit_key(verdict.bound));
    gw_json_put_real(json, "share_of_ceiling", verdict.share);
    gw_json_put_real(json, "rate_per_s", verdict.rate);
    gw_json_put_real(json, "ceiling_per_s", verdict.bound ? verdict.ceiling.rate : -1);
    gw_json_put_text(json, "ceiling_type", verdict.bound == GW_BOUND_COMPUTE ? gw_precision_key(verdict.units) : NULL);
    gw_json_put_text(json, "ceiling_origin", gw_origin_key(verdict.ceiling.origin));
    gw_json_put_text(json, "note", verdict.note);
    gw_json_put_real(json, "filled", gw_filled_share(&kernel->standing, kernel->total_ns));
}

void gw_write_card_heading(const gw_page *page, const char *before, const gw_card *card) {
    gw_origin compute = card->flops[GW_F32].origin, memory = card->memory.origin;
    gw_page_style(page, GW_STYLE_STRONG);
    fputs(before, page->out);
    gw_put_text(page->out, *card->name ? card->name : "an unnamed device", 60);
    gw_page_style(page, GW_STYLE_PLAIN);
    fprintf(page->out, "   (ceilings: %s%s%s)\n", gw_origin_words(compute), compute == memory ? "" : " and ",
            compute == memory ? "" : gw_origin_words(memory));
    if (*card->note)
        gw_page_paragraph(page, GW_STYLE_FAINT, 2, card->note);
}

void gw_put_card_summary(gw_json_writer *json, const gw_card *card) {
    gw_json_put_text(json, "card", *card->name ? card->name : NULL);
    gw_json_put_text(json, "card_note", *card->note ? card->note : NULL);
    gw_json_put_text(json, "ceiling_origin", gw_origin_key(card->flops[GW_F32].origin));
}
