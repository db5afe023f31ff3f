/* Tuned kernels, on every back end. Each only queues its work, and checks its sizes first.
 *
 * Offsets and lengths count elements. A result must not overlap an input, except where that is said. As in BLAS, the
 * result is not read if beta is 0, and the inputs are not read if alpha is 0. */
#ifndef GPUWHY_KERNELS_H
#define GPUWHY_KERNELS_H

#include <gpuwhy/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A complex number is its real part, then its imaginary part. */
typedef enum gw_type { GW_FLOAT = 0, GW_DOUBLE = 1, GW_COMPLEX_FLOAT = 2, GW_COMPLEX_DOUBLE = 3 } gw_type;

typedef enum gw_layout { GW_ROW_MAJOR = 0, GW_COLUMN_MAJOR = 1 } gw_layout;
typedef enum gw_triangle { GW_UPPER = 0, GW_LOWER = 1 } gw_triangle;

typedef struct gw_matrix {
    gw_buffer *buffer;
    size_t rows, columns;
    gw_layout layout;
    size_t leading; /* From one row or column to the next. With 0 they follow each other closely. */
    size_t offset;
} gw_matrix;

typedef struct gw_vector {
    gw_buffer *buffer;
    size_t length, offset;
} gw_vector;

/* C = alpha AᵀA + beta C, for real numbers. The other triangle is neither read nor written. */
GW_API gw_status gw_syrk(gw_queue *queue, gw_type type, gw_triangle triangle, double alpha, const gw_matrix *a,
                         double beta, const gw_matrix *c);

/* C = alpha AᵀB + beta C, for real numbers. A and B have the same number of rows. */
GW_API gw_status gw_gemm(gw_queue *queue, gw_type type, double alpha, const gw_matrix *a, const gw_matrix *b,
                         double beta, const gw_matrix *c);

/* y = alpha A x + beta y, or with Aᵀ if `transposed`, for real numbers. */
GW_API gw_status gw_gemv(gw_queue *queue, gw_type type, int transposed, double alpha, const gw_matrix *a,
                         const gw_vector *x, double beta, const gw_vector *y);

/* c[i] = a[i] b[i], for real numbers. c may be the very same as a or b. */
GW_API gw_status gw_multiply(gw_queue *queue, gw_type type, const gw_vector *a, const gw_vector *b, const gw_vector *c);

/* With step = numerator / denominator, at least 1: out[i] = in[floor((first + i) step) - floor(first step)], exactly.
 * `first` is 0, or for a piece of a longer signal the number of results before it. */
GW_API gw_status gw_decimate(gw_queue *queue, gw_type type, uint32_t numerator, uint32_t denominator, uint64_t first,
                             const gw_vector *in, const gw_vector *out);

/* The complex Fourier transform of each frame, unscaled in both directions. `out` may be the very same as `in`.
 * It needs FFTW, clFFT or cuFFT, and gives GW_ERROR_UNAVAILABLE without. */
GW_API gw_status gw_fft(gw_queue *queue, gw_type type, size_t frame, int inverse, const gw_vector *in,
                        const gw_vector *out);

#ifdef __cplusplus
}
#endif

#endif
