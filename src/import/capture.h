/* Collects one process's CUDA or HIP events from another profiler's file, and links work to launches by correlation
 * id. Readers of such formats hand their events to this, in any order. */
#pragma once

#include "trace/trace.h"

typedef struct {
    uint64_t correlation;
    uint32_t queue;
} gw_awaited_queue;

typedef struct {
    gw_trace *trace;
    const char *label;
    uint32_t source, process;
    uint32_t first_call, first_op, first_span, first_device;
    gw_map threads, devices, queues, classes;
    GW_ARRAY(uint64_t) call_ids;
    GW_ARRAY(uint64_t) op_ids;
    GW_ARRAY(gw_awaited_queue) awaited;
    int64_t start, end; /* When the profiler says that it ran; both 0 if it does not. */
    int64_t bad_times;  /* Events dropped because their times are missing or impossible. */
} gw_capture;

/* No correlation id. */
#define GW_UNCORRELATED UINT64_MAX

/* False when memory runs out. */
bool gw_capture_open(gw_capture *capture, gw_trace *trace, gw_api api, const char *label);

/* Each finds or adds an item. They give GW_NONE when memory runs out, which the functions below tolerate. */
uint32_t gw_capture_thread(gw_capture *capture, uint64_t id);
uint32_t gw_capture_queue(gw_capture *capture, int64_t device, uint64_t stream);

/* The call needs a name, a thread and times; the operation a name, a kind, a queue and times. */
void gw_capture_call(gw_capture *capture, gw_call call, uint64_t correlation);
void gw_capture_op(gw_capture *capture, gw_op op, uint64_t correlation);
void gw_capture_span(gw_capture *capture, gw_span span);

/* Notes the queue that a waiting call waited for. */
void gw_capture_wait(gw_capture *capture, uint64_t correlation, uint32_t queue);

/* Drops events with impossible times, links the rest, warns about what is missing, and releases the capture. */
void gw_capture_close(gw_capture *capture);
