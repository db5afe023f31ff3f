#include "model/occupancy.h"

#include <limits.h>

static int64_t round_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit * unit;
}

/* Registers are dealt out by the warp, from one bank for each of the multiprocessor's schedulers. */
static int64_t warps_with_registers(const gw_architecture *sm, int64_t warps, int64_t registers, int banks) {
    int64_t each = round_up(registers * GW_WARP, sm->register_unit);
    if (each * round_up(warps, banks) > sm->registers_per_block)
        return 0;
    return sm->registers / banks / each * banks;
}

static int by_registers(const gw_architecture *sm, int64_t warps, int64_t registers) {
    if (registers <= 0)
        return INT_MAX;
    /* Capability 6.0 refuses what 6.1, with its four banks, could not run. */
    if (registers > sm->registers_per_thread || (sm->major == 6 && !warps_with_registers(sm, warps, registers, 4)))
        return 0;
    return (int)(warps_with_registers(sm, warps, registers, sm->warp_unit) / warps);
}

static int by_shared_memory(const gw_architecture *sm, int64_t bytes) {
    if (bytes > sm->shared_kib_per_block * GW_KIB)
        return 0;
    int64_t each = round_up(gw_max(bytes, 0) + sm->reserved_shared_bytes, sm->shared_unit);
    return each ? (int)(sm->shared_kib * GW_KIB / each) : INT_MAX;
}

gw_occupancy gw_occupancy_of(const gw_architecture *architecture, gw_resources kernel) {
    if (kernel.block < 1 || kernel.block > GW_LARGEST_BLOCK)
        return (gw_occupancy){.limiter = GW_BY_THREADS};
    int64_t warps = round_up(kernel.block, GW_WARP) / GW_WARP;
    gw_occupancy result = {.allowed = {[GW_BY_THREADS] = (int)(architecture->threads / GW_WARP / warps),
                                       [GW_BY_REGISTERS] = by_registers(architecture, warps, kernel.registers),
                                       [GW_BY_SHARED_MEMORY] = by_shared_memory(architecture, kernel.shared_bytes),
                                       [GW_BY_BLOCKS] = architecture->blocks}};
    for (gw_limiter limiter = 0; limiter < GW_LIMITERS; limiter++)
        if (result.allowed[limiter] < result.allowed[result.limiter])
            result.limiter = limiter;
    result.blocks = result.allowed[result.limiter];
    result.occupancy = gw_share(result.blocks * warps * GW_WARP, architecture->threads);
    return result;
}

int gw_best_block(const gw_architecture *architecture, gw_resources kernel) {
    int best = 0;
    int64_t most = 0;
    for (kernel.block = GW_LARGEST_BLOCK; kernel.block > 0; kernel.block -= GW_WARP) {
        int64_t threads = gw_occupancy_of(architecture, kernel).blocks * kernel.block;
        if (threads > most)
            most = threads, best = (int)kernel.block;
    }
    return best;
}

bool gw_cut_for_another_block(const gw_architecture *architecture, gw_resources *kernel) {
    gw_occupancy now = gw_occupancy_of(architecture, *kernel);
    if (now.allowed[GW_BY_THREADS] <= now.blocks || now.allowed[GW_BY_BLOCKS] <= now.blocks)
        return false;
    int64_t warps = round_up(kernel->block, GW_WARP) / GW_WARP, unit = architecture->shared_unit;
    kernel->registers = gw_min(kernel->registers, architecture->registers_per_thread);
    while (by_registers(architecture, warps, kernel->registers) <= now.blocks)
        kernel->registers--;
    int64_t share = architecture->shared_kib * GW_KIB / (now.blocks + 1) / unit * unit;
    kernel->shared_bytes = gw_min(kernel->shared_bytes, gw_min(share - architecture->reserved_shared_bytes,
                                                               architecture->shared_kib_per_block * GW_KIB));
    return true;
}

const char *gw_limiter_key(gw_limiter limiter) {
    static const char *const keys[GW_LIMITERS] = {"threads", "registers", "shared_memory", "blocks"};
    return keys[limiter];
}
