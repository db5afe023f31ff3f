/* The recording format: one append-only file for each process. docs/formats.md describes it.
 *
 * Every number here is stored in files, and so never changes. A later version may add record types and append
 * fields before a record's variable part only by giving it a new type; readers skip the types they do not know. */
#pragma once

#include "base/work_kind.h"

#include <stdint.h>

#define GW_FORMAT_MAGIC "\x89GPUWHY\n"
#define GW_FORMAT_SUFFIX ".gwr"
enum { GW_FORMAT_VERSION = 1, GW_FORMAT_MAX_RECORD = 16384, GW_FORMAT_MAX_WAITS = 1024, GW_FORMAT_MAX_FRAMES = 24 };

/* How the launcher tells the recorders where to write, and which run they belong to (hexadecimal). */
#define GW_ENV_FOLDER "GPUWHY_RECORDING"
#define GW_ENV_RUN "GPUWHY_RUN"
/* The user's choice of a CUPTI. */
#define GW_ENV_CUPTI "GPUWHY_CUPTI"

/* The static thread-local storage that the launcher has glibc set aside, on which the auditor counts. It is enough for
 * jemalloc, and still fits in the smallest stack that a thread may ask for. */
enum { GW_STATIC_TLS_BYTES = 6144 };

/* Host times are nanoseconds on this clock, which NTP never slews. */
#define GW_FORMAT_CLOCK CLOCK_MONOTONIC_RAW

typedef enum {
    GW_CALL_OTHER = 0,
    GW_CALL_LAUNCH = 1,
    GW_CALL_COPY = 2, /* Also fills and maps. */
    GW_CALL_WAIT = 3,
    GW_CALL_ALLOCATE = 4,
    GW_CALL_FREE = 5,
    GW_CALL_BUILD = 6, /* Makes a program or a kernel object. */
    GW_CALL_SETUP = 7,
    GW_CALL_KINDS
} gw_call_kind;

enum {
    GW_CALL_BLOCKING = 1 << 0,    /* The program asked it to return only when its operation is done. */
    GW_CALL_FLUSHES = 1 << 1,     /* Hands queued work to the device. */
    GW_CALL_SIGNALS = 1 << 2,     /* Completes an event that queued work may wait for. */
    GW_CALL_RETAINS = 1 << 3,     /* Adds a reference to a buffer. */
    GW_CALL_HOST_SHARED = 1 << 4, /* Allocates memory that the host can read with no further call. */
    GW_CALL_POINTER = 1 << 5,     /* The object is an address range, not a handle. */
    GW_CALL_UPLOADS = 1 << 6,     /* Fills the buffer that it allocates from host memory. */
    GW_CALL_BARRIER = 1 << 7,     /* Later work on the queue waits for this command's events. */
    GW_CALL_UNBUILDS = 1 << 8,    /* Releases a program or a kernel object. */
    GW_CALL_MAKES_EVENT = 1 << 9, /* The object is an event that the program itself will complete. */
    GW_CALL_STORED_FLAGS = (1 << 16) - 1,
};

typedef enum {
    GW_OP_KERNEL = 0,
    GW_OP_COMMUNICATION = 1,
    GW_OP_COPY = 2,
    GW_OP_FILL = 3,
    GW_OP_MARKER = 4, /* Only in files: a command that orders others and does no work. */
} gw_op_kind;

typedef enum {
    GW_DIRECTION_UNKNOWN = 0,
    GW_TO_DEVICE = 1,
    GW_TO_HOST = 2,
    GW_WITHIN_DEVICE = 3,
    GW_BETWEEN_DEVICES = 4,
    GW_WITHIN_HOST = 5,
    GW_MAP = 6,
    GW_UNMAP = 7,
    GW_MIGRATE = 8,
    GW_DIRECTIONS
} gw_direction;

typedef enum { GW_DEVICE_UNKNOWN = 0, GW_DEVICE_GPU = 1, GW_DEVICE_CPU = 2 } gw_device_type;

typedef enum { GW_WRITER_LAUNCHER = 0, GW_WRITER_OPENCL = 1, GW_WRITER_CUDA = 2 } gw_writer;

typedef struct {
    char magic[8];
    uint32_t version, writer;
    uint64_t run; /* The same in all files of one `gpuwhy run`. */
    int64_t start;
    uint32_t pid, parent;
} gw_file_header;

typedef enum {
    GW_RECORD_NONE = 0, /* Zeros: space that was reserved and never written. */
    GW_RECORD_FUNCTION = 1,
    GW_RECORD_MODULE = 2,
    GW_RECORD_STACK = 3,
    GW_RECORD_DEVICE = 4,
    GW_RECORD_QUEUE = 5,
    GW_RECORD_KERNEL = 6,
    GW_RECORD_CALL = 7,
    GW_RECORD_COMMAND = 8,
    GW_RECORD_RESULT = 9,
    GW_RECORD_CPU = 10,
    GW_RECORD_STOP = 11,
    GW_RECORD_BYPASS = 12,
    GW_RECORD_PROGRAM = 13,
    GW_RECORD_EXIT = 14,
    GW_RECORD_SITE = 15,
    GW_RECORD_RANK = 16,
    GW_RECORD_NOTE = 17,
    GW_RECORD_SPAN = 18,
    GW_RECORD_CUDA_CALL = 19,
    GW_RECORD_CUDA_OP = 20,
    GW_RECORD_CUDA_NAME = 21,
    GW_RECORD_OVERHEAD = 22,
    GW_RECORD_LOSS = 23,
    GW_RECORD_CUDA_DEVICE = 24,
    GW_RECORD_TYPES
} gw_record_type;

/* `size` covers the whole record and is a multiple of 8. Texts follow the fixed fields, each ending in a zero byte. */
typedef struct {
    uint16_t type, size;
    uint32_t thread;
} gw_record;

/* FUNCTION: an API function's id, and its name. BYPASS: an entry point that the recorder cannot see into.
 * PROGRAM: the launcher's child, and the name of the program. SITE: the hash of a stack, and its place in the code.
 * CUDA_NAME: a kernel's id, and its name. NOTE: a message for the user. LOSS: a number of records that were dropped. */
typedef struct {
    gw_record head;
    uint64_t id;
} gw_named_record;

/* Followed by the path. Size and time of the file tell whether it is still the one that ran. */
typedef struct {
    gw_record head;
    uint64_t base, start, end;
    int64_t file_size, file_time;
} gw_module_record;

/* Followed by return addresses, the innermost first. */
typedef struct {
    gw_record head;
    uint32_t id, count;
} gw_stack_record;

enum { GW_WATCHDOG_UNKNOWN = 0, GW_WATCHDOG_OFF = 1, GW_WATCHDOG_ON = 2 };

/* Followed by the name and the driver's version. Zero stands for a property that the driver does not give. */
typedef struct {
    gw_record head;
    uint64_t handle, identity; /* The identity is the same in every process of the machine. */
    uint64_t memory;
    uint32_t type, compute_units, clock_mhz, watchdog;
} gw_device_record;

typedef struct {
    gw_record head;
    uint64_t handle, device;
    uint32_t out_of_order, unused;
} gw_queue_record;

/* Followed by the name. Sizes are in bytes, or -1. */
typedef struct {
    gw_record head;
    uint64_t handle;
    int64_t shared_memory, private_memory, max_block, block_multiple;
} gw_kernel_record;

/* Followed by the events that the call waits for. A handle means the latest object that was made with it. */
typedef struct {
    gw_record head;
    int64_t start, end;
    uint64_t queue, object;
    uint64_t digest; /* Equal for equal uploads, and for equal programs and kernels; otherwise 0. */
    int64_t bytes;
    uint32_t stack, tracer_ns; /* The recorder worked for tracer_ns after the call's end. */
    uint16_t function, flags, wait_count;
    uint8_t kind, unused;
} gw_call_record;

/* In the digest of an upload: the rest is that of a sample which is known to miss changes. */
enum { GW_DIGEST_MISLEADS = 2 };

/* A call that queued a command. The events that the command waits for follow it. */
typedef struct {
    gw_call_record call;
    uint64_t event;
    uint64_t global[3]; /* For a copy between pointers, global[0] is the source and the object is the target. */
    /* For a read, a write, a map for reading and writing, and an unmap, global[1] is the host's address. */
    uint32_t local[3]; /* Zero if the runtime chooses. */
    uint8_t op_kind, direction, unused[2];
} gw_command_record;

enum { GW_RESULT_TIMED = 0, GW_RESULT_FAILED = 1, GW_RESULT_UNTIMED = 2 };

/* A command has ended. `seen` is on the host's clock, and the other times are on the device's. */
typedef struct {
    gw_record head;
    uint64_t event;
    int64_t queued, submitted, start, end, seen;
    uint32_t outcome, unused;
} gw_result_record;

/* What the process has used so far. */
typedef struct {
    gw_record head;
    int64_t time, user_ns, system_ns, page_faults;
} gw_cpu_record;

/* STOP: the recorder's last record; `code` is 0 at exit, or the errno that kept it from writing.
 * EXIT: the program has ended; `code` is its wait status. */
typedef struct {
    gw_record head;
    int64_t time, code;
    int64_t cpu_ns; /* EXIT: the CPU time of the program and the children that it waited for. */
} gw_end_record;

/* Comes first in the files of a process that is one of several ranks. */
typedef struct {
    gw_record head;
    uint32_t rank, ranks;
} gw_rank_record;

/* A range of NVTX or a call to a library, followed by its name.
 *
 * `sizes` are m, n and k for GEMM; m and n for GEMV; n and k for SYRK; and the lengths of an
 * FFT. The types are CUDA's cudaDataType, of the input and of the result. */
typedef struct {
    gw_record head;
    int64_t start, end;
    int64_t sizes[3], batch;
    uint32_t stack;
    uint8_t role, work, input_type, output_type;
} gw_span_record;

enum { GW_SPAN_ANNOTATES = 0, GW_SPAN_CALLS = 1, GW_SPAN_PREPARES = 2 };
enum { GW_TYPE_UNKNOWN = 255 };

/* A call to the CUDA runtime or driver. `stream` is CUPTI's id for one; it and `event` are all ones if there is none.
 */
typedef struct {
    gw_record head;
    int64_t start, end;
    uint64_t stream, event, digest;
    uint64_t address, source; /* What it allocates, frees or copies to, and what it copies from; or 0. */
    int64_t bytes;
    uint32_t correlation, stack, tracer_ns;
    uint16_t function, failed;
} gw_cuda_call_record;

/* A kernel, copy or fill, on the host's clock. The kind of a copy and of its memory are CUPTI's numbers. */
typedef struct {
    gw_record head;
    int64_t start, end, bytes;
    uint64_t name;
    uint32_t device, stream, correlation;
    uint32_t grid[3], block[3], registers, shared_memory, private_memory;
    uint8_t op_kind, copy_kind, from_memory, to_memory, unused[4];
} gw_cuda_op_record;

/* Followed by the name and the driver's version. The handle in `device` is the ordinal. */
typedef struct {
    gw_device_record device;
    uint32_t capability_major, capability_minor;
} gw_cuda_device_record;

/* Work of the tracing library's own, or the driver's loading of code. */
typedef struct {
    gw_record head;
    int64_t start, end;
    uint32_t loads_code, unused;
} gw_overhead_record;

_Static_assert(sizeof(gw_span_record) == 64 && sizeof(gw_cuda_call_record) == 88 && sizeof(gw_cuda_op_record) == 96,
               "the layout of stored records is fixed");
_Static_assert(sizeof(gw_file_header) == 40 && sizeof(gw_call_record) == 72 && sizeof(gw_command_record) == 120 &&
                   sizeof(gw_result_record) == 64 && sizeof(gw_device_record) == 48,
               "the layout of stored records is fixed");
