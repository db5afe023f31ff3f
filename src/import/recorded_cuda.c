#include "import/recorded_cuda.h"

#include "base/hash.h"
#include "base/text.h"
#include "import/cuda_names.h"

#include <stdlib.h>

static void track_memory(gw_recorded_cuda *self, const gw_cuda_call_record *record, gw_call *call) {
    if (record->source) {
        call->flags |= record->source == self->downloaded_to ? GW_CALL_ROUND_TRIP : 0;
        self->downloaded_to = record->digest ? self->downloaded_to : record->address;
        /* The same data for another buffer is no repeat. */
        call->key = record->digest ? gw_hash_mix(record->digest >> 2, record->address) << 2 | (record->digest & 3) : 0;
    } else if (record->bytes >= 0) {
        self->capture.trace->exhausted |= !GW_PUSH(self->allocations, record->bytes);
        gw_map_put(&self->allocation_ids, record->address, self->allocations.count - 1);
    } else if (gw_map_get(&self->allocation_ids, record->address) < self->allocations.count) {
        call->bytes = self->allocations.at[gw_map_get(&self->allocation_ids, record->address)];
    }
}

static bool add_call(gw_recorded_cuda *self, const gw_recorded_process *process, const gw_cuda_call_record *record) {
    if (record->start > record->end)
        return false;
    gw_call call = gw_blank_call();
    call.start = record->start;
    call.end = record->end;
    call.bytes = gw_max(record->bytes, GW_UNKNOWN);
    call.name = gw_plain_call_name(&process->trace->names, gw_name_in(&process->functions, record->function));
    call.site = gw_name_in(&process->stacks, record->stack);
    call.thread = gw_capture_thread(&self->capture, record->head.thread);
    call.tracer_ns = record->tracer_ns;
    call.flags = record->failed ? GW_CALL_FAILED : 0;
    if (record->address)
        track_memory(self, record, &call);
    gw_capture_call(&self->capture, call, record->correlation);
    if (record->stream != GW_NO_OPERAND || record->event != GW_NO_OPERAND)
        gw_capture_operands(&self->capture, (gw_operands){record->correlation, record->stream, record->event});
    return true;
}

static bool add_op(gw_recorded_cuda *self, const gw_cuda_op_record *record) {
    gw_trace *trace = self->capture.trace;
    if (record->start > record->end || record->op_kind > GW_OP_FILL)
        return false;
    gw_op op = gw_blank_op();
    op.start = record->start;
    op.end = record->end;
    op.kind = record->op_kind;
    op.queue = gw_capture_queue(&self->capture, record->device, record->stream);
    if (!gw_is_kernel(&op)) {
        op.name = gw_intern_text(&trace->names, op.kind == GW_OP_COPY ? "Memcpy" : "Memset");
        op.bytes = gw_max(record->bytes, GW_UNKNOWN);
        gw_classify_cupti_copy(record->copy_kind, record->from_memory, record->to_memory, &op);
        gw_capture_op(&self->capture, op, record->correlation);
        return true;
    }
    gw_shape shape = {.registers = record->registers,
                      .shared_memory = record->shared_memory,
                      .private_memory = record->private_memory};
    for (int i = 0; i < 3; i++)
        gw_set_extent(&shape, i, record->grid[i], record->block[i]);
    op.shape = gw_trace_shape(trace, &shape);
    op.name = gw_name_in(&self->kernel_names, record->name);
    gw_capture_kernel(&self->capture, op, record->correlation);
    return true;
}

static void add_device(gw_recorded_cuda *self, const gw_cuda_device_record *record) {
    gw_trace *trace = self->capture.trace;
    uint32_t index = gw_capture_device(&self->capture, (uint32_t)record->device.handle, record->device.identity);
    if (index == GW_NONE)
        return;
    gw_describe_recorded_device(trace, &record->device, (const char *)(record + 1), &trace->devices.at[index]);
    trace->devices.at[index].capability_major =
        record->capability_major ? (int64_t)record->capability_major : GW_UNKNOWN;
    trace->devices.at[index].capability_minor = record->capability_minor;
}

bool gw_add_cuda_record(gw_recorded_cuda *self, const gw_recorded_process *process, const gw_record *record) {
    const gw_named_record *named = (const gw_named_record *)record;
    if (record->type == GW_RECORD_CUDA_CALL)
        return add_call(self, process, (const gw_cuda_call_record *)record);
    if (record->type == GW_RECORD_CUDA_OP)
        return add_op(self, (const gw_cuda_op_record *)record);
    if (record->type == GW_RECORD_CUDA_DEVICE)
        add_device(self, (const gw_cuda_device_record *)record);
    else
        gw_map_put(&self->kernel_names, named->id, gw_intern_text(&process->trace->names, (const char *)(named + 1)));
    return true;
}

void gw_end_cuda(gw_recorded_cuda *self) {
    gw_trace *trace = self->capture.trace;
    if (trace->calls.count > self->capture.first_call && trace->sources.at[self->capture.source].api == GW_API_OPENCL)
        trace->sources.at[self->capture.source].api = GW_API_CUDA;
    gw_capture_close(&self->capture);
    trace->exhausted |= !gw_map_free(&self->kernel_names);
    trace->exhausted |= !gw_map_free(&self->allocation_ids);
    free(self->allocations.at);
}
