/* The indices that explaining idle time needs, and the names of what the host does. */
#include "analyze/idle.h"

#include "base/sort.h"

#include <stdlib.h>

const char GW_DATA_LOADER[] = "the data loader", GW_OTHER_RANKS[] = "waiting in";
const char GW_UNCOVERED[] = "moments that a device's own input does not cover";
static const char HOST_CODE[] = "host code", BETWEEN_OPERATORS[] = "code between operators",
                  IN_SYSTEM[] = "host code in";

static void find_triggers(gw_causes *causes) {
    const gw_trace *trace = causes->trace;
    for (uint32_t i = 0; i < trace->ops.count; i++)
        causes->trigger[i] = trace->ops.at[i].call;
    for (uint32_t i = 0; i < trace->links.count; i++) {
        gw_link link = trace->links.at[i];
        if (link.kind == GW_OP_AFTER_OP)
            causes->ready[link.later] = gw_max(causes->ready[link.later], trace->ops.at[link.earlier].end);
        if (link.kind == GW_OP_AFTER_CALL && causes->trigger[link.later] != GW_NONE &&
            trace->calls.at[link.earlier].start > trace->calls.at[causes->trigger[link.later]].start)
            causes->trigger[link.later] = link.earlier;
    }
}

static void find_first_threads(gw_causes *causes) {
    const gw_trace *trace = causes->trace;
    for (uint32_t i = 0; i < trace->sources.count; i++)
        causes->first_thread[i] = GW_NONE;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const gw_thread *thread = &trace->threads.at[i];
        uint32_t *first = &causes->first_thread[gw_thread_source(trace, i)];
        if (thread->call_count &&
            (*first == GW_NONE ||
             trace->calls.at[thread->first_call].start < trace->calls.at[trace->threads.at[*first].first_call].start))
            *first = i;
    }
}

typedef struct {
    int64_t start, end;
    uint32_t source;
} stretch;

static bool busy_stretch(const gw_trace *trace, uint32_t index, stretch *found) {
    const gw_op *op = &trace->ops.at[index];
    *found = (stretch){op->start, op->end, trace->devices.at[op->device].source};
    return true;
}

static bool lost_stretch(const gw_trace *trace, uint32_t index, stretch *found) {
    const gw_call *call = &trace->calls.at[index];
    *found = (stretch){call->start, call->start + 1, gw_thread_source(trace, call->thread)};
    return call->flags & GW_CALL_LOST;
}

/* For each source, the union of the stretches that `get` accepts. */
static gw_window *unions(const gw_trace *trace, uint32_t count, bool (*get)(const gw_trace *, uint32_t, stretch *),
                         gw_arena *arena) {
    gw_window *windows = gw_arena_array(arena, trace->sources.count, sizeof *windows);
    gw_keyed *order = calloc((size_t)count + 1, sizeof *order);
    uint32_t found = 0;
    stretch item;
    for (uint32_t i = 0; windows && order && i < count; i++) {
        if (get(trace, i, &item)) {
            order[found++] = (gw_keyed){item.start, i};
            windows[item.source].count++;
        }
    }
    gw_interval *room =
        windows && order && gw_sort_keyed(order, found) ? gw_arena_array(arena, found, sizeof *room) : NULL;
    for (uint32_t i = 0, used = 0; room && i < trace->sources.count; i++) {
        windows[i].at = room + used;
        used += windows[i].count;
        windows[i].count = 0;
    }
    for (uint32_t i = 0; room && i < found; i++) {
        get(trace, order[i].index, &item);
        gw_window_add(&windows[item.source], item.start, item.end);
    }
    free(order);
    return room ? windows : NULL;
}

bool gw_causes_make(const gw_trace *trace, gw_arena *arena, gw_causes *causes) {
    *causes = (gw_causes){.trace = trace,
                          .trigger = gw_arena_array(arena, trace->ops.count, sizeof *causes->trigger),
                          .ready = gw_arena_array(arena, trace->ops.count, sizeof *causes->ready),
                          .busy = unions(trace, trace->ops.count, busy_stretch, arena),
                          .lost = unions(trace, trace->calls.count, lost_stretch, arena),
                          .first_thread = gw_arena_array(arena, trace->sources.count, sizeof *causes->first_thread)};
    if (!causes->trigger || !causes->ready || !causes->busy || !causes->lost || !causes->first_thread)
        return false;
    find_triggers(causes);
    find_first_threads(causes);
    return true;
}

gw_activity gw_host_activity(const gw_trace *trace, uint32_t thread, const gw_span *span, const gw_call *next) {
    if (span && span->loader)
        return (gw_activity){GW_DATA_LOADER, span->place ? span->place : span->loader, 0};
    gw_name where = !span ? 0 : span->place ? span->place : span->range;
    if (span && span->kind == GW_SPAN_MESSAGE)
        return (gw_activity){GW_OTHER_RANKS, where, span->name};
    if (span && span->kind == GW_SPAN_SYSTEM && !span->outer_op)
        return (gw_activity){IN_SYSTEM, where, span->name};
    if (span && span->outer_op)
        return (gw_activity){gw_text(trace, span->outer_op), where, 0};
    if (span || trace->threads.at[thread].segment_count) {
        bool pytorch = trace->sources.at[gw_thread_source(trace, thread)].api == GW_API_PYTORCH;
        if (pytorch || where)
            return (gw_activity){pytorch ? BETWEEN_OPERATORS : HOST_CODE, where, 0};
    }
    return next ? (gw_activity){HOST_CODE, next->site, next->name}
                : (gw_activity){"host code after the last call", 0, 0};
}

const char *gw_activity_words(const gw_trace *trace, gw_activity activity, gw_arena *arena) {
    return activity.before ? gw_arena_format(arena, activity.what == HOST_CODE ? "%s before %s" : "%s %s",
                                             activity.what, gw_text(trace, activity.before))
                           : activity.what;
}

bool gw_activity_is_code(gw_activity activity) {
    return activity.what == HOST_CODE || activity.what == BETWEEN_OPERATORS || activity.what == IN_SYSTEM;
}
