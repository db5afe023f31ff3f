/* Double precision on a card with few lanes for it. */
#include "rules/suspects.h"

#include <math.h>

static double ratio_of(const gw_case *self, const gw_op *op) {
    const gw_card *card = &self->evidence->ratings->cards[op->device];
    const gw_architecture *architecture = gw_architecture_of(card->capability_major, card->capability_minor);
    if (card->flops[GW_F64].origin && card->flops[GW_F32].origin)
        return card->flops[GW_F32].rate / card->flops[GW_F64].rate;
    return architecture ? gw_share(architecture->lanes[GW_F32], gw_lanes_of(architecture, card->name, GW_F64)) : 0;
}

/* The same share of the FP32 ceiling is the most to hope for, with half the bytes. */
static bool is_bound_by_it(const gw_case *self, const gw_op *op, double *fixed_ns) {
    const gw_ratings *ratings = self->evidence->ratings;
    const gw_rating *rating = gw_rating_of(ratings, op);
    gw_job job;
    if (rating->bound != GW_BOUND_COMPUTE || rating->precision != GW_F64 || ratio_of(self, op) < 7.5 ||
        !gw_job_of(ratings, op, &job))
        return false;
    double time = (double)gw_op_time(op),
           memory = gw_roofline_of(&ratings->cards[op->device], &job).memory_ns * rating->part;
    double best = fmax(time / ratio_of(self, op), memory / 2 / 0.85);
    /* The time that FP64 does not account for may have another cause, which would stay. */
    double rest = fmax(0, time - rating->floor_ns / 0.9);
    *fixed_ns = gw_by_bound(self, 2 * best + rest, 1.3 * best + rest / 2, best);
    return gw_share_of_ceiling(ratings, op) >= 0.25;
}

static bool takes_doubles(const gw_case *self, const gw_op *op, double *fixed_ns) {
    const gw_rating *rating = gw_rating_of(self->evidence->ratings, op);
    (void)fixed_ns;
    return !rating->job && (rating->flags & GW_RATED_DOUBLES) && gw_op_time(op) >= GW_LEAST_TUNABLE &&
           ratio_of(self, op) >= 7.5;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, is_bound_by_it, true, finding);
    bool counted = found.example;
    if (!counted)
        found = gw_find_suspects(self, takes_doubles, true, finding);
    if (!found.example)
        return false;
    finding->evidence =
        gw_say(self, "%s takes %s %s%s. This card does FP32 %.0f times as fast.%s%s", found.name,
               gw_time_words(found.ns).text, counted ? "at " : "on doubles",
               counted ? gw_standing_words(self, is_bound_by_it, found.example) : "", ratio_of(self, found.example),
               found.others, counted ? "" : " Whether arithmetic or memory binds it is unknown without --work.");
    finding->advice = "If the results allow it, use float, for constants too (1.0f), and keep only sums in double. "
                      "Otherwise use a card built for FP64.";
    finding->guess = true;
    finding->unpriced = !counted;
    finding->notable = !counted && found.all_ns >= self->length / 4;
    return true;
}

const gw_rule GW_SLOW_FP64 = {.code = "slow-fp64", .examine = examine};
