/* Buffers that are made and freed in a loop. */
#include "rules/rule.h"

#include "base/hash.h"

#include <stdlib.h>

enum { LEAST_REPEATS = 2, PAGE = 4096 };

/* One thread's allocations that could have reused a buffer which it had freed. */
typedef struct {
    uint32_t first, last; /* The calls from the first such allocation to the last release. */
    int64_t bytes, call_ns;
} churn;

typedef struct {
    const gw_case *subject;
    gw_tally allocations;
    bool *again; /* For each call. */
    int64_t bytes, release_ns, first_use_ns;
} search;

typedef struct {
    uint32_t call, next;
} freed_buffer;

/* Imported traces give no sizes, so there any freed buffer of the same kind stands in, at a site that recurs. */
static uint64_t size_class(const gw_call *call) {
    return gw_hash_mix((uint64_t)call->bytes, call->flags & GW_CALL_PINS);
}

static void reuse(search *self, churn *loop, uint32_t release, uint32_t allocation) {
    const gw_case *subject = self->subject;
    const gw_call *calls = subject->trace->calls.at, *call = &calls[allocation];
    int64_t own = subject->graph->lead[gw_call_end(release)];
    gw_tally_call(subject, &self->allocations, allocation, gw_call_time(call));
    self->again[allocation] = true;
    self->release_ns = gw_add(self->release_ns, gw_max(own, 0));
    loop->first = loop->first == GW_NONE ? allocation : loop->first;
    loop->bytes = gw_add(loop->bytes, gw_max(call->bytes, 0));
    loop->call_ns = gw_add(loop->call_ns, gw_max(own, 0) + gw_call_time(call));
    gw_drop_call(subject, release);
    /* An allocation that also uploads would still have to copy. */
    if (call->flags & GW_CALL_UPLOADS)
        gw_cut(subject->replay, gw_call_end(allocation),
               gw_scale(gw_call_time(call), gw_by_bound(subject, 0, 0.5, 0.9)));
    else
        gw_drop_call(subject, allocation);
}

static churn pair_calls(search *self, const gw_thread *thread) {
    const gw_case *subject = self->subject;
    churn loop = {.first = GW_NONE};
    gw_map pools = {0}, sites = {0};
    GW_ARRAY(freed_buffer) freed = {0};
    for (uint32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        const gw_call *call = &subject->trace->calls.at[i];
        if ((call->kind != GW_CALL_FREE && call->kind != GW_CALL_ALLOCATE) || call->bytes == 0 ||
            !gw_in_window(subject, call))
            continue;
        uint32_t latest = gw_map_get(&pools, size_class(call));
        bool recurs = gw_map_seen(&sites, gw_call_key(subject, call)) || call->bytes != GW_UNKNOWN;
        if (call->kind == GW_CALL_FREE) {
            loop.last = i;
            if (GW_PUSH(freed, (freed_buffer){i, latest}))
                gw_map_put(&pools, size_class(call), freed.count - 1);
            else
                pools.exhausted = true;
        } else if (latest < freed.count && recurs && (call->bytes != GW_UNKNOWN || gw_is_steady(subject, call))) {
            loop.last = i;
            gw_map_put(&pools, size_class(call), freed.at[latest].next);
            reuse(self, &loop, freed.at[latest].call, i);
        }
    }
    subject->evidence->arena->exhausted |= !gw_map_free(&pools);
    subject->evidence->arena->exhausted |= !gw_map_free(&sites);
    free(freed.at);
    return loop;
}

/* A CPU device pays for fresh pages inside its commands. That shows as the process's system time, as far as the number
 * of page faults fits the buffers. */
static int64_t page_fault_time(const search *self, const gw_thread *thread, churn loop) {
    const gw_trace *trace = self->subject->trace;
    gw_cpu_sample used;
    if (!gw_cpu_between(trace, thread->process, trace->calls.at[loop.first].start, trace->calls.at[loop.last].end,
                        &used) ||
        used.page_faults < loop.bytes / (4 * GW_MIB) || used.page_faults <= 0)
        return 0;
    double ours = gw_share(gw_min(loop.bytes / PAGE, used.page_faults), used.page_faults);
    return gw_scale(gw_max(0, used.system_ns - loop.call_ns), ours * gw_by_bound(self->subject, 0, 1, 1));
}

static int64_t take(const gw_case *self, uint32_t moment, int64_t most) {
    most = gw_max(most, 0);
    gw_cut(self->replay, moment, most);
    return most;
}

/* Other drivers place a buffer when it is first used, which delays that command. */
static void remove_first_uses(search *self, const gw_thread *thread, churn loop) {
    const gw_case *subject = self->subject;
    double per_byte = gw_share(page_fault_time(self, thread, loop), loop.bytes);
    int64_t owed = 0;
    bool fresh = false;
    for (uint32_t i = loop.first; i <= loop.last; i++) {
        const gw_call *call = &subject->trace->calls.at[i];
        const gw_op *op = gw_op_of(subject, call);
        fresh |= self->again[i];
        owed = self->again[i] ? gw_add(owed, gw_scale(gw_max(call->bytes, 0), per_byte)) : owed;
        if (!op || (call->flags & GW_CALL_FIRST_USE))
            continue;
        uint32_t start = gw_op_start(subject->trace, call->op);
        int64_t delay = subject->graph->lead[start] - subject->graph->typical[subject->graph->decider[start]], gain = 0;
        bool cpu = subject->trace->devices.at[op->device].type == GW_DEVICE_CPU;
        if (cpu || (fresh && subject->api == GW_API_OPENCL && delay > 100 * GW_US))
            gain = take(subject, start, cpu ? gw_min(delay, owed) : delay);
        if (cpu)
            gain += take(subject, start + 1, gw_min(owed - gain, gw_op_time(op) / 10 * 9));
        owed = gw_max(0, owed - gain);
        self->first_use_ns = gw_add(self->first_use_ns, gain);
        fresh = false;
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Create the buffers once, before the loop, and reuse them.",
        [GW_API_CUDA] = "Allocate once, before the loop, or use the pool behind cudaMallocAsync.",
        [GW_API_PYTORCH] =
            "Let the caching allocator keep its memory: do not call torch.cuda.empty_cache() in the loop. "
            "If memory is nearly full, try expandable_segments:True in PYTORCH_CUDA_ALLOC_CONF."};
    search found = {.subject = self, .again = calloc((size_t)self->trace->calls.count + 1, sizeof *found.again)};
    self->evidence->arena->exhausted |= !found.again;
    for (uint32_t i = 0; found.again && i < self->trace->threads.count; i++) {
        churn loop = pair_calls(&found, &self->trace->threads.at[i]);
        if (loop.first != GW_NONE)
            remove_first_uses(&found, &self->trace->threads.at[i], loop);
        found.bytes = gw_add(found.bytes, loop.bytes);
    }
    free(found.again);
    gw_tally_row top = gw_tally_close(self, &found.allocations);
    int64_t count = found.allocations.count;
    if (count < LEAST_REPEATS)
        return false;
    gw_point_at(self, top.example, finding);
    finding->evidence = gw_say(
        self, "%s%s are made after others%s were freed. Allocating takes %s and freeing %s%s.",
        gw_counted(count, "buffer").text,
        found.bytes ? gw_say(self, " of %s on average", gw_size_words(found.bytes / count).text) : "",
        found.bytes ? " of the same size" : "", gw_time_words(found.allocations.ns).text,
        gw_time_words(found.release_ns).text,
        found.first_use_ns ? gw_say(self, "; their first use costs %s more", gw_time_words(found.first_use_ns).text)
                           : "");
    finding->advice = advice[self->api];
    return true;
}

const gw_rule GW_ALLOCATION_CHURN = {.code = "allocation-churn", .examine = examine};
