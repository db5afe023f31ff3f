/* What a call's start follows, and which operation its return waits for. */
#include "analyze/graph_sweep.h"

enum { LEAST_HANDED_WORK = 4, LOOK_AHEAD = 64, DEEP_QUEUE = 64 };

/* Shorter calls are not suspected of waiting, unless that is their purpose. */
#define SHORTEST_BLOCKED_LAUNCH (30 * GW_US)
#define SHORTEST_HIDDEN_WAIT (100 * GW_US)

static bool is_work(const gw_call *call) {
    return call->op_count || call->kind == GW_CALL_WAIT;
}

static int64_t next_work(const gw_trace *trace, uint32_t index) {
    const gw_call *call = &trace->calls.at[index];
    for (uint32_t i = index + 1; i < trace->calls.count && trace->calls.at[i].thread == call->thread; i++)
        if (is_work(&trace->calls.at[i]) || i - index == LOOK_AHEAD)
            return trace->calls.at[i].start;
    return INT64_MAX;
}

/* A thread that was silent while another worked, and goes on just as that one stops, was waiting for it. That is a
 * join, or the turns that PyTorch's forward and backward threads take. */
static bool takes_over(const gw_sweep *sweep, const gw_source_state *source, const gw_call *call) {
    const gw_trace *trace = sweep->trace;
    if (source->work_calls - sweep->threads[call->thread].work_before < LEAST_HANDED_WORK)
        return false;
    int64_t stopped = trace->calls.at[source->work_call].end, delay = call->start - stopped;
    return delay <= (call->start - call[-1].end) / 4 &&
           (next_work(trace, source->work_call) - call->start) / 10 > delay;
}

void gw_reach_call_start(gw_sweep *sweep, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_call *call = &trace->calls.at[index];
    uint32_t owner = gw_thread_source(trace, call->thread), moment = gw_call_start(index);
    gw_source_state *source = &sweep->sources[owner];
    if (gw_previous_call(trace, call)) {
        gw_add_edge(sweep, gw_call_end(index - 1), moment, GW_EDGE_HOST);
        if (takes_over(sweep, source, call))
            gw_add_edge(sweep, gw_call_end(source->work_call), moment, GW_EDGE_HOST);
    } else {
        uint32_t parent = source->ended_call;
        gw_add_edge(sweep, parent == GW_NONE ? gw_source_start(trace, owner) : gw_call_end(parent), moment,
                    GW_EDGE_HOST);
    }
    if (call->op_count)
        sweep->threads[call->thread].queue = trace->ops.at[call->op].queue;
}

static bool ended_during(const gw_trace *trace, uint32_t op, const gw_call *call) {
    if (op == GW_NONE || trace->ops.at[op].end <= call->start)
        return false;
    uint32_t launch = trace->ops.at[op].call;
    return launch == GW_NONE || trace->calls.at[launch].start <= call->start;
}

static uint32_t target_of_wait(gw_sweep *sweep, const gw_source_state *source, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_call *call = &trace->calls.at[index];
    uint32_t target = GW_NONE;
    for (uint32_t i = sweep->first_link[gw_call_end(index)]; i != GW_NONE; i = sweep->next_link[i]) {
        uint32_t op = trace->links.at[i].earlier;
        if (sweep->reached[gw_op_end(trace, op)] &&
            (target == GW_NONE || trace->ops.at[op].end > trace->ops.at[target].end))
            target = op;
    }
    if (sweep->first_link[gw_call_end(index)] != GW_NONE)
        return target;
    if (call->queue != GW_NONE)
        return sweep->queues[call->queue].ended;
    if (ended_during(trace, source->ended_op, call))
        return source->ended_op;
    uint32_t queue = sweep->threads[call->thread].queue;
    if (queue == GW_NONE)
        return GW_NONE;
    bool whole_device = call->flags & (GW_CALL_DRAINS | GW_CALL_MAY_DRAIN);
    return whole_device ? sweep->devices[trace->queues.at[queue].device].ended : sweep->queues[queue].ended;
}

/* Other calls count as waiting only if they return just after an operation ends, and either nothing more is queued or
 * the queue is at its fullest. On a CPU device, a thread that merely lost its core looks the same. */
static uint32_t target_by_timing(const gw_sweep *sweep, const gw_source_state *source, const gw_call *call) {
    const gw_trace *trace = sweep->trace;
    if (!ended_during(trace, source->ended_op, call) || call->kind == GW_CALL_BUILD || call->kind == GW_CALL_SETUP)
        return GW_NONE;
    const gw_op *op = &trace->ops.at[source->ended_op];
    if (trace->devices.at[op->device].type == GW_DEVICE_CPU)
        return GW_NONE;
    int64_t length = gw_call_time(call), tail = call->end - op->end;
    bool full = call->op_count && source->outstanding >= gw_max(DEEP_QUEUE, source->deepest * 9 / 10) &&
                length >= gw_max(SHORTEST_BLOCKED_LAUNCH, 2 * source->launch_ns) && tail <= length / 2;
    bool drained = call->kind != GW_CALL_LAUNCH && source->outstanding <= call->op_count &&
                   length >= SHORTEST_HIDDEN_WAIT && tail <= length / 5;
    return full || drained ? source->ended_op : GW_NONE;
}

static uint32_t target_of(gw_sweep *sweep, const gw_source_state *source, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_call *call = &trace->calls.at[index];
    if (call->kind == GW_CALL_COPY && call->op_count) {
        const gw_op *own = &trace->ops.at[call->op];
        bool blocks = (call->flags & GW_CALL_BLOCKING) && own->direction != GW_WITHIN_DEVICE;
        if (sweep->reached[gw_op_start(trace, call->op)] && (blocks || own->memory == GW_MEMORY_PAGEABLE))
            return call->op;
    }
    if (call->kind == GW_CALL_WAIT)
        return target_of_wait(sweep, source, index);
    if ((call->flags & GW_CALL_MAY_DRAIN) && source->outstanding == 0)
        return target_of_wait(sweep, source, index);
    return target_by_timing(sweep, source, call);
}

void gw_reach_call_end(gw_sweep *sweep, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_call *call = &trace->calls.at[index];
    gw_source_state *source = &sweep->sources[gw_thread_source(trace, call->thread)];
    gw_add_edge(sweep, gw_call_start(index), gw_call_end(index), GW_EDGE_CALL);
    uint32_t target = sweep->graph->awaited[index] = target_of(sweep, source, index);
    if (target != GW_NONE && sweep->reached[gw_op_end(trace, target)])
        gw_add_edge(sweep, gw_op_end(trace, target), gw_call_end(index), GW_EDGE_WAIT);
    else if (target != GW_NONE)
        gw_add_edge(sweep, gw_op_start(trace, target), gw_call_end(index), GW_EDGE_STAGE);
    if (call->kind == GW_CALL_LAUNCH && target == GW_NONE)
        source->launch_ns += (gw_min(gw_call_time(call), 200 * GW_US) - source->launch_ns) / 16;
    source->ended_call = index;
    if (is_work(call)) {
        source->work_call = index;
        source->work_calls++;
    }
    sweep->threads[call->thread].work_before = source->work_calls;
}
