/* Kernels, copies and steps in the window, added up. */
#pragma once

#include "analyze/standing.h"
#include "analyze/window.h"

typedef struct {
    gw_name name;
    int64_t count, total_ns;
    int64_t launches, launch_ns; /* Calls that launched this kernel and nothing else. */
    gw_work work;                /* Known only if it is known for every launch. */
    int64_t counted_ns;          /* Of the launches whose work is known. */
    gw_work sampled;             /* Of the whole launches with both operations and bytes, which take `sampled_ns`. */
    int64_t sampled_ns;
    gw_standing standing;
    uint32_t longest; /* The operation that stands for the rest. */
} gw_kernel_total;

typedef struct {
    gw_op_kind kind;
    gw_direction direction;
    gw_memory memory;
    int64_t count, total_ns;
    int64_t bytes, sized_ns; /* Of the copies whose size is known; GW_UNKNOWN if none is. */
} gw_copy_total;

typedef struct {
    GW_ARRAY(gw_kernel_total) kernels; /* Both with the longest first. */
    GW_ARRAY(gw_copy_total) copies;
    int64_t steps, step_ns; /* The whole steps of one source, and their mean length. */
} gw_totals;

/* False when memory runs out. */
bool gw_totals_make(const gw_ratings *ratings, const gw_window *window, gw_totals *totals);
void gw_totals_free(gw_totals *totals);

/* For putting totals together. False when memory runs out. */
bool gw_totals_add_copies(gw_totals *totals, gw_copy_total more);
bool gw_totals_sort(gw_totals *totals);
gw_work gw_add_work(gw_work a, gw_work b);

/* Bytes a second, or -1 if that is unknown or means nothing: a map may move no data at all. */
double gw_copy_rate(const gw_copy_total *copies);
