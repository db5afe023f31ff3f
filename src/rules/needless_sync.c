/* Waits that drain the queue although nothing is read back before more work is launched. */
#include "rules/rule.h"

typedef struct {
    const gw_case *subject;
    gw_tally waits;
    bool shares_memory, crosses_queues;
} search;

/* What one thread has queued so far, and up to when it knows that work to be done. */
typedef struct {
    int64_t known_until, readback_end, work_end;
    uint32_t upload; /* The latest one that the host has not waited for. */
} thread_view;

typedef enum { PRIVATE, MAPPED, READABLE } sharing;

/* The host can read managed and fine-grained memory with no call, so no wait is known to be needless there. A buffer
 * over the host's own array has to be mapped first, but programs get away without that on some devices. */
static sharing sharing_in(const gw_case *self, uint32_t process) {
    const gw_trace *trace = self->trace;
    sharing found = PRIVATE;
    for (const gw_thread *thread = trace->threads.at; thread < trace->threads.at + trace->threads.count; thread++) {
        for (uint32_t i = 0; thread->process == process && i < thread->call_count; i++) {
            uint32_t flags = trace->calls.at[thread->first_call + i].flags;
            if ((flags & GW_CALL_HOST_SHARED) && (self->api != GW_API_OPENCL || (flags & GW_CALL_POINTER)))
                return READABLE;
            found = flags & GW_CALL_HOST_SHARED ? MAPPED : found;
        }
    }
    return found;
}

/* `next` is the first operation that the thread launches after the wait, and `last` says that no other wait
 * comes before it. */
static void remove_wait(search *self, uint32_t index, const thread_view *view, const gw_op *next, bool last) {
    const gw_case *subject = self->subject;
    const gw_trace *trace = subject->trace;
    uint32_t target = subject->graph->awaited[index];
    int64_t idle = last ? gw_max(0, next->start - gw_max(view->work_end, trace->ops.at[target].end)) : 0;
    gw_tally_call(subject, &self->waits, index, idle);
    self->crosses_queues |= next->queue != trace->ops.at[target].queue;
    if (self->shares_memory && subject->bound == GW_LOW)
        return;
    gw_drop_wait(subject, index);
    /* The host may be about to refill the memory that it uploads from. */
    if (view->upload != GW_NONE && subject->bound != GW_HIGH)
        gw_follow(subject->replay, gw_call_end(index), gw_op_end(trace, view->upload), 0);
    /* The wait may be what orders two queues, which an event would then do. */
    if (subject->bound != GW_HIGH && next->queue != trace->ops.at[target].queue)
        gw_follow(subject->replay, gw_op_start(trace, (uint32_t)(next - trace->ops.at)), gw_op_end(trace, target), 0);
}

/* The calls between two launches. Its waits drain the queues together. */
typedef struct {
    int64_t waits_end;
    bool sends; /* MPI is called in it, and may take the device's results straight from there. */
} launch_pause;

static launch_pause read_pause(const gw_case *self, uint32_t index, uint32_t end, uint32_t *next) {
    const gw_call *calls = self->trace->calls.at;
    launch_pause pause = {calls[index].kind == GW_CALL_WAIT ? calls[index].end : INT64_MIN, false};
    for (*next = index + 1; *next < end && calls[*next].op_count == 0; ++*next)
        pause.waits_end = calls[*next].kind == GW_CALL_WAIT ? calls[*next].end : pause.waits_end;
    for (int64_t now = pause.waits_end, until; now != INT64_MIN && *next < end && now < calls[*next].start;
         now = until) {
        const gw_span *span = gw_span_at(self->trace, calls[index].thread, now, &until);
        pause.sends |= self->api != GW_API_OPENCL && span && span->kind == GW_SPAN_MESSAGE;
    }
    return pause;
}

static void search_thread(search *self, const gw_thread *thread) {
    const gw_case *subject = self->subject;
    const gw_call *calls = subject->trace->calls.at;
    thread_view view = {INT64_MIN, INT64_MIN, INT64_MIN, GW_NONE};
    uint32_t end = thread->first_call + thread->call_count;
    launch_pause pause = {0};
    for (uint32_t i = thread->first_call, next = i; i < end; i++) {
        const gw_call *call = &calls[i];
        const gw_op *op = gw_op_of(subject, call);
        if (next <= i)
            pause = read_pause(subject, i, end, &next);
        if (call->kind == GW_CALL_WAIT && next < end && subject->graph->awaited[i] != GW_NONE &&
            view.readback_end <= view.known_until && view.work_end <= pause.waits_end + GW_CLOCK_TOLERANCE &&
            !pause.sends && !gw_is_readback(gw_op_of(subject, &calls[next])) && !gw_in_operator(subject, call) &&
            gw_is_steady(subject, call) && gw_launches_follow(subject, call))
            remove_wait(self, i, &view, gw_op_of(subject, &calls[next]), call->end == pause.waits_end);
        if (op) {
            view.work_end = gw_max(view.work_end, op->end);
            view.readback_end = gw_is_readback(op) ? gw_max(view.readback_end, op->end) : view.readback_end;
            view.upload = gw_is_upload(op) ? call->op : view.upload;
        }
        if (call->kind == GW_CALL_WAIT || (op && subject->graph->awaited[i] == call->op)) {
            view.known_until = call->end + GW_CLOCK_TOLERANCE;
            view.upload = GW_NONE;
        }
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Replace the wait with clFlush, unless a stopwatch or another library needs it: the host can "
                          "then prepare a step while the previous one runs.",
        [GW_API_CUDA] =
            "Remove the wait, unless a stopwatch, MPI or another library needs it: a stream keeps its work in "
            "order, and the host can then prepare a step while the previous one runs.",
        [GW_API_PYTORCH] = "Remove torch.cuda.synchronize(), unless a stopwatch needs it: PyTorch waits by itself when "
                           "a result is read."};
    search found = {.subject = self};
    uint32_t process = GW_NONE;
    sharing shared = PRIVATE;
    for (const gw_thread *thread = self->trace->threads.at;
         thread < self->trace->threads.at + self->trace->threads.count; thread++) {
        if (thread->process != process)
            shared = sharing_in(self, process = thread->process);
        found.shares_memory |= shared == MAPPED;
        if (shared != READABLE)
            search_thread(&found, thread);
    }
    gw_tally_row top = gw_tally_close(self, &found.waits);
    if (top.count == 0)
        return false;
    gw_point_at(self, top.example, finding);
    finding->evidence = gw_say(
        self, "%s of %s %s the queue, and nothing is read back before the next launch. The device then idles for %s.%s",
        gw_counted(top.count, "call").text, gw_call_words(self, top.example), top.count == 1 ? "drains" : "drain",
        gw_time_words(top.ns).text, gw_elsewhere(self, &found.waits, top));
    finding->advice =
        gw_say(self, "%s%s%s", advice[self->api], found.crosses_queues ? " Order the queues with events instead." : "",
               found.shares_memory ? " Keep it where the host reads a CL_MEM_USE_HOST_PTR array directly." : "");
    return true;
}

static void conclude(const gw_case *self, const gw_findings *earlier, gw_finding *finding) {
    (void)earlier;
    if (finding->high_ns < self->length / 100)
        finding->advice = "These waits are harmless: removing them would gain next to nothing.";
}

const gw_rule GW_NEEDLESS_SYNC = {.code = "needless-sync", .examine = examine, .conclude = conclude, .overlaps = true};
