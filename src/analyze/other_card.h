/* The edits that stand for another card, and what a replay with them shows. docs/predicting.md states the rules. */
#pragma once

#include "analyze/ratings.h"
#include "analyze/replay.h"

typedef enum { GW_AT_BEST, GW_AT_WORST, GW_LIKELY } gw_luck;

/* Rescales what the present edits leave of each operation in the window. False if a kernel cannot be scaled. */
bool gw_edit_card(gw_replay *replay, const gw_window *window, const gw_ratings *ratings, const gw_card *to,
                  gw_luck luck);

typedef enum {
    GW_HELD_BY_KERNELS,
    GW_HELD_BY_MEMORY,
    GW_HELD_BY_COMPUTE,
    GW_HELD_BY_LINK,
    GW_HELD_BY_COMMUNICATION,
    GW_HELD_BY_HOST,
    GW_HOLDS
} gw_hold;

/* After a replay: what takes most of the busiest device's time, given the window's new length, and how much. */
gw_hold gw_bottleneck(const gw_replay *replay, const gw_window *window, const gw_ratings *ratings, const gw_card *to,
                      int64_t length, double *share);

/* The device memory that the run needs at once, on each device. Either may be GW_UNKNOWN. */
typedef struct {
    int64_t least, most;
} gw_footprint;

gw_footprint gw_footprint_of(const gw_ratings *ratings);
