/* A CUDA program for the mock driver. The argument says what it does. */
#include "mock.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MS = 1000000, BYTES = 4 << 20 };

static void steps(int count) {
    for (int step = 0; step < count; step++) {
        nvtxRangePushA("prepare");
        usleep(1000);
        nvtxRangePop();
        mock_launch("_Z5saxpyifPfS_", 2 * MS, NULL);
        cudaDeviceSynchronize();
    }
}

static int memory(void) {
    static char table[BYTES];
    void *device;
    for (int step = 0; step < 5; step++) {
        cudaMalloc(&device, BYTES);
        cudaMemset(device, 0, BYTES);
        cudaMemcpy(device, table, BYTES, cudaMemcpyHostToDevice);
        mock_launch("work", MS, NULL);
        cudaFree(device);
    }
    /* The direction is wrong, which the real runtime forgives. */
    return (int)cudaMemcpy(device, device, 8192, cudaMemcpyHostToDevice);
}

static int streams(void) {
    for (int step = 0; step < 5; step++) {
        mock_launch("first", MS, (cudaStream_t)1);
        cudaEventRecord((cudaEvent_t)9, (cudaStream_t)1);
        cudaStreamWaitEvent((cudaStream_t)2, (cudaEvent_t)9, 0);
        mock_launch("second", MS, (cudaStream_t)2);
    }
    return (int)cudaDeviceSynchronize();
}

static int libraries(void) {
    cublasLtMatrixLayout_t a, d;
    cufftHandle plan;
    cublasLtMatrixLayoutCreate(&a, CUDA_R_16BF, 30, 10, 30);
    cublasLtMatrixLayoutCreate(&d, CUDA_R_32F, 10, 20, 10);
    int failed =
        cublasDgemv(NULL, CUBLAS_OP_N, 1000, 200, NULL, NULL, 1000, NULL, 1, NULL, NULL, 77) != CUBLAS_STATUS_SUCCESS;
    cublasLtMatmul(NULL, NULL, NULL, NULL, a, NULL, NULL, NULL, NULL, d, NULL, d, NULL, NULL, 0, NULL);
    cufftPlanMany(&plan, 2, (int[]){32, 32}, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, 3);
    cufftExecC2C(plan, NULL, NULL, CUFFT_FORWARD);
    return failed || cudaDeviceSynchronize();
}

static int forked(void) {
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    waitpid(child, &status, 0);
    steps(10);
    return status != 0;
}

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "";
    nvtxRangeId_t whole = nvtxRangeStartA("whole");
    cudaFree(NULL);
    if (strcmp(what, "memory") == 0)
        return memory();
    if (strcmp(what, "streams") == 0)
        return streams();
    if (strcmp(what, "libraries") == 0)
        return libraries();
    steps(10);
    nvtxRangeEnd(whole);
    if (strcmp(what, "fork") == 0)
        return forked();
    if (strcmp(what, "reset") == 0)
        cudaDeviceReset();
    if (strcmp(what, "unfinished") == 0)
        mock_launch("endless", (int64_t)100000 * MS, NULL);
    if (strcmp(what, "_exit") == 0 || strcmp(what, "kill") == 0) {
        sleep(1);
        mock_launch("late", (int64_t)100000 * MS, NULL);
        _exit(*what == 'k' ? raise(SIGKILL) : 0);
    }
    puts("done");
    return 0;
}
