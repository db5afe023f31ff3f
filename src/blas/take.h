/* Decides whether a BLAS call is ours, and then does it. */
#pragma once

#include "kernels/problems.h"

/* In CBLAS's terms. In SYRK, `op_b` is the triangle, n is the order of C, and m and B are not used. */
typedef struct {
    const char *name;
    gw_form form;
    bool wide;
    int order, op_a, op_b, m, n, k;
    double alpha, beta;
    const void *a, *b;
    void *c;
    int lda, ldb, ldc;
} gw_blas_request;

/* False if the call is left to the next BLAS, which also reports invalid arguments. `alone` says that there is none. */
bool gw_take_call(const gw_blas_request *request, bool alone);
