/* How a launch lies on its card. */
#include "analyze/account.h"
#include "analyze/standing.h"

#include <math.h>

static int64_t largest_divisor(int64_t size, int64_t most) {
    int64_t divisor = gw_min(size, most);
    while (size % divisor)
        divisor--;
    return divisor;
}

gw_geometry gw_geometry_of(const gw_ratings *ratings, const gw_op *op) {
    const gw_traced_device *device = &ratings->trace->devices.at[op->device];
    int64_t units = device->compute_units > 0 ? device->compute_units : ratings->cards[op->device].multiprocessors;
    gw_geometry unknown = {GW_UNKNOWN, GW_UNKNOWN, GW_UNKNOWN, units > 0 ? units : GW_UNKNOWN, false};
    if (op->shape == GW_NONE)
        return unknown;
    const gw_shape *shape = &ratings->trace->shapes.at[op->shape];
    gw_geometry geometry = {1, 1, 1, unknown.multiprocessors, shape->block[0] == GW_UNKNOWN};
    for (int axis = 0; axis < 3; axis++) {
        int64_t items = shape->items[axis], block = shape->block[axis];
        if (items <= 0 || __builtin_mul_overflow(geometry.threads, items, &geometry.threads))
            return unknown;
        block = geometry.chosen_by_driver ? largest_divisor(items, 256 / geometry.block) : gw_clamp(block, 1, items);
        geometry.block *= block;
        geometry.blocks *= (int64_t)gw_groups((size_t)items, (size_t)block);
    }
    return geometry;
}

double gw_fill_of(const gw_ratings *ratings, const gw_op *op) {
    gw_geometry geometry = gw_geometry_of(ratings, op);
    if (geometry.blocks == GW_UNKNOWN || geometry.multiprocessors == GW_UNKNOWN)
        return -1;
    /* A driver may choose any block, so only the extremes are sure. */
    if (geometry.chosen_by_driver && geometry.threads > 1)
        return geometry.threads / 4096 >= geometry.multiprocessors || geometry.multiprocessors == 1 ? 1 : -1;
    return fmin(1, gw_share(geometry.blocks, geometry.multiprocessors));
}

gw_occupancy gw_occupancy_at(const gw_ratings *ratings, const gw_op *op) {
    const gw_card *card = &ratings->cards[op->device];
    const gw_architecture *architecture = gw_architecture_of(card->capability_major, card->capability_minor);
    gw_geometry geometry = gw_geometry_of(ratings, op);
    if (!architecture || geometry.block == GW_UNKNOWN || geometry.chosen_by_driver)
        return (gw_occupancy){0};
    const gw_shape *shape = &ratings->trace->shapes.at[op->shape];
    return shape->registers > 0 && shape->shared_memory >= 0
               ? gw_occupancy_of(architecture, (gw_resources){geometry.block, shape->registers, shape->shared_memory})
               : (gw_occupancy){0};
}

/* Kernels that run beside each other add up, to at most the whole device. */
void gw_account_fill(gw_account *account, const gw_ratings *ratings, const gw_window *window) {
    const gw_trace *trace = ratings->trace;
    account->sum.filled_ns = 0;
    for (gw_device_account *each = account->devices; each < account->devices + account->device_count; each++) {
        const gw_traced_device *device = &trace->devices.at[each->device];
        gw_standing all = {0};
        int64_t ns = 0;
        for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++) {
            const gw_op *op = &trace->ops.at[i];
            int64_t inside = op->kind == GW_OP_KERNEL ? gw_window_part(window, op->start, op->end) : 0;
            if (inside > 0)
                gw_standing_add_launch(&all, ratings, op, inside);
            ns = gw_add(ns, inside);
        }
        double share = ns ? gw_filled_share(&all, ns) : 0;
        each->filled_ns = share < 0 ? GW_UNKNOWN : gw_min(gw_scale(ns, share), each->time_ns[GW_TIME_KERNEL]);
        account->sum.filled_ns = gw_add_known(account->sum.filled_ns, each->filled_ns);
    }
}
