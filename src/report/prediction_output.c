/* The output of `predict`. */
#include "base/json_write.h"
#include "base/text.h"
#include "base/units.h"
#include "report/ceilings.h"

static const struct {
    const char *key, *words;
} HOLDS[GW_HOLDS] = {
    {"kernels", "kernels"},           {"memory", "kernels bound by memory"}, {"compute", "kernels bound by arithmetic"},
    {"link", "copies over the link"}, {"communication", "communication"},    {"host", "waiting for the host"}};

/* 1, 0 or -1 for unknown. The driver and the context take some of a card's memory. */
static int fits(const gw_report *report, const gw_card *card) {
    gw_footprint need = report->predictions.footprint;
    if (card->memory_bytes <= 0)
        return -1;
    if (need.least > card->memory_bytes)
        return 0;
    bool as_large =
        report->card.memory_bytes > 0 && card->memory_bytes >= report->card.memory_bytes && !report->card.is_cpu;
    return as_large || (need.most > 0 && need.most <= gw_scale(card->memory_bytes, 0.9)) ? 1 : -1;
}

static int64_t fixed_here(const gw_report *report) {
    return gw_max(1, report->window.length - gw_max(0, report->findings.total_saving_ns));
}

static double counted_share(const gw_report *report) {
    int64_t counted = 0, all = 0;
    for (uint32_t i = 0; i < report->totals.kernels.count; i++) {
        counted = gw_add(counted, report->totals.kernels.at[i].counted_ns);
        all = gw_add(all, report->totals.kernels.at[i].total_ns);
    }
    return gw_share(counted, all);
}

static void put_time(const gw_page *page, const gw_report *report, const char *label, int64_t ns) {
    char ratio[32];
    snprintf(ratio, sizeof ratio, "%.*fx", gw_share(report->window.length, ns) < 10 ? 2 : 1,
             gw_share(report->window.length, ns));
    fputs("  ", page->out);
    gw_page_left(page, label, 26);
    gw_page_right(page, gw_time_words(ns).text, 9);
    gw_page_right(page, ratio, 9);
}

static void put_fit(const gw_page *page, const gw_report *report, const gw_card *card) {
    gw_footprint need = report->predictions.footprint;
    int answer = fits(report, card);
    if (answer == 0)
        fprintf(page->out, "  The data does NOT fit: it needs %s, and this card has %s.\n",
                gw_size_words(need.least).text, gw_size_words(card->memory_bytes).text);
    else if (answer == 1)
        fprintf(page->out, "  The data fits in its %s.\n", gw_size_words(card->memory_bytes).text);
    else if (card->memory_bytes > 0)
        fprintf(page->out, "  Whether the data fits in its %s is unknown.\n", gw_size_words(card->memory_bytes).text);
    else
        fputs("  Its memory is unknown, and so is whether the data fits.\n", page->out);
}

static void put_target(const gw_page *page, const gw_report *report, const gw_card *card, const gw_prediction *there) {
    fputc('\n', page->out);
    gw_write_card_heading(page, "On ", card);
    put_time(page, report, "as it is", there->ns[GW_LIKELY]);
    fprintf(page->out, "   (%s to %s)\n", gw_time_words(there->ns[GW_AT_BEST]).text,
            gw_time_words(there->ns[GW_AT_WORST]).text);
    if (report->findings.in_total) {
        put_time(page, report, "with the findings fixed", there->fixed_ns);
        fputc('\n', page->out);
    }
    fprintf(page->out, "  As it is, %s of that time goes to %s.\n", gw_percent_words(there->bottleneck_share).text,
            HOLDS[there->bottleneck].words);
    put_fit(page, report, card);
}

static void put_verdict(const gw_page *page, const gw_report *report) {
    size_t best = 0;
    for (size_t i = 1; i < report->options.target_count; i++)
        best = report->predictions.on[i].ns[GW_LIKELY] < report->predictions.on[best].ns[GW_LIKELY] ? i : best;
    const gw_prediction *there = &report->predictions.on[best];
    char text[700];
    int64_t fixed = fixed_here(report);
    int used = snprintf(
        text, sizeof text, "On the %s, this run of %s would take about %s%s.", report->options.targets[best].name,
        gw_time_words(report->window.length).text, gw_time_words(there->ns[GW_LIKELY]).text,
        fits(report, &report->options.targets[best]) == 0 ? " if its data would fit, which it does not" : "");
    if (report->findings.in_total)
        snprintf(text + used, sizeof text - (size_t)used, " Fixing the code%s: %s on the card that you have.",
                 fixed < there->ns[GW_AT_BEST]    ? " gains more"
                 : fixed > there->ns[GW_AT_WORST] ? " gains less"
                                                  : " gains about as much",
                 gw_time_words(fixed).text);
    gw_page_paragraph(page, GW_STYLE_STRONG, 0, text);
}

void gw_write_prediction_text(const gw_report *report, bool colour, FILE *out) {
    const gw_page page = {out, colour};
    put_verdict(&page, report);
    fputc('\n', out);
    gw_write_card_heading(&page, "Now on ", &report->card);
    put_time(&page, report, "as it is", report->window.length);
    fputc('\n', out);
    if (report->findings.in_total) {
        put_time(&page, report, "with the findings fixed", fixed_here(report));
        for (uint32_t i = 0, listed = 0; i < report->findings.shown && listed < 3; i++)
            if (report->findings.in_total & 1U << report->findings.at[i].rule)
                fprintf(out, "%s%s", listed++ ? ", " : "   ", gw_rule_code(report->findings.at[i].rule));
        fputc('\n', out);
    }
    for (size_t i = 0; i < report->options.target_count; i++)
        put_target(&page, report, &report->options.targets[i], &report->predictions.on[i]);
    char text[400];
    snprintf(text, sizeof text,
             "The work is known for %s of the kernels' time; the rest lies between the ratios of arithmetic and "
             "of bandwidth. Host time and communication are kept as they are.%s",
             gw_percent_words(counted_share(report)).text,
             report->card.is_cpu ? " This run was on a CPU, so how well its kernels suit a GPU is unknown." : "");
    fputc('\n', out);
    gw_page_paragraph(&page, GW_STYLE_FAINT, 0, text);
    for (uint32_t i = 0; i < report->warnings.count && i < 6; i++)
        gw_page_paragraph(&page, GW_STYLE_WARNING, 0, report->warnings.at[i]);
}

static void put_target_json(gw_json_writer *json, const gw_report *report, const gw_card *card,
                            const gw_prediction *there) {
    gw_json_open(json, NULL, '{');
    gw_put_card_summary(json, card);
    gw_json_put_amount(json, "time_ns", there->ns[GW_LIKELY]);
    gw_json_put_amount(json, "low_ns", there->ns[GW_AT_BEST]);
    gw_json_put_amount(json, "high_ns", there->ns[GW_AT_WORST]);
    gw_json_put_amount(json, "fixed_ns", there->fixed_ns);
    gw_json_put_text(json, "bound", HOLDS[there->bottleneck].key);
    gw_json_put_real(json, "bound_share", there->bottleneck_share);
    if (fits(report, card) < 0)
        gw_json_put_null(json, "fits");
    else
        gw_json_put_flag(json, "fits", fits(report, card));
    gw_json_close(json, '}');
}

void gw_write_prediction_json(const gw_report *report, FILE *out) {
    gw_json_writer json = {.out = out};
    gw_json_open(&json, NULL, '{');
    gw_json_put_amount(&json, "schema", 1);
    gw_put_card_summary(&json, &report->card);
    gw_json_put_amount(&json, "wall_ns", report->window.length);
    gw_json_put_amount(&json, "fixed_ns", fixed_here(report));
    gw_json_put_real(&json, "counted_share", counted_share(report));
    gw_json_put_amount(&json, "least_memory_bytes", report->predictions.footprint.least);
    gw_json_open(&json, "on", '[');
    for (size_t i = 0; i < report->options.target_count; i++)
        put_target_json(&json, report, &report->options.targets[i], &report->predictions.on[i]);
    gw_json_close(&json, ']');
    gw_json_open(&json, "warnings", '[');
    for (uint32_t i = 0; i < report->warnings.count; i++)
        gw_json_put_text(&json, NULL, report->warnings.at[i]);
    gw_json_close(&json, ']');
    gw_json_close(&json, '}');
}
