#include "analyze/idle.h"

/* Drivers start queued work, and wake a waiting thread, in tens of microseconds. Far longer is something else. */
#define LONGEST_LATENCY GW_MS
#define LONGEST_WAKE_UP (2 * GW_MS)
#define SHORTEST_LOAD (500 * GW_US)

typedef struct {
    const gw_causes *causes;
    const gw_trace *trace;
    uint32_t source;
    void (*visit)(void *context, const gw_idle *idle);
    void *context;
    int64_t now, limit, gap_end; /* Pieces are handed out from `now` on, and never beyond `limit`. */
    uint32_t overhead;           /* The first one that may lie ahead. */
    uint32_t last_thread;        /* The one that launched the latest operation. */
    int64_t last_launch;
} walker;

static void hand_out(walker *self, int64_t end, gw_time_kind kind, gw_idle_note note, gw_activity activity) {
    if (end > self->now)
        self->visit(self->context, &(gw_idle){self->now, end, self->gap_end, kind, note, activity});
    self->now = gw_max(self->now, end);
}

/* What the profiler reports having done comes before any other cause. */
static void emit(walker *self, int64_t end, gw_time_kind kind, gw_idle_note note, gw_activity activity) {
    end = gw_min(end, self->limit);
    for (; self->overhead < self->trace->overheads.count && self->now < end; self->overhead++) {
        const gw_overhead *overhead = &self->trace->overheads.at[self->overhead];
        if (overhead->source < self->source)
            continue;
        if (overhead->source > self->source || overhead->start >= end || kind == GW_TIME_UNEXPLAINED)
            break;
        hand_out(self, overhead->start, kind, note, activity);
        static const char *const names[] = {"the profiler's own work", "loading a kernel", "starting MPI"};
        hand_out(self, gw_min(overhead->end, end), overhead->kind == GW_TRACER_WORKS ? GW_TIME_TRACER : GW_TIME_SETUP,
                 GW_IDLE_PLAIN, (gw_activity){.what = names[overhead->kind]});
        if (overhead->end > end)
            break;
    }
    hand_out(self, end, kind, note, activity);
}

static void emit_plain(walker *self, int64_t end, gw_time_kind kind, const char *what, gw_name where) {
    emit(self, end, kind, GW_IDLE_PLAIN, (gw_activity){what, where, 0});
}

static gw_activity in_call(const walker *self, const gw_call *call) {
    return (gw_activity){gw_text(self->trace, call->name), call->site, 0};
}

static void emit_wait(walker *self, const gw_call *call, int64_t end) {
    int64_t length = end - self->now;
    if (gw_window_part(&self->causes->busy[self->source], self->now, end) > length / 2)
        emit_plain(self, end, GW_TIME_SYNC, "waiting for another device", call->site);
    else if (length > LONGEST_WAKE_UP)
        emit(self, end, GW_TIME_UNEXPLAINED, GW_IDLE_SUSPECT, in_call(self, call));
    else
        emit(self, end, GW_TIME_SYNC, GW_IDLE_PLAIN, in_call(self, call));
}

static void emit_call(walker *self, const gw_call *call, int64_t end) {
    static const gw_time_kind kinds[GW_CALL_KINDS] = {
        [GW_CALL_OTHER] = GW_TIME_LAUNCH,        [GW_CALL_LAUNCH] = GW_TIME_LAUNCH,   [GW_CALL_COPY] = GW_TIME_LAUNCH,
        [GW_CALL_ALLOCATE] = GW_TIME_ALLOCATION, [GW_CALL_FREE] = GW_TIME_ALLOCATION, [GW_CALL_WAIT] = GW_TIME_SYNC,
        [GW_CALL_BUILD] = GW_TIME_SETUP,         [GW_CALL_SETUP] = GW_TIME_SETUP};
    bool long_call = end - self->now > LONGEST_WAKE_UP;
    bool copy_waits = call->kind == GW_CALL_COPY && (long_call || (call->flags & GW_CALL_BLOCKING));
    if (call->kind == GW_CALL_WAIT || copy_waits)
        emit_wait(self, call, end);
    else
        emit(self, end, kinds[call->kind], call->flags & GW_CALL_REPEAT ? GW_IDLE_REPEATED : GW_IDLE_PLAIN,
             in_call(self, call));
}

/* A thread that is in no span is waiting to be handed work, as PyTorch's backward thread does. */
static void emit_host_code(walker *self, uint32_t thread, const gw_call *next, int64_t end) {
    while (self->now < end) {
        int64_t until, other_until = INT64_MAX;
        const gw_span *span = gw_span_at(self->trace, thread, self->now, &until);
        if (!span && self->last_thread != GW_NONE && self->last_thread != thread)
            span = gw_span_at(self->trace, self->last_thread, self->now, &other_until);
        gw_activity activity = gw_host_activity(self->trace, thread, span, next);
        emit(self, gw_min(end, gw_min(until, other_until)),
             activity.what == GW_OTHER_RANKS ? GW_TIME_SYNC : GW_TIME_HOST, GW_IDLE_PLAIN, activity);
    }
}

static void follow_thread(walker *self, uint32_t thread, int64_t end) {
    const gw_trace *trace = self->trace;
    uint32_t first = trace->threads.at[thread].first_call, last = first + trace->threads.at[thread].call_count;
    end = gw_min(end, self->limit);
    for (uint32_t i = self->now < end ? gw_call_after(trace, thread, self->now) : last; self->now < end; i++) {
        const gw_call *call = i < last ? &trace->calls.at[i] : NULL;
        if (i > first)
            emit_plain(self, gw_min(end, trace->calls.at[i - 1].end + trace->calls.at[i - 1].tracer_ns), GW_TIME_TRACER,
                       "the recorder's own work", 0);
        emit_host_code(self, thread, call, call ? gw_min(end, call->start) : end);
        if (call && self->now < gw_min(end, call->end))
            emit_call(self, call, gw_min(end, call->end));
    }
}

/* Before a thread shows its first sign of life, the thread that was driving the device is followed. */
static void follow_host(walker *self, uint32_t thread, int64_t end) {
    const gw_trace *trace = self->trace;
    const gw_thread *owner = &trace->threads.at[thread];
    int64_t born = trace->calls.at[owner->first_call].start;
    if (owner->segment_count)
        born = gw_min(born, trace->segments.at[owner->first_segment].start);
    if (self->last_thread != GW_NONE)
        follow_thread(self, self->last_thread, gw_min(born, end));
    follow_thread(self, thread, end);
}

/* Queued work that does not start is best known by the call that is stuck waiting for it. */
static gw_activity stalled(const walker *self, const gw_call *launch, int64_t end) {
    const gw_thread *thread = &self->trace->threads.at[launch->thread];
    int64_t middle = self->now + (end - self->now) / 2;
    uint32_t index = gw_call_after(self->trace, launch->thread, middle);
    const gw_call *call = index < thread->first_call + thread->call_count ? &self->trace->calls.at[index] : NULL;
    if (call && call->start <= middle && (call->kind == GW_CALL_WAIT || call->kind == GW_CALL_COPY))
        return in_call(self, call);
    return (gw_activity){"queued work that did not start", launch->site, 0};
}

/* From the start of the call that set an operation off, to the operation's start. */
static void follow_launch(walker *self, const gw_call *call, const gw_op *op) {
    const gw_call *launch = &self->trace->calls.at[op->call];
    int64_t ready = self->causes->ready[op - self->trace->ops.at];
    emit_plain(self, gw_min(ready, op->start), GW_TIME_SYNC, "waiting for another device", launch->site);
    bool opencl = self->trace->sources.at[self->source].api == GW_API_OPENCL;
    /* CUDA loads a kernel inside the call. OpenCL drivers may do it after the call has returned. */
    int64_t loaded = opencl ? op->start : gw_min(call->end, op->start);
    if ((launch->flags & GW_CALL_FIRST_USE) && loaded - self->now > SHORTEST_LOAD)
        emit(self, loaded, GW_TIME_SETUP, launch->flags & GW_CALL_REPEAT ? GW_IDLE_REPEATED : GW_IDLE_PLAIN,
             (gw_activity){"the first launch of a kernel", launch->site, 0});
    int64_t returned = gw_min(call->end, op->start);
    if (call->kind != GW_CALL_LAUNCH && returned - self->now > LONGEST_WAKE_UP)
        emit(self, returned, GW_TIME_UNEXPLAINED, GW_IDLE_SUSPECT, in_call(self, call));
    emit(self, returned, GW_TIME_LAUNCH, GW_IDLE_PLAIN, in_call(self, call));
    if (op->start - self->now > LONGEST_LATENCY)
        emit(self, op->start, GW_TIME_UNEXPLAINED, GW_IDLE_SUSPECT, stalled(self, launch, op->start));
    emit_plain(self, op->start, GW_TIME_LAUNCH, "starting queued work", 0);
}

/* Work whose record is missing ran somewhere between the operations that were launched before and after it. */
static int64_t first_lost_launch(const walker *self, int64_t next_launch) {
    const gw_window *lost = &self->causes->lost[self->source];
    int64_t low = self->last_launch, high = next_launch;
    if (lost->count == 0 || gw_window_part(lost, low, high) == 0)
        return INT64_MAX;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(gw_window_part(lost, self->last_launch, middle) ? &high : &low) = middle;
    }
    return low;
}

/* `op` ends the gap, or is NULL for the one after the device's last operation. */
static void walk_gap(walker *self, int64_t end, const gw_op *op) {
    const gw_trace *trace = self->trace;
    const gw_call *call =
        op && op->call != GW_NONE ? &trace->calls.at[self->causes->trigger[op - trace->ops.at]] : NULL;
    bool leading = op && !trace->sources.at[self->source].whole_run &&
                   op == &trace->ops.at[trace->devices.at[op->device].first_op];
    self->gap_end = self->limit = end;
    if (leading && (!call || op->start - call->end > LONGEST_LATENCY / 4))
        emit(self, end, GW_TIME_UNEXPLAINED, GW_IDLE_UNSEEN, (gw_activity){.what = "work from before the capture"});
    else if (op ? !call : self->last_thread == GW_NONE)
        emit_plain(self, end, GW_TIME_UNEXPLAINED, "no record of the launch", 0);
    self->limit = gw_min(end, first_lost_launch(self, call ? call->start : end));
    if (call) {
        follow_host(self, call->thread, call->start);
        follow_launch(self, call, op);
    } else if (self->last_thread != GW_NONE) {
        const gw_thread *thread = &trace->threads.at[self->last_thread];
        follow_thread(self, self->last_thread, trace->calls.at[thread->first_call + thread->call_count - 1].end);
        follow_thread(self, self->causes->first_thread[self->source], end);
    }
    self->limit = end;
    emit_plain(self, end, GW_TIME_UNEXPLAINED, "work whose record is missing", 0);
}

static void walk_unseen(walker *self, int64_t end) {
    self->gap_end = end;
    hand_out(self, end, GW_TIME_UNEXPLAINED, GW_IDLE_UNSEEN, (gw_activity){.what = GW_UNCOVERED});
}

void gw_walk_idle(const gw_causes *causes, uint32_t index, void (*visit)(void *context, const gw_idle *idle),
                  void *context) {
    const gw_trace *trace = causes->trace;
    const gw_traced_device *device = &trace->devices.at[index];
    const gw_source *source = &trace->sources.at[device->source];
    walker self = {.causes = causes,
                   .trace = trace,
                   .source = device->source,
                   .visit = visit,
                   .context = context,
                   .last_thread = causes->first_thread[device->source]};
    walk_unseen(&self, source->start);
    for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++) {
        const gw_op *op = &trace->ops.at[i];
        if (op->start > self.now)
            walk_gap(&self, op->start, op);
        self.now = gw_max(self.now, op->end);
        if (op->call != GW_NONE) {
            self.last_thread = trace->calls.at[op->call].thread;
            self.last_launch = gw_max(self.last_launch, trace->calls.at[op->call].start);
        }
    }
    walk_gap(&self, source->end, NULL);
    walk_unseen(&self, trace->wall);
}
