/* A plain cuBLAS for the emulated driver. */
#include <cublas_v2.h>
#include <cuda.h>

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

struct cublasContext {
    cudaStream_t stream;
};

typedef struct {
    char *data;
    long long row_step, column_step, batch_step;
} matrix;

typedef struct {
    matrix a, b, c;
    cudaDataType type;
    int m, n, k, batch;
    double alpha, beta;
} product;

static long long place(const matrix *of, int batch, int row, int column) {
    return batch * of->batch_step + row * of->row_step + column * of->column_step;
}

/* Halves are taken to be positive and normal. */
static double get(cudaDataType type, const void *data, long long at) {
    if (type == CUDA_R_16F)
        return ldexp(1024 + (((const uint16_t *)data)[at] & 1023), (((const uint16_t *)data)[at] >> 10) - 25);
    return type == CUDA_R_32F ? ((const float *)data)[at] : ((const double *)data)[at];
}

static void put(cudaDataType type, void *data, long long at, double value) {
    int exponent;
    double fraction = frexp(value, &exponent);
    if (type == CUDA_R_16F)
        ((uint16_t *)data)[at] = (uint16_t)((exponent + 14) << 10 | ((int)(fraction * 2048) & 1023));
    else if (type == CUDA_R_32F)
        ((float *)data)[at] = (float)value;
    else
        ((double *)data)[at] = value;
}

static void run(void *data) {
    product *p = data;
    for (int batch = 0; batch < p->batch; batch++)
        for (int i = 0; i < p->m; i++)
            for (int j = 0; j < p->n; j++) {
                double sum = 0;
                for (int k = 0; k < p->k; k++)
                    sum += get(p->type, p->a.data, place(&p->a, batch, i, k)) *
                           get(p->type, p->b.data, place(&p->b, batch, k, j));
                long long at = place(&p->c, batch, i, j);
                put(p->type, p->c.data, at, p->alpha * sum + (p->beta ? p->beta * get(p->type, p->c.data, at) : 0));
            }
    free(p);
}

static matrix view(const void *data, cublasOperation_t operation, int leading, long long step) {
    return operation == CUBLAS_OP_N ? (matrix){(char *)data, 1, leading, step}
                                    : (matrix){(char *)data, leading, 1, step};
}

static cublasStatus_t enqueue(cublasHandle_t handle, product work) {
    product *copy = malloc(sizeof *copy);
    *copy = work;
    return cuLaunchHostFunc(handle->stream, run, copy) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = calloc(1, sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m,
                                          int n, int k, const void *alpha, const void *a, cudaDataType a_type, int lda,
                                          long long a_step, const void *b, cudaDataType b_type, int ldb,
                                          long long b_step, const void *beta, void *c, cudaDataType c_type, int ldc,
                                          long long c_step, int batch, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
    bool fits = a_type == CUDA_R_64F ? compute == CUBLAS_COMPUTE_64F
                                     : compute == CUBLAS_COMPUTE_32F ||
                                           (a_type == CUDA_R_32F && compute == CUBLAS_COMPUTE_32F_FAST_TF32);
    if (!fits || a_type != b_type || a_type != c_type || algorithm != CUBLAS_GEMM_DEFAULT)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    if (lda < (a_op == CUBLAS_OP_N ? m : k) || ldb < (b_op == CUBLAS_OP_N ? k : n) || ldc < m)
        return CUBLAS_STATUS_INVALID_VALUE;
    cudaDataType scalar = a_type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
    return enqueue(handle,
                   (product){view(a, a_op, lda, a_step), view(b, b_op, ldb, b_step), view(c, CUBLAS_OP_N, ldc, c_step),
                             a_type, m, n, k, batch, get(scalar, alpha, 0), get(scalar, beta, 0)});
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
