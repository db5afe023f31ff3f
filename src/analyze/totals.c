#include "analyze/totals.h"

#include "base/sort.h"

#include <stdlib.h>

gw_work gw_add_work(gw_work a, gw_work b) {
    return (gw_work){gw_add_known(a.flops, b.flops), gw_add_known(a.bytes, b.bytes)};
}

static bool add_kernel(const gw_ratings *ratings, gw_totals *totals, gw_map *ids, const gw_op *op, int64_t length) {
    const gw_trace *trace = ratings->trace;
    uint32_t index = gw_map_get(ids, op->name), op_index = (uint32_t)(op - trace->ops.at);
    if (index == GW_NONE) {
        if (!GW_PUSH(totals->kernels, (gw_kernel_total){.name = op->name, .longest = op_index}))
            return false;
        gw_map_put(ids, op->name, index = totals->kernels.count - 1);
    }
    gw_kernel_total *kernel = &totals->kernels.at[index];
    kernel->count++;
    gw_work work = length == gw_op_time(op) ? gw_work_of(ratings, op) : (gw_work){GW_UNKNOWN, GW_UNKNOWN};
    kernel->work = gw_add_work(kernel->work, work);
    if (work.flops > 0 && work.bytes > 0) {
        kernel->sampled = gw_add_work(kernel->sampled, work);
        kernel->sampled_ns = gw_add(kernel->sampled_ns, length);
    }
    kernel->counted_ns = gw_add(kernel->counted_ns, gw_rating_of(ratings, op)->job ? length : 0);
    gw_standing_add_launch(&kernel->standing, ratings, op, length);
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

bool gw_totals_add_copies(gw_totals *totals, gw_copy_total more) {
    for (gw_copy_total *copies = totals->copies.at; copies < totals->copies.at + totals->copies.count; copies++) {
        if (copies->kind != more.kind || copies->direction != more.direction || copies->memory != more.memory)
            continue;
        copies->count += more.count;
        copies->total_ns = gw_add(copies->total_ns, more.total_ns);
        copies->bytes = more.bytes == GW_UNKNOWN ? copies->bytes : gw_add(gw_max(copies->bytes, 0), more.bytes);
        copies->sized_ns = gw_add(copies->sized_ns, more.sized_ns);
        return true;
    }
    return GW_PUSH(totals->copies, more);
}

static bool add_copy(gw_totals *totals, const gw_op *op, int64_t length) {
    bool sized = op->bytes != GW_UNKNOWN;
    int64_t bytes =
        !sized || length == gw_op_time(op) ? op->bytes : gw_scale(op->bytes, gw_share(length, gw_op_time(op)));
    return gw_totals_add_copies(
        totals, (gw_copy_total){op->kind, op->direction, op->memory, 1, length, bytes, sized ? length : 0});
}

/* When the work that the span's thread launched in it had ended, or INT64_MIN if it launched none. */
static int64_t work_end(const gw_trace *trace, const gw_span *span) {
    const gw_thread *owner = &trace->threads.at[span->thread];
    int64_t end = INT64_MIN;
    for (uint32_t i = gw_call_after(trace, span->thread, span->start);
         i < owner->first_call + owner->call_count && trace->calls.at[i].start < span->end; i++)
        end = trace->calls.at[i].op_count ? gw_max(end, trace->ops.at[trace->calls.at[i].op].end) : end;
    return end;
}

/* A host that runs ahead leaves each step sooner than the device does, so the slower of the two sets the pace. The
 * profiler opens one more step as it stops, in which nothing is launched. */
static void count_steps(const gw_trace *trace, const gw_window *window, gw_totals *totals) {
    uint32_t thread = GW_NONE;
    int64_t length = 0, first_behind = 0, behind = 0;
    for (uint32_t i = 0; i < trace->spans.count; i++) {
        const gw_span *span = &trace->spans.at[i];
        if (span->kind != GW_SPAN_STEP || (thread != GW_NONE && span->thread != thread) ||
            gw_window_part(window, span->start, span->end) < span->end - span->start)
            continue;
        int64_t end = work_end(trace, span);
        if (end == INT64_MIN)
            continue;
        behind = gw_max(0, end - span->end);
        first_behind = totals->steps++ ? first_behind : behind;
        thread = span->thread;
        length = gw_add(length, span->end - span->start);
    }
    totals->step_ns = totals->steps ? length / totals->steps : GW_UNKNOWN;
    if (totals->steps > 1)
        totals->step_ns += gw_max(0, behind - first_behind) / (totals->steps - 1);
}

static int64_t longest_kernel(const void *item) {
    return -((const gw_kernel_total *)item)->total_ns;
}
static int64_t longest_copy(const void *item) {
    return -((const gw_copy_total *)item)->total_ns;
}

bool gw_totals_sort(gw_totals *totals) {
    return gw_sort(totals->kernels.at, totals->kernels.count, sizeof(gw_kernel_total),
                   (gw_key_of[]){longest_kernel, NULL}, NULL) &&
           gw_sort(totals->copies.at, totals->copies.count, sizeof(gw_copy_total), (gw_key_of[]){longest_copy, NULL},
                   NULL);
}

bool gw_totals_make(const gw_ratings *ratings, const gw_window *window, gw_totals *totals) {
    const gw_trace *trace = ratings->trace;
    *totals = (gw_totals){0};
    gw_map ids = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < trace->ops.count; i++) {
        const gw_op *op = &trace->ops.at[i];
        if (window->count && !gw_window_touches(window, op->start, op->end))
            continue;
        int64_t length = gw_window_part(window, op->start, op->end);
        ok = gw_is_kernel(op) ? add_kernel(ratings, totals, &ids, op, length) : add_copy(totals, op, length);
    }
    count_steps(trace, window, totals);
    return gw_map_free(&ids) && ok && gw_totals_sort(totals);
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
