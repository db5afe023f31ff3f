/* What the timer runs around the work: a kernel that holds the queue and reads the clock, and one that empties the
 * caches. Without a queue they run on the host. */
#pragma once

#include "device/backend.h"

#include <gpuwhy/timer.h>

typedef struct {
    gw_queue *queue;
    gw_device *device;
    gw_kernel *chain, *evict;
    gw_buffer *sink, *filler;
} gw_rig;

/* gw_rig_close follows even if this fails. */
gw_status gw_rig_open(gw_queue *queue, bool cold, gw_rig *rig);
void gw_rig_close(gw_rig *rig);

/* Keeps the queue busy for about this long. Unlike a gate that the host opens, it cannot deadlock. */
gw_status gw_rig_hold(gw_rig *rig, int64_t ns);
gw_status gw_rig_evict(gw_rig *rig);

/* The clock's speed now, as a share of the best that the device has shown. */
gw_status gw_rig_clock(gw_rig *rig, double *share);

/* Builds one of our own kernels, or on the CPU takes its twin. */
gw_status gw_own_kernel(gw_device *device, const char *source, const char *name, const char *options,
                        gw_function function, gw_kernel **kernel);

/* One run of a callback between two events. `host_ns` and `overtaken` may be NULL; the second says whether the device
 * had reached the first event by the time that the callback returned. */
gw_status gw_bracket(gw_queue *queue, gw_timed callback, void *context, int64_t *device_ns, int64_t *host_ns,
                     bool *overtaken);

typedef struct {
    gw_kernel *kernel;
    gw_grid grid;
    const gw_argument *arguments;
    size_t count;
} gw_planned_launch;

/* A gw_timed whose context is a gw_planned_launch. */
gw_status gw_launch_again(gw_queue *queue, void *context);
