/* Adds one recorded process to a trace. Shared by the files that read its definitions, its calls and its results. */
#pragma once

#include "import/sites.h"

typedef struct {
    gw_name name;
    int64_t shared_memory, private_memory;
    bool repeated;
} gw_recorded_kernel;

/* A buffer, a range of shared virtual memory, a program or a kernel. */
typedef struct {
    uint64_t address, first_digest, digest;
    int64_t bytes, references;
    bool repeated;
} gw_recorded_object;

/* What an event stands for: an operation's index, or GW_USER_EVENT plus an index into `signals`. */
#define GW_USER_EVENT (1U << 31)

typedef struct {
    uint32_t index, last_op;
    uint32_t gates[8], gate_count; /* Events that a marker has put in front of the next command. */
} gw_recorded_queue;

/* The rest of what is known about an operation until its times are on the host's clock. */
typedef struct {
    int64_t queued, submitted, seen;
    uint32_t flusher; /* The first call after its launch that hands work to a device. */
    uint32_t before;  /* The operation before it in its queue, if it waits for no event. */
    uint32_t moved_to;
    bool ended, gated;
    uint8_t outcome;
} gw_recorded_op;

typedef struct {
    gw_trace *trace;
    gw_sites *sites;
    gw_map *run_devices; /* Shared by the processes of a run, by identity. */
    uint32_t source, process, first_op, first_link, unflushed_op;
    uint64_t downloaded_to; /* The host's address in the latest download. */
    gw_map holders;         /* From an upload's digest to the buffer that got it first. */
    gw_map functions, stacks, threads, devices, queue_ids, kernel_ids, object_ids, events, built, launched;
    GW_ARRAY(gw_module) modules;
    GW_ARRAY(gw_recorded_queue) queues;
    GW_ARRAY(gw_recorded_kernel) kernels;
    GW_ARRAY(gw_recorded_object) objects;
    GW_ARRAY(uint32_t) pointers; /* The objects that are live address ranges. */
    GW_ARRAY(uint32_t) signals;  /* The call that completed each user event. */
    GW_ARRAY(gw_recorded_op) ops;
    int64_t unfinished, failed, untimed; /* Commands without usable times. */
} gw_recorded_process;

/* Times beyond this are damage, and would overflow. */
static inline bool gw_is_time(int64_t time) {
    return time >= 0 && time < (int64_t)1 << 61;
}

/* `record` is aligned, as long as its type needs, and followed by zeros. False if its content is impossible. */
bool gw_add_definition(gw_recorded_process *self, const gw_record *record);
bool gw_add_call(gw_recorded_process *self, const gw_record *record);
void gw_add_result(gw_recorded_process *self, const gw_result_record *result);

void gw_add_library_call(gw_recorded_process *self, const gw_span_record *record, uint32_t thread);

/* `texts` are the device's name and its driver's version. */
void gw_describe_recorded_device(gw_trace *trace, const gw_device_record *record, const char *texts,
                                 gw_traced_device *device);
uint32_t gw_find_thread(gw_recorded_process *self, uint32_t id);

/* NULL when memory runs out. A queue that was made out of the recorder's sight gets a device with no name. */
gw_recorded_queue *gw_find_queue(gw_recorded_process *self, uint64_t handle);

/* Follows allocations and builds, so that a call learns its size and whether it repeats an earlier one. */
void gw_track_objects(gw_recorded_process *self, const gw_call_record *record, gw_call *call);
gw_direction gw_pointer_direction(const gw_recorded_process *self, uint64_t from, uint64_t to);

/* Puts operations on the host's clock, drops those without times, and releases everything but the counts. */
void gw_end_process(gw_recorded_process *self);
