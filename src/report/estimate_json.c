#include "report/estimate.h"

#include "base/json_write.h"

#include <math.h>

static void put_time(gw_json_writer *json, const char *key, double ns) {
    if (ns < 4e18)
        gw_json_put_amount(json, key, ns < 0 ? GW_UNKNOWN : llround(ns));
    else
        gw_json_put_real(json, key, ns);
}

static double quotient(double above, double below) {
    return above >= 0 && below > 0 ? above / below : -1;
}

static void put_card(gw_json_writer *json, const gw_workload *workload, const gw_card *card, const gw_limits *limits) {
    gw_json_put_text(json, "card", *card->name ? card->name : NULL);
    gw_json_put_text(json, "note", *card->note ? card->note : NULL);
    put_time(json, "floor_ns", limits->floor_ns);
    gw_json_put_flag(json, "fits_cache", limits->roof.fits_cache);
    gw_json_put_flag(json, "exceeds_memory", gw_exceeds_memory(workload, card));
    gw_json_put_text(json, "units",
                     limits->roof.units == GW_NO_PRECISION ? NULL : gw_precision_key(limits->roof.units));
    gw_json_open(json, "ceilings", '{');
    for (gw_limit limit = GW_BOUND_MEMORY; limit <= GW_BOUND_LINK; limit++) {
        gw_ceiling ceiling = gw_limit_ceiling(card, limits, limit);
        gw_json_open(json, gw_limit_key(limit), '{');
        gw_json_put_real(json, "per_s", ceiling.origin ? ceiling.rate : -1);
        gw_json_put_text(json, "origin", gw_origin_key(ceiling.origin));
        put_time(json, "least_ns", gw_limit_ns(limits, limit));
        gw_json_close(json, '}');
    }
    gw_json_close(json, '}');
}

static void put_forecast(gw_json_writer *json, const gw_forecast *forecast) {
    put_time(json, "time_ns", forecast->ns);
    put_time(json, "low_ns", forecast->low_ns);
    put_time(json, "high_ns", forecast->high_ns);
}

static void put_target(gw_json_writer *json, const gw_question *question, const gw_estimate *estimate,
                       const gw_card *card) {
    gw_estimate_on on = gw_estimate_on_card(question, estimate, card);
    gw_json_open(json, NULL, '{');
    gw_json_put_text(json, "verdict", gw_estimate_verdict_on(question, &on, card).text);
    put_forecast(json, &on.whole);
    gw_json_put_text(json, "bound", gw_limit_key(on.whole.bound));
    gw_json_put_real(json, "speedup", quotient(on.baseline_ns, on.whole.ns));
    put_time(json, "kernel_ns", on.kernel.ns);
    gw_json_put_flag(json, "from_time", on.from_time);
    put_card(json, &question->workload, card, &on.limits);
    gw_json_close(json, '}');
}

static void put_question(gw_json_writer *json, const gw_question *question) {
    const gw_workload *workload = &question->workload;
    gw_json_put_text(json, "workload", gw_workload_name(workload->kind));
    gw_json_open(json, "shape", '[');
    for (size_t i = 0; i < workload->size_count; i++)
        gw_json_put_integer(json, NULL, workload->sizes[i]);
    gw_json_close(json, ']');
    gw_json_put_text(json, "type", gw_number_name(workload->type));
    gw_json_put_integer(json, "batch", workload->batch);
    gw_json_put_amount(json, "flops", workload->job.work.flops);
    gw_json_put_amount(json, "bytes", workload->job.work.bytes);
    gw_json_put_amount(json, "upload_bytes", question->upload_bytes);
    put_time(json, "time_ns", question->ns);
    gw_json_put_real(json, "flops_per_s", quotient(1e9 * (double)workload->job.work.flops, question->ns));
    gw_json_put_real(json, "bytes_per_s", quotient(1e9 * (double)workload->job.work.bytes, question->ns));
}

void gw_write_estimate_json(FILE *out, const gw_question *question, const gw_card *targets, size_t count) {
    gw_estimate estimate = gw_estimate_of(question);
    gw_json_writer json = {.out = out};
    gw_json_open(&json, NULL, '{');
    gw_json_put_integer(&json, "schema", 1);
    gw_json_put_text(&json, "verdict", gw_estimate_verdict(question, &estimate).text);
    put_question(&json, question);
    gw_json_put_text(&json, "bound", gw_limit_key(estimate.limits.bound));
    gw_json_put_real(&json, "share_of_ceiling", estimate.share);
    if (estimate.possibility == GW_NOT_JUDGED)
        gw_json_put_null(&json, "possible");
    else
        gw_json_put_flag(&json, "possible", estimate.possibility == GW_POSSIBLE);
    gw_json_put_flag(&json, "needs_matrix_units", estimate.needs_matrix_units);
    put_card(&json, &question->workload, &question->card, &estimate.limits);
    gw_json_open(&json, "expected", '{');
    put_forecast(&json, &estimate.expected);
    gw_json_close(&json, '}');
    gw_json_open(&json, "on", '[');
    for (size_t i = 0; i < count; i++)
        put_target(&json, question, &estimate, &targets[i]);
    gw_json_close(&json, ']');
    gw_json_close(&json, '}');
}
