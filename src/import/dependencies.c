#include "import/dependencies.h"

#include <stdlib.h>

enum { MOST_GATES = 8 };

typedef struct {
    uint32_t last_op;
    uint32_t gates[MOST_GATES], gate_count; /* Operations that the queue's next one has been told to wait for. */
} queue_state;

typedef struct {
    uint32_t first_op, last_op, operands;
} call_state;

typedef struct {
    gw_capture *capture;
    queue_state *queues;
    call_state *calls;
    gw_map events;
} linker;

/* An event that was recorded when nothing had been queued yet. */
#define NOTHING (GW_NONE - 1)

static void note_launch(linker *self, call_state call) {
    gw_trace *trace = self->capture->trace;
    queue_state *queue = &self->queues[trace->ops.at[call.first_op].queue - self->capture->first_queue];
    while (queue->gate_count)
        GW_TRACE_ADD(trace, links, (gw_link){call.first_op, queue->gates[--queue->gate_count], GW_OP_AFTER_OP});
    queue->last_op = call.last_op;
}

static void note_operands(linker *self, uint32_t index, gw_operands operands) {
    gw_trace *trace = self->capture->trace;
    gw_call *call = &trace->calls.at[index];
    uint32_t id = operands.stream == GW_NO_OPERAND ? GW_NONE : gw_map_get(&self->capture->streams, operands.stream);
    uint32_t event = operands.event == GW_NO_OPERAND ? GW_NONE : gw_map_get(&self->events, operands.event);
    queue_state *queue = id == GW_NONE ? NULL : &self->queues[id - self->capture->first_queue];
    if (call->flags & GW_CALL_MAKES_EVENT) {
        /* An event behind a wait for another stream stands for that stream's work. */
        uint32_t last = !queue ? GW_NONE : queue->gate_count ? queue->gates[queue->gate_count - 1] : queue->last_op;
        gw_map_put(&self->events, operands.event, last);
    } else if ((call->flags & GW_CALL_JOINS) && queue && event != GW_NONE && queue->gate_count < MOST_GATES) {
        call->flags &= ~(uint32_t)GW_CALL_JOINS;
        if (event != NOTHING)
            queue->gates[queue->gate_count++] = event;
    } else if (call->kind == GW_CALL_WAIT && event < NOTHING) {
        GW_TRACE_ADD(trace, links, (gw_link){index, event, GW_CALL_AFTER_OP});
    } else if (call->kind == GW_CALL_WAIT && !(call->flags & GW_CALL_DRAINS)) {
        call->queue = id;
    }
}

static void index_calls(linker *self, const gw_map *calls_by_id) {
    const gw_capture *capture = self->capture;
    const gw_trace *trace = capture->trace;
    for (uint32_t i = capture->first_call; i < trace->calls.count; i++)
        self->calls[i - capture->first_call] = (call_state){GW_NONE, GW_NONE, GW_NONE};
    for (uint32_t i = capture->first_queue; i < trace->queues.count; i++)
        self->queues[i - capture->first_queue].last_op = NOTHING;
    for (uint32_t i = capture->first_op; i < trace->ops.count; i++) {
        const gw_op *op = &trace->ops.at[i];
        call_state *call = op->call == GW_NONE ? NULL : &self->calls[op->call - capture->first_call];
        if (call && (call->first_op == GW_NONE || op->start < trace->ops.at[call->first_op].start))
            call->first_op = i;
        if (call && (call->last_op == GW_NONE || op->end > trace->ops.at[call->last_op].end))
            call->last_op = i;
    }
    for (uint32_t i = 0; i < capture->operands.count; i++) {
        uint32_t call = gw_map_get(calls_by_id, capture->operands.at[i].correlation);
        if (call != GW_NONE)
            self->calls[call - capture->first_call].operands = i;
    }
}

void gw_link_dependencies(gw_capture *capture, const gw_keyed *order, const gw_map *calls_by_id) {
    gw_trace *trace = capture->trace;
    uint32_t count = trace->calls.count - capture->first_call;
    if (capture->operands.count == 0)
        return;
    linker self = {.capture = capture,
                   .queues = calloc((size_t)(trace->queues.count - capture->first_queue) + 1, sizeof *self.queues),
                   .calls = calloc((size_t)count + 1, sizeof *self.calls)};
    if (self.queues && self.calls) {
        index_calls(&self, calls_by_id);
        for (uint32_t i = 0; i < count; i++) {
            call_state call = self.calls[order[i].index - capture->first_call];
            if (call.first_op != GW_NONE)
                note_launch(&self, call);
            else if (call.operands != GW_NONE)
                note_operands(&self, order[i].index, capture->operands.at[call.operands]);
        }
    }
    trace->exhausted |= !gw_map_free(&self.events) || !self.queues || !self.calls;
    free(self.queues);
    free(self.calls);
}
