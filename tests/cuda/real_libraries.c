/* Calls the real cuBLAS and cuFFT, linked and through dlopen. With no GPU they fail at once, and it prints how. */
#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    cuInit(0);
    cublasOperation_t n = CUBLAS_OP_N;
    cufftHandle plan;
    __typeof__(cublasZgemv) *looked_up;
    *(void **)&looked_up = dlsym(dlopen(REAL_CUBLAS, RTLD_NOW | RTLD_LOCAL), "cublasZgemv_v2");
    printf("%d\n", cublasDgemm(NULL, n, n, 11, 12, 13, NULL, NULL, 11, NULL, 13, NULL, NULL, 11));
    printf("%d\n",
           cublasSsyrk_64(NULL, CUBLAS_FILL_MODE_LOWER, n, 200, (int64_t)1 << 33, NULL, NULL, 200, NULL, NULL, 200));
    printf("%d\n", cublasSgemmStridedBatched(NULL, n, n, 2, 3, 4, NULL, NULL, 2, 8, NULL, 4, 12, NULL, NULL, 2, 6, 50));
    printf("%d\n",
           cublasGemmStridedBatchedEx(NULL, n, n, 5, 6, 7, NULL, NULL, CUDA_R_16F, 5, 35, NULL, CUDA_R_16F, 7, 42, NULL,
                                      NULL, CUDA_R_32F, 5, 30, 60, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    printf("%d\n", looked_up(NULL, n, 21, 22, NULL, NULL, 21, NULL, 1, NULL, NULL, 1));
    printf("%d\n", cufftPlan1d(&plan, 1024, CUFFT_D2Z, 8));
    return 0;
}
