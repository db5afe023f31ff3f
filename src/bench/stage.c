#include "bench/stage.h"

#include "base/hash.h"
#include "kernels/vendors/blas.h"
#include "kernels/vendors/fft.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The step as typed, to six decimals. */
enum { DENOMINATOR = 1000000, CHECKED = 40 };

static bool is_wide(const gw_workload *workload) {
    return workload->type == GW_NUMBER_F64;
}

static bool is_product(const gw_workload *workload) {
    return workload->kind <= GW_WORKLOAD_GEMM;
}

/* Without its operands. */
static gw_product product_of(const gw_workload *workload, bool by_column) {
    const size_t sizes[] = {(size_t)workload->sizes[0], (size_t)workload->sizes[1], (size_t)workload->sizes[2]};
    gw_product product = {GW_FORM_GEMM, is_wide(workload), sizes[0], sizes[1], sizes[2], .alpha = 1};
    if (workload->kind == GW_WORKLOAD_SYRK)
        product.form = GW_FORM_SYRK, product.k = sizes[0], product.m = sizes[1];
    bool gemv = workload->kind == GW_WORKLOAD_GEMV;
    if (gemv)
        product.form = GW_FORM_GEMV, product.k = sizes[1], product.n = 1;
    product.a = (gw_view){.column_major = by_column != gemv, .leading = by_column != gemv ? product.k : product.m};
    product.b = (gw_view){.column_major = by_column || gemv, .leading = by_column || gemv ? product.k : product.n};
    product.c = (gw_view){.column_major = by_column || gemv, .leading = by_column || gemv ? product.m : product.n};
    return product;
}

static gw_sweep sweep_of(const gw_workload *workload) {
    bool decimates = workload->kind == GW_WORKLOAD_DECIMATE;
    gw_sweep sweep = {.element_bytes = gw_real_bytes(is_wide(workload)),
                      .input_count = (size_t)workload->sizes[0],
                      .numerator = decimates ? (uint64_t)llround(workload->step * DENOMINATOR) : DENOMINATOR,
                      .denominator = DENOMINATOR};
    sweep.count = sweep.input_count / sweep.numerator * DENOMINATOR +
                  gw_groups(sweep.input_count % sweep.numerator * DENOMINATOR, sweep.numerator);
    return sweep;
}

/* In real numbers. */
static size_t length_of(const gw_workload *workload, int operand) {
    gw_product product = product_of(workload, false);
    if (is_product(workload))
        return operand == 2 ? product.m * product.n
                            : product.k * (operand == 0                   ? product.m
                                           : product.form == GW_FORM_SYRK ? 0
                                                                          : product.n);
    if (operand == 1 && workload->kind != GW_WORKLOAD_MULTIPLY)
        return 0;
    if (workload->kind == GW_WORKLOAD_FFT)
        return 2 * (size_t)(workload->sizes[0] * workload->batch);
    return operand == 2 ? sweep_of(workload).count : (size_t)workload->sizes[0];
}

static size_t bytes_of(const gw_workload *workload, int operand) {
    return length_of(workload, operand) * gw_real_bytes(is_wide(workload));
}

static gw_status make_operand(const gw_bench *bench, gw_stage *stage, int operand) {
    bool wide = is_wide(bench->points);
    size_t bytes = 0;
    for (size_t i = 0; i < bench->point_count; i++)
        bytes = gw_most(bytes, bytes_of(&bench->points[i], operand));
    if (bytes > gw_device_room(stage->device) /
                    (stage->device->backend == &GW_CPU_BACKEND || stage->device->info.shares_host_memory != 1 ? 1 : 2))
        return GW_REFUSE(GW_ERROR_MEMORY, "this shape does not fit in the free memory of %s", stage->device->id);
    gw_status status = gw_buffer_create(stage->device, gw_most(bytes, 1), &stage->buffers[operand]);
    if (status != GW_OK)
        return status;
    void *host = stage->hosts[operand] =
        stage->buffers[operand]->host ? stage->buffers[operand]->host : malloc(bytes + 1);
    if (!host)
        return GW_OUT_OF_MEMORY();
    for (size_t i = 0; i < bytes / gw_real_bytes(wide); i++) {
        double value = (double)(gw_hash_mix(i, (uint64_t)operand) >> 11) / 0x1p52 - 1;
        if (wide)
            ((double *)host)[i] = value;
        else
            ((float *)host)[i] = (float)value;
    }
    return stage->buffers[operand]->host ? GW_OK : gw_upload(stage->queue, stage->buffers[operand], 0, host, bytes);
}

gw_status gw_stage_open(const gw_bench *bench, const char *id, gw_stage *stage) {
    *stage = (gw_stage){.column_major = bench->column_major, .workload = bench->points};
    gw_status status = gw_device_open(id, &stage->device);
    if (status == GW_OK && is_wide(bench->points) && !stage->device->info.has_f64)
        return GW_REFUSE(GW_ERROR_UNAVAILABLE, "%s has no double precision: add --type f32", stage->device->id);
    if (status == GW_OK)
        status = gw_queue_create(stage->device, &stage->queue);
    for (int i = 0; i < GW_OPERANDS && status == GW_OK; i++)
        status = make_operand(bench, stage, i);
    return status == GW_OK ? gw_queue_finish(stage->queue) : status;
}

void gw_stage_close(gw_stage *stage) {
    gw_queue_release(stage->queue);
    for (int i = 0; i < GW_OPERANDS; i++) {
        if (stage->hosts[i] != gw_buffer_host(stage->buffers[i]))
            free(stage->hosts[i]);
        gw_buffer_release(stage->buffers[i]);
    }
    gw_device_release(stage->device);
}

const char *gw_contender_name(const gw_stage *stage, int contender) {
    gw_backend backend = (gw_backend)stage->device->info.backend;
    if (stage->workload->kind == GW_WORKLOAD_FFT)
        return contender ? NULL : gw_fft_library_of(stage->device)->name;
    if (contender == 0)
        return "gpuwhy";
    if (!is_product(stage->workload))
        return backend == GW_BACKEND_CPU && contender == 1 ? "a plain loop" : NULL;
    if (backend == GW_BACKEND_CPU)
        return contender > GW_HOST_BLASES               ? NULL
               : gw_host_blas_at((size_t)contender - 1) ? gw_host_blas_name(gw_host_blas_at((size_t)contender - 1))
                                                        : "";
    if (contender == 1)
        return backend == GW_BACKEND_CUDA ? "cuBLAS" : "CLBlast";
    return backend == GW_BACKEND_CUDA && contender == 2 && stage->workload->kind == GW_WORKLOAD_SYRK ? "cuBLAS GEMM"
                                                                                                     : NULL;
}

static void attach(const gw_stage *stage, int operand, gw_view *view) {
    view->buffer = stage->buffers[operand];
    view->host = stage->hosts[operand];
}

static gw_product staged_product(const gw_stage *stage) {
    gw_product product = product_of(stage->workload, stage->column_major);
    attach(stage, 0, &product.a);
    attach(stage, product.form != GW_FORM_SYRK, &product.b);
    attach(stage, 2, &product.c);
    return product;
}

static gw_sweep staged_sweep(const gw_stage *stage) {
    gw_sweep sweep = sweep_of(stage->workload);
    attach(stage, 0, &sweep.a);
    attach(stage, stage->workload->kind == GW_WORKLOAD_MULTIPLY, &sweep.b);
    attach(stage, 2, &sweep.c);
    return sweep;
}

static gw_transform staged_transform(const gw_stage *stage) {
    gw_transform transform = {.wide = is_wide(stage->workload),
                              .frame = (size_t)stage->workload->sizes[0],
                              .frames = (size_t)stage->workload->batch};
    attach(stage, 0, &transform.in);
    attach(stage, 2, &transform.out);
    return transform;
}

static gw_status run_product(const gw_stage *stage) {
    gw_product product = staged_product(stage);
    if (stage->contender == 0)
        return gw_queue_product(stage->queue, &product);
    if (stage->device->backend == &GW_CPU_BACKEND)
        return gw_host_blas_queue(stage->queue, gw_host_blas_at((size_t)stage->contender - 1), &product);
    product.form = stage->contender == 2 ? GW_FORM_GEMM : product.form;
    return (stage->device->backend == &GW_CUDA_BACKEND ? gw_cublas_product : gw_clblast_product)(stage->queue,
                                                                                                 &product);
}

gw_status gw_stage_run(gw_queue *queue, void *context) {
    const gw_stage *stage = context;
    if (is_product(stage->workload))
        return run_product(stage);
    gw_transform transform = staged_transform(stage);
    if (stage->workload->kind == GW_WORKLOAD_FFT)
        return transform.frame > INT32_MAX ? GW_REFUSE(GW_ERROR_LIMIT, "the frame is too long")
                                           : gw_queue_transform(queue, &transform);
    gw_sweep sweep = staged_sweep(stage);
    bool multiplies = stage->workload->kind == GW_WORKLOAD_MULTIPLY;
    return stage->contender ? gw_queue_plain_loop(queue, &sweep, multiplies)
                            : (multiplies ? gw_queue_multiply : gw_queue_decimate)(queue, &sweep);
}

static gw_status fetch_result(gw_stage *stage) {
    return stage->buffers[2]->host
               ? GW_OK
               : gw_download(stage->queue, stage->hosts[2], stage->buffers[2], 0, bytes_of(stage->workload, 2));
}

gw_status gw_stage_copy(gw_queue *unused, void *context) {
    (void)unused;
    gw_stage *stage = context;
    gw_status status = GW_OK;
    for (int i = 0; i < 2 && status == GW_OK; i++)
        status = gw_upload(stage->queue, stage->buffers[i], 0, stage->hosts[i], bytes_of(stage->workload, i));
    if (status == GW_OK)
        status = fetch_result(stage);
    return status == GW_OK ? gw_queue_finish(stage->queue) : status;
}

/* The first, the last, and others by chance. */
static size_t sampled(size_t sample, size_t salt, size_t count) {
    return sample == 0 ? 0 : sample == 1 ? count - 1 : gw_hash_mix(sample, salt) % count;
}

/* Terms of either sign cancel, so even a plain sum of k of them is off by no more than a few roundings of their
 * magnitude. */
static bool is_right(const gw_stage *stage, size_t sample) {
    bool wide = is_wide(stage->workload);
    long double epsilon = wide ? DBL_EPSILON : FLT_EPSILON, scale, wanted[2];
    const gw_view result = {.host = stage->hosts[2], .leading = 1};
    if (is_product(stage->workload)) {
        gw_product product = staged_product(stage);
        size_t i = sampled(sample, 1, product.m),
               j = sampled(sample, 2, product.form == GW_FORM_SYRK ? i + 1 : product.n);
        wanted[0] = gw_reference_product(&product, i, j, &scale);
        return fabsl(gw_element(&product.c, wide, i, j) - wanted[0]) <=
               epsilon * (16 * scale + sqrt((double)product.k) * fabsl(wanted[0]));
    }
    if (stage->workload->kind == GW_WORKLOAD_FFT) {
        gw_transform transform = staged_transform(stage);
        size_t frame = sampled(sample, 1, transform.frames), bin = sampled(sample, 2, transform.frame),
               at = 2 * (frame * transform.frame + bin);
        gw_reference_transform(&transform, frame, bin, wanted);
        return hypotl(gw_element(&result, wide, at, 0) - wanted[0], gw_element(&result, wide, at + 1, 0) - wanted[1]) <=
               200 * epsilon * sqrt((double)transform.frame);
    }
    gw_sweep sweep = staged_sweep(stage);
    size_t i = sampled(sample, 1, sweep.count);
    sweep.a.leading = sweep.b.leading = 1;
    wanted[0] = gw_element(&sweep.a, wide, gw_source_index(&sweep, i), 0) *
                (stage->workload->kind == GW_WORKLOAD_MULTIPLY ? gw_element(&sweep.b, wide, i, 0) : 1);
    return fabsl(gw_element(&result, wide, i, 0) - wanted[0]) <= epsilon * fabsl(wanted[0]);
}

gw_status gw_stage_check(gw_stage *stage, bool *right) {
    gw_status status = gw_fill(stage->queue, stage->buffers[2], 0, 0x7f, bytes_of(stage->workload, 2));
    if (status != GW_OK || (status = gw_stage_run(stage->queue, stage)) != GW_OK ||
        (status = fetch_result(stage)) != GW_OK || (status = gw_queue_finish(stage->queue)) != GW_OK)
        return status;
    /* Each sample of a product or a transform is a long sum. */
    size_t terms = (size_t)(is_product(stage->workload)                ? (int64_t)staged_product(stage).k
                            : stage->workload->kind == GW_WORKLOAD_FFT ? 10 * stage->workload->sizes[0]
                                                                       : 1);
    *right = true;
    for (size_t sample = 0; sample < gw_least(CHECKED, 4 + 1000000 / terms); sample++)
        *right &= is_right(stage, sample);
    return GW_OK;
}
