#include "model/workload.h"

#include "base/quantity.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

/* Memory is read in pieces of this size, however few of their bytes are wanted. */
#define SECTOR_BYTES 32.0

static const struct {
    const char *name, *shape;
    size_t fewest, most;
    const char *rule;
} WORKLOADS[] = {
    {"gemv", "ROWSxCOLS", 2, 2, "The matrix and both vectors move once."},
    {"syrk", "ROWSxCOLS", 2, 2, "One triangle of AᵀA is computed and written, and A is read once."},
    {"gemm", "MxNxK", 3, 3, "Each of the three matrices moves once."},
    {"multiply", "N", 1, 1, "Two arrays are read and a third is written."},
    {"decimate", "N", 1, 1, "Samples are copied without arithmetic, and memory is read in pieces of 32 bytes."},
    {"fft", "N", 1, 3, "A complex FFT counts as 5 N log₂ N operations, and its data are read and written once."},
    {"custom", NULL, 0, 0, "Count your own operations that way, and each byte that is read or written once."},
};

/* The codes are those of gw_count_work. */
static const struct {
    const char *names[5];
    unsigned real, complex;
    int bytes;
    gw_precision fastest;
} TYPES[] = {
    {{"f32", "fp32", "float", "float32", "single"}, 0, 4, 4, GW_F32},
    {{"f64", "fp64", "double", "float64"}, 1, 5, 8, GW_F64},
    {{"f16", "fp16", "half", "float16"}, 2, 6, 2, GW_MATRIX_F16},
    {{"bf16", "bfloat16"}, 14, 15, 2, GW_MATRIX_F16},
    {{"tf32"}, 0, 4, 4, GW_MATRIX_TF32},
};

const char *gw_workload_name(gw_workload_kind kind) {
    return WORKLOADS[kind].name;
}

const char *gw_number_name(gw_number_type type) {
    return TYPES[type].names[0];
}

const char *gw_counting_rule(gw_workload_kind kind) {
    return WORKLOADS[kind].rule;
}

static gw_status read_kind(const char *name, gw_workload_kind *kind, gw_error *error) {
    for (size_t i = 0; name && i < GW_COUNT(WORKLOADS); i++)
        if (strcasecmp(name, WORKLOADS[i].name) == 0) {
            *kind = (gw_workload_kind)i;
            return GW_OK;
        }
    return GW_FAIL(error, GW_ERROR_ARGUMENT, "name a workload: gemv, syrk, gemm, multiply, decimate, fft or custom");
}

static gw_status read_type(const char *name, gw_number_type *type, gw_error *error) {
    for (size_t i = 0; i < GW_COUNT(TYPES); i++)
        for (size_t j = 0; j < GW_COUNT(TYPES[i].names) && TYPES[i].names[j]; j++)
            if (strcasecmp(name, TYPES[i].names[j]) == 0) {
                *type = (gw_number_type)i;
                return GW_OK;
            }
    return GW_FAIL(error, GW_ERROR_ARGUMENT, "\"%s\" is not a type: use f32, f64, f16, bf16 or tf32", name);
}

static gw_status read_step(const char *text, double *step, gw_error *error) {
    int64_t billionths;
    if (!gw_parse_decimal(text, strlen(text), 9, &billionths) || billionths < 1000000000)
        return GW_FAIL(error, GW_ERROR_ARGUMENT, "\"%s\" is not a step from 1 to 9e9, such as 1.5", text);
    *step = (double)billionths / 1e9;
    return GW_OK;
}

static gw_status read_sizes(const char *text, gw_workload *workload, gw_error *error) {
    const char *name = WORKLOADS[workload->kind].name, *form = WORKLOADS[workload->kind].shape;
    if (text && gw_read_shape(text, workload->sizes, &workload->size_count, error) != GW_OK)
        return GW_ERROR_ARGUMENT;
    if (workload->size_count < WORKLOADS[workload->kind].fewest ||
        workload->size_count > WORKLOADS[workload->kind].most)
        return GW_FAIL(error, GW_ERROR_ARGUMENT, "%s needs --shape %s", name, form);
    return GW_OK;
}

static gw_status check_options(const gw_workload_text *text, const gw_workload *workload, gw_error *error) {
    gw_workload_kind kind = workload->kind;
    bool custom = kind == GW_WORKLOAD_CUSTOM, product = kind == GW_WORKLOAD_GEMM || kind == GW_WORKLOAD_SYRK;
    const char *complaint =
        custom && (text->shape || (!text->flops && !text->bytes)) ? "custom takes --flops and --bytes, and no --shape"
        : !custom && (text->flops || text->bytes)                 ? "--flops and --bytes are for the workload custom"
        : text->step && kind != GW_WORKLOAD_DECIMATE              ? "--step is for the workload decimate"
        : workload->type == GW_NUMBER_TF32 && !custom && !product ? "tf32 is for matrix products: use f32"
        : workload->batch == 0                                    ? "--batch must be at least 1"
                                                                  : NULL;
    return complaint ? GW_FAIL(error, GW_ERROR_ARGUMENT, "%s", complaint) : GW_OK;
}

static int64_t whole(double amount) {
    return amount < 4e18 ? llround(amount) : GW_UNKNOWN;
}

static gw_job sweep_job(const gw_workload *workload) {
    double n = (double)workload->sizes[0], batch = (double)workload->batch, width = TYPES[workload->type].bytes;
    gw_job job = {.kind = GW_JOB_SWEEP, .precision = workload->type == GW_NUMBER_F64 ? GW_F64 : GW_F32};
    if (workload->kind == GW_WORKLOAD_MULTIPLY) {
        job.work = (gw_work){whole(n * batch), whole(3 * n * width * batch)};
    } else {
        double kept = ceil(n / workload->step);
        job.work = (gw_work){0, whole((fmin(n * width, kept * SECTOR_BYTES) + kept * width) * batch)};
    }
    return job;
}

static gw_job job_of(const gw_workload *workload) {
    const int64_t *sizes = workload->sizes, batch = workload->batch;
    unsigned real = TYPES[workload->type].real, complex = TYPES[workload->type].complex;
    switch (workload->kind) {
    case GW_WORKLOAD_GEMV: return gw_library_job(GW_WORK_GEMV, sizes, batch, real, real);
    case GW_WORKLOAD_SYRK: return gw_library_job(GW_WORK_SYRK, (int64_t[]){sizes[1], sizes[0], 1}, batch, real, real);
    case GW_WORKLOAD_GEMM: return gw_library_job(GW_WORK_GEMM, sizes, batch, real, real);
    case GW_WORKLOAD_FFT: return gw_library_job(GW_WORK_FFT, sizes, batch, complex, complex);
    default: return sweep_job(workload);
    }
}

static gw_status too_large(gw_error *error) {
    return GW_FAIL(error, GW_ERROR_ARGUMENT, "the work is too large: its operations and bytes must be below 4e18");
}

static gw_status read_total(const char *text, gw_quantity quantity, int64_t batch, int64_t *total, gw_error *error) {
    *total = GW_UNKNOWN;
    if (text && gw_read_amount(text, quantity, total, error) != GW_OK)
        return GW_ERROR_ARGUMENT;
    return text && (__builtin_mul_overflow(*total, batch, total) || (double)*total >= 4e18) ? too_large(error) : GW_OK;
}

static gw_status read_custom(const gw_workload_text *text, gw_workload *workload, gw_error *error) {
    gw_work *work = &workload->job.work;
    workload->job.precision = (int)TYPES[workload->type].fastest;
    if (read_total(text->flops, GW_OPERATIONS, workload->batch, &work->flops, error) != GW_OK ||
        read_total(text->bytes, GW_BYTES, workload->batch, &work->bytes, error) != GW_OK)
        return GW_ERROR_ARGUMENT;
    return work->flops > 0 || work->bytes > 0
               ? GW_OK
               : GW_FAIL(error, GW_ERROR_ARGUMENT, "there is no work: give --flops or --bytes above zero");
}

gw_status gw_read_workload(const gw_workload_text *text, gw_workload *workload, gw_error *error) {
    *workload = (gw_workload){.sizes = {1, 1, 1}, .batch = 1, .step = 1.5};
    if (read_kind(text->name, &workload->kind, error) != GW_OK ||
        (text->type && read_type(text->type, &workload->type, error) != GW_OK) ||
        (text->batch && gw_read_count(text->batch, &workload->batch, error) != GW_OK) ||
        check_options(text, workload, error) != GW_OK ||
        (text->step && read_step(text->step, &workload->step, error) != GW_OK))
        return GW_ERROR_ARGUMENT;
    if (workload->kind == GW_WORKLOAD_CUSTOM)
        return read_custom(text, workload, error);
    if (read_sizes(text->shape, workload, error) != GW_OK)
        return GW_ERROR_ARGUMENT;
    workload->job = job_of(workload);
    if (workload->type == GW_NUMBER_TF32)
        workload->job.precision = GW_MATRIX_TF32;
    return workload->job.work.flops < 0 || workload->job.work.bytes < 0 ? too_large(error) : GW_OK;
}
