#include "import/cuda_names.h"

#include "base/text.h"

/* Matched in order, against the start of the name after "cuda", "cu" or "hip". */
static const struct {
    const char *prefix;
    gw_call_class class;
} CALLS[] = {
    {"DeviceSynchronize", {GW_CALL_WAIT, GW_CALL_DRAINS, 0}},
    {"ThreadSynchronize", {GW_CALL_WAIT, GW_CALL_DRAINS, 0}},
    {"CtxSynchronize", {GW_CALL_WAIT, GW_CALL_DRAINS, 0}},
    {"StreamSynchronize", {GW_CALL_WAIT, 0, 0}},
    {"EventSynchronize", {GW_CALL_WAIT, 0, 0}},
    {"StreamWaitEvent", {GW_CALL_OTHER, GW_CALL_JOINS, 0}},
    {"EventRecord", {GW_CALL_OTHER, GW_CALL_MAKES_EVENT, 0}},
    {"StreamBeginCapture", {GW_CALL_SETUP, 0, 1}},
    {"StreamEndCapture", {GW_CALL_SETUP, 0, -1}},
    {"LaunchHostFunc", {GW_CALL_OTHER, 0, 0}},
    {"Launch", {GW_CALL_LAUNCH, 0, 0}},
    {"GraphLaunch", {GW_CALL_LAUNCH, 0, 0}},
    {"ModuleLaunch", {GW_CALL_LAUNCH, 0, 0}},
    {"ExtModuleLaunch", {GW_CALL_LAUNCH, 0, 0}},
    {"ExtLaunch", {GW_CALL_LAUNCH, 0, 0}},
    {"Memcpy", {GW_CALL_COPY, 0, 0}},
    {"Memset", {GW_CALL_COPY, 0, 0}},
    {"MemPrefetch", {GW_CALL_COPY, 0, 0}},
    {"MallocHost", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"MemAllocHost", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"HostAlloc", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"MemHostAlloc", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"HostMalloc", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"HostRegister", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"MemHostRegister", {GW_CALL_ALLOCATE, GW_CALL_PINS, 0}},
    {"MallocManaged", {GW_CALL_ALLOCATE, GW_CALL_HOST_SHARED, 0}},
    {"MemAllocManaged", {GW_CALL_ALLOCATE, GW_CALL_HOST_SHARED, 0}},
    {"Malloc", {GW_CALL_ALLOCATE, 0, 0}},
    {"MemAlloc", {GW_CALL_ALLOCATE, 0, 0}},
    {"MemCreate", {GW_CALL_ALLOCATE, 0, 0}},
    {"MemMap", {GW_CALL_ALLOCATE, 0, 0}},
    {"MemSetAccess", {GW_CALL_ALLOCATE, 0, 0}},
    {"FreeAsync", {GW_CALL_FREE, 0, 0}},
    {"MemFreeAsync", {GW_CALL_FREE, 0, 0}},
    {"FreeHost", {GW_CALL_FREE, GW_CALL_PINS | GW_CALL_MAY_DRAIN, 0}},
    {"MemFreeHost", {GW_CALL_FREE, GW_CALL_PINS | GW_CALL_MAY_DRAIN, 0}},
    {"HostFree", {GW_CALL_FREE, GW_CALL_PINS | GW_CALL_MAY_DRAIN, 0}},
    {"HostUnregister", {GW_CALL_FREE, GW_CALL_PINS, 0}},
    {"Free", {GW_CALL_FREE, GW_CALL_MAY_DRAIN, 0}},
    {"MemFree", {GW_CALL_FREE, GW_CALL_MAY_DRAIN, 0}},
    {"MemRelease", {GW_CALL_FREE, 0, 0}},
    {"MemUnmap", {GW_CALL_FREE, 0, 0}},
    {"ModuleLoad", {GW_CALL_BUILD, 0, 0}},
    {"LibraryLoad", {GW_CALL_BUILD, 0, 0}},
    {"Link", {GW_CALL_BUILD, 0, 0}},
    {"GraphInstantiate", {GW_CALL_BUILD, 0, 0}},
    {"Init", {GW_CALL_SETUP, 0, 0}},
    {"CtxCreate", {GW_CALL_SETUP, 0, 0}},
    {"CtxDestroy", {GW_CALL_SETUP, 0, 0}},
    {"DevicePrimaryCtx", {GW_CALL_SETUP, 0, 0}},
    {"DeviceReset", {GW_CALL_SETUP, 0, 0}},
    {"StreamCreate", {GW_CALL_SETUP, 0, 0}},
};

gw_call_class gw_classify_cuda_call(const char *name) {
    name += gw_starts_with(name, "cuda") ? 4 : gw_starts_with(name, "hip") ? 3 : gw_starts_with(name, "cu") ? 2 : 0;
    for (size_t i = 0; i < GW_COUNT(CALLS); i++) {
        if (!gw_starts_with(name, CALLS[i].prefix))
            continue;
        gw_call_class class = CALLS[i].class;
        if (gw_starts_with(name, "Memcpy") && !strstr(name, "Async"))
            class.flags |= GW_CALL_BLOCKING;
        return class;
    }
    return (gw_call_class){GW_CALL_OTHER, 0, 0};
}

gw_op_kind gw_classify_kernel(const char *name) {
    static const char *const libraries[] = {"nccl", "rccl", "msccl", "nvshmem", "deep_ep::", "cross_device_reduce",
                                            NULL};
    return gw_contains_any(name, libraries) ? GW_OP_COMMUNICATION : GW_OP_KERNEL;
}

void gw_classify_copy(const char *name, gw_op *op) {
    static const struct {
        const char *part;
        gw_direction direction;
    } directions[] = {{"HtoD", GW_TO_DEVICE},
                      {"HtoA", GW_TO_DEVICE},
                      {"DtoH", GW_TO_HOST},
                      {"AtoH", GW_TO_HOST},
                      {"DtoD", GW_WITHIN_DEVICE},
                      {"DtoA", GW_WITHIN_DEVICE},
                      {"AtoD", GW_WITHIN_DEVICE},
                      {"AtoA", GW_WITHIN_DEVICE},
                      {"PtoP", GW_BETWEEN_DEVICES},
                      {"HtoH", GW_WITHIN_HOST},
                      {"HostToDevice", GW_TO_DEVICE},
                      {"DeviceToHost", GW_TO_HOST},
                      {"DeviceToDevice", GW_WITHIN_DEVICE}};
    for (size_t i = 0; i < GW_COUNT(directions); i++)
        if (strstr(name, directions[i].part))
            op->direction = (uint8_t)directions[i].direction;
    op->memory = strstr(name, "Pageable") ? GW_MEMORY_PAGEABLE
                 : strstr(name, "Pinned") ? GW_MEMORY_PINNED
                                          : GW_MEMORY_UNKNOWN;
}

void gw_classify_cupti_copy(int64_t kind, int64_t from, int64_t to, gw_op *op) {
    enum { PAGEABLE = 1, PINNED = 2 };
    /* The last three are Nsight's, for managed memory. */
    static const gw_direction directions[] = {
        GW_DIRECTION_UNKNOWN, GW_TO_DEVICE,     GW_TO_HOST,       GW_TO_DEVICE,     GW_TO_HOST,
        GW_WITHIN_DEVICE,     GW_WITHIN_DEVICE, GW_WITHIN_DEVICE, GW_WITHIN_DEVICE, GW_WITHIN_HOST,
        GW_BETWEEN_DEVICES,   GW_MIGRATE,       GW_MIGRATE,       GW_MIGRATE};
    op->direction = (uint8_t)((uint64_t)kind < GW_COUNT(directions) ? directions[kind] : GW_DIRECTION_UNKNOWN);
    int64_t host = op->direction == GW_TO_DEVICE ? from : op->direction == GW_TO_HOST ? to : 0;
    op->memory = host == PAGEABLE ? GW_MEMORY_PAGEABLE : host == PINNED ? GW_MEMORY_PINNED : GW_MEMORY_UNKNOWN;
}

gw_span_kind gw_classify_span(const char *name, gw_span_kind otherwise) {
    static const char *const local[] = {"Init", "Finalize", "Comm_", "Type_", "File_", NULL};
    if (gw_starts_with(name, "aten::"))
        return GW_SPAN_OPERATOR;
    if (gw_starts_with(name, "ProfilerStep#"))
        return GW_SPAN_STEP;
    if (gw_starts_with(name, "enumerate(DataLoader)") || gw_starts_with(name, "enumerate(DataPipe)"))
        return GW_SPAN_LOADER;
    if (gw_starts_with(name, "MPI_") && !gw_starts_with_any(name + 4, local))
        return GW_SPAN_MESSAGE;
    return gw_starts_with(name, "Optimizer.") ? GW_SPAN_RANGE : otherwise;
}

gw_name gw_plain_call_name(gw_names *names, gw_name name) {
    const char *text = gw_name_text(names, name), *suffix = gw_starts_with(text, "cu") ? strchr(text, '_') : NULL;
    return suffix ? gw_intern(names, text, (size_t)(suffix - text)) : name;
}
