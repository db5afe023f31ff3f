#include "trace/nest.h"

#include <stdlib.h>

typedef GW_ARRAY(uint32_t) span_stack;

static void inherit(gw_span *span, const gw_span *outer) {
    if (span->kind == GW_SPAN_RANGE)
        span->range = span->name;
    if (span->kind == GW_SPAN_OPERATOR)
        span->outer_op = span->name;
    if (span->kind == GW_SPAN_LOADER)
        span->loader = span->name;
    if (!outer)
        return;
    /* Inside a loader, the line that matters is the one which asked for the batch. */
    if (!span->place || (outer->loader && outer->place))
        span->place = outer->place;
    span->range = span->range ? span->range : outer->range;
    span->outer_op = outer->outer_op ? outer->outer_op : span->outer_op;
    span->loader = outer->loader ? outer->loader : span->loader;
}

static void begin_segment(gw_trace *trace, gw_thread *thread, int64_t start, uint32_t span) {
    gw_segment *last = thread->segment_count ? &trace->segments.at[trace->segments.count - 1] : NULL;
    if (last && last->start >= start)
        last->span = span;
    else if (GW_TRACE_ADD(trace, segments, (gw_segment){start, span}) != GW_NONE)
        thread->segment_count++;
}

/* Profilers let spans cross (an annotation opens inside one frame and closes inside another), so several may end
 * when the innermost does. */
static void close_spans(gw_trace *trace, gw_thread *thread, span_stack *open, int64_t time) {
    while (open->count && trace->spans.at[open->at[open->count - 1]].end <= time) {
        int64_t end = trace->spans.at[open->at[open->count - 1]].end;
        while (open->count && trace->spans.at[open->at[open->count - 1]].end <= end)
            open->count--;
        begin_segment(trace, thread, end, open->count ? open->at[open->count - 1] : GW_NONE);
    }
}

static void place_calls(gw_trace *trace) {
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        gw_call *call = &trace->calls.at[i];
        int64_t until;
        const gw_span *span = gw_span_at(trace, call->thread, call->start + gw_call_time(call) / 2, &until);
        if (!span)
            continue;
        call->span = (uint32_t)(span - trace->spans.at);
        if (!call->site)
            call->site = span->place ? span->place : span->range;
    }
}

void gw_nest_spans(gw_trace *trace) {
    span_stack open = {0};
    for (uint32_t i = 0; i < trace->spans.count; i++) {
        gw_span *span = &trace->spans.at[i];
        gw_thread *thread = &trace->threads.at[span->thread];
        if (thread->segment_count == 0)
            thread->first_segment = trace->segments.count;
        close_spans(trace, thread, &open, span->start);
        inherit(span, open.count ? &trace->spans.at[open.at[open.count - 1]] : NULL);
        trace->exhausted |= !GW_PUSH(open, i);
        begin_segment(trace, thread, span->start, i);
        if (i + 1 == trace->spans.count || span[1].thread != span->thread)
            close_spans(trace, thread, &open, INT64_MAX);
    }
    free(open.at);
    place_calls(trace);
}
