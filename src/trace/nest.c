#include "trace/nest.h"

#include <stdlib.h>
#include <string.h>

typedef GW_ARRAY(uint32_t) span_stack;

/* "Step 1" and "Step 2" are one place in the code: "Step #". */
static gw_name without_numbers(gw_names *names, gw_name name) {
    char text[256];
    size_t length = 0;
    const char *from = gw_name_text(names, name);
    if (strlen(from) >= sizeof text)
        return name;
    for (; *from; from++) {
        size_t digits = length && (from[-1] == ' ' || from[-1] == '#') ? strspn(from, "0123456789") : 0;
        bool number = digits && (from[digits] == ' ' || from[digits] == '\0');
        if (!number || from[-1] != '#')
            text[length++] = (char)(number ? '#' : *from);
        from += number ? digits - 1 : 0;
    }
    return gw_intern(names, text, length);
}

static void inherit(gw_trace *trace, gw_span *span, const gw_span *outer) {
    if (span->kind == GW_SPAN_RANGE)
        span->range = without_numbers(&trace->names, span->name);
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

/* What happens inside a call is the call's own business. */
static void keep_between_calls(gw_trace *trace) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < trace->spans.count; i++) {
        gw_span span = trace->spans.at[i];
        const gw_thread *thread = &trace->threads.at[span.thread];
        uint32_t next = span.kind <= GW_SPAN_SYSTEM ? gw_call_after(trace, span.thread, span.start) : GW_NONE;
        if (next < thread->first_call + thread->call_count)
            span.end = gw_min(span.end, trace->calls.at[next].start);
        if (span.kind > GW_SPAN_SYSTEM || span.end > span.start)
            trace->spans.at[kept++] = span;
    }
    trace->spans.count = kept;
}

void gw_nest_spans(gw_trace *trace) {
    span_stack open = {0};
    keep_between_calls(trace);
    for (uint32_t i = 0; i < trace->spans.count; i++) {
        gw_span *span = &trace->spans.at[i];
        gw_thread *thread = &trace->threads.at[span->thread];
        if (thread->segment_count == 0)
            thread->first_segment = trace->segments.count;
        close_spans(trace, thread, &open, span->start);
        /* A sample says nothing about a span that begins after it. */
        while (open.count && trace->spans.at[open.at[open.count - 1]].kind == GW_SPAN_SAMPLE)
            open.count--;
        const gw_span *outer = open.count ? &trace->spans.at[open.at[open.count - 1]] : NULL;
        inherit(trace, span, outer);
        /* How MPI spends its wait is of no interest. */
        if (!outer || outer->kind != GW_SPAN_MESSAGE || span->kind > GW_SPAN_SYSTEM) {
            trace->exhausted |= !GW_PUSH(open, i);
            begin_segment(trace, thread, span->start, i);
        }
        if (i + 1 == trace->spans.count || span[1].thread != span->thread)
            close_spans(trace, thread, &open, INT64_MAX);
    }
    free(open.at);
    place_calls(trace);
}
