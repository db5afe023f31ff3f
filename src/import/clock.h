/* Maps a device's clock onto the host's, from moments whose host time is known to lie within bounds. */
#pragma once

#include "base/array.h"

/* At `time` on the device, the host's clock was ahead by at least `low` and at most `high`. */
typedef struct {
    int64_t time, low, high;
} gw_clock_bound;

/* A zeroed one is empty. */
typedef struct {
    GW_ARRAY(gw_clock_bound) knots;
    gw_clock_bound overall, stretch;
    int64_t stretch_start, count;
    double drift;
    bool exhausted;
} gw_clock;

/* Bounds come roughly in order of time. */
void gw_clock_add(gw_clock *clock, gw_clock_bound bound);

/* Called once, after the last bound. */
void gw_clock_fit(gw_clock *clock);

int64_t gw_clock_to_host(const gw_clock *clock, int64_t device_time);

/* Says whether there was enough memory. */
bool gw_clock_free(gw_clock *clock);
