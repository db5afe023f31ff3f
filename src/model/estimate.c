#include "model/estimate.h"

#include "base/text.h"

#include <math.h>

/* The shares of a link's limit that uploads are taken to reach from pinned memory, and at worst from pageable. */
#define PINNED_SHARE 0.8
#define PAGEABLE_SHARE 0.25
/* No cache is taken to be more than this many times as fast as its card's memory. */
#define FASTEST_CACHE 10

static const gw_forecast NOTHING = {-1, -1, -1, GW_BOUND_UNKNOWN};

double gw_limit_ns(const gw_limits *limits, gw_limit limit) {
    return (double[]){-1, limits->roof.memory_ns, limits->roof.compute_ns, limits->link_ns}[limit];
}

gw_ceiling gw_limit_ceiling(const gw_card *card, const gw_limits *limits, gw_limit limit) {
    if (limit == GW_BOUND_COMPUTE && limits->roof.units != GW_NO_PRECISION)
        return card->flops[limits->roof.units];
    return limit == GW_BOUND_MEMORY ? card->memory : limit == GW_BOUND_LINK ? card->link : (gw_ceiling){0};
}

bool gw_exceeds_memory(const gw_workload *workload, const gw_card *card) {
    /* An FFT or a multiply may overwrite its input. */
    double kept = workload->kind == GW_WORKLOAD_FFT ? 0.5 : workload->kind == GW_WORKLOAD_MULTIPLY ? 2.0 / 3 : 1;
    return workload->kind != GW_WORKLOAD_CUSTOM && card->memory_bytes > 0 &&
           kept * (double)workload->job.work.bytes > (double)card->memory_bytes;
}

/* An upload can overlap the kernel, so the floor is the greatest of the three times and not their sum. */
static gw_limits limits_of(const gw_card *card, const gw_job *job, int64_t upload_bytes, double ns) {
    gw_limits limits = {.roof = gw_roofline_of(card, job), .floor_ns = -1};
    limits.link_ns = !upload_bytes ? 0 : card->link.origin ? 1e9 * (double)upload_bytes / card->link.rate : -1;
    const gw_roofline *roof = &limits.roof;
    gw_limit largest = roof->compute_ns >= roof->memory_ns ? GW_BOUND_COMPUTE : GW_BOUND_MEMORY;
    if (limits.link_ns > gw_limit_ns(&limits, largest))
        largest = GW_BOUND_LINK;
    limits.cached = largest == GW_BOUND_MEMORY && roof->fits_cache;
    if (limits.cached)
        largest = limits.link_ns > roof->compute_ns ? GW_BOUND_LINK : GW_BOUND_COMPUTE;
    double floor = gw_limit_ns(&limits, largest);
    bool complete = roof->compute_ns >= 0 && roof->memory_ns >= 0 && limits.link_ns >= 0 && !limits.cached;
    /* Whatever else is unknown, a run at one ceiling is bound by it. */
    if (floor > 0 && (complete || (ns > 0 && floor >= 0.8 * ns)))
        limits.bound = largest, limits.floor_ns = floor, limits.cached = false;
    return limits;
}

/* How many times a ceiling a true time can reach. Cards boost past their data sheets, consumer cards by a quarter,
 * and a measured ceiling is only what one program reached. */
static double leeway(const gw_card *card, gw_ceiling ceiling, gw_limit limit) {
    static const char *const consumer[] = {"GTX", "RTX", "TITAN", NULL};
    if (ceiling.origin == GW_FROM_CLPEAK)
        return 1.6;
    if (ceiling.origin == GW_FROM_PROBE)
        return 1.3;
    if (limit != GW_BOUND_COMPUTE)
        return 1.05;
    return ceiling.origin != GW_FROM_USER && (card->is_cpu || gw_contains_any(card->name, consumer)) ? 1.3 : 1.1;
}

static gw_limit broken_limit(const gw_question *question, const gw_limits *limits) {
    const gw_card *card = &question->card;
    gw_limit worst = GW_BOUND_UNKNOWN;
    for (gw_limit limit = GW_BOUND_MEMORY; limit <= GW_BOUND_LINK; limit++) {
        double least = gw_limit_ns(limits, limit) / leeway(card, gw_limit_ceiling(card, limits, limit), limit);
        /* The cache may have held as much of the data as fits. */
        if (limit == GW_BOUND_MEMORY && least > 0)
            least *= limits->roof.fits_cache
                         ? 0
                         : 1 - fmax(0, (double)card->cache_bytes) / (double)question->workload.job.work.bytes;
        /* Good FFTs need about 4 N log N operations, and not the conventional 5. */
        if (limit == GW_BOUND_COMPUTE && question->workload.kind == GW_WORKLOAD_FFT)
            least *= 0.75;
        if (question->ns < least && gw_limit_ns(limits, limit) > gw_limit_ns(limits, worst))
            worst = limit;
    }
    return worst;
}

static gw_estimate judge(const gw_question *question, const gw_job *job) {
    gw_estimate estimate = {.job = *job, .share = -1};
    estimate.limits = limits_of(&question->card, job, question->upload_bytes, question->ns);
    const gw_limits *limits = &estimate.limits;
    if (question->ns <= 0)
        return estimate;
    estimate.broken = broken_limit(question, limits);
    estimate.share = limits->floor_ns > 0 ? limits->floor_ns / question->ns : -1;
    bool complete = limits->roof.compute_ns >= 0 && limits->roof.memory_ns >= 0 && limits->link_ns >= 0;
    estimate.possibility = estimate.broken                                                      ? GW_IMPOSSIBLE
                           : complete && question->ns * FASTEST_CACHE >= limits->roof.memory_ns ? GW_POSSIBLE
                                                                                                : GW_NOT_JUDGED;
    return estimate;
}

static gw_forecast with_upload(gw_forecast kernel, const gw_limits *limits) {
    double link = limits->link_ns;
    if (kernel.ns < 0 || link < 0)
        return NOTHING;
    return (gw_forecast){kernel.ns + link / PINNED_SHARE, fmax(kernel.low_ns, link),
                         kernel.high_ns + link / PAGEABLE_SHARE,
                         link / PINNED_SHARE > kernel.ns ? GW_BOUND_LINK : kernel.bound};
}

gw_estimate gw_estimate_of(const gw_question *question) {
    gw_job job = question->workload.job;
    gw_estimate estimate = judge(question, &job);
    /* Libraries may use matrix units unasked, and custom work may be a product. */
    int faster = job.precision == GW_F32 ? GW_MATRIX_TF32 : job.precision == GW_F64 ? GW_MATRIX_F64 : GW_NO_PRECISION;
    if (estimate.broken && faster != GW_NO_PRECISION && question->card.flops[faster].origin &&
        (job.kind == GW_JOB_PRODUCT || question->workload.kind == GW_WORKLOAD_CUSTOM)) {
        job.precision = faster;
        gw_estimate other = judge(question, &job);
        if (!other.broken)
            estimate = other, estimate.needs_matrix_units = true;
    }
    estimate.expected = with_upload(gw_expect_kernel(&estimate.job, &question->card), &estimate.limits);
    return estimate;
}

static double kernel_floor(const gw_limits *limits) {
    return fmax(0, fmax(limits->roof.compute_ns, limits->roof.fits_cache ? 0 : limits->roof.memory_ns));
}

/* The forecast if the upload took `upload_ns` of the time. A time too short for both in turn shows an overlap. */
static gw_forecast split_at(const gw_question *question, const gw_estimate *estimate, const gw_card *card,
                            double upload_ns, gw_estimate_on *on) {
    double kernel_ns = fmax(question->ns - upload_ns, fmin(question->ns, kernel_floor(&estimate->limits)));
    gw_forecast kernel = on->kernel = gw_forecast_kernel(&estimate->job, &question->card, kernel_ns, card);
    if (kernel.ns < 0)
        return NOTHING;
    double link = on->limits.link_ns, upload = fmax(link, upload_ns * link / estimate->limits.link_ns);
    double shorter = fmin(kernel_ns, upload_ns);
    double hidden = shorter > 0 ? fmin(1, (kernel_ns + upload_ns - question->ns) / shorter) : 0;
    double times[] = {kernel.ns, kernel.low_ns, kernel.high_ns};
    for (size_t i = 0; i < GW_COUNT(times); i++)
        times[i] += upload - hidden * fmin(times[i], upload);
    return (gw_forecast){times[0], times[1], times[2], upload > kernel.ns ? GW_BOUND_LINK : kernel.bound};
}

/* Nobody said how the time divides between upload and kernel, so the range covers a fast and a slow upload. */
static void scale_with_upload(const gw_question *question, const gw_estimate *estimate, const gw_card *card,
                              gw_estimate_on *on) {
    double fastest = fmin(estimate->limits.link_ns, question->ns);
    double slowest = fmax(fastest, fmin(fastest / PAGEABLE_SHARE, question->ns - kernel_floor(&estimate->limits)));
    double likely = fastest / PINNED_SHARE * (estimate->expected.ns > 0 ? question->ns / estimate->expected.ns : 1);
    gw_forecast fast = split_at(question, estimate, card, fastest, on);
    gw_forecast slow = split_at(question, estimate, card, slowest, on);
    on->whole = split_at(question, estimate, card, fmax(fastest, fmin(likely, slowest)), on);
    if (on->whole.ns < 0 || fast.ns < 0 || slow.ns < 0)
        return;
    on->whole.low_ns = fmin(on->whole.low_ns, fmin(fast.low_ns, slow.low_ns));
    on->whole.high_ns = fmax(on->whole.high_ns, fmax(fast.high_ns, slow.high_ns));
}

gw_estimate_on gw_estimate_on_card(const gw_question *question, const gw_estimate *estimate, const gw_card *card) {
    gw_estimate_on on = {limits_of(card, &estimate->job, question->upload_bytes, -1), NOTHING, NOTHING, true,
                         estimate->broken || question->ns <= 0 ? estimate->expected.ns : question->ns};
    if (question->ns > 0 && !estimate->broken) {
        if (!question->upload_bytes)
            on.whole = on.kernel = gw_forecast_kernel(&estimate->job, &question->card, question->ns, card);
        else if (estimate->limits.link_ns > 0 && on.limits.link_ns > 0)
            scale_with_upload(question, estimate, card, &on);
    }
    if (on.whole.ns < 0) {
        on.from_time = false;
        on.kernel = gw_expect_kernel(&estimate->job, card);
        on.whole = with_upload(on.kernel, &on.limits);
    }
    return on;
}
