/* Picks a short stretch of one device's work that shows what a finding is about. */
#pragma once

#include "analyze/graph.h"

/* The operations from `first` up to `end`, with the idle time before the first. */
typedef struct {
    uint32_t device, first, end;
    int64_t lead_in; /* How long before that it begins, in every replay. */
    bool from_start; /* It begins when the source does. */
} gw_stretch;

/* `before` and `after` are the times of two replays. Half of the gain comes from stretches that gain as much as this
 * one or more, so it is no outlier. False if no device's work gains anything. */
bool gw_typical_stretch(const gw_trace *trace, const int64_t *before, const int64_t *after, gw_stretch *stretch);

gw_stretch gw_stretch_around(const gw_trace *trace, uint32_t op);

/* When it begins and ends in a replay, or as recorded if `times` is NULL. */
gw_interval gw_stretch_in(const gw_trace *trace, const gw_stretch *stretch, const int64_t *times);

static inline int64_t gw_time_in(const gw_trace *trace, const int64_t *times, uint32_t moment) {
    return times ? times[moment] : gw_moment_time(trace, moment);
}
