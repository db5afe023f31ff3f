/* The device starves while the host computes or loads data. */
#include "rules/rule.h"

#include "base/hash.h"

#include <stdlib.h>

/* Less code than this between two calls is not worth moving. A framework spends more between its own operators. */
#define LEAST_CODE (50 * GW_US)
#define LEAST_SCRIPT GW_MS

enum { LOADER_WORKERS = 4, MOST_CPU_LOOKUPS = 20000 };

enum { IN_LOADER, IN_CODE, IN_OPERATORS };

typedef struct {
    int64_t loader, code;
} movable;

/* The part of the host's time before a call that another thread could do: the loader, and code outside operators. */
static movable movable_before(const gw_case *self, uint32_t index) {
    const gw_call *call = &self->trace->calls.at[index];
    int64_t gap = self->graph->lead[gw_call_start(index)], loader = 0, code = 0;
    /* A thread that never launches, such as a library's watchdog, keeps no device waiting. Code that works on a
     * result and sends it back has to come between the two. */
    if (!self->feeds[call->thread] || (call->flags & GW_CALL_ROUND_TRIP))
        return (movable){0};
    int64_t least = self->api == GW_API_PYTORCH ? LEAST_SCRIPT : LEAST_CODE;
    for (int64_t now = call->start - gap, until; gap >= LEAST_CODE && now < call->start; now = until) {
        const gw_span *span = gw_span_at(self->trace, call->thread, now, &until);
        int64_t part = gw_window_part(self->evidence->window, now, gw_min(until, call->start));
        loader += span && span->loader ? part : 0;
        code += !span || (!span->loader && !span->outer_op && span->kind != GW_SPAN_MESSAGE) ? part : 0;
    }
    return (movable){loader, code >= least ? code : 0};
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

typedef struct {
    const gw_case *subject;
    const gw_device_account *device;
    gw_tally kinds, places;
    GW_ARRAY(gw_activity) activities; /* For each row of `places`. */
    int64_t sampled_ns, cpu_ns, lookups;
} starvation;

static void sample_cores(starvation *self, int64_t start, int64_t end) {
    const gw_trace *trace = self->subject->trace;
    bool sampled = false;
    for (uint32_t i = 0; i < trace->processes.count && self->lookups < MOST_CPU_LOOKUPS; i++, self->lookups++) {
        gw_cpu_sample used;
        if (trace->processes.at[i].source != trace->devices.at[self->device->device].source ||
            !gw_cpu_between(trace, i, start, end, &used))
            continue;
        self->cpu_ns = gw_add(self->cpu_ns, gw_max(0, used.user_ns + used.system_ns));
        sampled = true;
    }
    self->sampled_ns += sampled ? end - start : 0;
}

static int kind_of(gw_activity activity) {
    return activity.what == GW_DATA_LOADER ? IN_LOADER : gw_activity_is_code(activity) ? IN_CODE : IN_OPERATORS;
}

static void add_idle(void *context, const gw_idle *idle) {
    starvation *self = context;
    int64_t start = gw_max(idle->start, self->device->steady_start), end = gw_min(idle->end, self->device->steady_end);
    int64_t length = idle->kind == GW_TIME_HOST ? gw_window_part(self->subject->evidence->window, start, end) : 0;
    if (length == 0)
        return;
    gw_activity activity = idle->activity;
    gw_tally_add(&self->kinds, (uint64_t)kind_of(activity), length, 0);
    uint64_t key = gw_hash_mix((uintptr_t)activity.what, gw_pair(activity.where, activity.before));
    if (gw_tally_add(&self->places, key, length, self->activities.count) == self->activities.count)
        self->places.ids.exhausted |= !GW_PUSH(self->activities, activity);
    if (length >= 500 * GW_US)
        sample_cores(self, start, end);
}

/* Samples say nothing about short gaps, so there only the mean over the steady state is known. */
static const char *cores_words(starvation *self) {
    bool in_gaps = self->sampled_ns >= self->kinds.ns / 2 && self->sampled_ns > 0;
    if (!in_gaps) {
        self->device = self->subject->evidence->account->devices;
        self->sampled_ns = self->cpu_ns = self->lookups = 0;
        sample_cores(self, self->device->steady_start, self->device->steady_end);
    }
    if (self->sampled_ns == 0)
        return "";
    double cores = gw_share(self->cpu_ns, self->sampled_ns);
    return gw_say(self->subject, " %s, %.1f CPU cores are in use%s.", in_gaps ? "Meanwhile" : "Over the steady state",
                  cores, in_gaps && cores < 0.5 ? ", so the host mostly sleeps or waits for input" : "");
}

/* The place with the most time among the activities of one kind. */
static gw_tally_row top_place(const starvation *self, int kind) {
    gw_tally_row top = {0};
    for (uint32_t i = 0; i < self->activities.count; i++)
        if (kind_of(self->activities.at[i]) == kind && self->places.rows.at[i].ns > top.ns)
            top = self->places.rows.at[i];
    return top;
}

static bool makes_round_trips(const gw_case *self) {
    int64_t between = 0;
    for (uint32_t i = 0; i < self->trace->calls.count; i++)
        between += self->trace->calls.at[i].flags & GW_CALL_ROUND_TRIP ? self->graph->lead[gw_call_start(i)] : 0;
    return between > starved_time(self) / 2;
}

static const char *advice_for(const gw_case *self, int kind, gw_tally_row place) {
    if (makes_round_trips(self))
        return "This code works on a result and sends it back, so it cannot overlap. Move it into a kernel, or keep "
               "the "
               "device busy with a second, independent problem.";
    if (kind == IN_OPERATORS && place.ns / gw_max(place.count, 1) >= LEAST_SCRIPT)
        return "This operator does its work on the CPU. Run it on the GPU, or in a DataLoader worker.";
    if (kind == IN_LOADER)
        return "Load batches in the background: give the DataLoader more num_workers, and pin_memory=True.";
    if (kind == IN_OPERATORS)
        return "This is the cost of dispatching operators, which cannot be overlapped. Dispatch fewer, with larger "
               "batches, "
               "torch.compile or a CUDA graph.";
    if (self->api == GW_API_PYTORCH)
        return "If this code does not need the last step's result, run it in a DataLoader worker or another thread.";
    return "If this code does not need the last result, run it while the device works: launch, prepare the next step, "
           "and only then read or wait.";
}

static void word(starvation *self, int kind, gw_finding *finding) {
    const gw_case *subject = self->subject;
    const gw_account *account = subject->evidence->account;
    gw_tally_row place = top_place(self, kind);
    gw_activity activity = self->activities.at[place.example];
    const char *what = gw_activity_words(subject->trace, activity, subject->evidence->arena);
    int64_t idle = self->kinds.ns / account->device_count, part = place.ns / account->device_count;
    finding->where = activity.where ? gw_text(subject->trace, activity.where) : NULL;
    finding->evidence =
        gw_say(subject, "The device has nothing queued for %s, %s %.100s.%s", gw_time_words(idle).text,
               part >= idle - idle / 50 ? "during" : gw_say(subject, "%s of it during", gw_time_words(part).text), what,
               cores_words(self));
    finding->notable = idle >= subject->length / 5;
    finding->secondary = true;
}

/* Names the code that the replay moves, or if there is none, the code that takes longest. */
static bool describe(const gw_case *self, bool moves_code, movable edited, gw_finding *finding) {
    const gw_account *account = self->evidence->account;
    starvation found = {.subject = self};
    for (found.device = account->devices; found.device < account->devices + account->device_count; found.device++)
        gw_walk_idle(self->evidence->causes, found.device->device, add_idle, &found);
    int moved = edited.loader > edited.code ? IN_LOADER : IN_CODE;
    bool priced = gw_max(edited.loader, edited.code) / account->device_count >= self->length / 100 &&
                  gw_map_get(&found.kinds.ids, (uint64_t)moved) != GW_NONE;
    gw_tally_row longest = gw_tally_close(self, &found.kinds);
    bool any = longest.count && !found.places.ids.exhausted;
    int kind = priced ? moved : (int)longest.key;
    if (any) {
        word(&found, kind, finding);
        finding->advice =
            advice_for(self, kind == IN_CODE && !moves_code ? IN_OPERATORS : kind, top_place(&found, kind));
    }
    finding->unpriced = !priced;
    gw_tally_close(self, &found.places);
    free(found.activities.at);
    return any;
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
    int64_t base = gw_replay_run(self->replay, GW_REPLAY_UNTRACED);
    gw_edit_host_speed(self->replay, self->evidence->window, 2);
    for (uint32_t i = 0; i < self->trace->calls.count; i++)
        if (!gw_is_steady(self, &self->trace->calls.at[i]))
            self->replay->edits[gw_call_start(i)].cut = self->replay->edits[gw_call_end(i)].cut = 0;
    for (uint32_t i = 0; i < self->trace->sources.count; i++)
        self->replay->edits[gw_source_end(self->trace, i)].cut = 0;
    return gw_max(0, base - gw_replay_run(self->replay, GW_REPLAY_UNTRACED));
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
