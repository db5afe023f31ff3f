/* Plays the graph again, with edits that stand for a fix. */
#pragma once

#include "analyze/graph.h"

/* A change to the way to one moment. A zeroed one changes nothing. */
typedef struct {
    int64_t cut; /* Taken from the host code, call, delay or operation that leads to it. Negative adds time. */
    int64_t own; /* Unless it is 0, what a call takes by itself, before the cut. */
    int64_t after_lag;
    uint32_t after; /* With `follows`: a further moment that it comes `after_lag` after. */
    bool follows;
    bool no_wait; /* The call returns without waiting for the device. */
} gw_edit;

typedef struct {
    const gw_graph *graph;
    gw_edit *edits; /* For each moment. */
    int64_t *times; /* For each moment, after a replay. */
} gw_replay;

typedef enum {
    GW_REPLAY_AS_RECORDED,
    GW_REPLAY_UNTRACED,    /* Without the recorder's own work. */
    GW_REPLAY_OVERLAPPING, /* Nor do copies and kernels of different queues keep their turns. */
} gw_replay_mode;

/* False when memory runs out. */
bool gw_replay_open(const gw_graph *graph, gw_arena *arena, gw_replay *replay);
void gw_replay_clear(gw_replay *replay);

/* Gives the wall time. */
int64_t gw_replay_run(gw_replay *replay, gw_replay_mode mode);

/* More than anything takes. */
#define GW_ALL_OF_IT ((int64_t)1 << 60)

/* Two fixes that take out the same time save it once. */
static inline void gw_cut(gw_replay *replay, uint32_t moment, int64_t ns) {
    replay->edits[moment].cut = gw_max(replay->edits[moment].cut, ns);
}

static inline void gw_follow(gw_replay *replay, uint32_t moment, uint32_t after, int64_t lag) {
    replay->edits[moment].after = after;
    replay->edits[moment].after_lag = lag;
    replay->edits[moment].follows = true;
}

/* Edits the host's work inside the window for a CPU that is `speed` times as fast. */
void gw_edit_host_speed(gw_replay *replay, const gw_window *window, double speed);
