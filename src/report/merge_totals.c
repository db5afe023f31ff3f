/* Adds a part's kernels, copies and steps to the merged ones. */
#include "report/merge.h"

/* Kernel i of the merged report has operation, call and span i of the merged trace, for its longest launch. */
static void keep_launch(gw_merge *merge, const gw_report *part, const gw_op *launched, uint32_t index) {
    const gw_trace *from = part->trace;
    gw_trace *trace = merge->trace;
    const gw_call *call = launched->call == GW_NONE ? NULL : &from->calls.at[launched->call];
    const gw_span *span = call && call->span != GW_NONE ? &from->spans.at[call->span] : NULL;
    trace->ops.at[index] = (gw_op){
        .start = launched->start,
        .end = launched->end,
        .call = index,
        .shape = launched->shape == GW_NONE ? GW_NONE : gw_trace_shape(trace, &from->shapes.at[launched->shape])};
    trace->calls.at[index] = gw_blank_call();
    trace->calls.at[index].site = call ? gw_merged_name(merge, part, call->site) : 0;
    trace->calls.at[index].span = span ? index : GW_NONE;
    if (span)
        trace->spans.at[index] = (gw_span){.kind = span->kind,
                                           .name = gw_merged_name(merge, part, span->name),
                                           .shapes = gw_merged_name(merge, part, span->shapes),
                                           .types = gw_merged_name(merge, part, span->types),
                                           .outer_op = gw_merged_name(merge, part, span->outer_op)};
}

static void add_kernel(gw_merge *merge, const gw_report *part, const gw_kernel_total *kernel) {
    gw_trace *trace = merge->trace;
    gw_totals *totals = &merge->report->totals;
    gw_name name = gw_merged_name(merge, part, kernel->name);
    uint32_t index = gw_map_get(&merge->kernels, name);
    bool first = index >= totals->kernels.count;
    if (first) {
        index = totals->kernels.count;
        trace->exhausted |= !GW_PUSH(trace->ops, gw_blank_op()) || !GW_PUSH(trace->calls, gw_blank_call()) ||
                            !GW_PUSH(trace->spans, (gw_span){0}) ||
                            !GW_PUSH(totals->kernels, (gw_kernel_total){.name = name, .longest = index});
        gw_map_put(&merge->kernels, name, index);
    }
    if (trace->exhausted)
        return;
    gw_kernel_total *sum = &totals->kernels.at[index];
    sum->count += kernel->count;
    sum->launches += kernel->launches;
    sum->total_ns = gw_add(sum->total_ns, kernel->total_ns);
    sum->launch_ns = gw_add(sum->launch_ns, kernel->launch_ns);
    sum->work = gw_add_work(sum->work, kernel->work);
    sum->sampled = gw_add_work(sum->sampled, kernel->sampled);
    sum->sampled_ns = gw_add(sum->sampled_ns, kernel->sampled_ns);
    sum->counted_ns = gw_add(sum->counted_ns, kernel->counted_ns);
    gw_standing_add(&sum->standing, &kernel->standing);
    const gw_op *longest = &part->trace->ops.at[kernel->longest];
    if (first || gw_op_time(longest) > gw_op_time(&trace->ops.at[index]))
        keep_launch(merge, part, longest, index);
}

void gw_merge_totals(gw_merge *merge, const gw_report *part) {
    gw_totals *totals = &merge->report->totals;
    for (uint32_t i = 0; i < part->totals.kernels.count && !merge->trace->exhausted; i++)
        add_kernel(merge, part, &part->totals.kernels.at[i]);
    for (uint32_t i = 0; i < part->totals.copies.count; i++)
        merge->trace->exhausted |= !gw_totals_add_copies(totals, part->totals.copies.at[i]);
    if (part->totals.step_ns > totals->step_ns) {
        totals->steps = part->totals.steps;
        totals->step_ns = part->totals.step_ns;
    }
}
