#include "measure/rig.h"

#include "base/now.h"
#include "device/cpu/threads.h"

#include <string.h>

extern const char GW_TEXT_RIG[];

enum { SECTOR = 32, READINGS = 5 };
static const int64_t READING_NS = 400 * GW_US, ASSUMED_CACHE = 128 * GW_MIB;

static void chain(const gw_range *range, void *const *arguments) {
    (void)range;
    uint64_t rounds = *(uint64_t *)arguments[1];
    uint32_t x = (uint32_t)rounds;
    for (uint64_t i = 0; i < rounds; i++)
        x = (x ^ x >> 3) * 2654435761U;
    *(volatile uint32_t *)arguments[0] = x;
}

static void evict(const gw_range *range, void *const *arguments) {
    const volatile uint32_t *data = arguments[1];
    for (size_t i = range->begin[0]; i < range->end[0]; i++)
        (void)data[i * SECTOR / sizeof *data];
}

gw_status gw_own_kernel(gw_device *device, const char *source, const char *name, const char *options,
                        gw_function function, gw_kernel **kernel) {
    return device->backend == &GW_CPU_BACKEND ? gw_kernel_from_function(device, function, kernel)
                                              : gw_kernel_build(device, source, name, options, kernel);
}

gw_status gw_bracket(gw_queue *queue, gw_timed callback, void *context, int64_t *device_ns, int64_t *host_ns,
                     bool *overtaken) {
    gw_event *start = NULL, *end = NULL;
    int reached = 0;
    gw_status status = queue ? gw_event_record(queue, &start) : GW_OK;
    int64_t before = gw_monotonic_ns();
    if (status == GW_OK)
        status = callback(queue, context);
    *device_ns = gw_monotonic_ns() - before;
    if (host_ns)
        *host_ns = *device_ns;
    if (queue && status == GW_OK)
        status = gw_event_record(queue, &end);
    if (queue && status == GW_OK)
        status = gw_event_query(start, &reached);
    if (queue && status == GW_OK)
        status = gw_event_elapsed(start, end, device_ns);
    if (overtaken)
        *overtaken = reached;
    gw_event_release(start);
    gw_event_release(end);
    return status;
}

typedef struct {
    gw_rig *rig;
    uint64_t rounds;
} chain_run;

static gw_status run_chain(gw_queue *queue, void *context) {
    chain_run *run = context;
    if (queue)
        return gw_launch(queue, run->rig->chain, &(gw_grid){.blocks = {1}},
                         (gw_argument[]){GW_BUFFER(run->rig->sink), GW_VALUE(run->rounds)}, 2);
    chain(NULL, (void *[]){run->rig->sink->host, &run->rounds});
    return GW_OK;
}

/* The best of several, each queued behind another, so that the host's delays are not in it. */
static gw_status time_chain(gw_rig *rig, int64_t rounds, int count, int64_t *best) {
    chain_run run = {rig, (uint64_t)rounds}, lead = {rig, (uint64_t)rounds / 4};
    gw_status status = GW_OK;
    *best = INT64_MAX;
    for (int i = 0; i < count && status == GW_OK; i++) {
        int64_t ns = INT64_MAX;
        status = run_chain(rig->queue, &lead);
        if (status == GW_OK)
            status = gw_bracket(rig->queue, run_chain, &run, &ns, NULL, NULL);
        *best = gw_min(*best, gw_max(ns, 1));
    }
    return status;
}

/* No device does the most rounds within a reading. Events that say so are wrong, and would lead to kernels that meet a
 * watchdog. */
static gw_status calibrate(gw_rig *rig) {
    enum { MOST_ROUNDS = 1 << 22 };
    int64_t rounds = 16, ns = 0, unset = 0;
    gw_status status = GW_OK;
    while (status == GW_OK && ns < READING_NS) {
        if (rounds >= MOST_ROUNDS)
            return GW_REFUSE(GW_ERROR_DEVICE, "the events of %s do not time its kernels", rig->device->id);
        rounds *= ns < READING_NS / 8 ? 4 : 2;
        status = time_chain(rig, rounds, 2, &ns);
        /* A delay taken for work would make every later hold too short. */
        if (status == GW_OK && ns >= READING_NS)
            status = time_chain(rig, rounds, 2 * READINGS, &ns);
    }
    if (status == GW_OK && atomic_compare_exchange_strong(&rig->device->chain_rounds, &unset, rounds))
        rig->device->best_chain_ns = ns;
    return status;
}

gw_status gw_rig_clock(gw_rig *rig, double *share) {
    int64_t ns;
    gw_status status = time_chain(rig, rig->device->chain_rounds, READINGS, &ns);
    if (status == GW_OK && (rig->device->best_chain_ns == 0 || ns < rig->device->best_chain_ns))
        rig->device->best_chain_ns = ns;
    *share = gw_share(rig->device->best_chain_ns, ns);
    return status;
}

gw_status gw_rig_hold(gw_rig *rig, int64_t ns) {
    int64_t rounds = gw_scale(rig->device->chain_rounds, gw_share(ns, rig->device->best_chain_ns));
    return run_chain(rig->queue, &(chain_run){rig, (uint64_t)rounds});
}

static void evict_share(void *context, size_t part) {
    const gw_rig *rig = context;
    size_t share = rig->filler->bytes / SECTOR / (size_t)rig->device->info.multiprocessors;
    evict(&(gw_range){{part * share}, {(part + 1) * share}}, (void *[]){NULL, rig->filler->host});
}

gw_status gw_rig_evict(gw_rig *rig) {
    size_t threads = (size_t)rig->device->info.multiprocessors;
    if (!rig->queue) {
        gw_run_tasks(threads, threads, evict_share, rig);
        return GW_OK;
    }
    size_t block = rig->evict->max_block > 0 ? (size_t)gw_min(256, rig->evict->max_block) : 256;
    return gw_launch(rig->queue, rig->evict, &(gw_grid){{rig->filler->bytes / SECTOR / block}, {block}},
                     (gw_argument[]){GW_BUFFER(rig->sink), GW_BUFFER(rig->filler)}, 2);
}

/* Caches do not evict strictly the oldest line, so their own size is not enough. */
static gw_status make_filler(gw_rig *rig) {
    const gw_device_info *info = &rig->device->info;
    int64_t wanted = 3 * (info->cache_bytes > 0 ? info->cache_bytes : ASSUMED_CACHE);
    if (info->cache_bytes <= 0)
        wanted = gw_min(wanted, info->memory_bytes / 8);
    size_t bytes = (size_t)gw_min(wanted, info->max_buffer_bytes);
    gw_status status = gw_buffer_create(rig->device, bytes, &rig->filler);
    if (status != GW_OK)
        return GW_REFUSE(status, "timing with cold caches needs memory to fill them: %s", gw_last_error());
    if (!rig->queue) {
        memset(rig->filler->host, 0, bytes);
        return GW_OK;
    }
    status = gw_own_kernel(rig->device, GW_TEXT_RIG, "gw_timer_evict", NULL, evict, &rig->evict);
    return status == GW_OK ? gw_fill(rig->queue, rig->filler, 0, 0, bytes) : status;
}

gw_status gw_rig_open(gw_queue *queue, bool cold, gw_rig *rig) {
    *rig = (gw_rig){.queue = queue, .device = queue ? gw_device_retain(queue->device) : NULL};
    gw_status status = queue ? gw_queue_finish(queue) : gw_device_open("cpu", &rig->device);
    if (status == GW_OK)
        status = gw_buffer_create(rig->device, sizeof(uint32_t), &rig->sink);
    if (status == GW_OK)
        status = gw_own_kernel(rig->device, GW_TEXT_RIG, "gw_timer_chain", NULL, chain, &rig->chain);
    if (status == GW_OK && cold)
        status = make_filler(rig);
    if (status == GW_OK && !rig->device->chain_rounds)
        status = calibrate(rig);
    double share;
    return status == GW_OK ? gw_rig_clock(rig, &share) : status;
}

void gw_rig_close(gw_rig *rig) {
    /* Whatever a failed callback has queued may use its caller's memory. */
    if (rig->queue && !gw_queue_is_idle(rig->queue))
        gw_queue_finish(rig->queue);
    gw_buffer_release(rig->sink);
    gw_buffer_release(rig->filler);
    gw_kernel_release(rig->chain);
    gw_kernel_release(rig->evict);
    gw_device_release(rig->device);
}
