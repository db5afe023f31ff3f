/* How a kernel's launches stand against the ceilings, added up. */
#pragma once

#include "analyze/ratings.h"

/* A zeroed one is empty. */
typedef struct {
    struct {
        double ns, floor_ns, amount; /* The amount is in bytes or operations. */
        gw_ceiling ceiling;
        int units;
    } under[GW_BOUND_COMPUTE + 1];   /* By bound. */
    double cached_ns, near_cache_ns; /* With data that fits in the cache, or nearly does. */
    double cached_bytes;
    double shortcut_ns, stated_ns;
    double placed_ns, filled_ns; /* With a known grid; and that times the share of multiprocessors used. */
} gw_standing;

/* `ns` is the part of the launch that counts. */
void gw_standing_add_launch(gw_standing *standing, const gw_ratings *ratings, const gw_op *op, int64_t ns);
void gw_standing_add(gw_standing *standing, const gw_standing *more);

typedef struct {
    gw_limit bound; /* Unknown unless launches with most of the time have one. */
    double share,
        rate; /* Of the launches with that bound. Negative without one, but for the bytes a second in the cache. */
    gw_ceiling ceiling;
    int units;
    const char *note; /* Why the share is above 105%, or why there is none; or NULL. */
} gw_kernel_verdict;

gw_kernel_verdict gw_verdict_on(const gw_standing *standing, int64_t total_ns);

/* The share of multiprocessors used, or -1 if too many grids are unknown. */
double gw_filled_share(const gw_standing *standing, int64_t total_ns);
