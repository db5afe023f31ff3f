/* A lane's queues and memory. */
#include "stream/lane.h"

#include "base/now.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_CHUNK_BYTES = 128 * 1024 };

static gw_status time_round_trip(gw_queue *queue, double *ns) {
    gw_status status = GW_OK;
    *ns = INFINITY;
    for (int turn = 0; turn < 4 && status == GW_OK; turn++) {
        gw_event *event;
        int64_t start = gw_monotonic_ns();
        if ((status = gw_event_record(queue, &event)) == GW_OK)
            status = gw_event_wait(event);
        gw_event_release(event);
        *ns = fmin(*ns, (double)(gw_monotonic_ns() - start));
    }
    /* A chunk also wakes two threads, which a lucky trip does not show. */
    *ns += 20 * GW_US;
    return status;
}

static void start_tuner(gw_lane *lane) {
    const gw_chain *chain = lane->chain;
    const gw_stream *stream = chain->stream;
    const gw_device_info *info = &lane->device->info;
    gw_tuner *tuner = &lane->tuner;
    size_t last = stream->stage_count - 1, between = 0;
    for (size_t i = 0; i < last; i++)
        between += chain->stage_bytes[i];
    /* All slots share the buffers between the stages, and there are about three. */
    tuner->slot_bytes =
        (double)(chain->source_bytes + chain->stage_bytes[last]) * (lane->copies ? 2 : 1) + (double)between / 3;
    tuner->length = stream->length == GW_UNTIL_END
                        ? 0
                        : (double)stream->length / (double)chain->granule / (double)stream->device_count;
    tuner->fixed = stream->chunk_items > 0;
    tuner->memory_bytes = stream->memory_bytes ? (double)stream->memory_bytes
                                               : fmin(tuner->fixed ? HUGE_VAL : (double)(512 * GW_MIB),
                                                      (double)gw_device_room(lane->device) / 2);
    tuner->cache_bytes = info->shares_host_memory == 1 ? fmax(0, (double)info->cache_bytes) : 0;
    tuner->longest_ns = (info->watchdog == 0 ? 250.0 : 100.0) * GW_MS;
    tuner->largest = gw_most(1, (size_t)info->max_buffer_bytes / chain->largest_bytes);
    gw_tuner_start(tuner, tuner->fixed ? gw_groups(gw_least(stream->chunk_items, stream->length), chain->granule)
                                       : FIRST_CHUNK_BYTES / chain->source_bytes);
}

gw_status gw_lane_open(const gw_chain *chain, size_t index, gw_lane *lane) {
    const gw_stream *stream = chain->stream;
    gw_device *device = stream->devices[index];
    *lane = (gw_lane){chain, device, index, .copies = stream->always_copies || device->info.shares_host_memory != 1};
    lane->maps = !lane->copies && device->backend->map;
    for (size_t i = 0; i < GW_MAX_DEPTH; i++)
        lane->slots[i].lane = lane;
    gw_status status = GW_OK;
    for (size_t i = 0; i < GW_COUNT(lane->queues) && status == GW_OK; i++)
        status = i == 1 || lane->copies ? gw_queue_create(device, &lane->queues[i]) : GW_OK;
    gw_buffer **total = &lane->between[stream->stage_count - 1];
    size_t bytes = stream->stages[stream->stage_count - 1].item_bytes;
    if (status == GW_OK)
        status = time_round_trip(lane->queues[1], &lane->tuner.round_trip_ns);
    if (status == GW_OK && chain->reduces && (status = gw_buffer_create(device, bytes, total)) == GW_OK)
        status = gw_fill(lane->queues[1], *total, 0, 0, bytes);
    if (status == GW_OK)
        start_tuner(lane);
    return status;
}

static void empty_slot(gw_slot *slot) {
    gw_lane *lane = slot->lane;
    for (gw_dock *dock = slot->docks; dock < slot->docks + GW_COUNT(slot->docks); dock++) {
        if (lane->maps && dock->host)
            gw_count_queued(lane->queues[1], lane->device->backend->unmap(lane->queues[1], dock->device, dock->host));
        gw_buffer_release(dock->device);
        gw_buffer_release(dock->pinned);
        *dock = (gw_dock){0};
    }
    slot->capacity = 0;
}

static void empty_between(gw_lane *lane) {
    for (size_t i = 0; i + 1 < lane->chain->stream->stage_count; i++) {
        gw_buffer_release(lane->between[i]);
        lane->between[i] = NULL;
    }
    lane->between_capacity = 0;
}

static void finish_queues(gw_lane *lane) {
    for (size_t i = 0; i < GW_COUNT(lane->queues); i++)
        if (lane->queues[i])
            gw_queue_finish(lane->queues[i]);
}

bool gw_lane_needs_emptying(gw_lane *lane) {
    const gw_tuner *tuner = &lane->tuner;
    bool changed = lane->ring_size != tuner->size || lane->ring_depth != tuner->depth;
    lane->ring_size = tuner->size, lane->ring_depth = tuner->depth;
    return changed && lane->allocated > 0 &&
           (double)(lane->allocated + tuner->size * tuner->depth) * tuner->slot_bytes > tuner->memory_bytes;
}

void gw_lane_empty(gw_lane *lane) {
    for (size_t i = 0; i < GW_MAX_DEPTH; i++)
        empty_slot(&lane->slots[i]);
    empty_between(lane);
    finish_queues(lane);
    lane->allocated = 0;
}

void gw_lane_close(gw_lane *lane) {
    if (!lane->chain)
        return;
    finish_queues(lane);
    gw_lane_empty(lane);
    gw_buffer_release(lane->between[lane->chain->stream->stage_count - 1]);
    for (size_t i = 0; i < GW_COUNT(lane->queues); i++)
        gw_queue_release(lane->queues[i]);
}

/* OpenCL's shared memory must be mapped. Elsewhere a kernel takes pinned memory as it is. */
static gw_status make_dock(gw_lane *lane, size_t bytes, bool is_input, gw_dock *dock) {
    if (lane->maps) {
        gw_status status = gw_buffer_create(lane->device, bytes, &dock->device);
        return status == GW_OK && is_input ? lane->device->backend->map(NULL, dock->device, true, &dock->host) : status;
    }
    gw_status status = gw_buffer_create_pinned(lane->device, bytes, &dock->pinned);
    dock->host = gw_buffer_host(dock->pinned);
    if (status != GW_OK)
        return status;
    return lane->copies ? gw_buffer_create(lane->device, bytes, &dock->device)
                        : gw_buffer_wrap(lane->device, dock->host, bytes, &dock->device);
}

gw_status gw_slot_reserve(gw_slot *slot, size_t size) {
    gw_lane *lane = slot->lane;
    const gw_chain *chain = lane->chain;
    const gw_stream *stream = chain->stream;
    gw_status status = GW_OK;
    if (lane->between_capacity < size) {
        empty_between(lane);
        for (size_t i = 0; i + 1 < stream->stage_count && status == GW_OK; i++)
            status = gw_buffer_create(lane->device, size * chain->stage_bytes[i], &lane->between[i]);
        lane->between_capacity = status == GW_OK ? size : 0;
    }
    if (status != GW_OK || slot->capacity >= size)
        return status;
    empty_slot(slot);
    lane->allocated += size;
    for (size_t i = 0; i < stream->source_count && status == GW_OK; i++)
        status = make_dock(lane, size * chain->granule * stream->sources[i].item_bytes, true, &slot->docks[i]);
    if (status == GW_OK && !chain->reduces)
        status = make_dock(lane, size * chain->stage_bytes[stream->stage_count - 1], false,
                           &slot->docks[stream->source_count]);
    slot->capacity = status == GW_OK ? size : 0;
    return status;
}

gw_status gw_lane_deliver_total(gw_lane *lane) {
    const gw_stream *stream = lane->chain->stream;
    gw_buffer *total = lane->between[stream->stage_count - 1];
    void *host = malloc(total->bytes);
    gw_status status = host ? gw_download(lane->queues[1], host, total, 0, total->bytes) : GW_OUT_OF_MEMORY();
    /* A download that reports a failure may have been queued all the same. */
    gw_status finished = gw_queue_finish(lane->queues[1]);
    unsigned failures = gw_failure_count();
    if (status == GW_OK && (status = finished) == GW_OK &&
        (status = stream->sink(stream->context, lane->index, 1, host)) != GW_OK)
        gw_set_last_error("the sink failed on the total of device %zu: %s", lane->index,
                          gw_cause_since(failures, status));
    free(host);
    return status;
}
