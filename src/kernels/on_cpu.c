/* The kernels on the CPU's queue. */
#include "kernels/ways.h"

#include "device/cpu/threads.h"
#include "kernels/cpu/cpu.h"

enum { BYTES_FOR_A_THREAD = 256 * 1024 };

static void run_product(const gw_range *range, void *const *arguments) {
    (void)range;
    gw_cpu_plan *plan = arguments[0];
    plan->memory = arguments[1];
    gw_cpu_run_product(plan);
}

gw_status gw_product_on_cpu(gw_queue *queue, const gw_product *product) {
    gw_cpu_plan plan;
    size_t bytes =
        gw_cpu_plan_product(product, queue->device->vector_bytes, (size_t)queue->device->info.multiprocessors, &plan);
    return gw_run_on_cpu(queue, run_product, &plan, sizeof plan, bytes);
}

typedef struct {
    gw_sweep sweep;
    void (*run)(const gw_sweep *sweep, size_t begin, size_t end, bool streams);
    size_t parts;
    bool streams;
} sweep_job;

static void sweep_part(void *context, size_t part) {
    const sweep_job *job = context;
    job->run(&job->sweep, gw_part_start(job->sweep.count, job->parts, part),
             gw_part_start(job->sweep.count, job->parts, part + 1), job->streams);
}

static void run_sweep(const gw_range *range, void *const *arguments) {
    (void)range;
    sweep_job *job = arguments[0];
    gw_run_tasks(job->parts, job->parts, sweep_part, job);
}

/* Results that would not stay in the cache anyway are written past it, which saves reading them first. */
gw_status gw_sweep_on_cpu(gw_queue *queue, const gw_sweep *sweep, bool multiplies) {
    const gw_device *device = queue->device;
    const gw_cpu_sweeps *variant = GW_PICK_VARIANT(GW_CPU_SWEEPS, device->vector_bytes, sweep->element_bytes > 4);
    size_t bytes = sweep->count * sweep->element_bytes;
    sweep_job job = {*sweep, multiplies ? variant->multiply : variant->decimate,
                     gw_most(1, gw_least((size_t)device->info.multiprocessors, 3 * bytes / BYTES_FOR_A_THREAD)),
                     3 * bytes > (size_t)gw_max(device->info.cache_bytes, 8 * GW_MIB)};
    return gw_run_on_cpu(queue, run_sweep, &job, sizeof job, 0);
}
