/* Launches multiply and decimate. */
#include "kernels/ways.h"

#include <stdio.h>

extern const char GW_TEXT_SWEEPS[], GW_TEXT_SWEEPS_FOR_CPU[];

enum { GPU_ITEMS = 4, CPU_BYTES = 256 * 1024 };

/* How many pairs of cache lines hold the inputs of one line of results. Beyond one pair, choosing among them pays only
 * for the smallest elements, and only while every line is needed. */
static unsigned pairs_of_lines(const gw_sweep *sweep) {
    uint64_t line = 64 / sweep->element_bytes;
    if (sweep->numerator > (sweep->element_bytes == 4 ? line : 2) * sweep->denominator)
        return 0;
    return (unsigned)(((line - 1) * sweep->numerator / sweep->denominator + 1) / (2 * line) + 1);
}

static gw_status launch(gw_queue *queue, const gw_sweep *sweep, bool multiplies, const gw_argument *arguments,
                        size_t count) {
    const gw_device *device = queue->device;
    bool on_cpu = device->vector_bytes;
    size_t size = sweep->element_bytes, items = on_cpu ? CPU_BYTES / size : GPU_ITEMS * (size == 4 ? 2U : 1U);
    const char *element = multiplies  ? (size == 4 ? "float -DMULTIPLIES" : "double -DMULTIPLIES")
                          : size == 4 ? "uint"
                          : size == 8 ? "ulong"
                                      : "uint4";
    char options[96];
    snprintf(options, sizeof options, "-DELEMENT=%s -DITEMS=%zu -DSTREAMS=%d -DPAIRS=%u", element, items,
             on_cpu && 3 * sweep->count * size > (size_t)gw_max(device->info.cache_bytes, 8 * GW_MIB),
             on_cpu && !multiplies ? pairs_of_lines(sweep) : 0);
    gw_kernel *kernel;
    gw_status status = gw_kept_kernel(queue, on_cpu ? GW_TEXT_SWEEPS_FOR_CPU : GW_TEXT_SWEEPS,
                                      multiplies ? "multiply" : "decimate", options, &kernel);
    if (status != GW_OK)
        return status;
    size_t block = on_cpu ? 1 : gw_kernel_block_size(kernel);
    return gw_launch(queue, kernel, &(gw_grid){{gw_groups(sweep->count, block * items)}, {block}}, arguments, count);
}

gw_status gw_queue_multiply(gw_queue *queue, const gw_sweep *sweep) {
    if (queue->device->backend == &GW_CPU_BACKEND)
        return gw_sweep_on_cpu(queue, sweep, true);
    const gw_argument arguments[] = {GW_BUFFER(sweep->c.buffer), GW_VALUE(sweep->c.offset),  GW_BUFFER(sweep->a.buffer),
                                     GW_VALUE(sweep->a.offset),  GW_BUFFER(sweep->b.buffer), GW_VALUE(sweep->b.offset),
                                     GW_VALUE(sweep->count)};
    return launch(queue, sweep, true, arguments, GW_COUNT(arguments));
}

gw_status gw_queue_decimate(gw_queue *queue, const gw_sweep *sweep) {
    if (queue->device->backend == &GW_CPU_BACKEND)
        return gw_sweep_on_cpu(queue, sweep, false);
    /* See quotient() in sweeps.cl, for the largest number that it divides. */
    double largest = (double)sweep->count + ((double)sweep->denominator + 4096) * (double)sweep->numerator;
    uint64_t fraction =
        sweep->denominator > 1 && largest * (double)sweep->denominator < 1e19 ? UINT64_MAX / sweep->denominator + 1 : 0;
    gw_sweep even = *sweep;
    if (even.denominator == 1 && largest < 1e18)
        even.numerator *= 2, even.denominator = 2, fraction = (uint64_t)1 << 63;
    const gw_argument arguments[] = {GW_BUFFER(even.c.buffer),   GW_VALUE(even.c.offset), GW_BUFFER(even.a.buffer),
                                     GW_VALUE(even.a.offset),    GW_VALUE(even.count),    GW_VALUE(even.numerator),
                                     GW_VALUE(even.denominator), GW_VALUE(even.phase),    GW_VALUE(fraction)};
    return launch(queue, sweep, false, arguments, GW_COUNT(arguments));
}
