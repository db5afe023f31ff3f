/* The vendor-neutral timeline: what the host called, what the devices did, and what code was running meanwhile.
 *
 * Importers append in any order, then gw_trace_finish sorts and links. Items refer to each other by index, or GW_NONE.
 * Times are nanoseconds; in a finished trace they run from 0 to `wall`. */
#pragma once

#include "base/intern.h"
#include "model/work.h"
#include "trace/format.h"

/* Only for wording advice in the user's terms. */
typedef enum { GW_API_OPENCL, GW_API_CUDA, GW_API_PYTORCH, GW_APIS } gw_api;

/* The processes of one rank, or of one run. All the sources of a trace share a clock. */
typedef struct {
    gw_name label;
    int64_t start, end;
    int64_t cpu_ns;      /* Or GW_UNKNOWN. */
    int64_t rank, ranks; /* Its number and their count. Each may be GW_UNKNOWN. */
    gw_api api;
    bool whole_run; /* It starts with the program, and is not a capture of some stretch in the middle. */
} gw_source;

typedef struct {
    uint32_t source;
    uint32_t first_sample, sample_count;
} gw_process;

/* From `start` until the next segment, `span` is the thread's innermost one, or GW_NONE. */
typedef struct {
    int64_t start;
    uint32_t span;
} gw_segment;

typedef struct {
    uint32_t process;
    uint32_t first_call, call_count, first_segment, segment_count;
} gw_thread;

typedef struct {
    gw_name name, driver;
    uint32_t source;
    uint32_t first_op, op_count;
    gw_device_type type;
    uint32_t watchdog;
    int64_t ordinal, compute_units, clock_mhz, memory, capability_major, capability_minor; /* Each may be GW_UNKNOWN. */
    int64_t cache_bytes, bytes_per_s;                                                      /* So may these. */
} gw_traced_device;

typedef struct {
    uint32_t device;
    bool out_of_order;
} gw_traced_queue;

/* Flags of calls, besides those that recordings store. */
enum {
    GW_CALL_LOST = 1 << 16,      /* It queued work of which the trace has no record. */
    GW_CALL_REPEAT = 1 << 17,    /* Builds or releases something that this process had built before. */
    GW_CALL_DRAINS = 1 << 18,    /* Waits for every queue. */
    GW_CALL_JOINS = 1 << 19,     /* Makes one queue wait for another; the trace does not say which. */
    GW_CALL_PINS = 1 << 20,      /* Allocates or frees pinned host memory. */
    GW_CALL_MAY_DRAIN = 1 << 21, /* Is documented to wait for earlier work, although that is not its purpose. */
    GW_CALL_FIRST_USE = 1 << 22, /* Launches a kernel for the first time, so it may have to load or compile it. */
    GW_CALL_FAILED = 1 << 23,
    GW_CALL_ROUND_TRIP = 1 << 24, /* Uploads the very memory that the last download went into. */
};

typedef struct {
    int64_t start, end;
    int64_t bytes; /* Or GW_UNKNOWN. */
    uint64_t key;  /* The digest of what it uploads or builds, or 0. */
    gw_name name, site;
    uint32_t thread;
    uint32_t queue; /* The one that it waits for or flushes, if known. */
    uint32_t span;  /* The innermost one around it. */
    uint32_t op;    /* The first one that it launched. */
    uint32_t op_count;
    uint32_t tracer_ns; /* The recorder's own work, right after the call. */
    uint32_t flags;
    gw_call_kind kind;
} gw_call;

/* Sizes and resources of a launch. Each may be GW_UNKNOWN. */
typedef struct {
    int64_t items[3], block[3]; /* Threads in all, and in a block. */
    int64_t registers, shared_memory, private_memory;
} gw_shape;

typedef enum { GW_MEMORY_UNKNOWN, GW_MEMORY_PAGEABLE, GW_MEMORY_PINNED } gw_memory;

/* A kernel, copy or fill on a device. */
typedef struct {
    int64_t start, end;
    int64_t bytes; /* Or GW_UNKNOWN. */
    gw_name name;
    uint32_t device, queue, call, shape;
    uint8_t kind, direction, memory;
} gw_op;

/* Of two spans with the same times, the later kind is taken to be the outer one. */
typedef enum {
    GW_SPAN_SAMPLE,  /* The function that a CPU sample found. This and the next hold only between calls. */
    GW_SPAN_SYSTEM,  /* A call to the operating system. */
    GW_SPAN_MESSAGE, /* A call that sends to other ranks, or waits for them. */
    GW_SPAN_OPERATOR,
    GW_SPAN_LOADER,
    GW_SPAN_RANGE, /* The user's annotation. */
    GW_SPAN_STEP,  /* One turn of the program's main loop. */
    GW_SPAN_FRAME,
} gw_span_kind;

/* A stretch of host code. `place` and the three fields after it are also inherited from the spans around it. */
typedef struct {
    int64_t start, end;
    gw_name name, shapes, types;
    gw_name details; /* An operator's values or strides, if its work depends on them. */
    uint32_t thread;
    gw_span_kind kind;
    gw_name place;    /* The innermost line of the user's own code. */
    gw_name range;    /* The innermost annotation. */
    gw_name outer_op; /* The outermost operator. */
    gw_name loader;
    uint32_t work; /* One more than its index in `works`, or 0. Not inherited. */
} gw_span;

typedef enum { GW_OP_AFTER_OP, GW_OP_AFTER_CALL, GW_CALL_AFTER_OP } gw_link_kind;

/* A dependency that the input states. */
typedef struct {
    uint32_t later, earlier;
    gw_link_kind kind;
} gw_link;

typedef enum { GW_TRACER_WORKS, GW_CODE_LOADS, GW_MPI_STARTS } gw_overhead_kind;

/* Work of the profiler's own, or set-up that is no call to the device's API. */
typedef struct {
    int64_t start, end;
    uint32_t source;
    gw_overhead_kind kind;
} gw_overhead;

typedef struct {
    int64_t time, user_ns, system_ns, page_faults;
    uint32_t process;
} gw_cpu_sample;

/* A call site that was looked up in the program's files, and the hash of its stack. */
typedef struct {
    uint64_t stack;
    gw_name site;
} gw_resolved_site;

typedef struct {
    gw_names names;
    GW_ARRAY(gw_source) sources;
    GW_ARRAY(gw_process) processes;
    GW_ARRAY(gw_thread) threads;
    GW_ARRAY(gw_traced_device) devices;
    GW_ARRAY(gw_traced_queue) queues;
    GW_ARRAY(gw_call) calls; /* By thread, then start. A thread's calls do not overlap. */
    GW_ARRAY(gw_op) ops;     /* By device, then start. */
    GW_ARRAY(gw_span) spans; /* By thread, then start. */
    GW_ARRAY(gw_segment) segments;
    GW_ARRAY(gw_shape) shapes;
    GW_ARRAY(gw_job) works;
    GW_ARRAY(gw_link) links;
    GW_ARRAY(gw_overhead) overheads; /* By source, then start. */
    GW_ARRAY(gw_cpu_sample) samples; /* By process, then time. */
    GW_ARRAY(gw_resolved_site) resolved_sites;
    GW_ARRAY(gw_name) warnings;
    gw_map shape_ids;
    gw_name title;
    int64_t wall;
    int64_t peak_memory; /* The most that a framework says it held on one device, or 0. */
    bool incomplete;
    bool exhausted; /* Something was dropped for lack of memory, so gw_trace_finish will fail. */
} gw_trace;

/* Appends to one of the trace's arrays, and yields the index or GW_NONE. */
#define GW_TRACE_ADD(trace, array, ...)                                                                                \
    (GW_PUSH((trace)->array, __VA_ARGS__) ? (trace)->array.count - 1 : gw_trace_exhaust(trace))

static inline uint32_t gw_trace_exhaust(gw_trace *trace) {
    trace->exhausted = true;
    return GW_NONE;
}

/* Items with nothing known about them yet. */
gw_source gw_blank_source(gw_api api);
gw_traced_device gw_blank_device(uint32_t source);
gw_call gw_blank_call(void);
gw_op gw_blank_op(void);
gw_shape gw_blank_shape(void);

uint32_t gw_trace_shape(gw_trace *trace, const gw_shape *shape);
void gw_trace_warn(gw_trace *trace, const char *format, ...) GW_PRINTF(2, 3);
gw_status gw_trace_finish(gw_trace *trace, gw_error *error);
void gw_trace_free(gw_trace *trace);

static inline const char *gw_text(const gw_trace *trace, gw_name name) {
    return gw_name_text(&trace->names, name);
}
static inline int64_t gw_op_time(const gw_op *op) {
    return op->end - op->start;
}
static inline int64_t gw_call_time(const gw_call *call) {
    return call->end - call->start;
}
static inline bool gw_is_kernel(const gw_op *op) {
    return op->kind == GW_OP_KERNEL || op->kind == GW_OP_COMMUNICATION;
}

static inline uint32_t gw_thread_source(const gw_trace *trace, uint32_t thread) {
    return trace->processes.at[trace->threads.at[thread].process].source;
}

/* The call before this one on its thread, or NULL. */
static inline const gw_call *gw_previous_call(const gw_trace *trace, const gw_call *call) {
    return call > trace->calls.at && call[-1].thread == call->thread ? call - 1 : NULL;
}

/* The thread's first call that ends after `time`, or the index after its last. */
uint32_t gw_call_after(const gw_trace *trace, uint32_t thread, int64_t time);

/* The thread's innermost span at `time`, or NULL. `until` receives the time at which that changes. */
const gw_span *gw_span_at(const gw_trace *trace, uint32_t thread, int64_t time, int64_t *until);

/* What a process used between two times, interpolated. False if no samples bracket them closely. */
bool gw_cpu_between(const gw_trace *trace, uint32_t process, int64_t start, int64_t end, gw_cpu_sample *used);
