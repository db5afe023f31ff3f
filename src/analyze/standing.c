#include "analyze/standing.h"

void gw_standing_add_launch(gw_standing *standing, const gw_ratings *ratings, const gw_op *op, int64_t ns) {
    const gw_rating *rating = gw_rating_of(ratings, op);
    const gw_card *card = &ratings->cards[op->device];
    double time = (double)ns, part = gw_share(ns, gw_op_time(op)), fill = gw_fill_of(ratings, op);
    standing->placed_ns += fill >= 0 ? time : 0;
    standing->filled_ns += fill >= 0 ? time * fill : 0;
    if (rating->flags & GW_RATED_IN_CACHE)
        standing->cached_ns += time, standing->cached_bytes += part * (double)gw_work_of(ratings, op).bytes;
    gw_job job;
    if (!rating->bound || !gw_job_of(ratings, op, &job))
        return;
    bool memory = rating->bound == GW_BOUND_MEMORY;
    int units = memory ? GW_NO_PRECISION : gw_units_for(card, &job);
    gw_standing more = {.shortcut_ns = rating->flags & GW_RATED_SHORTCUT ? time : 0,
                        .stated_ns = rating->flags & GW_RATED_STATED ? time : 0,
                        .near_cache_ns = memory && job.work.bytes < 8 * card->cache_bytes ? time : 0};
    more.under[rating->bound].ns = time;
    more.under[rating->bound].floor_ns = rating->floor_ns * part;
    more.under[rating->bound].amount = (double)(memory ? job.work.bytes : job.work.flops) * rating->part * part;
    more.under[rating->bound].ceiling = memory ? card->memory : card->flops[units];
    more.under[rating->bound].units = units;
    gw_standing_add(standing, &more);
}

void gw_standing_add(gw_standing *standing, const gw_standing *more) {
    for (size_t i = 0; i < GW_COUNT(standing->under); i++) {
        if (more->under[i].ns > standing->under[i].ns) {
            standing->under[i].ceiling = more->under[i].ceiling;
            standing->under[i].units = more->under[i].units;
        }
        standing->under[i].ns += more->under[i].ns;
        standing->under[i].floor_ns += more->under[i].floor_ns;
        standing->under[i].amount += more->under[i].amount;
    }
    standing->cached_ns += more->cached_ns;
    standing->cached_bytes += more->cached_bytes;
    standing->near_cache_ns += more->near_cache_ns;
    standing->shortcut_ns += more->shortcut_ns;
    standing->stated_ns += more->stated_ns;
    standing->placed_ns += more->placed_ns;
    standing->filled_ns += more->filled_ns;
}

static const char *explain_excess(const gw_standing *standing, const gw_kernel_verdict *verdict) {
    double half = standing->under[verdict->bound].ns / 2;
    bool computes = verdict->bound == GW_BOUND_COMPUTE,
         measured = verdict->ceiling.origin == GW_FROM_PROBE || verdict->ceiling.origin == GW_FROM_CLPEAK;
    if (computes && standing->shortcut_ns > 0)
        return "Winograd and FFT convolutions do fewer operations than the direct sums that are counted.";
    if (!computes && standing->near_cache_ns > half && verdict->share < 2.5)
        return "Its data is little larger than the cache, which serves a part of it.";
    if (verdict->share < 1.35 && (computes || measured))
        return measured ? "The device ran faster than when its ceiling was measured."
                        : "Cards boost above the clock that this ceiling assumes.";
    if (verdict->units == GW_MATRIX_F16 && verdict->share < 2.5)
        return "Some cards double their rate by accumulating in FP16.";
    return standing->stated_ns > half
               ? "That is impossible: check the figures of --work, which are for one launch."
               : "That is impossible: the work is overcounted, or this is another card. It is not judged.";
}

gw_kernel_verdict gw_verdict_on(const gw_standing *standing, int64_t total_ns) {
    gw_limit bound =
        standing->under[GW_BOUND_COMPUTE].ns > standing->under[GW_BOUND_MEMORY].ns ? GW_BOUND_COMPUTE : GW_BOUND_MEMORY;
    double judged = standing->under[GW_BOUND_COMPUTE].ns + standing->under[GW_BOUND_MEMORY].ns,
           ns = standing->under[bound].ns;
    if (judged <= (double)total_ns / 2) {
        bool cached = standing->cached_ns > (double)total_ns / 4;
        return (gw_kernel_verdict){
            .share = -1,
            .rate = cached ? 1e9 * standing->cached_bytes / standing->cached_ns : -1,
            .units = GW_NO_PRECISION,
            .note = cached ? "Its data fits in the cache, so it is not judged against the memory." : NULL};
    }
    gw_kernel_verdict verdict = {bound,
                                 standing->under[bound].floor_ns / ns,
                                 1e9 * standing->under[bound].amount / ns,
                                 standing->under[bound].ceiling,
                                 standing->under[bound].units,
                                 NULL};
    verdict.note = verdict.share > 1.05 ? explain_excess(standing, &verdict) : NULL;
    return verdict;
}

double gw_filled_share(const gw_standing *standing, int64_t total_ns) {
    return total_ns > 0 && standing->placed_ns >= 0.9 * (double)total_ns ? standing->filled_ns / standing->placed_ns
                                                                         : -1;
}
