/* One interface to the CPU, OpenCL and CUDA.
 *
 * A function that fails leaves its cause in gw_last_error, and sets the handle that it should have made to NULL.
 * Handles may be released in any order, and releasing NULL does nothing. A queue serves one thread at a time; the other
 * handles may be shared between threads. */
#ifndef GPUWHY_DEVICE_H
#define GPUWHY_DEVICE_H

#include <gpuwhy/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gw_device gw_device;
typedef struct gw_queue gw_queue;
typedef struct gw_buffer gw_buffer;
typedef struct gw_kernel gw_kernel;
typedef struct gw_event gw_event;

typedef enum gw_backend { GW_BACKEND_CPU = 0, GW_BACKEND_OPENCL = 1, GW_BACKEND_CUDA = 2 } gw_backend;

/* The arithmetic that a rate refers to. The last three run on matrix units. */
typedef enum gw_precision {
    GW_F32 = 0,
    GW_F64 = 1,
    GW_MATRIX_F16 = 2,
    GW_MATRIX_TF32 = 3,
    GW_MATRIX_F64 = 4,
} gw_precision;

/* Owned by the library, which may append fields. A number that is unknown is -1. */
typedef struct gw_device_info {
    const char *id, *name, *driver;
    int64_t backend; /* A gw_backend. */
    int64_t is_gpu, shares_host_memory, has_f64;
    int64_t watchdog; /* Whether the system ends kernels that run for long. */
    int64_t capability_major, capability_minor;
    int64_t multiprocessors, lanes; /* On the CPU: threads. Lanes are FP32 multiply-adds a cycle in each. */
    int64_t clock_hz, memory_clock_hz;
    int64_t memory_bytes, max_buffer_bytes, cache_bytes;
    int64_t max_block, max_shared_bytes; /* Threads and shared memory of one block. */
    int64_t copy_engines;
    /* Theoretical. The index is a gw_precision, and a multiply-add counts as 2. */
    double peak_flops_per_s[8], peak_bytes_per_s;
} gw_device_info;

/* The ids here, such as "cuda:0", "opencl:0" and "cpu", until NULL. */
GW_API const char *gw_device_id(size_t index);

/* With a NULL id it opens the first GPU, or the CPU if there is none. */
GW_API gw_status gw_device_open(const char *id, gw_device **device);
GW_API const gw_device_info *gw_device_describe(const gw_device *device);
GW_API void gw_device_release(gw_device *device);

/* A queue runs its work in order, and starts it without a further call. Releasing it waits for that work. */
GW_API gw_status gw_queue_create(gw_device *device, gw_queue **queue);
GW_API gw_status gw_queue_finish(gw_queue *queue);
GW_API void gw_queue_release(gw_queue *queue);

/* After GW_ERROR_MEMORY the device stays usable. The content starts undefined. */
GW_API gw_status gw_buffer_create(gw_device *device, size_t bytes, gw_buffer **buffer);

/* Host memory that the device copies at full speed. Kernels do not take it. */
GW_API gw_status gw_buffer_create_pinned(gw_device *device, size_t bytes, gw_buffer **buffer);

/* Borrows an address on the CPU, a cl_mem or a CUdeviceptr, which must outlive the work that uses it. */
GW_API gw_status gw_buffer_wrap(gw_device *device, void *native, size_t bytes, gw_buffer **buffer);

/* The address of a pinned buffer, or of any buffer of the CPU. Otherwise NULL. */
GW_API void *gw_buffer_host(const gw_buffer *buffer);

/* Returns at once. The memory is freed after the work that is queued now. */
GW_API void gw_buffer_release(gw_buffer *buffer);

/* These queue the work. A driver may wait for it unless the host's memory is pinned, and that memory must stay as it is
 * until the work is done. Offsets are in bytes. */
GW_API gw_status gw_upload(gw_queue *queue, gw_buffer *to, size_t offset, const void *from, size_t bytes);
GW_API gw_status gw_download(gw_queue *queue, void *to, const gw_buffer *from, size_t offset, size_t bytes);
GW_API gw_status gw_copy(gw_queue *queue, gw_buffer *to, size_t to_offset, const gw_buffer *from, size_t from_offset,
                         size_t bytes);
GW_API gw_status gw_fill(gw_queue *queue, gw_buffer *to, size_t offset, unsigned char value, size_t bytes);

/* Compiles the portable dialect, or the device's own language. `options`, such as "-DN=4", may be NULL. */
GW_API gw_status gw_kernel_build(gw_device *device, const char *source, const char *name, const char *options,
                                 gw_kernel **kernel);

/* The part of a launch that one call does: its threads' global indices, in whole blocks. */
typedef struct gw_range {
    size_t begin[3], end[3];
} gw_range;

/* A kernel for the CPU. An argument is a buffer's address, or points to a copy of a value. */
typedef void (*gw_function)(const gw_range *range, void *const *arguments);

GW_API gw_status gw_kernel_from_function(gw_device *device, gw_function function, gw_kernel **kernel);
GW_API void gw_kernel_release(gw_kernel *kernel);

/* Blocks, and the threads in each. A 0 counts as 1, except that nothing runs if blocks[0] is 0. */
typedef struct gw_grid {
    size_t blocks[3], threads[3];
} gw_grid;

/* A buffer, or a value that is copied at the launch. */
typedef struct gw_argument {
    const gw_buffer *buffer;
    const void *value;
    size_t bytes;
} gw_argument;

/* Initializers for an array of arguments. */
// clang-format off
#define GW_BUFFER(buffer) {(buffer), NULL, 0}
#define GW_VALUE(variable) {NULL, &(variable), sizeof(variable)}
// clang-format on

GW_API gw_status gw_launch(gw_queue *queue, gw_kernel *kernel, const gw_grid *grid, const gw_argument *arguments,
                           size_t count);

/* An event is reached when the work queued before it is done. */
GW_API gw_status gw_event_record(gw_queue *queue, gw_event **event);
GW_API gw_status gw_event_query(gw_event *event, int *reached);
GW_API gw_status gw_event_wait(gw_event *event);

/* Holds back the queue's later work, but not the host. The event must be of the same device. */
GW_API gw_status gw_queue_wait(gw_queue *queue, gw_event *event);

/* Waits for both, and gives the time between them on the device's clock. */
GW_API gw_status gw_event_elapsed(gw_event *start, gw_event *end, int64_t *ns);
GW_API void gw_event_release(gw_event *event);

/* The handles underneath, which stay the library's.
 *
 *              OpenCL            CUDA                  CPU
 *   device     cl_device_id      CUdevice, as a number NULL
 *   context    cl_context        the primary CUcontext NULL
 *   queue      cl_command_queue  CUstream              NULL
 *   buffer     cl_mem            CUdeviceptr           its address
 *   kernel     cl_kernel         CUfunction            NULL
 *   event      cl_event          CUevent               NULL */
GW_API void *gw_device_native(const gw_device *device);
GW_API void *gw_device_native_context(const gw_device *device);
GW_API void *gw_queue_native(gw_queue *queue);
GW_API void *gw_buffer_native(const gw_buffer *buffer);
GW_API void *gw_kernel_native(const gw_kernel *kernel);
GW_API void *gw_event_native(const gw_event *event);

#ifdef __cplusplus
}
#endif

#endif
