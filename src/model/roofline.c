#include "model/roofline.h"

/* A card whose cache is unknown has no more than this. */
#define LARGEST_CACHE (128 * GW_MIB)

const char *gw_limit_key(gw_limit limit) {
    static const char *const keys[] = {NULL, "memory", "compute", "link"};
    return keys[limit];
}

int gw_units_for(const gw_card *card, const gw_job *job) {
    int units = job->precision;
    if (units == GW_F64 && job->kind == GW_JOB_PRODUCT && card->flops[GW_MATRIX_F64].rate > card->flops[GW_F64].rate)
        return GW_MATRIX_F64;
    /* Where there is no TF32, a program that allows it gets FP32. */
    if (units == GW_MATRIX_TF32 && !card->flops[units].origin && card->capability_major < 8)
        units = GW_F32;
    return units != GW_NO_PRECISION && card->flops[units].origin ? units : GW_NO_PRECISION;
}

gw_roofline gw_roofline_of(const gw_card *card, const gw_job *job) {
    gw_roofline roof = {-1, -1, gw_units_for(card, job), false};
    if (job->work.flops == 0 || (job->work.flops > 0 && roof.units != GW_NO_PRECISION))
        roof.compute_ns = job->work.flops ? 1e9 * (double)job->work.flops / card->flops[roof.units].rate : 0;
    if (job->work.bytes == 0 || (job->work.bytes > 0 && card->memory.origin))
        roof.memory_ns = job->work.bytes ? 1e9 * (double)job->work.bytes / card->memory.rate : 0;
    int64_t cache = card->cache_bytes > 0 ? card->cache_bytes : card->memory.origin == GW_FROM_USER ? 0 : LARGEST_CACHE;
    if (card->cache_bytes <= 0 && card->capability_major > 0 && card->capability_major < 8)
        cache = 6 * GW_MIB;
    roof.fits_cache = job->work.bytes > 0 && job->work.bytes <= cache;
    return roof;
}

gw_floor gw_floor_of(const gw_card *card, const gw_job *job, double ns) {
    gw_roofline roof = gw_roofline_of(card, job);
    const gw_ceiling none = {0, GW_NO_ORIGIN};
    gw_floor compute = {GW_BOUND_COMPUTE, roof.compute_ns,
                        roof.units == GW_NO_PRECISION ? none : card->flops[roof.units]};
    gw_floor memory = {GW_BOUND_MEMORY, roof.memory_ns, card->memory}, unknown = {GW_BOUND_UNKNOWN, -1, none};
    /* Whatever else is unknown, a run at one ceiling is bound by it. */
    if (roof.compute_ns > 0 && (roof.memory_ns >= 0 ? roof.compute_ns >= roof.memory_ns : roof.compute_ns >= 0.8 * ns))
        return compute;
    /* A cache is some four times as fast as the memory behind it. */
    if (roof.fits_cache)
        return roof.compute_ns > 0 &&
                       (roof.compute_ns >= 0.8 * ns || (roof.memory_ns > 0 && roof.compute_ns >= roof.memory_ns / 4))
                   ? compute
                   : unknown;
    return roof.memory_ns > 0 && (roof.compute_ns >= 0 || roof.memory_ns >= 0.8 * ns) ? memory : unknown;
}
