/* Launches that return long before their work ends, so that a stopwatch around them misleads. */
#include "rules/rule.h"

/* Every healthy program launches ahead. This is shown unasked only where the queue filled, or is about as deep as
 * drivers allow, because that is when the step in the timings puzzles people. */
enum { LEAST_RATIO = 5, LEAST_HELD_BACK = 8, VERY_DEEP = 1000 };

typedef struct {
    int64_t free_count, free_ns, held_count, held_ns, kernel_ns;
    int64_t deepest, filled_at, filled_depth;
    uint32_t first; /* One more than the index of the first launch that shows it clearly, or else of the first. */
    bool clear;
} launches;

static void add_device(const gw_case *self, const gw_traced_device *device, gw_name name, launches *seen) {
    const gw_op *ops = self->trace->ops.at;
    for (uint32_t i = device->first_op, running = i; i < device->first_op + device->op_count; i++) {
        const gw_call *call = ops[i].call == GW_NONE ? NULL : &self->trace->calls.at[ops[i].call];
        if (!call || ops[i].name != name || call->op_count != 1 || !gw_is_steady(self, call))
            continue;
        while (running < i && ops[running].end <= call->start)
            running++;
        seen->deepest = gw_max(seen->deepest, i - running);
        seen->kernel_ns = gw_add(seen->kernel_ns, gw_op_time(&ops[i]));
        if (!seen->clear) {
            int64_t time = gw_op_time(&ops[i]);
            seen->clear =
                i > device->first_op && gw_call_time(call) < time / LEAST_RATIO && ops[i].start - ops[i - 1].end < time;
            seen->first = seen->clear || !seen->first ? i + 1 : seen->first;
        }
        bool held = gw_is_held_back(self, ops[i].call);
        if (held && seen->held_count == 0) {
            seen->filled_at = seen->free_count;
            seen->filled_depth = i - running;
        }
        *(held ? &seen->held_count : &seen->free_count) += 1;
        int64_t *total = held ? &seen->held_ns : &seen->free_ns;
        *total = gw_add(*total, gw_call_time(call));
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "To time it, read its event's profiling times, or call clFinish before you stop the clock.",
        [GW_API_CUDA] = "To time it, use cudaEventElapsedTime, or synchronise before you stop the clock.",
        [GW_API_PYTORCH] = "To time it, use torch.cuda.Event or torch.utils.benchmark."};
    const gw_totals *totals = self->evidence->totals;
    if (totals->kernels.count == 0)
        return false;
    const gw_kernel_total *kernel = &totals->kernels.at[0];
    launches seen = {0};
    for (uint32_t i = 0; i < self->trace->devices.count; i++)
        add_device(self, &self->trace->devices.at[i], kernel->name, &seen);
    if (seen.free_count == 0)
        return false;
    int64_t call_ns = seen.free_ns / seen.free_count, kernel_ns = seen.kernel_ns / (seen.free_count + seen.held_count);
    if (kernel_ns / LEAST_RATIO <= call_ns)
        return false;
    bool filled = seen.held_count >= LEAST_HELD_BACK && seen.held_ns >= gw_max(seen.free_ns, self->length / 20);
    const char *queue = "";
    if (filled)
        queue = gw_say(self, " After %s the queue was full, with %s waiting, and %s then took %s each.",
                       gw_counted(seen.filled_at, "launch").text, gw_count_words(seen.filled_depth).text,
                       gw_counted(seen.held_count, "call").text, gw_time_words(seen.held_ns / seen.held_count).text);
    else if (seen.deepest > 1)
        queue = gw_say(self, " Up to %s were waiting in the queue.", gw_counted(seen.deepest, "operation").text);
    finding->where = gw_place(self, self->trace->ops.at[kernel->longest].call);
    finding->example = seen.first;
    finding->evidence =
        gw_say(self, "A launch of %s returns in %s, but the true time for each is %s.%s",
               gw_kernel_words(self, kernel->name), gw_time_words(call_ns).text, gw_time_words(kernel_ns).text, queue);
    finding->advice =
        gw_say(self, "No time is lost, but a stopwatch around the launch misleads. %s", advice[self->api]);
    finding->notable = filled || seen.deepest >= VERY_DEEP;
    return true;
}

const gw_rule GW_ASYNC_TIMING = {.code = "async-timing", .examine = examine, .warns = true};
