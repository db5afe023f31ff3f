#pragma GCC visibility push(default)
#include "mock.h"
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STREAMS = 4, FIRST_STREAM_ID = 7, LATENCY = 8000 };

void (*mock_on_call)(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData *call);
void (*mock_on_work)(const mock_work *work);

static int64_t free_at[STREAMS], event_at;
static uint32_t correlation;
static int ready;

int64_t mock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site, const void *arguments) {
    int success = 0;
    CUpti_CallbackData call = {.callbackSite = site,
                               .functionParams = arguments,
                               .functionReturnValue = &success,
                               .correlationId = correlation};
    if (mock_on_call)
        mock_on_call(domain, id, &call);
}

/* As with the real runtime, the first call starts the driver, so that its entry is seen by nobody. */
static void enter(CUpti_CallbackId id, const void *arguments) {
    correlation++;
    tell(CUPTI_CB_DOMAIN_RUNTIME_API, id, CUPTI_API_ENTER, arguments);
    cuInit(0);
}

static cudaError_t leave(CUpti_CallbackId id, const void *arguments) {
    tell(CUPTI_CB_DOMAIN_RUNTIME_API, id, CUPTI_API_EXIT, arguments);
    return cudaSuccess;
}

static void queue(mock_work work, int64_t ns, cudaStream_t stream) {
    int64_t *free_from = &free_at[(uintptr_t)stream], soonest = mock_now() + LATENCY;
    work.start = *free_from > soonest ? *free_from : soonest;
    *free_from = work.end = work.start + ns;
    work.stream = FIRST_STREAM_ID + (uint32_t)(uintptr_t)stream;
    work.correlation = correlation;
    if (mock_on_work)
        mock_on_work(&work);
}

static void drain(void) {
    for (int i = 0; i < STREAMS; i++)
        while (mock_now() < free_at[i])
            continue;
}

CUresult cuInit(unsigned int flags) {
    (void)flags;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = !ready && path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = NULL;
    if (library)
        *(void **)&initialize = dlsym(library, "InitializeInjection");
    if (initialize && initialize() != 1)
        abort();
    __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 2;
    return __atomic_load_n(&ready, __ATOMIC_ACQUIRE) ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, (size_t)len, "Mock GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    *bytes = (size_t)(1 + dev) << 33;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 80
          : attrib == CU_DEVICE_ATTRIBUTE_CLOCK_RATE         ? 1500000
                                                             : 0;
    return CUDA_SUCCESS;
}

void mock_launch(const char *name, int64_t ns, cudaStream_t stream) {
    enter(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, NULL);
    tell(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_API_ENTER, NULL);
    queue((mock_work){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name}, ns, stream);
    tell(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_API_EXIT, NULL);
    leave(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, NULL);
}

#define CALL(name, body, ...)                                                                                          \
    name##_params arguments = {__VA_ARGS__};                                                                           \
    enter(CUPTI_RUNTIME_TRACE_CBID_##name, &arguments);                                                                \
    body;                                                                                                              \
    return leave(CUPTI_RUNTIME_TRACE_CBID_##name, &arguments)

/* Device addresses cannot be read from the host. */
cudaError_t cudaMalloc(void **devPtr, size_t size) {
    CALL(cudaMalloc_v3020, *devPtr = (void *)4096, devPtr, size);
}

cudaError_t cudaFree(void *devPtr) {
    CALL(cudaFree_v3020, drain(), devPtr);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    mock_work copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = count, .copy_kind = (uint8_t)kind};
    CALL(cudaMemcpy_v3020, (queue(copy, 1000 + (int64_t)count / 4, NULL), drain()), dst, src, count, kind);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    mock_work fill = {.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = count};
    CALL(cudaMemset_v3020, queue(fill, 2000, NULL), devPtr, value, count);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    CALL(cudaEventRecord_v3020, event_at = free_at[(uintptr_t)stream], event, stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags) {
    CALL(cudaStreamWaitEvent_v3020, free_at[(uintptr_t)stream] = event_at, stream, event, flags);
}

cudaError_t cudaDeviceSynchronize(void) {
    enter(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, NULL);
    drain();
    return leave(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, NULL);
}

cudaError_t cudaDeviceReset(void) {
    enter(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020, NULL);
    if (mock_on_work)
        mock_on_work(&(mock_work){.kind = CUPTI_ACTIVITY_KIND_INVALID});
    return leave(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020, NULL);
}
