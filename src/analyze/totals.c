#include "analyze/totals.h"

#include "base/sort.h"

#include <stdlib.h>

static bool add_kernel(const gw_trace *trace, gw_totals *totals, gw_map *ids, const gw_op *op, int64_t length) {
    uint32_t index = gw_map_get(ids, op->name), op_index = (uint32_t)(op - trace->ops.at);
    if (index == GW_NONE) {
        if (!GW_PUSH(totals->kernels, (gw_kernel_total){.name = op->name, .longest = op_index}))
            return false;
        gw_map_put(ids, op->name, index = totals->kernels.count - 1);
    }
    gw_kernel_total *kernel = &totals->kernels.at[index];
    kernel->count++;
    kernel->total_ns = gw_add(kernel->total_ns, length);
    const gw_op *longest = &trace->ops.at[kernel->longest];
    bool linked = op->call != GW_NONE;
    if (linked == (longest->call != GW_NONE) ? gw_op_time(op) > gw_op_time(longest) : linked)
        kernel->longest = op_index;
    if (linked && trace->calls.at[op->call].op_count == 1) {
        kernel->launches++;
        kernel->launch_ns = gw_add(kernel->launch_ns, gw_call_time(&trace->calls.at[op->call]));
    }
    return true;
}

static bool add_copy(gw_totals *totals, const gw_op *op, int64_t length) {
    uint32_t i = 0;
    while (i < totals->copies.count &&
           (totals->copies.at[i].kind != op->kind || totals->copies.at[i].direction != op->direction ||
            totals->copies.at[i].memory != op->memory))
        i++;
    if (i == totals->copies.count &&
        !GW_PUSH(totals->copies, (gw_copy_total){op->kind, op->direction, op->memory, 0, 0, GW_UNKNOWN, 0}))
        return false;
    gw_copy_total *copies = &totals->copies.at[i];
    copies->count++;
    copies->total_ns = gw_add(copies->total_ns, length);
    if (op->bytes != GW_UNKNOWN) {
        int64_t bytes = length == gw_op_time(op) ? op->bytes : gw_scale(op->bytes, gw_share(length, gw_op_time(op)));
        copies->bytes = gw_add(gw_max(copies->bytes, 0), bytes);
        copies->sized_ns = gw_add(copies->sized_ns, length);
    }
    return true;
}

static void count_steps(const gw_trace *trace, const gw_window *window, gw_totals *totals) {
    uint32_t thread = GW_NONE;
    int64_t length = 0;
    for (uint32_t i = 0; i < trace->spans.count; i++) {
        const gw_span *span = &trace->spans.at[i];
        if (span->kind != GW_SPAN_STEP || (thread != GW_NONE && span->thread != thread) ||
            gw_window_part(window, span->start, span->end) < span->end - span->start)
            continue;
        /* The profiler opens one more step as it stops, in which nothing is called. */
        uint32_t call = gw_call_after(trace, span->thread, span->start);
        const gw_thread *owner = &trace->threads.at[span->thread];
        while (call < owner->first_call + owner->call_count && trace->calls.at[call].op_count == 0)
            call++;
        if (call == owner->first_call + owner->call_count || trace->calls.at[call].start >= span->end)
            continue;
        thread = span->thread;
        totals->steps++;
        length = gw_add(length, span->end - span->start);
    }
    totals->step_ns = totals->steps ? length / totals->steps : GW_UNKNOWN;
}

static int64_t longest_kernel(const void *item) {
    return -((const gw_kernel_total *)item)->total_ns;
}
static int64_t longest_copy(const void *item) {
    return -((const gw_copy_total *)item)->total_ns;
}

bool gw_totals_make(const gw_trace *trace, const gw_window *window, gw_totals *totals) {
    *totals = (gw_totals){0};
    gw_map ids = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < trace->ops.count; i++) {
        const gw_op *op = &trace->ops.at[i];
        if (window->count && !gw_window_touches(window, op->start, op->end))
            continue;
        int64_t length = gw_window_part(window, op->start, op->end);
        ok = gw_is_kernel(op) ? add_kernel(trace, totals, &ids, op, length) : add_copy(totals, op, length);
    }
    count_steps(trace, window, totals);
    return gw_map_free(&ids) && ok &&
           gw_sort(totals->kernels.at, totals->kernels.count, sizeof(gw_kernel_total),
                   (gw_key_of[]){longest_kernel, NULL}, NULL) &&
           gw_sort(totals->copies.at, totals->copies.count, sizeof(gw_copy_total), (gw_key_of[]){longest_copy, NULL},
                   NULL);
}

void gw_totals_free(gw_totals *totals) {
    free(totals->kernels.at);
    free(totals->copies.at);
}

double gw_copy_rate(const gw_copy_total *copies) {
    bool moves_data = copies->direction != GW_MAP && copies->direction != GW_UNMAP && copies->direction != GW_MIGRATE;
    return moves_data && copies->bytes > 0 && copies->sized_ns > 0 ? 1e9 * gw_share(copies->bytes, copies->sized_ns)
                                                                   : -1;
}
