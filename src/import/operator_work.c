#include "import/operator_work.h"

#include "base/hash.h"
#include "model/operators.h"

#include <stdlib.h>

static uint64_t key_of(const gw_span *span) {
    return gw_hash_mix(gw_pair(span->name, span->shapes), gw_pair(span->types, span->details));
}

static void read_inputs(const gw_trace *trace, const gw_span *span, gw_operator_inputs *inputs) {
    gw_read_inputs(gw_text(trace, span->shapes), gw_text(trace, span->types), gw_text(trace, span->details), inputs);
}

static bool is_countable(const gw_trace *trace, const gw_span *span) {
    return span->kind == GW_SPAN_OPERATOR && span->shapes && !span->work &&
           trace->sources.at[gw_thread_source(trace, span->thread)].api == GW_API_PYTORCH;
}

bool gw_count_operators(gw_trace *trace) {
    gw_convolutions *known = calloc(1, sizeof *known);
    gw_operator_inputs inputs;
    gw_map seen = {0}, works = {0};
    for (const gw_span *span = trace->spans.at; known && span < trace->spans.at + trace->spans.count; span++) {
        if (!is_countable(trace, span) || gw_map_seen(&seen, key_of(span)))
            continue;
        read_inputs(trace, span, &inputs);
        gw_learn_convolution(known, gw_text(trace, span->name), &inputs);
    }
    for (const gw_call *call = trace->calls.at; known && call < trace->calls.at + trace->calls.count; call++) {
        gw_span *span = call->op_count && call->span != GW_NONE ? &trace->spans.at[call->span] : NULL;
        if (!span || !is_countable(trace, span))
            continue;
        if (gw_map_get(&works, key_of(span)) == GW_NONE) {
            gw_job job;
            read_inputs(trace, span, &inputs);
            bool counted = gw_count_operator(gw_text(trace, span->name), &inputs, known, &job);
            gw_map_put(&works, key_of(span), counted ? 1 + GW_TRACE_ADD(trace, works, job) : 0);
        }
        span->work = gw_name_in(&works, key_of(span));
    }
    bool ok = known && !trace->exhausted;
    free(known);
    ok &= gw_map_free(&seen);
    return gw_map_free(&works) && ok;
}
