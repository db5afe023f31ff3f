/* Puts a trace's moments in order, and sweeps over them. */
#include "analyze/graph_sweep.h"

#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

int64_t gw_moment_time(const gw_trace *trace, uint32_t moment) {
    uint32_t index = moment / 2;
    if (index < trace->calls.count)
        return moment % 2 ? trace->calls.at[index].end : trace->calls.at[index].start;
    index -= trace->calls.count;
    if (index < trace->ops.count)
        return moment % 2 ? trace->ops.at[index].end : trace->ops.at[index].start;
    index -= trace->ops.count;
    return moment % 2 ? trace->sources.at[index].end : trace->sources.at[index].start;
}

void gw_add_edge(gw_sweep *sweep, uint32_t from, uint32_t to, gw_edge_kind kind) {
    if (!sweep->reached[from])
        return;
    const gw_trace *trace = sweep->trace;
    gw_edge edge = {gw_moment_time(trace, to) - gw_moment_time(trace, from), from, to, 0, kind};
    if (kind == GW_EDGE_HOST && from / 2 < trace->calls.count)
        edge.tracer_ns = trace->calls.at[from / 2].tracer_ns;
    sweep->exhausted |= !GW_PUSH(sweep->graph->edges, edge);
}

/* Where the two clocks disagree, an operation still comes after its launch, and ends before a wait for it does. */
static gw_keyed *order_moments(const gw_causes *causes, uint32_t count) {
    const gw_trace *trace = causes->trace;
    gw_keyed *order = calloc((size_t)count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (uint32_t moment = 0; moment < gw_op_start(trace, 0); moment++)
        order[moment] = (gw_keyed){gw_moment_time(trace, moment), moment};
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const gw_op *op = &trace->ops.at[i];
        int64_t start = op->call == GW_NONE ? op->start : gw_max(op->start, trace->calls.at[causes->trigger[i]].start);
        order[gw_op_start(trace, i)] = (gw_keyed){start, gw_op_start(trace, i)};
        order[gw_op_end(trace, i)] = (gw_keyed){gw_max(start, op->end - GW_CLOCK_TOLERANCE), gw_op_end(trace, i)};
    }
    if (gw_sort_keyed(order, count))
        return order;
    free(order);
    return NULL;
}

static void *unset(gw_arena *arena, size_t count, size_t size) {
    void *items = gw_arena_array(arena, count, size);
    return items ? memset(items, 0xff, count * size) : NULL;
}

static bool begin_sweep(gw_sweep *sweep, gw_arena *scratch) {
    const gw_trace *trace = sweep->trace;
    sweep->queues = unset(scratch, trace->queues.count, sizeof *sweep->queues);
    sweep->devices = unset(scratch, trace->devices.count, sizeof *sweep->devices);
    sweep->threads = unset(scratch, trace->threads.count, sizeof *sweep->threads);
    sweep->sources = gw_arena_array(scratch, trace->sources.count, sizeof *sweep->sources);
    sweep->reached = gw_arena_array(scratch, sweep->graph->moments, sizeof *sweep->reached);
    sweep->first_link = unset(scratch, sweep->graph->moments, sizeof *sweep->first_link);
    sweep->next_link = gw_arena_array(scratch, trace->links.count, sizeof *sweep->next_link);
    if (!sweep->queues || !sweep->devices || !sweep->threads || !sweep->sources || !sweep->reached ||
        !sweep->first_link || !sweep->next_link)
        return false;
    for (uint32_t i = 0; i < trace->sources.count; i++) {
        sweep->sources[i] = (gw_source_state){GW_NONE, GW_NONE, GW_NONE, gw_source_start(trace, i), 0, 0, 0, 0};
        sweep->reached[gw_source_start(trace, i)] = true;
    }
    for (uint32_t i = 0; i < trace->links.count; i++) {
        gw_link link = trace->links.at[i];
        uint32_t later = link.kind == GW_CALL_AFTER_OP ? gw_call_end(link.later) : gw_op_start(trace, link.later);
        sweep->next_link[i] = sweep->first_link[later];
        sweep->first_link[later] = i;
    }
    return true;
}

static uint32_t source_of(const gw_trace *trace, uint32_t moment) {
    return moment < gw_op_start(trace, 0) ? gw_thread_source(trace, trace->calls.at[moment / 2].thread)
                                          : trace->devices.at[trace->ops.at[gw_moment_op(trace, moment)].device].source;
}

static void count_outstanding(gw_sweep *sweep, uint32_t moment) {
    const gw_trace *trace = sweep->trace;
    gw_source_state *source = &sweep->sources[source_of(trace, moment)];
    if (moment < gw_op_start(trace, 0) && moment % 2 == 0)
        source->outstanding += trace->calls.at[moment / 2].op_count;
    else if (moment >= gw_op_start(trace, 0) && moment % 2)
        source->outstanding -= trace->ops.at[gw_moment_op(trace, moment)].call != GW_NONE;
    source->deepest = gw_max(source->deepest, source->outstanding);
}

static void reach(gw_sweep *sweep, uint32_t moment) {
    const gw_trace *trace = sweep->trace;
    uint32_t source = source_of(trace, moment);
    count_outstanding(sweep, moment);
    if (moment < gw_op_start(trace, 0))
        (moment % 2 ? gw_reach_call_end : gw_reach_call_start)(sweep, moment / 2);
    else
        (moment % 2 ? gw_reach_op_end : gw_reach_op_start)(sweep, gw_moment_op(trace, moment));
    sweep->reached[moment] = true;
    if (gw_moment_time(trace, moment) >= gw_moment_time(trace, sweep->sources[source].moment))
        sweep->sources[source].moment = moment;
}

static void reach_source_end(gw_sweep *sweep, uint32_t source) {
    gw_add_edge(sweep, sweep->sources[source].moment, gw_source_end(sweep->trace, source), GW_EDGE_HOST);
    sweep->reached[gw_source_end(sweep->trace, source)] = true;
}

/* A source also ends no sooner than its other moments, which the replay sees to. One without device work, such as
 * mpirun's own, waits for the last of the others. */
static void reach_source_ends(gw_sweep *sweep) {
    const gw_trace *trace = sweep->trace;
    uint32_t last = GW_NONE;
    for (uint32_t i = 0; i < trace->sources.count; i++) {
        if (sweep->sources[i].ended_op == GW_NONE)
            continue;
        reach_source_end(sweep, i);
        last = last == GW_NONE || trace->sources.at[i].end > trace->sources.at[last].end ? i : last;
    }
    for (uint32_t i = 0; i < trace->sources.count; i++) {
        if (sweep->sources[i].ended_op != GW_NONE)
            continue;
        if (last != GW_NONE)
            sweep->sources[i].moment = gw_source_end(trace, last);
        reach_source_end(sweep, i);
    }
}

bool gw_graph_make(const gw_causes *causes, gw_arena *arena, gw_graph *graph) {
    const gw_trace *trace = causes->trace;
    *graph = (gw_graph){.trace = trace, .moments = gw_source_start(trace, trace->sources.count)};
    graph->lead = gw_arena_array(arena, graph->moments, sizeof *graph->lead);
    graph->decider = gw_arena_array(arena, graph->moments, sizeof *graph->decider);
    graph->awaited = unset(arena, trace->calls.count, sizeof *graph->awaited);
    gw_sweep sweep = {.causes = causes, .trace = trace, .graph = graph};
    gw_arena scratch = {0};
    uint32_t count = gw_source_start(trace, 0);
    gw_keyed *order = order_moments(causes, count);
    bool ok = order && graph->lead && graph->decider && graph->awaited && begin_sweep(&sweep, &scratch);
    if (ok) {
        /* A first pass finds how deep the queues get, and leaves them empty again. */
        for (uint32_t i = 0; i < count; i++)
            count_outstanding(&sweep, order[i].index);
        for (uint32_t i = 0; i < count; i++)
            reach(&sweep, order[i].index);
        reach_source_ends(&sweep);
        gw_settle_lags(graph);
    }
    free(order);
    gw_arena_free(&scratch);
    return ok && !sweep.exhausted;
}

void gw_graph_free(gw_graph *graph) {
    free(graph->edges.at);
}
