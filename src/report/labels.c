#include "report/labels.h"

#include "base/demangle.h"
#include "base/text.h"

#include <stdio.h>

static const struct {
    const char *key, *label;
} DIRECTIONS[GW_DIRECTIONS] = {
    [GW_DIRECTION_UNKNOWN] = {NULL, "direction unknown"},
    [GW_TO_DEVICE] = {"to_device", "host to device"},
    [GW_TO_HOST] = {"to_host", "device to host"},
    [GW_WITHIN_DEVICE] = {"within_device", "within the device"},
    [GW_BETWEEN_DEVICES] = {"between_devices", "between devices"},
    [GW_WITHIN_HOST] = {"within_host", "within the host"},
    [GW_MAP] = {"map", "map"},
    [GW_UNMAP] = {"unmap", "unmap"},
    [GW_MIGRATE] = {"migrate", "migrate"},
};

const char *gw_copy_key(const gw_copy_total *copies) {
    return copies->kind == GW_OP_FILL ? "fill" : DIRECTIONS[copies->direction].key;
}

gw_label gw_copies_label(const gw_copy_total *copies) {
    const char *memory = gw_memory_label(copies->memory);
    gw_label label;
    snprintf(label.text, sizeof label.text, "%s%s%s",
             copies->kind == GW_OP_FILL ? "fill" : DIRECTIONS[copies->direction].label, memory ? ", " : "",
             memory ? memory : "");
    return label;
}

gw_label gw_kernel_label(const gw_trace *trace, gw_name name, size_t width) {
    gw_label label;
    gw_readable_function(name ? gw_text(trace, name) : "(no name)", width, label.text, sizeof label.text);
    return label;
}

gw_label gw_op_label(const gw_trace *trace, const gw_op *op, size_t width) {
    return gw_is_kernel(op) ? gw_kernel_label(trace, op->name, width)
                            : gw_copies_label(&(gw_copy_total){.kind = op->kind, .direction = op->direction});
}

const char *gw_kernel_origin(const gw_trace *trace, const gw_kernel_total *kernel) {
    uint32_t index = trace->ops.at[kernel->longest].call;
    gw_call call = index == GW_NONE ? gw_blank_call() : trace->calls.at[index];
    bool in_operator = call.span != GW_NONE && trace->spans.at[call.span].outer_op;
    return gw_text(trace, in_operator ? trace->spans.at[call.span].name : call.site);
}

gw_label gw_device_label(const gw_trace *trace, const gw_traced_device *device, bool among_parts) {
    const gw_source *source = &trace->sources.at[device->source];
    bool several = among_parts || trace->sources.count > 1;
    gw_label label;
    if (several && source->rank != GW_UNKNOWN)
        snprintf(label.text, sizeof label.text, "rank %lld, device %lld", (long long)source->rank,
                 (long long)device->ordinal);
    else
        snprintf(label.text, sizeof label.text, "%lld: %.180s", (long long)device->ordinal,
                 gw_text(trace, several ? source->label : device->name));
    return label;
}

gw_label gw_device_title(const gw_trace *trace, const gw_traced_device *device, bool among_parts) {
    gw_label label = gw_device_label(trace, device, among_parts), title;
    snprintf(title.text, sizeof title.text, "%s%.400s", gw_starts_with(label.text, "rank") ? "" : "device ",
             label.text);
    return title;
}

const char *gw_memory_label(gw_memory memory) {
    return memory == GW_MEMORY_PAGEABLE ? "pageable" : memory == GW_MEMORY_PINNED ? "pinned" : NULL;
}
