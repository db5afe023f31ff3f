#include "report/labels.h"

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

const char *gw_copy_label(const gw_copy_total *copies) {
    return copies->kind == GW_OP_FILL ? "fill" : DIRECTIONS[copies->direction].label;
}

const char *gw_memory_label(gw_memory memory) {
    return memory == GW_MEMORY_PAGEABLE ? "pageable" : memory == GW_MEMORY_PINNED ? "pinned" : NULL;
}
