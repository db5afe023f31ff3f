/* What the CUDA examples share. These helpers end the program when CUDA fails. */
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>

#define CHECK(call) check(call, #call)

inline void check(cudaError_t status, const char *what) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s failed: %s\n", what, cudaGetErrorString(status));
    exit(1);
}

inline double seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/* Takes the given time on any card, and adds 1 to a number for each block. */
static __global__ void work(float *data, long long microseconds) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    for (now = start; now - start < microseconds * 1000;)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    data[blockIdx.x] += 1;
}

inline void host_work(int microseconds) {
    for (double end = seconds() + 1e-6 * microseconds; seconds() < end;)
        continue;
}

inline float *device_floats(size_t count) {
    float *data;
    CHECK(cudaMalloc(&data, count * sizeof(float)));
    CHECK(cudaMemset(data, 0, count * sizeof(float)));
    return data;
}

inline float *pinned_floats(size_t count) {
    float *data;
    CHECK(cudaMallocHost(&data, count * sizeof(float)));
    for (size_t i = 0; i < count; i++)
        data[i] = 0;
    return data;
}

inline float read_float(const float *data) {
    float value;
    CHECK(cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}
