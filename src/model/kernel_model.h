/* What a good kernel takes on a card, from its data sheet. Forecasts are ratios of these times. */
#pragma once

#include "model/forecast.h"

/* bench/forecast.py fits these, and takes them to be an array in this order. */
typedef struct {
    double arithmetic_share; /* Of the peak at the sustained clock, in a deep product of whole tiles. */
    double watts_per_ghz;    /* What a busy multiprocessor needs, with its part of the board. */
    double tile_edge;        /* The side of a tile that spends as long on loading as on multiplying. */
    double tile_depth;       /* Starting and storing a tile costs as much as this many steps of its sums. */
    double memory_share, lossy_memory_share;
    double product_spread; /* The logarithm of high over middle. */
} gw_kernel_constants;

extern const gw_kernel_constants GW_KERNEL_CONSTANTS;

/* The part of any kernel's time that a faster card does not shorten. */
#define GW_LAUNCH_FLOOR_NS 2000.0

/* A time that is unknown is negative. */
typedef struct {
    gw_roofline roof;
    double compute_ns, memory_ns;
    double clock_share;
    bool emulated; /* The job's matrix units are absent or their rate is unknown, so it is guessed from FP32. */
} gw_kernel_cost;

gw_kernel_cost gw_kernel_cost_of(const gw_kernel_constants *constants, const gw_job *job, const gw_card *card);

/* The bytes a second that a sweep reaches, or 0. */
double gw_attainable_bandwidth(const gw_kernel_constants *constants, const gw_card *card);

/* The functions of forecast.h, with other constants. */
gw_forecast gw_forecast_with(const gw_kernel_constants *constants, const gw_job *job, const gw_card *from, double ns,
                             const gw_card *to);
gw_forecast gw_expect_with(const gw_kernel_constants *constants, const gw_job *job, const gw_card *card);
