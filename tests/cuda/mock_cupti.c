/* Builds buffers from the real headers' newest records. Walking them, and the names of calls, are left to the real
 * CUPTI. */
#pragma GCC visibility push(default)
#include "mock.h"
#pragma GCC visibility pop

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if CUPTI_API_VERSION >= 130100
typedef CUpti_ActivityKernel11 kernel_record;
#elif CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif
#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

enum { MOST_PENDING = 1 << 16, FLUSHED_IN_CHILD = 88 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mock_work pending[MOST_PENDING];
static size_t pending_count, dropped, kernels;
static CUpti_CallbackFunc subscriber_callback;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static int64_t clock_offset = 1700000000000000000;
static unsigned enabled_domains;
static pid_t owner;

static void *real(const char *name) {
    void *function = dlsym(dlopen(REAL_CUPTI, RTLD_NOW | RTLD_LOCAL), name);
    if (!function)
        abort();
    return function;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    static __typeof__(cuptiGetCallbackName) *function;
    if (!function)
        *(void **)&function = real("cuptiGetCallbackName");
    return function(domain, cbid, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes, CUpti_Activity **record) {
    static __typeof__(cuptiActivityGetNextRecord) *function;
    if (!function)
        *(void **)&function = real("cuptiActivityGetNextRecord");
    return function(buffer, validBufferSizeBytes, record);
}

static void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData *call) {
    cuptiGetCallbackName(domain, id, &call->functionName);
    if (enabled_domains & 1U << domain)
        subscriber_callback(NULL, domain, id, call);
}

/* A reset loses whatever has not been flushed. */
static void on_work(const mock_work *work) {
    pthread_mutex_lock(&lock);
    if (work->kind == CUPTI_ACTIVITY_KIND_INVALID)
        pending_count = 0;
    else if (pending_count == MOST_PENDING || (getenv("MOCK_DROP") && work->name && kernels++ % 2))
        dropped++;
    else
        pending[pending_count++] = *work;
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata) {
    (void)userdata;
    const char *result = getenv("MOCK_SUBSCRIBE");
    if (result)
        return (CUptiResult)strtol(result, NULL, 10);
    *subscriber = NULL;
    subscriber_callback = callback;
    mock_on_call = on_call;
    owner = getpid();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain) {
    (void)subscriber;
    enabled_domains |= enable << domain;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid) {
    (void)enable, (void)subscriber, (void)domain, (void)cbid;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    *timestamp = (uint64_t)(mock_now() + clock_offset);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    if (getenv("MOCK_OWN_CLOCK") || llabs((int64_t)funcTimestamp() - mock_now()) > 1000000000)
        return CUPTI_ERROR_NOT_SUPPORTED;
    clock_offset = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream, uint32_t *streamId) {
    (void)context, (void)perThreadStream;
    *streamId = 7 + (uint32_t)(uintptr_t)stream;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

/* This kind would make kernels run one after another. */
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
        abort();
    mock_on_work = on_work;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *droppedRecords) {
    (void)context, (void)streamId;
    *droppedRecords = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    return CUPTI_SUCCESS;
}

#define COMMON                                                                                                         \
    .kind = work->kind, .start = start, .end = end, .streamId = work->stream, .correlationId = work->correlation

static size_t put(uint8_t *place, const mock_work *work, int ended) {
    uint64_t start = ended ? (uint64_t)(work->start + clock_offset) : 0,
             end = ended ? (uint64_t)(work->end + clock_offset) : 0;
    int up = work->copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    uint8_t host = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, device = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    kernel_record kernel = {COMMON,
                            .name = work->name,
                            .gridX = 10,
                            .gridY = 2,
                            .gridZ = 1,
                            .blockX = 128,
                            .blockY = 1,
                            .blockZ = 1,
                            .registersPerThread = 40,
                            .staticSharedMemory = 1000,
                            .dynamicSharedMemory = 24,
                            .localMemoryPerThread = 16};
    copy_record copy = {COMMON, .bytes = work->bytes, .copyKind = work->copy_kind, .srcKind = up ? host : device,
                        .dstKind = up ? device : host};
    CUpti_ActivityMemset4 fill = {COMMON, .bytes = work->bytes};
    size_t size = work->name ? sizeof kernel : work->copy_kind ? sizeof copy : sizeof fill;
    memcpy(place, work->name ? (const void *)&kernel : work->copy_kind ? (const void *)&copy : &fill, size);
    return size;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    if (getpid() != owner)
        _exit(FLUSHED_IN_CHILD);
    pthread_mutex_lock(&lock);
    size_t kept = 0, size = 0, used = 0, most;
    uint8_t *buffer = NULL;
    for (size_t i = 0; i < pending_count; i++) {
        int ended = pending[i].end <= mock_now();
        if (!ended && !flag) {
            pending[kept++] = pending[i];
            continue;
        }
        if (used + sizeof(kernel_record) > size) {
            if (buffer)
                complete(NULL, 0, buffer, size, used);
            request(&buffer, &size, &most);
            used = 0;
        }
        used += buffer ? put(buffer + used, &pending[i], ended) : 0;
    }
    if (buffer)
        complete(NULL, 0, buffer, size, used);
    pending_count = kept;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
