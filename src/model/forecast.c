#include "model/forecast.h"

#include <math.h>

gw_forecast gw_expect_kernel(const gw_job *job, const gw_card *card) {
    gw_roofline roof = gw_roofline_of(card, job);
    double floor = fmax(roof.compute_ns, roof.memory_ns);
    return (gw_forecast){floor, floor, floor, roof.compute_ns > roof.memory_ns ? GW_BOUND_COMPUTE : GW_BOUND_MEMORY};
}

gw_forecast gw_forecast_kernel(const gw_job *job, const gw_card *from, double ns, const gw_card *to) {
    if (!from->memory.origin || !to->memory.origin || !from->flops[GW_F32].origin || !to->flops[GW_F32].origin)
        return (gw_forecast){-1, -1, -1, GW_BOUND_UNKNOWN};
    double compute = ns * from->flops[GW_F32].rate / to->flops[GW_F32].rate,
           memory = ns * from->memory.rate / to->memory.rate;
    gw_forecast there = job ? gw_expect_kernel(job, to) : (gw_forecast){0};
    double time = there.ns > 0 ? ns * there.ns / gw_expect_kernel(job, from).ns : sqrt(compute * memory);
    return (gw_forecast){time, fmin(time, fmin(compute, memory)), fmax(time, fmax(compute, memory)), there.bound};
}
