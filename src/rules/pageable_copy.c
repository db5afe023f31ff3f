/* Large copies from or to memory that is not pinned, which the driver has to stage. */
#include "rules/rule.h"

#define LEAST_BYTES (64 * GW_KIB)

/* In bytes a nanosecond, from the trace's own large pinned copies; 0 if it has none. */
static double measured_rate(const gw_trace *trace) {
    int64_t bytes = 0, ns = 0;
    for (const gw_op *op = trace->ops.at; op < trace->ops.at + trace->ops.count; op++) {
        if (gw_crosses_link(op) && op->memory == GW_MEMORY_PINNED && op->bytes >= GW_MIB) {
            bytes = gw_add(bytes, op->bytes);
            ns = gw_add(ns, gw_op_time(op));
        }
    }
    return gw_share(bytes, ns);
}

/* What a probe found, or else what 16 lanes of PCIe 3, 4 and 5 deliver. A card may sit in an older or narrower slot
 * than it could use. */
static double assumed_rate(const gw_case *self, uint32_t index) {
    const gw_traced_device *device = &self->trace->devices.at[index];
    gw_ceiling link = self->evidence->ratings->cards[index].link;
    if (link.origin == GW_FROM_PROBE)
        return link.rate / 1e9 * gw_by_bound(self, 0.8, 0.95, 1);
    if (device->capability_major < 8)
        return gw_by_bound(self, 6, 12, device->capability_major == GW_UNKNOWN ? 25 : 13);
    return gw_by_bound(self, 12, 24, device->capability_major == 8 ? 26 : 52);
}

static void pin(const gw_case *self, const gw_op *op, double rate) {
    const gw_call *call = &self->trace->calls.at[op->call];
    uint32_t start = gw_op_start(self->trace, (uint32_t)(op - self->trace->ops.at));
    int64_t gain = gw_op_time(op) - gw_scale(op->bytes, 1 / rate);
    if (gain <= 0)
        return;
    gw_cut(self->replay, start + 1, gain);
    gw_cut(self->replay, gw_call_end(op->call), gain);
    /* The driver stages the first part before the copy starts. */
    if (self->graph->decider[start] == GW_EDGE_LAUNCH && op->start < call->end)
        gw_cut(self->replay, start,
               gw_min(self->graph->lead[start] - self->graph->typical[GW_EDGE_LAUNCH], 250 * GW_US));
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Copy from a mapped buffer made with CL_MEM_ALLOC_HOST_PTR.",
        [GW_API_CUDA] = "Allocate the host buffer once with cudaMallocHost, or pin it with cudaHostRegister.",
        [GW_API_PYTORCH] = "Copy through a tensor made once with pin_memory=True. A DataLoader takes that option too."};
    const gw_trace *trace = self->trace;
    double measured = measured_rate(trace), rate = measured;
    gw_tally copies = {0};
    int64_t bytes = 0;
    for (const gw_op *op = trace->ops.at; op < trace->ops.at + trace->ops.count; op++) {
        if (!gw_crosses_link(op) || op->memory != GW_MEMORY_PAGEABLE || op->bytes < LEAST_BYTES ||
            op->call == GW_NONE || !gw_is_steady(self, &trace->calls.at[op->call]))
            continue;
        rate = measured > 0 ? measured : assumed_rate(self, op->device);
        gw_tally_call(self, &copies, op->call, gw_op_time(op));
        bytes = gw_add(bytes, op->bytes);
        pin(self, op, rate);
    }
    gw_tally_row top = gw_tally_close(self, &copies);
    if (top.count == 0)
        return false;
    gw_point_at(self, top.example, finding);
    finding->evidence = gw_say(
        self, "%s (%s) with pageable memory %s at %s/s. Pinned ones %s %s/s.", gw_counted(copies.count, "copy").text,
        gw_size_words(bytes).text, copies.count == 1 ? "runs" : "run",
        gw_size_words(gw_scale(GW_SECOND, gw_share(bytes, copies.ns))).text,
        measured > 0 ? "in this trace reach" : "are assumed to reach", gw_size_words(gw_scale(GW_SECOND, rate)).text);
    finding->advice = advice[self->api];
    return true;
}

const gw_rule GW_PAGEABLE_COPY = {.code = "pageable-copy", .examine = examine};
