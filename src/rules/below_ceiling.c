/* Kernels that take much longer than their work needs. */
#include "base/text.h"
#include "model/forecast.h"
#include "rules/suspects.h"

#include <math.h>

/* The mark is what a good kernel would take, which on a small shape or a low-power card is far from the ceiling. */
static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    const gw_ratings *ratings = self->evidence->ratings;
    const gw_rating *rating = gw_rating_of(ratings, op);
    gw_job job;
    if (!rating->bound || !gw_is_tunable(self, op) || (rating->flags & GW_RATED_SHORTCUT) ||
        !gw_job_of(ratings, op, &job))
        return false;
    double time = (double)gw_op_time(op);
    double good = fmax(rating->floor_ns / 0.75, gw_expect_kernel(&job, &ratings->cards[op->device]).ns * rating->part);
    *fixed_ns = gw_by_bound(self, time, fmin(2 * good, (time + good) / 2), good);
    return time >= (gw_is_from_library(self, op) ? 2 : 1.5) * good;
}

static bool is_attention(const gw_case *self, const gw_op *op) {
    const gw_trace *trace = self->trace;
    uint32_t span = op->call == GW_NONE ? GW_NONE : trace->calls.at[op->call].span;
    return span != GW_NONE && trace->spans.at[span].work &&
           strstr(gw_text(trace, trace->spans.at[span].name), "attention");
}

static const char *advice_for(const gw_case *self, const gw_op *op) {
    const gw_ratings *ratings = self->evidence->ratings;
    gw_job job = {0};
    gw_job_of(ratings, op, &job);
    gw_geometry grid = gw_geometry_of(ratings, op);
    double fill = gw_fill_of(ratings, op);
    if (!gw_is_from_library(self, op) && grid.threads >= 1024 && grid.block < 16)
        return "Its launch may be the whole cause: first give it blocks of 128 or 256 threads.";
    if (!gw_is_from_library(self, op) && fill > 0 && fill <= 0.5)
        return "Its launch may be the whole cause: first give it several blocks for each multiprocessor.";
    if (is_attention(self, op))
        return "It is a library's attention, whose softmax and mask are not counted. Try another back end, such as "
               "cuDNN's or a newer FlashAttention, a 16-bit type, and is_causal in place of a mask.";
    if (gw_is_from_library(self, op) && job.kind == GW_JOB_PRODUCT)
        return "It is a library's kernel, so change what it is given: sizes that are multiples of 64, a larger batch, "
               "or another layout. Narrow, grouped and strided shapes may have no better kernel.";
    if (gw_is_from_library(self, op))
        return "It is a library's kernel, so change what it is given: contiguous data of one type, without "
               "broadcasting. Or fuse it with its neighbours.";
    if (gw_rating_of(ratings, op)->bound == GW_BOUND_MEMORY)
        return "Have neighbouring threads read neighbouring addresses, and read each byte once. If the kernel must do "
               "more than was counted, it is nearer its ceiling than this.";
    return "Keep operands in registers or shared memory, and give each thread several independent sums. Divisions, "
           "square roots and lone additions cannot reach the peak of multiply-adds.";
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    finding->evidence = gw_say(self, "%s takes %s at only %s.%s", found.name, gw_time_words(found.ns).text,
                               gw_standing_words(self, suspicion, found.example), found.others);
    finding->advice = advice_for(self, found.example);
    finding->guess = true;
    return true;
}

const gw_rule GW_BELOW_CEILING = {.code = "below-ceiling", .examine = examine, .conclude = gw_show_if_large};
