/* What the names of CUDA and HIP calls, kernels and copies say about them. */
#pragma once

#include "trace/trace.h"

typedef struct {
    gw_call_kind kind;
    uint32_t flags;
    int capture; /* 1 if it begins a graph capture, in which launches run nothing, and -1 if it ends one. */
} gw_call_class;

/* A guess, which the operations linked to the call overrule. */
gw_call_class gw_classify_cuda_call(const char *name);

gw_op_kind gw_classify_kernel(const char *name);

/* Reads direction and memory from a name such as "Memcpy HtoD (Pageable -> Device)". */
void gw_classify_copy(const char *name, gw_op *op);
