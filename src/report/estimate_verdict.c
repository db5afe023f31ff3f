/* The sentences that answer the question. */
#include "report/estimate.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static const char *const BOUND_NAMES[] = {"something unknown", "memory", "arithmetic", "the link to the host"};

gw_words gw_duration_words(double ns) {
    return ns < 0               ? (gw_words){"unknown"}
           : ns >= 4e18         ? (gw_words){"over a century"}
           : ns > 0 && ns < 0.5 ? (gw_words){"<1 ns"}
                                : gw_time_words(llround(ns));
}

gw_words gw_limit_rate_words(gw_limit limit, double per_s) {
    return limit == GW_BOUND_COMPUTE ? gw_flops_words(per_s) : gw_bandwidth_words(per_s);
}

static gw_words factor_words(double factor) {
    gw_words words;
    snprintf(words.text, sizeof words.text,
             factor >= 1e6    ? "%.2g×"
             : factor >= 9.95 ? "%.0f×"
             : factor >= 0.95 ? "%.1f×"
                              : "%.2g×",
             factor);
    return words;
}

static gw_words fine_percent(double share) {
    gw_words words = gw_percent_words(share);
    if (share >= 0.005 && share < 0.0995)
        snprintf(words.text, sizeof words.text, "%.1f%%", 100 * share);
    return words;
}

static double ceiling_of(const gw_question *question, const gw_estimate *estimate, gw_limit limit) {
    return gw_limit_ceiling(&question->card, &estimate->limits, limit).rate;
}

static gw_words achieved(const gw_question *question, const gw_estimate *estimate, gw_limit limit) {
    double share = gw_limit_ns(&estimate->limits, limit) / question->ns;
    return gw_limit_rate_words(limit, share * ceiling_of(question, estimate, limit));
}

static void say_impossible(gw_sentences *out, const gw_question *question, const gw_estimate *estimate) {
    gw_limit limit = estimate->broken;
    gw_add_sentence(out, "Impossible: you probably timed the launch, and not the work.");
    gw_add_sentence(out, "%s would be %s, where %s allows %s: the work takes at least %s.",
                    gw_duration_words(question->ns).text, achieved(question, estimate, limit).text, BOUND_NAMES[limit],
                    gw_limit_rate_words(limit, ceiling_of(question, estimate, limit)).text,
                    gw_duration_words(gw_limit_ns(&estimate->limits, limit)).text);
    gw_add_sentence(out, "A launch returns at once until the queue is full, so a loop of them seems fast and then "
                         "steps up to the true time. Wait for the device before you stop the clock. If you did, check "
                         "the sizes, the type and the card.");
}

static const char *why_above(const gw_question *question, const gw_limits *limits) {
    gw_origin origin = gw_limit_ceiling(&question->card, limits, limits->bound).origin;
    if (origin == GW_FROM_CLPEAK || origin == GW_FROM_PROBE)
        return "it is only what one program reached";
    if (limits->bound == GW_BOUND_COMPUTE)
        return question->workload.kind == GW_WORKLOAD_FFT ? "good FFTs need fewer operations than are counted"
                                                          : "cards boost above their stated clock";
    return limits->bound == GW_BOUND_MEMORY ? "the cache may have held part of the data"
                                            : "that is within a stopwatch's error";
}

static void say_share(gw_sentences *out, const gw_question *question, const gw_estimate *estimate) {
    const gw_limits *limits = &estimate->limits;
    double share = estimate->share;
    if (estimate->needs_matrix_units)
        gw_add_sentence(out, "This time is only possible with %s: either a library used them, or you timed the launch.",
                        gw_precision_label(estimate->job.precision));
    if (limits->bound == GW_BOUND_UNKNOWN)
        return;
    gw_add_sentence(out, "%s is %s of the limit, which is set by %s: %s of %s.", gw_duration_words(question->ns).text,
                    fine_percent(share).text, BOUND_NAMES[limits->bound],
                    achieved(question, estimate, limits->bound).text,
                    gw_limit_rate_words(limits->bound, ceiling_of(question, estimate, limits->bound)).text);
    if (share > 1)
        gw_add_sentence(out, "A true time can pass this ceiling by that much: %s.", why_above(question, limits));
    else if (share >= 0.8)
        gw_add_sentence(out, "Tuning can gain little: only less work or another card helps.");
    else if (question->ns < 10 * GW_US)
        gw_add_sentence(out, "So short a time is mostly the cost of a launch: give each launch more work.");
    else
        gw_add_sentence(out, "The floor is %s, so no tuning can gain more than %s.",
                        gw_duration_words(limits->floor_ns).text, factor_words(1 / share).text);
    if (share < 0.02 && question->ns >= 10 * GW_US)
        gw_add_sentence(out, "So large a gap often means that the time includes copies, set-up or a wait for other "
                             "work: `gpuwhy run` shows which.");
}

static void say_floor(gw_sentences *out, const gw_question *question, const gw_estimate *estimate) {
    const gw_limits *limits = &estimate->limits;
    gw_add_sentence(out, "This work is bound by %s: it takes at least %s, at %s.", BOUND_NAMES[limits->bound],
                    gw_duration_words(limits->floor_ns).text,
                    gw_limit_rate_words(limits->bound, ceiling_of(question, estimate, limits->bound)).text);
    if (limits->bound == GW_BOUND_MEMORY && limits->roof.compute_ns > 0 &&
        limits->roof.compute_ns < limits->floor_ns / 2)
        gw_add_sentence(out,
                        "Even then it uses only %s of the card's %s. A monitor's \"usage\" only says "
                        "that some kernel was running.",
                        fine_percent(limits->roof.compute_ns / limits->floor_ns).text,
                        gw_flops_words(ceiling_of(question, estimate, GW_BOUND_COMPUTE)).text);
}

static void say_what_is_missing(gw_sentences *out, const gw_question *question, const gw_estimate *estimate) {
    const gw_limits *limits = &estimate->limits;
    const gw_work *work = &estimate->job.work;
    if (limits->cached)
        gw_add_sentence(out, "The data %s in the cache, whose speed is unknown, so they are not judged against memory.",
                        question->card.cache_bytes > 0 ? "fit" : "may fit");
    if (work->bytes < 0)
        gw_add_sentence(out, "The limit depends on the bytes moved: give --bytes.");
    if (work->flops < 0)
        gw_add_sentence(out, "The limit depends on the operations: give --flops.");
    if (work->bytes != 0 && !question->card.memory.origin)
        gw_add_sentence(out, "The card's bandwidth is unknown: give --bandwidth.");
    if (work->flops != 0 && limits->roof.units == GW_NO_PRECISION)
        gw_add_sentence(out, "The card's peak for %s is unknown: give --peak.",
                        gw_precision_label(estimate->job.precision));
    if (limits->link_ns < 0)
        gw_add_sentence(out, "The card's link is unknown, so the upload cannot be judged.");
}

static void say_what_is_known(gw_sentences *out, const gw_question *question, const gw_estimate *estimate) {
    const gw_limits *limits = &estimate->limits;
    for (gw_limit limit = GW_BOUND_MEMORY; limit <= GW_BOUND_LINK; limit++) {
        double least = gw_limit_ns(limits, limit);
        if (least <= 0 || (limit == GW_BOUND_MEMORY && limits->roof.fits_cache))
            continue;
        if (question->ns > 0)
            gw_add_sentence(out, "%s is %s of the %s that %s allows.", achieved(question, estimate, limit).text,
                            fine_percent(least / question->ns).text,
                            gw_limit_rate_words(limit, ceiling_of(question, estimate, limit)).text, BOUND_NAMES[limit]);
        else
            gw_add_sentence(out, "For %s alone it needs %s.", BOUND_NAMES[limit], gw_duration_words(least).text);
    }
    double moved = question->card.memory.rate * question->ns / 1e9;
    if (estimate->job.work.bytes < 0 && moved > 0 && moved < 4e18)
        gw_add_sentence(out, "If it moves about %s, it is at the limit of memory already.",
                        gw_size_words(llround(moved)).text);
    if (limits->cached && question->ns > 0 && limits->roof.memory_ns > 10 * question->ns)
        gw_add_sentence(out, "But this is %s the speed of memory: check that you did not time the launch.",
                        factor_words(limits->roof.memory_ns / question->ns).text);
}

gw_sentences gw_estimate_verdict(const gw_question *question, const gw_estimate *estimate) {
    gw_sentences out = {""};
    if (estimate->broken) {
        say_impossible(&out, question, estimate);
        return out;
    }
    if (question->ns > 0)
        say_share(&out, question, estimate);
    else if (estimate->limits.bound)
        say_floor(&out, question, estimate);
    if (!estimate->limits.bound) {
        say_what_is_missing(&out, question, estimate);
        say_what_is_known(&out, question, estimate);
    }
    return out;
}

static void say_link(gw_sentences *out, const gw_question *question, const gw_estimate_on *on, const gw_card *card) {
    const gw_limits *limits = &on->limits;
    double baseline = on->baseline_ns, floor = fmax(limits->roof.compute_ns, limits->roof.memory_ns);
    gw_add_sentence(out, "Uploading %s takes at least %s at %s, so the gain cannot pass %s.",
                    gw_size_words(question->upload_bytes).text, gw_duration_words(limits->link_ns).text,
                    gw_bandwidth_words(card->link.rate).text, factor_words(baseline / limits->link_ns).text);
    gw_add_sentence(out, "With the data kept on the card it takes about %s (%s).",
                    gw_duration_words(on->kernel.ns).text, factor_words(baseline / on->kernel.ns).text);
    if (limits->roof.compute_ns >= 0 && !limits->roof.fits_cache && floor > 0 && floor < 0.8 * on->kernel.ns)
        gw_add_sentence(out, "Tuning could take that towards its floor of %s (%s).", gw_duration_words(floor).text,
                        factor_words(baseline / floor).text);
}

gw_sentences gw_estimate_verdict_on(const gw_question *question, const gw_estimate_on *on, const gw_card *card) {
    gw_sentences out = {""};
    const gw_forecast *whole = &on->whole;
    if (whole->ns < 0) {
        gw_add_sentence(&out, "On the %s the time is unknown, because %s.", card->name,
                        on->limits.link_ns < 0 ? "its link is" : "a count or one of its ceilings is");
        return out;
    }
    char gain[200] = "";
    if (on->baseline_ns > 0)
        snprintf(gain, sizeof gain, ", %s as fast (%s to %s)", factor_words(on->baseline_ns / whole->ns).text,
                 factor_words(on->baseline_ns / whole->high_ns).text,
                 factor_words(on->baseline_ns / whole->low_ns).text);
    gw_add_sentence(&out, "On the %s: about %s (%s to %s)%s%s%s.", card->name, gw_duration_words(whole->ns).text,
                    gw_duration_words(whole->low_ns).text, gw_duration_words(whole->high_ns).text, gain,
                    whole->bound ? ", bound by " : "", whole->bound ? BOUND_NAMES[whole->bound] : "");
    if (!on->from_time && question->ns > 0)
        gw_add_sentence(&out, "That is for a good kernel, and is not scaled from your time.");
    if (whole->bound == GW_BOUND_LINK && on->baseline_ns > 0)
        say_link(&out, question, on, card);
    if (question->workload.job.work.flops > 0 && on->limits.roof.units == GW_NO_PRECISION)
        gw_add_sentence(&out, "It has no known peak for this type, so the figure is rough.");
    if (gw_exceeds_memory(&question->workload, card))
        gw_add_sentence(&out, "But the data do not fit in its %s of memory.", gw_size_words(card->memory_bytes).text);
    return out;
}
