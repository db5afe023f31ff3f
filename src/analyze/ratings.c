#include "analyze/ratings.h"

#include "analyze/cards.h"
#include "base/demangle.h"
#include "base/text.h"

#include <stdlib.h>

/* What a kernel's name tells. The index of a stated work, plus one, lies above these. */
enum {
    IS_LIBRARY = 1,
    IS_HELPER = 2,
    IS_SHORTCUT = 4,
    USES_TF32 = 8,
    IS_SPARSE = 16,
    ON_DOUBLES = 32,
    STATED_SHIFT = 8
};

typedef struct {
    gw_ratings *ratings;
    gw_map traits;
} rater;

/* Apart from matrix products, a library's kernels mostly wait for memory, whatever their type. */
static bool names_doubles(const char *name, bool is_library) {
    static const char *const plain[] = {"double*", "double *", "double const*", "double const *", "<double>", NULL};
    if (strstr(name, "dgemm") || strstr(name, "zgemm"))
        return true;
    return !is_library && (gw_contains_any(name, plain) || (gw_starts_with(name, "_Z") && strstr(name, "PKd")));
}

static uint32_t traits_of_text(const char *name) {
    static const char *const libraries[] = {
        "at::native", "at_cuda_detail", "cutlass",  "cudnn", "cublas",  "nvjet",    "xmma",         "volta_",
        "turing_",    "ampere_",        "maxwell_", "Cijk_", "miopen",  "MIOpen",   "rocblas",      "cub::",
        "thrust::",   "rocprim",        "flash",    "fmha",  "triton_", "convolve", "winograd",     "_fft<",
        "cusparse",   "cusolver",       "gemv2",    "gemvx", "gemmk1",  "Eigen::",  "tensorflow::", NULL};
    static const char *const helpers[] = {
        "nchwToNhwc",     "nhwcToNchw", "ranspose",    "splitKreduce",  "elementwise_kernel",
        "reduce_kernel",  "im2col",     "scalePacked", "convertTensor", "SubTensorOp",
        "computeOffsets", "PostGSU",    NULL};
    static const char *const shortcuts[] = {"inograd", "fft", "FFT", "Sp3AsmConv", NULL};
    static const char *const tf32[] = {"tf32", "s1688", "s16816", "tensorop", "nvjet", "XF32", NULL};
    static const char *const sparse[] = {"cusparse", "rocsparse", "csrmm", "csrmv", "coomm", "spmm", "Sparse", NULL};
    bool is_library = gw_contains_any(name, libraries);
    return (names_doubles(name, is_library) ? ON_DOUBLES : 0) | (gw_contains_any(name, sparse) ? IS_SPARSE : 0) |
           (is_library ? IS_LIBRARY : 0) | (gw_contains_any(name, helpers) ? IS_HELPER : 0) |
           (gw_contains_any(name, shortcuts) ? IS_SHORTCUT : 0) | (gw_contains_any(name, tf32) ? USES_TF32 : 0);
}

/* The whole name, or the function's own without its namespace, template arguments and parameters. */
static bool is_named(const char *name, const gw_stated_work *work) {
    char plain[512];
    gw_readable_function(name, sizeof plain - 8, plain, sizeof plain);
    const char *forms[] = {name, plain};
    for (size_t i = 0; i < GW_COUNT(forms); i++)
        if (strlen(forms[i]) == work->length && memcmp(forms[i], work->kernel, work->length) == 0)
            return true;
    size_t end = strcspn(plain, "<(");
    return end >= work->length && memcmp(plain + end - work->length, work->kernel, work->length) == 0 &&
           (end == work->length || plain[end - work->length - 1] == ':');
}

static uint32_t traits_of(rater *self, gw_name name) {
    uint32_t traits = gw_map_get(&self->traits, name);
    if (traits != GW_NONE)
        return traits;
    const char *text = gw_text(self->ratings->trace, name);
    const gw_rating_options *options = self->ratings->options;
    traits = traits_of_text(text);
    for (uint32_t i = 0; i < options->work_count; i++)
        if (is_named(text, &options->works[i])) {
            self->ratings->stated_seen[i] = true;
            traits = (traits & ((1 << STATED_SHIFT) - 1)) | (i + 1) << STATED_SHIFT;
        }
    gw_map_put(&self->traits, name, traits);
    return traits;
}

/* The kernels of one operator or library call. */
typedef struct {
    int64_t longest, main_ns;
    uint32_t traits;
} group;

static uint32_t span_of(const gw_trace *trace, const gw_op *op) {
    uint32_t span = op->kind == GW_OP_KERNEL && op->call != GW_NONE ? trace->calls.at[op->call].span : GW_NONE;
    return span != GW_NONE && trace->spans.at[span].work ? span : GW_NONE;
}

static bool is_helper(rater *self, const gw_op *op, const gw_span *span) {
    return self->ratings->trace->works.at[span->work - 1].kind == GW_JOB_PRODUCT &&
           (traits_of(self, op->name) & IS_HELPER);
}

/* A call may launch helpers, or split its work. The work is shared by time among all but the helpers and the brief. */
static void share_out(rater *self, group *groups) {
    const gw_trace *trace = self->ratings->trace;
    for (int pass = 0; pass < 3; pass++)
        for (const gw_op *op = trace->ops.at; op < trace->ops.at + trace->ops.count; op++) {
            uint32_t span = span_of(trace, op);
            /* A sparse tensor's shape says nothing of how much it holds. */
            if (span == GW_NONE || is_helper(self, op, &trace->spans.at[span]) || (groups[span].traits & IS_SPARSE))
                continue;
            group *own = &groups[span];
            if (pass == 0) {
                own->longest = gw_max(own->longest, gw_op_time(op));
                own->traits |= traits_of(self, op->name);
            } else if (gw_op_time(op) <= own->longest / 4) {
                continue;
            } else if (pass == 1) {
                own->main_ns = gw_add(own->main_ns, gw_op_time(op));
            } else {
                const gw_job *job = &trace->works.at[trace->spans.at[span].work - 1];
                bool product = job->kind == GW_JOB_PRODUCT,
                     tf32 = product && job->precision == GW_F32 && (own->traits & USES_TF32);
                self->ratings->ops[op - trace->ops.at] =
                    (gw_rating){.job = trace->spans.at[span].work,
                                .part = (float)gw_share(gw_op_time(op), own->main_ns),
                                .precision = (uint8_t)(tf32 ? GW_MATRIX_TF32 : job->precision),
                                .flags = product && (own->traits & IS_SHORTCUT) ? GW_RATED_SHORTCUT : 0};
            }
        }
}

bool gw_job_of(const gw_ratings *ratings, const gw_op *op, gw_job *job) {
    const gw_rating *rating = gw_rating_of(ratings, op);
    if (!rating->job)
        return false;
    *job = rating->flags & GW_RATED_STATED ? ratings->options->works[rating->job - 1].job
                                           : ratings->trace->works.at[rating->job - 1];
    job->precision = rating->precision;
    return true;
}

static int64_t part_of(int64_t amount, float part) {
    return amount == GW_UNKNOWN || part == 1 ? amount : gw_scale(amount, part);
}

gw_work gw_work_of(const gw_ratings *ratings, const gw_op *op) {
    gw_job job;
    float part = gw_rating_of(ratings, op)->part;
    return gw_job_of(ratings, op, &job) ? (gw_work){part_of(job.work.flops, part), part_of(job.work.bytes, part)}
                                        : (gw_work){GW_UNKNOWN, GW_UNKNOWN};
}

static void find_floor(const gw_ratings *ratings, const gw_op *op, gw_rating *rating) {
    const gw_card *card = &ratings->cards[op->device];
    gw_job job;
    if (!gw_job_of(ratings, op, &job) || gw_op_time(op) <= 0)
        return;
    double ns = (double)gw_op_time(op) / rating->part;
    gw_floor floor = gw_floor_of(card, &job, ns);
    /* A product that is too fast for FP32 has used TF32, whatever its kernel is called. */
    if (floor.bound == GW_BOUND_COMPUTE && floor.floor_ns > 1.25 * ns && job.kind == GW_JOB_PRODUCT &&
        job.precision == GW_F32 && !(rating->flags & GW_RATED_SHORTCUT) &&
        card->flops[GW_MATRIX_TF32].rate > card->flops[GW_F32].rate) {
        job.precision = rating->precision = GW_MATRIX_TF32;
        floor = gw_floor_of(card, &job, ns);
    }
    rating->bound = (uint8_t)floor.bound;
    rating->floor_ns = (float)(floor.floor_ns * rating->part);
    gw_roofline roof = gw_roofline_of(card, &job);
    rating->flags |= roof.fits_cache && roof.memory_ns > 0 && !floor.bound ? GW_RATED_IN_CACHE : 0;
}

static bool is_in_library(const gw_trace *trace, const gw_op *op) {
    uint32_t span = op->call == GW_NONE ? GW_NONE : trace->calls.at[op->call].span;
    if (span == GW_NONE || trace->spans.at[span].kind != GW_SPAN_OPERATOR)
        return false;
    return trace->sources.at[trace->devices.at[op->device].source].api != GW_API_PYTORCH ||
           gw_starts_with(gw_text(trace, trace->spans.at[span].name), "aten::");
}

/* Kernels come in the order of their starts, so only the one that ends last so far can overlap the next. */
static void rate_device(rater *self, const gw_traced_device *device) {
    const gw_trace *trace = self->ratings->trace;
    const gw_op *latest = NULL;
    int64_t beside_latest = 0;
    for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++) {
        const gw_op *op = &trace->ops.at[i];
        gw_rating *rating = &self->ratings->ops[i];
        if (!gw_is_kernel(op))
            continue;
        uint32_t traits = traits_of(self, op->name), stated = traits >> STATED_SHIFT;
        if (stated)
            *rating = (gw_rating){
                stated, 1, 0, 0, (uint8_t)self->ratings->options->works[stated - 1].job.precision, GW_RATED_STATED};
        rating->flags |= (traits & IS_LIBRARY) || is_in_library(trace, op) ? GW_RATED_LIBRARY : 0;
        rating->flags |= traits & ON_DOUBLES ? GW_RATED_DOUBLES : 0;
        find_floor(self->ratings, op, rating);
        int64_t together = latest ? gw_overlap(op->start, op->end, latest->start, latest->end) : 0;
        rating->flags |= together > gw_op_time(op) / 5 ? GW_RATED_BESIDE_OTHERS : 0;
        beside_latest = gw_add(beside_latest, together);
        if (latest && beside_latest > gw_op_time(latest) / 20)
            self->ratings->ops[latest - trace->ops.at].flags |= GW_RATED_BESIDE_OTHERS;
        if (!latest || op->end > latest->end)
            latest = op, beside_latest = 0;
    }
}

bool gw_ratings_make(const gw_trace *trace, const gw_rating_options *options, gw_arena *arena, gw_ratings *ratings) {
    *ratings = (gw_ratings){trace,
                            options,
                            gw_arena_array(arena, trace->devices.count, sizeof(gw_card)),
                            gw_arena_array(arena, trace->ops.count, sizeof(gw_rating)),
                            gw_arena_array(arena, options->work_count, sizeof(bool)),
                            {""}};
    group *groups = calloc(trace->works.count ? trace->spans.count : 1, sizeof *groups);
    rater self = {.ratings = ratings};
    bool ok = ratings->cards && ratings->ops && ratings->stated_seen && groups;
    if (ok && trace->works.count)
        share_out(&self, groups);
    for (uint32_t i = 0; ok && i < trace->devices.count; i++) {
        gw_error warning;
        if (trace->devices.at[i].op_count == 0)
            continue;
        ratings->cards[i] = gw_card_of_device(trace, i, &warning);
        ratings->warning = *warning.message ? warning : ratings->warning;
        gw_apply_choice(&options->choice, &ratings->cards[i]);
        rate_device(&self, &trace->devices.at[i]);
    }
    free(groups);
    return gw_map_free(&self.traits) && ok;
}

double gw_share_of_ceiling(const gw_ratings *ratings, const gw_op *op) {
    const gw_rating *rating = gw_rating_of(ratings, op);
    return rating->bound ? rating->floor_ns / (double)gw_op_time(op) : -1;
}

/* Under full load, matrix units lose more clock than anything else. */
bool gw_is_at_ceiling(const gw_ratings *ratings, const gw_op *op) {
    const gw_rating *rating = gw_rating_of(ratings, op);
    bool matrix = rating->bound == GW_BOUND_COMPUTE && rating->precision >= GW_MATRIX_F16;
    return gw_share_of_ceiling(ratings, op) >= (matrix ? 0.7 : 0.8);
}
