/* Copies and kernels that take turns, where chunks of them could overlap. */
#include "rules/rule.h"

#include "base/sort.h"

#include <math.h>

enum { UP, KERNELS, DOWN, STAGES, NO_STAGE = STAGES };
enum { MOST_CHUNKS = 32, MOST_CHUNKED_KERNELS = 16, LEAST_ROUNDS = 3 };

/* A shorter copy is bound by latency, and cannot be split to any purpose. */
#define LEAST_COPY (50 * GW_US)
#define COMMAND_COST (10 * GW_US)

/* Uploads, then kernels, then downloads. */
typedef struct {
    uint32_t first, end, kernels;
    int64_t ns[STAGES];
    bool fills_cpu; /* Its kernels leave no worker of a CPU device free to copy. */
} copy_round;

typedef struct {
    const gw_case *subject;
    const gw_traced_device *device;
    gw_tally copies;
    gw_median chunks;
    int64_t rounds, kernel_ns, hidden_ns, unhidden_ns;
} search;

static int stage_of(const gw_case *self, const gw_op *op) {
    if (op->call == GW_NONE || !gw_window_touches(self->evidence->window, op->start, op->end))
        return NO_STAGE;
    if (op->kind == GW_OP_KERNEL)
        return KERNELS;
    if (op->kind != GW_OP_COPY || gw_op_time(op) < LEAST_COPY)
        return NO_STAGE;
    bool up = op->direction == GW_TO_DEVICE || op->direction == GW_UNMAP;
    return up ? UP : op->direction == GW_TO_HOST || op->direction == GW_MAP ? DOWN : NO_STAGE;
}

/* The time in which nothing else ran beside the operation, less what other fixes have taken from it. */
static int64_t exposed(const search *self, uint32_t index, int64_t covered) {
    const gw_trace *trace = self->subject->trace;
    const gw_op *op = &trace->ops.at[index];
    int64_t end = index + 1 < self->device->first_op + self->device->op_count ? gw_min(op->end, op[1].start) : op->end;
    return gw_max(0, end - gw_max(op->start, covered) - self->subject->replay->edits[gw_op_end(trace, index)].cut);
}

static bool fills_cpu(const search *self, const gw_op *op) {
    if (self->device->type != GW_DEVICE_CPU)
        return false;
    gw_shape shape = op->shape == GW_NONE ? gw_blank_shape() : self->subject->trace->shapes.at[op->shape];
    double groups = 1;
    for (int i = 0; i < 3; i++)
        groups *= (double)gw_max(shape.items[i], 1) / (double)gw_max(shape.block[i], 1);
    return op->shape == GW_NONE || groups >= (double)self->device->compute_units;
}

static copy_round read_round(const search *self, uint32_t first, int64_t covered) {
    const gw_op *ops = self->subject->trace->ops.at;
    copy_round found = {.first = first, .end = first};
    for (int reached = UP; found.end < self->device->first_op + self->device->op_count; found.end++) {
        const gw_op *op = &ops[found.end];
        int stage = stage_of(self->subject, op);
        if (stage < reached)
            break;
        if (stage != NO_STAGE) {
            reached = stage;
            found.ns[stage] += exposed(self, found.end, covered);
            found.kernels += stage == KERNELS;
            found.fills_cpu |= stage == KERNELS && fills_cpu(self, op);
        }
        covered = gw_max(covered, op->end);
    }
    return found;
}

/* The slowest stage hides the others. Only the high bound counts on copying both ways at once. */
static int64_t choose_hidden(const search *self, const copy_round *turn, bool *hidden) {
    bool duplex = self->subject->bound == GW_HIGH && self->device->type != GW_DEVICE_CPU;
    int larger = turn->ns[UP] >= turn->ns[DOWN] ? UP : DOWN;
    bool kernels_lead = turn->ns[KERNELS] >= (duplex ? turn->ns[larger] : turn->ns[UP] + turn->ns[DOWN]);
    int64_t total = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        hidden[stage] = stage == KERNELS ? !kernels_lead : kernels_lead || (duplex && stage != larger);
        total += hidden[stage] ? turn->ns[stage] : 0;
    }
    return total;
}

static void overlap_round(search *self, const copy_round *turn, int64_t covered) {
    const gw_case *subject = self->subject;
    bool hidden[STAGES];
    int64_t hideable = choose_hidden(self, turn, hidden);
    /* The first chunk cannot be hidden, and each costs its commands. Many kernels overlap with the next round instead.
     */
    int64_t cost = COMMAND_COST * (turn->kernels + 2);
    int64_t chunks = gw_clamp((int64_t)sqrt(gw_share(hideable, cost)), 2, MOST_CHUNKS);
    bool whole = turn->kernels > MOST_CHUNKED_KERNELS;
    int64_t gain = whole ? hideable : hideable - hideable / chunks - chunks * cost;
    if (gain <= 0)
        return;
    double share = gw_share(gain, hideable) * gw_by_bound(subject, 0.5, 1, 1);
    if (turn->fills_cpu)
        share *= gw_by_bound(subject, 0, 0, self->device->compute_units > 1 ? 0.5 : 0);
    for (uint32_t i = turn->first; i < turn->end; i++) {
        const gw_op *op = &subject->trace->ops.at[i];
        int stage = stage_of(subject, op);
        int64_t time = stage == NO_STAGE ? 0 : exposed(self, i, covered);
        if (time && stage != KERNELS)
            gw_tally_call(subject, &self->copies, op->call, time);
        if (time && hidden[stage])
            subject->replay->edits[gw_op_end(subject->trace, i)].cut += gw_scale(time, share);
        covered = gw_max(covered, op->end);
    }
    gw_median_add(&self->chunks, whole ? 1 : chunks);
    self->rounds++;
    self->kernel_ns += turn->ns[KERNELS];
    *(turn->fills_cpu ? &self->unhidden_ns : &self->hidden_ns) += gain;
}

/* Data that goes up once for a long series of kernels is probably all needed by each of them. */
static void search_device(search *self) {
    const gw_op *ops = self->subject->trace->ops.at;
    int64_t rounds = 0;
    for (int editing = 0; editing < 2; editing++) {
        int64_t covered = INT64_MIN;
        for (uint32_t i = self->device->first_op; i < self->device->first_op + self->device->op_count;) {
            copy_round turn = read_round(self, i, covered);
            bool mixed = turn.ns[KERNELS] && turn.ns[UP] + turn.ns[DOWN];
            rounds += mixed && !editing;
            if (mixed && editing && (rounds >= LEAST_ROUNDS || turn.kernels <= MOST_CHUNKED_KERNELS))
                overlap_round(self, &turn, covered);
            for (; i < turn.end; i++)
                covered = gw_max(covered, ops[i].end);
        }
    }
}

static const char *advice_for(search *found) {
    static const char *const means[GW_APIS] = {
        [GW_API_OPENCL] = "on separate queues for uploads, kernels and downloads, joined by events",
        [GW_API_CUDA] = "with cudaMemcpyAsync from pinned memory on separate streams",
        [GW_API_PYTORCH] = "from pinned memory with non_blocking=True, on a second torch.cuda.Stream"};
    const gw_case *self = found->subject;
    int64_t chunks = gw_median_get(&found->chunks, 1);
    const char *advice =
        chunks == 1 ? gw_say(self, "Copy the next round's data while this one runs, %s.", means[self->api])
                    : gw_say(self, "If parts of the data can be processed apart, split each round into %s, %s.",
                             gw_counted(chunks, "chunk").text, means[self->api]);
    if (self->api != GW_API_PYTORCH)
        advice = gw_say(self, "%s libgpuwhy's gw_stream_run does this, and finds the chunk size.", advice);
    if (found->unhidden_ns <= found->hidden_ns)
        return advice;
    return gw_say(self,
                  "This device is a CPU whose cores do both, so overlapping gains little here. With a copy engine it "
                  "could hide %s. %s",
                  gw_time_words(found->unhidden_ns + found->hidden_ns).text, advice);
}

static bool examine(const gw_case *self, gw_finding *finding) {
    search found = {.subject = self};
    for (uint32_t i = 0; i < self->trace->devices.count; i++) {
        found.device = &self->trace->devices.at[i];
        search_device(&found);
    }
    gw_tally_row top = gw_tally_close(self, &found.copies);
    if (top.count == 0)
        return false;
    gw_point_at(self, top.example, finding);
    finding->evidence =
        gw_say(self, "Copies (%s) and kernels (%s) take turns, in %s.", gw_time_words(found.copies.ns).text,
               gw_time_words(found.kernel_ns).text, gw_counted(found.rounds, "round").text);
    finding->advice = advice_for(&found);
    finding->notable = found.unhidden_ns >= self->length / 5;
    return true;
}

const gw_rule GW_SERIAL_COPIES = {.code = "serial-copies", .examine = examine};
