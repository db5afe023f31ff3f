/* Keeping a device full: launch planning, slices for long jobs, and a stream for large data. */
#ifndef GPUWHY_STREAM_H
#define GPUWHY_STREAM_H

#include <gpuwhy/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gw_coverage {
    GW_ONE_EACH = 0, /* The kernel does the element at its GW_INDEX, if that is within the extent. */
    GW_LOOPS = 1,    /* It goes on in steps of GW_INDICES, and so gets a grid of whole waves. */
} gw_coverage;

/* A grid for this many elements along each of 1 to 3 axes. The kernel must work with any block. */
GW_API gw_status gw_plan(gw_kernel *kernel, const size_t *extent, size_t axes, gw_coverage coverage, gw_grid *grid);

/* The same, by timing a few blocks on copies of the buffers. The winner is cached on disk. */
GW_API gw_status gw_tune(gw_queue *queue, gw_kernel *kernel, const size_t *extent, size_t axes, gw_coverage coverage,
                         const gw_argument *arguments, size_t count, gw_grid *grid);

/* A result other than 0 cancels the job, which then gives GW_ERROR_CANCELLED. */
typedef int (*gw_progress_hook)(void *context, uint64_t done, uint64_t total);

/* Queues the work for the items from `begin` up to `end`. */
typedef gw_status (*gw_slice_work)(gw_queue *queue, uint64_t begin, uint64_t end, void *context);

/* Zeroes give the defaults, and so does passing NULL. */
typedef struct gw_slice_options {
    int64_t budget_ns; /* The default is 100 ms, or 250 ms where no watchdog applies. */
    uint64_t unit;     /* Slices begin at multiples of this. */
    gw_progress_hook progress;
    int64_t reserved[5];
} gw_slice_options;

/* Returns when all that was queued has ended. `done`, unless NULL, gets how many of the first items are finished. */
GW_API gw_status gw_run_in_slices(gw_queue *queue, uint64_t count, gw_slice_work work, void *context,
                                  const gw_slice_options *options, uint64_t *done);

#define GW_MAX_STREAM_PARTS 8 /* Devices, sources and stages, each. */
#define GW_UNTIL_END UINT64_MAX

typedef struct gw_stream_source {
    size_t item_bytes;
    /* Writes the items from `first` on. It lowers `*count` if the data ends. Calls come in order, on the caller's
     * thread. */
    gw_status (*read)(void *context, uint64_t first, size_t *count, void *to);
    void *context;
} gw_stream_source;

/* What a stage is to do. The buffers may be larger than the items. */
typedef struct gw_chunk {
    uint64_t index;
    size_t device;        /* Its place among the stream's devices. */
    gw_buffer *const *in; /* For the first stage, one for each source. For a later one, the result of the one before. */
    gw_buffer *out;
    uint64_t in_first, out_first; /* The items that came before, in the whole stream. */
    size_t in_count, out_count;
} gw_chunk;

typedef struct gw_stream_stage {
    /* Queues the work, and does not wait for it. */
    gw_status (*run)(gw_queue *queue, const gw_chunk *chunk, void *context);
    void *context;
    size_t item_bytes; /* Of a result. */
    /* Each group of `takes` items makes `gives` results, and chunks hold whole groups. A 0 counts as 1. */
    size_t takes, gives;
    /* A short last group is dropped, unless this is set: it then makes its share of the results, rounded up. */
    int64_t takes_rest;
    /* For the last stage: it adds to one item for each device, which starts as zeroes. */
    int64_t reduces;
    int64_t reserved[3];
} gw_stream_stage;

typedef struct gw_stream {
    gw_device *const *devices;
    size_t device_count;
    const gw_stream_source *sources;
    size_t source_count;
    const gw_stream_stage *stages;
    size_t stage_count;
    /* Gets the results in order, on a thread of the library's. After a reduction, it gets each device's item. */
    gw_status (*sink)(void *context, uint64_t first, size_t count, const void *results);
    void *context;   /* For the sink and for `progress`. */
    uint64_t length; /* The items of each source, or GW_UNTIL_END. */

    /* The rest may be zero. */
    gw_progress_hook progress; /* On the sink's thread, in items of the sources. */
    size_t chunk_items;        /* A fixed size in place of the measured one. */
    size_t memory_bytes;       /* For each device's ring. The default is 512 MiB, or half of what is free. */
    int64_t always_copies;     /* Also where a device shares the host's memory. */
    int64_t reserved[7];
} gw_stream;

typedef struct gw_stream_report {
    uint64_t chunks;
    struct {
        uint64_t items;
        size_t chunk_items, depth; /* As last chosen. */
        char why[480];
    } devices[GW_MAX_STREAM_PARTS];
} gw_stream_report;

/* Runs the whole stream. After a failure, the message names the chunk, and every earlier chunk has reached the sink.
 * The report may be NULL. */
GW_API gw_status gw_stream_run(const gw_stream *stream, gw_stream_report *report);

#ifdef __cplusplus
}
#endif

#endif
