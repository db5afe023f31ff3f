/* Calls that wait for earlier work although waiting is not what they are for. */
#include "rules/rule.h"

enum { LOOK_AROUND = 64 };

static bool is_candidate(const gw_case *self, uint32_t index) {
    const gw_call *call = &self->trace->calls.at[index];
    return self->graph->awaited[index] != GW_NONE && (call->kind != GW_CALL_WAIT || gw_in_operator(self, call)) &&
           !gw_is_held_back(self, index) && gw_is_steady(self, call);
}

/* The copy that the call makes, or that its operator made just before it; otherwise NULL. */
static const gw_op *own_copy(const gw_case *self, const gw_call *call) {
    const gw_call *previous = gw_previous_call(self->trace, call);
    if (call->kind == GW_CALL_WAIT && previous && previous->span == call->span && previous->kind == GW_CALL_COPY)
        call = previous;
    return call->kind == GW_CALL_COPY ? gw_op_of(self, call) : NULL;
}

/* The time in the call before the work that was queued ahead of it had ended. */
static int64_t waiting_in(const gw_case *self, uint32_t index) {
    const gw_trace *trace = self->trace;
    const gw_call *call = &trace->calls.at[index];
    const gw_op *copy = own_copy(self, call);
    int64_t until = trace->ops.at[self->graph->awaited[index]].end;
    if (copy) {
        uint32_t moment = gw_op_start(trace, (uint32_t)(copy - trace->ops.at));
        bool queued = self->graph->decider[moment] == GW_EDGE_ORDER || self->graph->decider[moment] == GW_EDGE_TURN;
        until = queued ? copy->start - self->graph->lead[moment] : call->start;
    }
    return gw_clamp(until - call->start, 0, gw_call_time(call));
}

static bool is_deliberate_read(const gw_case *self, const gw_call *call) {
    return (call->flags & GW_CALL_BLOCKING) && gw_is_readback(gw_op_of(self, call)) && !gw_in_operator(self, call);
}

/* What goes up right after a deliberate read may well have been computed from it. */
static bool feeds_upload(const gw_case *self, const gw_call *call) {
    const gw_thread *thread = &self->trace->threads.at[call->thread];
    const gw_call *next = call + 1, *end = self->trace->calls.at + thread->first_call + thread->call_count;
    while (next < end && next - call < LOOK_AROUND && (!next->op_count || gw_is_readback(gw_op_of(self, next))))
        next++;
    return next < end &&
           (gw_is_upload(gw_op_of(self, next)) || (next->op_count && gw_op_of(self, next)->direction == GW_UNMAP));
}

/* A call that found the device idle is edited too, since it would wait once the others no longer do. */
static bool edit(const gw_case *self, uint32_t index, int64_t waiting) {
    const gw_call *call = &self->trace->calls.at[index];
    /* The next launch may need the value that is read, and then the wait has to stay. */
    bool needed = self->bound == GW_LOW
                      ? gw_is_readback(own_copy(self, call))
                      : self->bound == GW_CENTRAL && is_deliberate_read(self, call) && feeds_upload(self, call);
    if (needed || !gw_launches_follow(self, call))
        return false;
    self->replay->edits[gw_call_end(index)].no_wait = true;
    self->replay->edits[gw_call_end(index)].own = gw_call_time(call) - waiting;
    return true;
}

static void tally_kernels(const gw_case *self, uint32_t index, int64_t waiting, gw_tally *kernels) {
    const gw_trace *trace = self->trace;
    const gw_call *call = &trace->calls.at[index];
    const gw_op *op = &trace->ops.at[self->graph->awaited[index]];
    const gw_op *first = &trace->ops.at[trace->devices.at[op->device].first_op];
    /* A long kernel on another queue may have begun many operations before the call. */
    for (int earlier = 0; earlier < LOOK_AROUND; op--) {
        int64_t part = gw_overlap(op->start, op->end, call->start, call->start + waiting);
        if (part && gw_is_kernel(op))
            gw_tally_add(kernels, op->name, part, 0);
        earlier += op->start <= call->start;
        if (op == first)
            return;
    }
}

static const char *advice_for(const gw_case *self, const gw_call *call) {
    static const char *const reads[GW_APIS] = {
        [GW_API_OPENCL] = "If the next launch does not need the data, read with CL_FALSE and an event, and wait for "
                          "that event a step later.",
        [GW_API_CUDA] = "If the next launch does not need the data, use cudaMemcpyAsync into pinned memory, and wait "
                        "for an event a step later.",
        [GW_API_PYTORCH] = "If the next step does not need the value, keep it on the GPU and read it every few steps: "
                           ".item(), .cpu(), printing a tensor and testing one in an if all wait."};
    static const char *const writes[GW_APIS] = {
        [GW_API_OPENCL] = "Write with CL_FALSE, from two host buffers in turn.",
        [GW_API_CUDA] = "Use cudaMemcpyAsync from pinned memory, with two host buffers in turn.",
        [GW_API_PYTORCH] =
            "Keep indices and constants on the GPU. Copy the rest from pinned memory, with non_blocking=True."};
    static const char *const others[GW_APIS] = {
        [GW_API_OPENCL] = "Move the call out of the loop: keep buffers, and release them at the end.",
        [GW_API_CUDA] = "Move the call out of the loop: keep buffers, or use cudaMallocAsync and cudaFreeAsync.",
        [GW_API_PYTORCH] = "Move the call out of the loop, and do not call torch.cuda.empty_cache() there."};
    const gw_op *copy = own_copy(self, call);
    bool read = gw_is_readback(copy) || (!copy && call->kind == GW_CALL_WAIT);
    return (read ? reads : copy ? writes : others)[self->api];
}

static void word(const gw_case *self, const gw_tally *calls, gw_tally_row top, gw_finding *finding) {
    const gw_call *example = &self->trace->calls.at[top.example];
    gw_tally kernels = {0};
    int64_t length = 0;
    for (uint32_t i = 0; i < self->trace->calls.count; i++) {
        const gw_call *call = &self->trace->calls.at[i];
        int64_t waiting = gw_call_key(self, call) == top.key && is_candidate(self, i) ? waiting_in(self, i) : 0;
        if (waiting == 0)
            continue;
        length = gw_add(length, gw_call_time(call));
        tally_kernels(self, i, waiting, &kernels);
    }
    gw_tally_row kernel = gw_tally_close(self, &kernels);
    gw_point_at(self, top.example, finding);
    finding->evidence =
        gw_say(self, "%s of %s took %s, and %s of that (%s) was waiting for earlier work%s.%s",
               gw_counted(top.count, "call").text, gw_call_words(self, top.example), gw_time_words(length).text,
               gw_time_words(top.ns).text, gw_percent_words(gw_share(top.ns, length)).text,
               kernel.count ? gw_say(self, ": %s for the kernel %s", gw_time_words(kernel.ns).text,
                                     gw_kernel_words(self, (gw_name)kernel.key))
                            : "",
               gw_elsewhere(self, calls, top));
    finding->advice = advice_for(self, example);
    finding->secondary = is_deliberate_read(self, example);
    /* Nobody is surprised that a blocking read waits. A release that takes long gets the blame for the kernels. */
    finding->notable = !own_copy(self, example) && example->kind != GW_CALL_WAIT && top.ns >= self->length / 10;
}

/* Takes the row of `others` with the most calls, apart from the place that is named already. */
static const char *next_to_wait(const gw_case *self, const gw_tally *others, gw_tally_row named) {
    gw_tally_row most = {0};
    for (uint32_t i = 0; i < others->rows.count; i++)
        if (others->rows.at[i].key != named.key && others->rows.at[i].count > most.count)
            most = others->rows.at[i];
    if (most.count < gw_max(1, named.count / 2))
        return "";
    gw_name site = self->trace->calls.at[most.example].site;
    return gw_say(self, " Change %s%s%s too, or it will wait instead.", gw_call_words(self, most.example),
                  site ? " at " : "", gw_text(self->trace, site));
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_tally calls = {0}, edited = {0};
    for (uint32_t i = 0; i < self->trace->calls.count; i++) {
        if (!is_candidate(self, i))
            continue;
        int64_t waiting = waiting_in(self, i);
        if (edit(self, i, waiting))
            gw_tally_call(self, &edited, i, 0);
        if (waiting)
            gw_tally_call(self, &calls, i, waiting);
    }
    gw_tally_row top = gw_tally_close(self, &calls);
    if (top.count && self->worded) {
        word(self, &calls, top, finding);
        finding->advice = gw_say(self, "%s%s", finding->advice, next_to_wait(self, &edited, top));
    }
    gw_tally_close(self, &edited);
    return top.count > 0;
}

static void conclude(const gw_case *self, const gw_findings *earlier, gw_finding *finding) {
    (void)earlier;
    /* A loop that reads each step's result and does little else loses only latency, which is the price of the result.
     */
    const gw_account *account = self->evidence->account;
    if (finding->secondary && finding->saving_ns < self->length / 10 &&
        account->sum.steady_ns[GW_TIME_HOST] / account->device_count < self->length / 50)
        finding->shown = false;
    if (finding->saving_ns < self->length / 100 && (finding->notable || finding->high_ns < self->length / 100))
        finding->advice = "The wait is harmless: the device works meanwhile, and removing it would gain next to "
                          "nothing. A stopwatch around this call measures the earlier work, not the call.";
}

const gw_rule GW_HIDDEN_SYNC = {.code = "hidden-sync", .examine = examine, .conclude = conclude, .overlaps = true};
