/* Series of copies so small that their latency is their cost. */
#include "rules/rule.h"

enum { LEAST_RUN = 4 };

#define MOST_BYTES (64 * GW_KIB)
#define MOST_OVERHEAD (200 * GW_US)
/* Packed together, the bytes still have to move, at about this rate. */
#define BYTES_PER_NS 10

static bool is_small(const gw_op *op) {
    return gw_crosses_link(op) && op->bytes != GW_UNKNOWN && op->bytes < MOST_BYTES;
}

/* Gives the last of the small copies in one direction that follow `first` with no other work between them. */
static uint32_t find_run(const gw_case *self, uint32_t first, int64_t *count) {
    const gw_trace *trace = self->trace;
    const gw_op *model = gw_op_of(self, &trace->calls.at[first]);
    uint32_t last = first;
    for (uint32_t i = first + 1; i < trace->calls.count && gw_previous_call(trace, &trace->calls.at[i]); i++) {
        const gw_op *op = gw_op_of(self, &trace->calls.at[i]);
        if (!op)
            continue;
        if (!is_small(op) || op->direction != model->direction || op->device != model->device ||
            !gw_in_window(self, &trace->calls.at[i]))
            break;
        last = i;
        ++*count;
    }
    return last;
}

/* Uploads leave with the last of the run, once all their data is there. Downloads arrive with the first. */
static void pack_run(const gw_case *self, uint32_t first, uint32_t last, gw_tally *copies, int64_t *bytes) {
    const gw_trace *trace = self->trace;
    bool up = gw_is_upload(gw_op_of(self, &trace->calls.at[first])), answered = up;
    uint32_t batch = (uint32_t)gw_by_bound(self, LEAST_RUN, UINT32_MAX, UINT32_MAX), packed = 0;
    for (uint32_t i = first; i <= last; i++) {
        const gw_call *call = &trace->calls.at[i];
        const gw_op *op = gw_op_of(self, call);
        answered |= op && i > first;
        if (call->kind == GW_CALL_WAIT && answered && (packed + 1) % batch)
            gw_drop_wait(self, i);
        if (!op)
            continue;
        uint32_t start = gw_op_start(trace, call->op);
        int64_t latency = gw_clamp(self->graph->lead[start], 0, MOST_OVERHEAD);
        gw_tally_call(self, copies, i, gw_op_time(op) + latency);
        *bytes += op->bytes;
        if (i == (up ? last : first) || ++packed % batch == 0)
            continue;
        self->replay->edits[gw_call_end(i)].no_wait = true;
        gw_cut(self->replay, gw_call_end(i), MOST_OVERHEAD);
        gw_cut(self->replay, start, MOST_OVERHEAD);
        gw_cut(self->replay, start + 1, gw_op_time(op) - op->bytes / BYTES_PER_NS);
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Pack them into one array and copy that, or use one clEnqueueWriteBufferRect or "
                          "clEnqueueReadBufferRect for rows.",
        [GW_API_CUDA] = "Pack them into one array and copy that, or use one cudaMemcpy2D for rows.",
        [GW_API_PYTORCH] = "Join them with torch.stack or torch.cat and move the result once; .tolist() reads a whole "
                           "tensor with one copy."};
    gw_tally copies = {0};
    int64_t bytes = 0, runs = 0;
    for (uint32_t i = 0; i < self->trace->calls.count; i++) {
        const gw_call *call = &self->trace->calls.at[i];
        if (!is_small(gw_op_of(self, call)) || !gw_in_window(self, call))
            continue;
        int64_t count = 1;
        uint32_t last = find_run(self, i, &count);
        if (count >= LEAST_RUN) {
            pack_run(self, i, last, &copies, &bytes);
            runs++;
        }
        i = last;
    }
    gw_tally_row top = gw_tally_close(self, &copies);
    if (top.count == 0)
        return false;
    gw_point_at(self, top.example, finding);
    finding->evidence = gw_say(self,
                               "%s of %s on average follow each other in %s, with no kernel between them. Each "
                               "takes %s with its latency.",
                               gw_counted(copies.count, "copy").text, gw_size_words(bytes / copies.count).text,
                               gw_counted(runs, "run").text, gw_time_words(copies.ns / copies.count).text);
    finding->advice = advice[self->api];
    return true;
}

const gw_rule GW_SMALL_COPIES = {.code = "small-copies", .examine = examine};
