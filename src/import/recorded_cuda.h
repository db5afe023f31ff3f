/* The records of the CUDA recorder. They go through a capture, as those in other profilers' files do. */
#pragma once

#include "import/capture.h"
#include "import/recorded_process.h"

typedef struct {
    gw_capture capture;
    gw_map kernel_names, allocation_ids;
    GW_ARRAY(int64_t) allocations; /* Their sizes. */
    uint64_t downloaded_to;
} gw_recorded_cuda;

/* `process` holds the names of functions and sites. False if the record's content is impossible. */
bool gw_add_cuda_record(gw_recorded_cuda *self, const gw_recorded_process *process, const gw_record *record);
void gw_end_cuda(gw_recorded_cuda *self);
