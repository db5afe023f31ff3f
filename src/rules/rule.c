#include "rules/rule.h"

#include "base/demangle.h"

#include <stdlib.h>

uint32_t gw_tally_add(gw_tally *tally, uint64_t key, int64_t ns, uint32_t example) {
    uint32_t index = gw_map_get(&tally->ids, key);
    if (index == GW_NONE) {
        if (!GW_PUSH(tally->rows, (gw_tally_row){.key = key, .example = example})) {
            tally->ids.exhausted = true;
            return GW_NONE;
        }
        gw_map_put(&tally->ids, key, index = tally->rows.count - 1);
    }
    gw_tally_row *row = &tally->rows.at[index];
    row->count++;
    row->ns = gw_add(row->ns, ns);
    tally->count++;
    tally->ns = gw_add(tally->ns, ns);
    return index;
}

static gw_name operator_of(const gw_case *self, const gw_call *call) {
    return gw_in_operator(self, call) ? self->trace->spans.at[call->span].outer_op : 0;
}

uint64_t gw_call_key(const gw_case *self, const gw_call *call) {
    gw_name outer = operator_of(self, call);
    return gw_pair(outer ? outer : call->name, call->site);
}

uint32_t gw_tally_call(const gw_case *self, gw_tally *tally, uint32_t call, int64_t ns) {
    return gw_tally_add(tally, gw_call_key(self, &self->trace->calls.at[call]), ns, call);
}

gw_tally_row gw_tally_close(const gw_case *self, gw_tally *tally) {
    gw_tally_row top = {0};
    for (uint32_t i = 0; i < tally->rows.count; i++)
        if (top.count == 0 || tally->rows.at[i].ns > top.ns)
            top = tally->rows.at[i];
    self->evidence->arena->exhausted |= !gw_map_free(&tally->ids);
    free(tally->rows.at);
    *tally = (gw_tally){.count = tally->count, .ns = tally->ns};
    return top;
}

const char *gw_say(const gw_case *self, const char *format, ...) {
    if (!self->worded)
        return "";
    va_list arguments;
    va_start(arguments, format);
    const char *text = gw_arena_vformat(self->evidence->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *gw_place(const gw_case *self, uint32_t call) {
    if (call == GW_NONE)
        return NULL;
    const gw_call *item = &self->trace->calls.at[call];
    gw_name place = item->site ? item->site : operator_of(self, item);
    return place ? gw_text(self->trace, place) : NULL;
}

void gw_point_at(const gw_case *self, uint32_t call, gw_finding *finding) {
    finding->where = gw_place(self, call);
    if (call == GW_NONE || !self->worded)
        return;
    const gw_call *calls = self->trace->calls.at;
    const gw_thread *thread = &self->trace->threads.at[calls[call].thread];
    while (calls[call].op_count == 0 && call + 1 < thread->first_call + thread->call_count)
        call++;
    while (calls[call].op_count == 0 && call > thread->first_call)
        call--;
    finding->example = calls[call].op_count ? calls[call].op + 1 : 0;
}

const char *gw_call_words(const gw_case *self, uint32_t call) {
    const gw_call *item = &self->trace->calls.at[call];
    gw_name outer = operator_of(self, item);
    return gw_say(self, "%.80s", gw_text(self->trace, outer ? outer : item->name));
}

const char *gw_kernel_words(const gw_case *self, gw_name name) {
    char label[512];
    if (!self->worded)
        return "";
    gw_readable_function(name ? gw_text(self->trace, name) : "(no name)", 60, label, sizeof label);
    return gw_say(self, "%.80s", label);
}

const char *gw_elsewhere(const gw_case *self, const gw_tally *tally, gw_tally_row top) {
    return top.count == tally->count ? ""
                                     : gw_say(self, " The saving includes %s elsewhere.",
                                              gw_counted(tally->count - top.count, "such call").text);
}

static const gw_source_facts *facts_of(const gw_case *self, const gw_call *call) {
    return &self->sources[gw_thread_source(self->trace, call->thread)];
}

bool gw_in_window(const gw_case *self, const gw_call *call) {
    return gw_window_touches(self->evidence->window, call->start, call->start);
}

bool gw_is_steady(const gw_case *self, const gw_call *call) {
    return call->start >= facts_of(self, call)->steady_start && gw_in_window(self, call);
}

bool gw_launches_follow(const gw_case *self, const gw_call *call) {
    return call->start < facts_of(self, call)->last_launch;
}

bool gw_in_operator(const gw_case *self, const gw_call *call) {
    return call->span != GW_NONE && self->trace->spans.at[call->span].kind == GW_SPAN_OPERATOR;
}

bool gw_is_held_back(const gw_case *self, uint32_t call) {
    const gw_call *item = &self->trace->calls.at[call];
    const gw_op *own = gw_op_of(self, item);
    return own && self->graph->awaited[call] != GW_NONE &&
           (item->kind == GW_CALL_LAUNCH || own->start > item->end + 100 * GW_US);
}

void gw_drop_call(const gw_case *self, uint32_t call) {
    self->replay->edits[gw_call_end(call)].no_wait = true;
    gw_cut(self->replay, gw_call_end(call), GW_ALL_OF_IT);
}

void gw_drop_wait(const gw_case *self, uint32_t call) {
    self->replay->edits[gw_call_end(call)].no_wait = true;
    gw_cut(self->replay, gw_call_end(call), 50 * GW_US);
}
