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
    int side; /* 1 for the upper triangle alone, -1 for the lower, or 0. */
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
                if ((j - i) * p->side < 0)
                    continue;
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

/* EMULATOR_CUBLAS_STATUS makes every product give that status, and do nothing. */
static cublasStatus_t enqueue(cublasHandle_t handle, product work) {
    const char *forced = getenv("EMULATOR_CUBLAS_STATUS");
    if (forced)
        return (cublasStatus_t)strtol(forced, NULL, 10);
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
                             a_type, m, n, k, batch, get(scalar, alpha, 0), get(scalar, beta, 0), 0});
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,
                           const float *alpha, const float *a, int lda, const float *b, int ldb, const float *beta,
                           float *c, int ldc) {
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, CUDA_R_32F, lda, 0, b, CUDA_R_32F, ldb, 0,
                                      beta, c, CUDA_R_32F, ldc, 0, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasSsyrk(cublasHandle_t handle, cublasFillMode_t half, cublasOperation_t op, int n, int k,
                           const float *alpha, const float *a, int lda, const float *beta, float *c, int ldc) {
    return enqueue(handle,
                   (product){view(a, op, lda, 0), view(a, op == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N, lda, 0),
                             view(c, CUBLAS_OP_N, ldc, 0), CUDA_R_32F, n, n, k, 1, *alpha, *beta,
                             half == CUBLAS_FILL_MODE_UPPER ? 1 : -1});
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const float *alpha,
                           const float *a, int lda, const float *x, int x_step, const float *beta, float *y,
                           int y_step) {
    int results = op == CUBLAS_OP_N ? m : n, terms = m + n - results;
    return x_step == 1 && y_step == 1
               ? cublasSgemm(handle, op, CUBLAS_OP_N, results, 1, terms, alpha, a, lda, x, terms, beta, y, results)
               : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,
                           const double *alpha, const double *a, int lda, const double *b, int ldb, const double *beta,
                           double *c, int ldc) {
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, CUDA_R_64F, lda, 0, b, CUDA_R_64F, ldb, 0,
                                      beta, c, CUDA_R_64F, ldc, 0, 1, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasDsyrk(cublasHandle_t handle, cublasFillMode_t half, cublasOperation_t op, int n, int k,
                           const double *alpha, const double *a, int lda, const double *beta, double *c, int ldc) {
    return enqueue(handle,
                   (product){view(a, op, lda, 0), view(a, op == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N, lda, 0),
                             view(c, CUBLAS_OP_N, ldc, 0), CUDA_R_64F, n, n, k, 1, *alpha, *beta,
                             half == CUBLAS_FILL_MODE_UPPER ? 1 : -1});
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const double *alpha,
                           const double *a, int lda, const double *x, int x_step, const double *beta, double *y,
                           int y_step) {
    int results = op == CUBLAS_OP_N ? m : n, terms = m + n - results;
    return x_step == 1 && y_step == 1
               ? cublasDgemm(handle, op, CUBLAS_OP_N, results, 1, terms, alpha, a, lda, x, terms, beta, y, results)
               : CUBLAS_STATUS_NOT_SUPPORTED;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
