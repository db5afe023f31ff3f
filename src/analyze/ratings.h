/* Each kernel's work and launch, set against its card. docs/ceilings.md states the rules. */
#pragma once

#include "model/occupancy.h"
#include "model/roofline.h"
#include "trace/trace.h"

/* What the user says that one launch of a kernel does. */
typedef struct {
    const char *kernel;
    size_t length;
    gw_job job;
} gw_stated_work;

typedef struct {
    gw_card_choice choice;
    const gw_stated_work *works;
    size_t work_count;
} gw_rating_options;

enum {
    GW_RATED_BESIDE_OTHERS = 1, /* Other kernels ran meanwhile. */
    GW_RATED_SHORTCUT = 2,      /* Its algorithm does less arithmetic than is counted. */
    GW_RATED_LIBRARY = 4,       /* It is a library's, so the user does not choose its launch. */
    GW_RATED_STATED = 8,
    GW_RATED_IN_CACHE = 16,
    GW_RATED_DOUBLES = 32, /* Its name shows data in double precision. */
};

typedef struct {
    uint32_t job;   /* One more than its index in the trace's works, or in the stated ones; or 0. */
    float part;     /* Of that job, where several kernels share it. */
    float floor_ns; /* If it has a bound. */
    uint8_t bound, precision, flags;
} gw_rating;

typedef struct gw_ratings {
    const gw_trace *trace;
    const gw_rating_options *options;
    gw_card *cards;    /* For each device. */
    gw_rating *ops;    /* For each operation. */
    bool *stated_seen; /* For each stated work: whether any kernel has that name. */
    gw_error warning;  /* Empty, or names a damaged profile. */
} gw_ratings;

/* False when memory runs out. */
bool gw_ratings_make(const gw_trace *trace, const gw_rating_options *options, gw_arena *arena, gw_ratings *ratings);

static inline const gw_rating *gw_rating_of(const gw_ratings *ratings, const gw_op *op) {
    return &ratings->ops[op - ratings->trace->ops.at];
}

/* The whole job that the kernel does a part of. False if that is unknown. */
bool gw_job_of(const gw_ratings *ratings, const gw_op *op, gw_job *job);

/* The kernel's own part of that work. */
gw_work gw_work_of(const gw_ratings *ratings, const gw_op *op);

/* Negative if it has no bound. */
double gw_share_of_ceiling(const gw_ratings *ratings, const gw_op *op);

/* Whether it is as near its ceiling as real kernels get. */
bool gw_is_at_ceiling(const gw_ratings *ratings, const gw_op *op);

/* Each may be GW_UNKNOWN. */
typedef struct {
    int64_t threads, block, blocks, multiprocessors;
    bool chosen_by_driver; /* Then `block` is the largest that divides the range. */
} gw_geometry;

gw_geometry gw_geometry_of(const gw_ratings *ratings, const gw_op *op);

/* The share of the multiprocessors that get a block, or -1. */
double gw_fill_of(const gw_ratings *ratings, const gw_op *op);

/* `blocks` is 0 if it is unknown. */
gw_occupancy gw_occupancy_at(const gw_ratings *ratings, const gw_op *op);
