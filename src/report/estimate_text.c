#include "report/estimate.h"

#include <string.h>

enum { LABEL = 24 };

static void write_title(const gw_page *page, const gw_question *question) {
    const gw_workload *workload = &question->workload;
    gw_sentences title = {""};
    gw_add_sentence(&title, "%s", gw_workload_name(workload->kind));
    for (size_t i = 0; i < workload->size_count; i++)
        gw_add_sentence(&title, "%s%s", i ? "× " : "", gw_count_words(workload->sizes[i]).text);
    if (workload->kind == GW_WORKLOAD_DECIMATE)
        gw_add_sentence(&title, "with step %g", workload->step);
    if (workload->batch > 1)
        gw_add_sentence(&title, "(%s at once)", gw_count_words(workload->batch).text);
    gw_add_sentence(&title, "in %s, on %s%s", gw_number_name(workload->type),
                    *question->card.name ? "" : "the card given", question->card.name);
    gw_page_paragraph(page, GW_STYLE_PLAIN, 0, title.text);
}

static gw_words amount_words(gw_limit limit, int64_t amount) {
    if (amount < 0)
        return (gw_words){"unknown"};
    if (limit != GW_BOUND_COMPUTE)
        return gw_size_words(amount);
    gw_words words = amount ? gw_flops_words((double)amount) : (gw_words){"0 FLOP"};
    words.text[strcspn(words.text, "/")] = '\0';
    return words;
}

static const char *label_of(const gw_limits *limits, const gw_job *job, gw_limit limit) {
    if (limit != GW_BOUND_COMPUTE)
        return limit == GW_BOUND_MEMORY ? "memory" : "upload";
    return gw_precision_label(limits->roof.units == GW_NO_PRECISION ? job->precision : limits->roof.units);
}

static void write_row(const gw_page *page, const gw_question *question, const gw_estimate *estimate, gw_limit limit,
                      int64_t amount) {
    const gw_limits *limits = &estimate->limits;
    gw_ceiling ceiling = gw_limit_ceiling(&question->card, limits, limit);
    fputs("  ", page->out);
    gw_page_left(page, label_of(limits, &estimate->job, limit), LABEL - 2);
    gw_page_right(page, amount_words(limit, amount).text, 11);
    gw_page_right(page, gw_duration_words(gw_limit_ns(limits, limit)).text, 10);
    if (question->ns > 0)
        gw_page_right(page, amount ? gw_limit_rate_words(limit, 1e9 * (double)amount / question->ns).text : "", 14);
    gw_page_right(page, gw_limit_rate_words(limit, ceiling.rate).text, 14);
    char source[GW_PAGE_WIDTH];
    snprintf(source, sizeof source, "%s%s", gw_origin_words(ceiling.origin),
             limit == GW_BOUND_MEMORY && limits->roof.fits_cache ? "; unless cached" : "");
    gw_page_last(page, ceiling.origin ? source : NULL, SIZE_MAX);
}

static void write_table(const gw_page *page, const gw_question *question, const gw_estimate *estimate) {
    char heading[GW_PAGE_WIDTH];
    snprintf(heading, sizeof heading, "%*s%11s%10s%s%14s", LABEL, "", "work", "at least",
             question->ns > 0 ? "      achieved" : "", "ceiling");
    gw_page_heading(page, heading);
    write_row(page, question, estimate, GW_BOUND_COMPUTE, estimate->job.work.flops);
    write_row(page, question, estimate, GW_BOUND_MEMORY, estimate->job.work.bytes);
    if (question->upload_bytes)
        write_row(page, question, estimate, GW_BOUND_LINK, question->upload_bytes);
}

static void describe_card(gw_sentences *out, const gw_card *card, int units) {
    double f32 = card->flops[GW_F32].rate, f64 = card->flops[GW_F64].rate;
    if (units == GW_F64 && f32 > 3.5 * f64 && card->flops[GW_F32].origin == card->flops[GW_F64].origin)
        gw_add_sentence(out, "This card's FP64 peak is 1/%.0f of its FP32 peak.", f32 / f64);
    double flops = units <= GW_F64 && card->flops[units].origin != GW_FROM_CLPEAK ? card->clpeak_flops[units] : 0;
    double bytes = card->memory.origin != GW_FROM_CLPEAK ? card->clpeak_bytes_per_s : 0;
    if (flops > 0 || bytes > 0)
        gw_add_sentence(out, "On one such card, clpeak measured %s%s%s.", flops > 0 ? gw_flops_words(flops).text : "",
                        flops > 0 && bytes > 0 ? " and " : "", bytes > 0 ? gw_bandwidth_words(bytes).text : "");
    if (*card->note)
        gw_add_sentence(out, "%s", card->note);
}

static void write_paragraph(const gw_page *page, gw_style style, const gw_sentences *sentences) {
    if (*sentences->text) {
        fputc('\n', page->out);
        gw_page_paragraph(page, style, 0, sentences->text);
    }
}

static void write_remarks(const gw_page *page, const gw_question *question, const gw_estimate *estimate) {
    gw_sentences out = {""};
    const gw_forecast *expected = &estimate->expected;
    if (gw_exceeds_memory(&question->workload, &question->card))
        gw_add_sentence(&out, "The data do not fit in the card's %s of memory.",
                        gw_size_words(question->card.memory_bytes).text);
    if (expected->ns > 0)
        gw_add_sentence(&out, "A good kernel should take about %s (%s to %s)%s.", gw_duration_words(expected->ns).text,
                        gw_duration_words(expected->low_ns).text, gw_duration_words(expected->high_ns).text,
                        question->upload_bytes ? ", with the upload" : "");
    describe_card(&out, &question->card, estimate->limits.roof.units);
    write_paragraph(page, GW_STYLE_PLAIN, &out);
}

static void write_target(const gw_page *page, const gw_job *job, const gw_limits *limits, const gw_card *card) {
    gw_sentences out = {""};
    gw_add_sentence(&out, "%s:", card->name);
    gw_limit last = limits->link_ns != 0 ? GW_BOUND_LINK : GW_BOUND_COMPUTE;
    for (gw_limit limit = GW_BOUND_MEMORY; limit <= last; limit++) {
        gw_ceiling ceiling = gw_limit_ceiling(card, limits, limit);
        const char *label = label_of(limits, job, limit), *end = limit == last ? "." : ",";
        if (ceiling.origin)
            gw_add_sentence(&out, "%s %s (%s)%s", label, gw_limit_rate_words(limit, ceiling.rate).text,
                            gw_origin_words(ceiling.origin), end);
        else
            gw_add_sentence(&out, "%s unknown%s", label, end);
    }
    describe_card(&out, card, limits->roof.units);
    write_paragraph(page, GW_STYLE_PLAIN, &out);
}

void gw_write_estimate_text(const gw_page *page, const gw_question *question, const gw_card *targets, size_t count) {
    gw_estimate estimate = gw_estimate_of(question);
    write_title(page, question);
    gw_sentences words = gw_estimate_verdict(question, &estimate);
    write_paragraph(page, estimate.broken ? GW_STYLE_WARNING : GW_STYLE_STRONG, &words);
    for (size_t i = 0; i < count; i++) {
        gw_estimate_on on = gw_estimate_on_card(question, &estimate, &targets[i]);
        words = gw_estimate_verdict_on(question, &on, &targets[i]);
        write_paragraph(page, GW_STYLE_STRONG, &words);
    }
    write_table(page, question, &estimate);
    write_remarks(page, question, &estimate);
    for (size_t i = 0; i < count; i++) {
        gw_estimate_on on = gw_estimate_on_card(question, &estimate, &targets[i]);
        write_target(page, &estimate.job, &on.limits, &targets[i]);
    }
    words = (gw_sentences){"A multiply-add counts as 2 operations, as in every peak figure, and a square root as 1."};
    gw_add_sentence(&words, "%s", gw_counting_rule(question->workload.kind));
    if (question->workload.kind == GW_WORKLOAD_CUSTOM)
        gw_add_sentence(&words, "Square roots and divisions are slower than that: `gpuwhy probe` measures them.");
    write_paragraph(page, GW_STYLE_FAINT, &words);
}
