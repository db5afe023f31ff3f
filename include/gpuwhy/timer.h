/* A stopwatch that times the work, not the call that queues it. */
#ifndef GPUWHY_TIMER_H
#define GPUWHY_TIMER_H

#include <gpuwhy/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroes give the defaults, and so does passing NULL. */
typedef struct gw_timer_options {
    int64_t limit_ns;    /* Stop sampling after this long. The default is 1 s. */
    double tolerance;    /* Stop once the median's 95% interval is within this share of it. The default is 0.01. */
    int64_t cold;        /* Push the data out of the caches before each call. */
    int64_t batch;       /* Calls in each sample. By default it is chosen so that a sample lasts 1 ms. */
    double flops, bytes; /* What one call does, to check its rate against the device's ceilings. */
    int64_t precision;   /* The gw_precision of those operations. */
    int64_t reserved[9];
} gw_timer_options;

typedef enum gw_timing_warning {
    GW_TIMING_NOISY = 1,       /* The interval did not get tight, or the samples scatter widely. */
    GW_TIMING_DRIFTS = 2,      /* Late samples differ from early ones. */
    GW_TIMING_THROTTLED = 4,   /* The device's clock has fallen. */
    GW_TIMING_IMPOSSIBLE = 8,  /* The rate is above the device's ceiling. */
    GW_TIMING_HOST_BOUND = 16, /* Queuing a call takes longer than running it. */
    GW_TIMING_WAITS = 32,      /* The callback waits for the device, so the time includes the host's. */
} gw_timing_warning;

/* Times are for one call. */
typedef struct gw_timing {
    double median_ns, min_ns;
    double spread_ns;       /* The interquartile range. */
    double low_ns, high_ns; /* The median's 95% confidence interval; with under 6 samples, their range. */
    double enqueue_ns;      /* The median of the host's time in the call, which a naive stopwatch shows. */
    int64_t samples, batch;
    int64_t warnings; /* A set of gw_timing_warning. */
    int64_t reserved[7];
} gw_timing;

/* Queues the work once. It is called many times, and a status other than GW_OK ends the timing. */
typedef gw_status (*gw_timed)(gw_queue *queue, void *context);

/* With a NULL queue, the callback does its work before it returns, and the host's clock is used. */
GW_API gw_status gw_time(gw_queue *queue, gw_timed callback, void *context, const gw_timer_options *options,
                         gw_timing *timing);

GW_API gw_status gw_time_kernel(gw_queue *queue, gw_kernel *kernel, const gw_grid *grid, const gw_argument *arguments,
                                size_t count, const gw_timer_options *options, gw_timing *timing);

/* A sentence on the lowest warning in the set, or NULL if the set is empty. */
GW_API const char *gw_timing_warning_text(int64_t warnings);

#ifdef __cplusplus
}
#endif

#endif
