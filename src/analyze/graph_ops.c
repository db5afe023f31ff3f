/* What an operation's start follows. */
#include "analyze/graph_sweep.h"

/* A capture's first operation that starts this long after its launch was behind work from before the capture. */
#define BEHIND_UNSEEN_WORK (250 * GW_US)

static int engine_of(const gw_op *op) {
    if (op->kind != GW_OP_COPY)
        return GW_ENGINE_KERNELS;
    return op->direction == GW_TO_DEVICE ? GW_ENGINE_UP
           : op->direction == GW_TO_HOST ? GW_ENGINE_DOWN
                                         : GW_ENGINE_KERNELS;
}

static void follow_op(gw_sweep *sweep, uint32_t earlier, uint32_t index, gw_edge_kind kind) {
    if (earlier != GW_NONE)
        gw_add_edge(sweep, gw_op_end(sweep->trace, earlier), gw_op_start(sweep->trace, index), kind);
}

static void follow_device(gw_sweep *sweep, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_op *op = &trace->ops.at[index];
    const gw_queue_state *queue = &sweep->queues[op->queue];
    const gw_device_state *device = &sweep->devices[op->device];
    bool in_order = !trace->queues.at[op->queue].out_of_order;
    uint32_t in_queue = in_order ? queue->ended : GW_NONE, on_engine = device->ended_on[engine_of(op)];
    follow_op(sweep, in_queue, index, GW_EDGE_ORDER);
    if (on_engine != in_queue)
        follow_op(sweep, on_engine, index, GW_EDGE_ORDER);
    if (device->ended != in_queue && device->ended != on_engine)
        follow_op(sweep, device->ended, index, GW_EDGE_TURN);
    /* Recent cards let a kernel start while the one before it in the stream is finishing. */
    if (in_order && queue->started != GW_NONE && !sweep->reached[gw_op_end(trace, queue->started)])
        gw_add_edge(sweep, gw_op_start(trace, queue->started), gw_op_start(trace, index), GW_EDGE_FIXED);
}

void gw_reach_op_start(gw_sweep *sweep, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_op *op = &trace->ops.at[index];
    const gw_traced_device *device = &trace->devices.at[op->device];
    uint32_t moment = gw_op_start(trace, index), edges_before = sweep->graph->edges.count;
    follow_device(sweep, index);
    for (uint32_t i = sweep->first_link[moment]; i != GW_NONE; i = sweep->next_link[i])
        if (trace->links.at[i].kind == GW_OP_AFTER_OP)
            follow_op(sweep, trace->links.at[i].earlier, index, GW_EDGE_ORDER);
    if (op->call != GW_NONE) {
        gw_add_edge(sweep, gw_call_start(op->call), moment, GW_EDGE_LAUNCH);
        if (sweep->causes->trigger[index] != op->call)
            gw_add_edge(sweep, gw_call_start(sweep->causes->trigger[index]), moment, GW_EDGE_LAUNCH);
    }
    bool behind = index == device->first_op && !trace->sources.at[device->source].whole_run && op->call != GW_NONE &&
                  op->start - trace->calls.at[op->call].end > BEHIND_UNSEEN_WORK;
    if (behind || sweep->graph->edges.count == edges_before)
        gw_add_edge(sweep, gw_source_start(trace, device->source), moment, GW_EDGE_FIXED);
    sweep->queues[op->queue].started = index;
}

void gw_reach_op_end(gw_sweep *sweep, uint32_t index) {
    const gw_trace *trace = sweep->trace;
    const gw_op *op = &trace->ops.at[index];
    gw_add_edge(sweep, gw_op_start(trace, index), gw_op_end(trace, index), GW_EDGE_RUN);
    gw_source_state *source = &sweep->sources[trace->devices.at[op->device].source];
    gw_device_state *device = &sweep->devices[op->device];
    sweep->queues[op->queue].ended = device->ended = device->ended_on[engine_of(op)] = source->ended_op = index;
}
