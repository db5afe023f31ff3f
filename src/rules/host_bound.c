/* The device starves while the host computes or loads data. */
#include "rules/starvation.h"

#include <stdlib.h>

/* Less code than this between two calls is not worth moving. A framework spends more between its own operators. */
#define LEAST_CODE (50 * GW_US)
#define LEAST_SCRIPT GW_MS

enum { LOADER_WORKERS = 4 };

typedef struct {
    int64_t loader, code;
    int64_t waiting; /* For other ranks. It cannot be moved, and the code cannot hide behind it. */
} movable;

/* The part of the host's time before a call that another thread could do: the loader, and code outside operators. */
static movable movable_before(const gw_case *self, uint32_t index) {
    const gw_call *call = &self->trace->calls.at[index];
    int64_t gap = self->graph->lead[gw_call_start(index)], loader = 0, code = 0, waiting = 0;
    /* A thread that never launches, such as a library's watchdog, keeps no device waiting. Code that works on a
     * result and sends it back has to come between the two. */
    if (!self->feeds[call->thread] || (call->flags & GW_CALL_ROUND_TRIP))
        return (movable){0};
    int64_t least = self->api == GW_API_PYTORCH ? LEAST_SCRIPT : LEAST_CODE;
    for (int64_t now = call->start - gap, until; gap >= LEAST_CODE && now < call->start; now = until) {
        const gw_span *span = gw_span_at(self->trace, call->thread, now, &until);
        int64_t part = gw_window_part(self->evidence->window, now, gw_min(until, call->start));
        waiting += span && span->kind == GW_SPAN_MESSAGE ? part : 0;
        loader += span && span->loader ? part : 0;
        code += !span || (!span->loader && !span->outer_op && span->kind != GW_SPAN_MESSAGE) ? part : 0;
    }
    return (movable){loader, code >= least ? code : 0, waiting};
}

static int64_t starved_time(const gw_case *self) {
    return self->evidence->account->sum.steady_ns[GW_TIME_HOST];
}

/* Between a framework's operators there is always some code of its own. Only a fair amount is taken to be the user's.
 */
static bool has_code_to_move(const gw_case *self) {
    int64_t code = 0;
    for (uint32_t i = 0; self->api == GW_API_PYTORCH && i < self->trace->calls.count; i++) {
        const gw_call *call = &self->trace->calls.at[i];
        int64_t piece = gw_is_steady(self, call) ? movable_before(self, i).code : 0;
        const gw_window *busy = &self->evidence->causes->busy[gw_thread_source(self->trace, call->thread)];
        code = gw_add(code, piece - gw_window_part(busy, call->start - piece, call->start));
    }
    return self->api != GW_API_PYTORCH || code >= starved_time(self) / 4;
}

typedef struct {
    uint32_t call;
    int64_t moved_until; /* The thread's movable time, up to and including this piece. */
} occurrence;

/* Each piece that recurs is done in the background, one turn of the loop ahead. Its first occurrence has nothing to
 * hide behind, and the background's own work for a whole turn still limits the loop. */
static void overlap_thread(const gw_case *self, const gw_thread *thread, bool moves_code, movable *edited) {
    gw_map ids = {0};
    GW_ARRAY(occurrence) last = {0};
    int64_t moved = 0;
    bool has_result = false;
    for (uint32_t i = thread->first_call; i < thread->first_call + thread->call_count; i++) {
        const gw_call *call = &self->trace->calls.at[i];
        movable piece = gw_is_steady(self, call) ? movable_before(self, i) : (movable){0};
        moved += piece.waiting;
        bool loads = piece.loader > piece.code || !moves_code;
        int64_t length = loads ? piece.loader : piece.code;
        /* Code that follows a download may need it. */
        bool doubtful = has_result && !loads && self->bound == GW_LOW;
        has_result = call->op_count ? gw_is_readback(gw_op_of(self, call)) : has_result;
        if (length == 0 || doubtful)
            continue;
        moved += gw_scale(length, loads ? 1 / gw_by_bound(self, 1, LOADER_WORKERS, 1e9) : 1);
        uint64_t key = loads ? 0 : gw_pair(call->name, call->site);
        uint32_t known = gw_map_get(&ids, key);
        /* Handing the result over, and sharing memory and cores with the worker, may cost a fifth of the work. */
        int64_t cut = gw_scale(length, gw_by_bound(self, 0.8, 1, 1));
        if (known < last.count) {
            gw_cut(self->replay, gw_call_start(i), cut);
            gw_follow(self->replay, gw_call_start(i), gw_call_start(last.at[known].call),
                      moved - last.at[known].moved_until);
            last.at[known] = (occurrence){i, moved};
            *(loads ? &edited->loader : &edited->code) += length;
        } else if (GW_PUSH(last, (occurrence){i, moved})) {
            gw_map_put(&ids, key, last.count - 1);
        } else {
            ids.exhausted = true;
        }
        /* Before a capture begins, a loader's workers would already have been at work. */
        if (loads && self->bound == GW_HIGH)
            gw_cut(self->replay, gw_call_start(i), cut);
    }
    self->evidence->arena->exhausted |= !gw_map_free(&ids);
    free(last.at);
}

static bool makes_round_trips(const gw_case *self) {
    int64_t between = 0;
    for (uint32_t i = 0; i < self->trace->calls.count; i++)
        between += self->trace->calls.at[i].flags & GW_CALL_ROUND_TRIP ? self->graph->lead[gw_call_start(i)] : 0;
    return between > starved_time(self) / 2;
}

static const char *advice_for(const gw_case *self, gw_host_work kind, int64_t stretch_ns) {
    if (makes_round_trips(self))
        return "This code works on a result and sends it back, so it cannot overlap. Move it into a kernel, or keep "
               "the device busy with a second, independent problem.";
    if (kind == GW_IN_OPERATORS && stretch_ns >= LEAST_SCRIPT)
        return "This operator does its work on the CPU. Run it on the GPU, or in a DataLoader worker.";
    if (kind == GW_IN_LOADER)
        return "Load batches in the background: give the DataLoader more num_workers, and pin_memory=True.";
    if (kind == GW_IN_OPERATORS)
        return "This is the cost of dispatching operators, which cannot be overlapped. Dispatch fewer, with larger "
               "batches, torch.compile or a CUDA graph.";
    if (self->api == GW_API_PYTORCH)
        return "If this code does not need the last step's result, run it in a DataLoader worker or another thread.";
    return "If this code does not need the last result, run it while the device works: launch, prepare the next step, "
           "and only then read or wait.";
}

/* Names the code that the replay moves, or if there is none, the code that takes longest. */
static bool describe(const gw_case *self, bool moves_code, movable edited, gw_finding *finding) {
    gw_host_work moved = edited.loader > edited.code ? GW_IN_LOADER : GW_IN_CODE;
    bool enough = gw_max(edited.loader, edited.code) / self->evidence->account->device_count >= self->length / 100;
    gw_starvation found = gw_find_starvation(self, enough ? moved : GW_IN_ANYTHING);
    finding->where = found.where;
    finding->evidence = found.evidence;
    finding->example = found.example;
    finding->advice =
        advice_for(self, found.kind == GW_IN_CODE && !moves_code ? GW_IN_OPERATORS : found.kind, found.stretch_ns);
    finding->unpriced = !enough || found.kind != moved;
    finding->notable = found.idle_ns >= self->length / 5;
    finding->secondary = true;
    return found.evidence != NULL;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    bool moves_code = has_code_to_move(self);
    movable edited = {0};
    for (uint32_t i = 0; i < self->trace->threads.count; i++)
        overlap_thread(self, &self->trace->threads.at[i], moves_code, &edited);
    return !self->worded || describe(self, moves_code, edited, finding);
}

static int64_t saving_at_twice_the_speed(const gw_case *self) {
    gw_replay_clear(self->replay);
    gw_edit_host_speed(self->replay, self->evidence->window, 2);
    for (uint32_t i = 0; i < self->trace->calls.count; i++)
        if (!gw_is_steady(self, &self->trace->calls.at[i]))
            self->replay->edits[gw_call_start(i)].cut = self->replay->edits[gw_call_end(i)].cut = 0;
    for (uint32_t i = 0; i < self->trace->sources.count; i++)
        self->replay->edits[gw_source_end(self->trace, i)].cut = 0;
    return gw_max(0, self->base - gw_replay_run(self->replay, GW_REPLAY_UNTRACED));
}

static void conclude(const gw_case *self, const gw_findings *earlier, gw_finding *finding) {
    int64_t idle = starved_time(self) / self->evidence->account->device_count;
    /* Where a needless wait keeps the host from overlapping, the wait is the finding. */
    const gw_finding *waits = gw_finding_of(earlier, gw_rule_index(&GW_NEEDLESS_SYNC));
    if (waits && waits->shown && waits->saving_ns >= gw_scale(finding->saving_ns, 0.9)) {
        finding->shown = false;
        finding->notable = idle - waits->saving_ns >= self->length / 5;
    }
    if (idle < self->length / 100)
        finding->shown = false;
    if (finding->saving_ns >= idle - idle / 4)
        return;
    int64_t faster = saving_at_twice_the_speed(self);
    const char *speed = faster < self->length / 100
                            ? ""
                            : gw_say(self, " A host twice as fast would save %s.", gw_time_words(faster).text);
    if (!finding->unpriced && finding->saving_ns < self->length / 100)
        finding->advice = "Overlapping gains next to nothing here: the host has to do less, or use more cores.";
    finding->advice = gw_say(self, "%s%s", finding->advice, speed);
}

const gw_rule GW_HOST_BOUND = {.code = "host-bound", .examine = examine, .conclude = conclude, .overlaps = true};
