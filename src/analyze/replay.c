#include "analyze/replay.h"

#include <string.h>

#define UNREACHED INT64_MIN
#define LATEST ((int64_t)1 << 61)

bool gw_replay_open(const gw_graph *graph, gw_arena *arena, gw_replay *replay) {
    *replay = (gw_replay){graph, gw_arena_array(arena, graph->moments, sizeof *replay->edits),
                          gw_arena_array(arena, graph->moments, sizeof *replay->times)};
    return replay->edits && replay->times;
}

void gw_replay_clear(gw_replay *replay) {
    memset(replay->edits, 0, replay->graph->moments * sizeof *replay->edits);
}

/* Gives UNREACHED if the edge no longer holds. */
static int64_t edited_lag(const gw_replay *replay, const gw_edge *edge, gw_replay_mode mode) {
    const gw_edit *edit = &replay->edits[edge->to];
    int64_t lag = edge->lag - (mode == GW_REPLAY_AS_RECORDED ? 0 : edge->tracer_ns), cut = edit->cut;
    switch (edge->kind) {
    case GW_EDGE_FIXED: return lag;
    case GW_EDGE_CALL: lag = edit->own ? edit->own : lag; break;
    case GW_EDGE_WAIT:
        if (edit->no_wait)
            return UNREACHED;
        cut = gw_min(cut, gw_max(0, lag - replay->graph->typical[GW_EDGE_WAIT]));
        break;
    case GW_EDGE_STAGE:
        if (edit->no_wait)
            return UNREACHED;
        cut = replay->edits[edge->from + 1].cut;
        break;
    case GW_EDGE_TURN:
        if (mode == GW_REPLAY_OVERLAPPING)
            return UNREACHED;
        break;
    default: break;
    }
    return gw_max(lag - cut, gw_min(lag, 0));
}

static void push_back(gw_replay *replay, uint32_t moment, uint32_t after, int64_t lag) {
    if (lag != UNREACHED && replay->times[after] != UNREACHED)
        replay->times[moment] = gw_max(replay->times[moment], gw_clamp(replay->times[after] + lag, -LATEST, LATEST));
}

int64_t gw_replay_run(gw_replay *replay, gw_replay_mode mode) {
    const gw_graph *graph = replay->graph;
    const gw_trace *trace = graph->trace;
    for (uint32_t i = 0; i < graph->moments; i++)
        replay->times[i] = UNREACHED;
    for (uint32_t i = 0; i < trace->sources.count; i++)
        replay->times[gw_source_start(trace, i)] = trace->sources.at[i].start;
    int64_t wall = 0;
    for (const gw_edge *edge = graph->edges.at; edge < graph->edges.at + graph->edges.count; edge++) {
        const gw_edit *edit = &replay->edits[edge->to];
        push_back(replay, edge->to, edge->from, edited_lag(replay, edge, mode));
        if (edit->follows)
            push_back(replay, edge->to, edit->after, edit->after_lag);
        wall = gw_max(wall, replay->times[edge->to]);
    }
    return wall;
}
