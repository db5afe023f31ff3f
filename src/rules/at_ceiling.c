/* Kernels that no tuning can make much faster. */
#include "rules/suspects.h"

/* Clocks boost, measurements vary and caches help, but nothing else beats a memory's stated rate. */
static double most_credible(const gw_ratings *ratings, const gw_op *op) {
    const gw_card *card = &ratings->cards[op->device];
    bool measured = card->memory.origin == GW_FROM_PROBE || card->memory.origin == GW_FROM_CLPEAK;
    bool firm = gw_rating_of(ratings, op)->bound == GW_BOUND_MEMORY && !measured &&
                gw_work_of(ratings, op).bytes / 8 >= card->cache_bytes;
    return firm ? 1.05 : 1.35;
}

/* Far above the ceiling, the count or the ceiling is wrong. */
static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    const gw_ratings *ratings = self->evidence->ratings;
    (void)fixed_ns;
    return gw_is_at_ceiling(ratings, op) && gw_share_of_ceiling(ratings, op) < most_credible(ratings, op) &&
           !(gw_rating_of(ratings, op)->flags & GW_RATED_SHORTCUT);
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    const gw_rating *rating = gw_rating_of(self->evidence->ratings, found.example);
    finding->evidence = gw_say(self, "%s takes %s at %s.%s", found.name, gw_time_words(found.ns).text,
                               gw_standing_words(self, suspicion, found.example), found.others);
    finding->advice = rating->bound == GW_BOUND_MEMORY
                          ? "Tuning it cannot help. Only fewer bytes can (a narrower type, or fusing it with its "
                            "neighbours), or a card with more bandwidth."
                      : rating->precision <= GW_F64
                          ? "Tuning it cannot help. Only less arithmetic can, or a narrower type, or a faster card."
                          : "Tuning it cannot help: the matrix units sustain little more. Only less arithmetic can, or "
                            "a narrower type, or a faster card.";
    finding->notable = found.all_ns >= self->length / 4;
    return true;
}

const gw_rule GW_AT_CEILING = {.code = "at-ceiling", .examine = examine, .warns = true};
