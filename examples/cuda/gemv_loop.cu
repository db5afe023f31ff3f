/* A 150000×1038 matrix times a vector, 100 times, through cuBLAS. */
#include "example.cuh"

#include <cublas_v2.h>

int main() {
    const int rows = 150000, columns = 1038;
    const float one = 1, zero = 0;
    float *matrix = device_floats((size_t)rows * columns), *x = device_floats(columns), *y = device_floats(rows);
    cublasHandle_t handle;
    bool failed = cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS;
    for (int i = 0; i < 100 && !failed; i++)
        failed = cublasSgemv(handle, CUBLAS_OP_N, rows, columns, &one, matrix, rows, x, 1, &zero, y, 1) !=
                 CUBLAS_STATUS_SUCCESS;
    printf("%g\n", read_float(y));
    return failed;
}
