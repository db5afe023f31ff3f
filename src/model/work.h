/* The operations and bytes of standard workloads. A multiply-add counts as 2, and each operand moves once. */
#pragma once

#include "base/work_kind.h"
#include "model/architecture.h"

/* Each may be GW_UNKNOWN. */
typedef struct {
    int64_t flops, bytes;
} gw_work;

/* The sizes and types are as in a gw_span_record. */
gw_work gw_count_work(gw_work_kind kind, const int64_t *sizes, int64_t batch, unsigned input_type,
                      unsigned output_type);

typedef enum {
    GW_JOB_OTHER,
    GW_JOB_PRODUCT, /* A matrix product, or work that libraries do as one. It can use matrix units. */
    GW_JOB_SWEEP,   /* One pass over its operands. */
} gw_job_kind;

enum { GW_NO_PRECISION = GW_PRECISIONS };

/* Work, with what decides how fast a card can do it. */
typedef struct {
    gw_work work;
    gw_job_kind kind;
    int precision;          /* A gw_precision, or GW_NO_PRECISION. */
    int64_t m, n, k, batch; /* A product gives `batch` results of m by n, each a sum of k. They are 0 if unknown. */
} gw_job;

gw_job gw_library_job(gw_work_kind kind, const int64_t *sizes, int64_t batch, unsigned input_type,
                      unsigned output_type);

/* "f32", "bf16" and so on, or "unknown". */
const char *gw_type_name(unsigned type);
