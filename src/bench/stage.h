/* A workload's data on one device, and its contenders there. */
#pragma once

#include "bench/bench.h"
#include "kernels/problems.h"

enum { GW_OPERANDS = 3 }; /* Two inputs and the result. */

typedef struct {
    gw_device *device;
    gw_queue *queue;
    gw_buffer *buffers[GW_OPERANDS]; /* Large enough for every point. */
    void *hosts[GW_OPERANDS];        /* Their copies on the host; on the CPU, the same memory. */
    bool column_major;
    const gw_workload *workload; /* The point and the contender in hand. */
    int contender;
} gw_stage;

/* gw_stage_close follows even if this fails. */
gw_status gw_stage_open(const gw_bench *bench, const char *id, gw_stage *stage);
void gw_stage_close(gw_stage *stage);

/* The name of contender 0, 1, ... on this stage: "" for one that is absent, and NULL after the last. */
const char *gw_contender_name(const gw_stage *stage, int contender);

/* These are gw_timed, with a stage for their context. */
gw_status gw_stage_run(gw_queue *queue, void *context);
gw_status gw_stage_copy(gw_queue *unused, void *context);

/* Runs it once, and compares some of its results with their definition. */
gw_status gw_stage_check(gw_stage *stage, bool *right);

/* On the CPU: the loop that one would write first, on all threads. */
gw_status gw_queue_plain_loop(gw_queue *queue, const gw_sweep *sweep, bool multiplies);
