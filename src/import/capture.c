#include "import/capture.h"

#include "base/hash.h"
#include "base/units.h"
#include "import/correlate.h"
#include "import/outliers.h"

#include <stdlib.h>

bool gw_capture_open(gw_capture *capture, gw_trace *trace, gw_api api, const char *label) {
    *capture = (gw_capture){.trace = trace,
                            .label = label,
                            .first_call = trace->calls.count,
                            .first_op = trace->ops.count,
                            .first_span = trace->spans.count,
                            .first_device = trace->devices.count};
    gw_source source = gw_blank_source(api);
    source.label = gw_intern_text(&trace->names, label);
    capture->source = GW_TRACE_ADD(trace, sources, source);
    capture->process = GW_TRACE_ADD(trace, processes, (gw_process){.source = capture->source});
    return !trace->exhausted;
}

uint32_t gw_capture_thread(gw_capture *capture, uint64_t id) {
    uint32_t thread = gw_map_get(&capture->threads, id);
    if (thread == GW_NONE) {
        thread = GW_TRACE_ADD(capture->trace, threads, (gw_thread){.process = capture->process});
        gw_map_put(&capture->threads, id, thread);
    }
    return thread;
}

static uint32_t find_device(gw_capture *capture, int64_t ordinal) {
    uint32_t index = gw_map_get(&capture->devices, (uint64_t)ordinal);
    if (index == GW_NONE) {
        gw_device device = gw_blank_device(capture->source);
        device.ordinal = ordinal;
        device.type = GW_DEVICE_GPU;
        index = GW_TRACE_ADD(capture->trace, devices, device);
        gw_map_put(&capture->devices, (uint64_t)ordinal, index);
    }
    return index;
}

uint32_t gw_capture_queue(gw_capture *capture, int64_t device, uint64_t stream) {
    uint64_t key = gw_hash_mix((uint64_t)device, stream);
    uint32_t queue = gw_map_get(&capture->queues, key);
    if (queue == GW_NONE) {
        uint32_t owner = find_device(capture, device);
        queue = owner == GW_NONE ? GW_NONE : GW_TRACE_ADD(capture->trace, queues, (gw_queue){.device = owner});
        gw_map_put(&capture->queues, key, queue);
    }
    return queue;
}

void gw_capture_call(gw_capture *capture, gw_call call, uint64_t correlation) {
    if (call.thread != GW_NONE)
        capture->trace->exhausted |= !GW_PUSH(capture->call_ids, correlation) || !GW_PUSH(capture->trace->calls, call);
}

void gw_capture_op(gw_capture *capture, gw_op op, uint64_t correlation) {
    if (op.queue == GW_NONE)
        return;
    op.device = capture->trace->queues.at[op.queue].device;
    capture->trace->exhausted |= !GW_PUSH(capture->op_ids, correlation) || !GW_PUSH(capture->trace->ops, op);
}

void gw_capture_span(gw_capture *capture, gw_span span) {
    if (span.thread != GW_NONE)
        GW_TRACE_ADD(capture->trace, spans, span);
}

void gw_capture_wait(gw_capture *capture, uint64_t correlation, uint32_t queue) {
    capture->trace->exhausted |= !GW_PUSH(capture->awaited, (gw_awaited_queue){correlation, queue});
}

void gw_capture_close(gw_capture *capture) {
    gw_trace *trace = capture->trace;
    if (!trace->exhausted) {
        gw_drop_outliers(capture);
        gw_correlate(capture);
    }
    if (capture->bad_times) {
        trace->incomplete = true;
        gw_trace_warn(trace, "%s: dropped %s with a zero, missing or impossible timestamp or duration.", capture->label,
                      gw_counted(capture->bad_times, "event").text);
    }
    gw_map *maps[] = {&capture->threads, &capture->devices, &capture->queues, &capture->classes};
    for (size_t i = 0; i < GW_COUNT(maps); i++)
        trace->exhausted |= !gw_map_free(maps[i]);
    free(capture->call_ids.at);
    free(capture->op_ids.at);
    free(capture->awaited.at);
}
