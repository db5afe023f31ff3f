/* Blocks that leave lanes of every warp unused. */
#include "base/text.h"
#include "rules/suspects.h"

#include <math.h>

enum { LEAST_THREADS = 1024, USEFUL_BLOCK = 16 };

static bool is_on_cpu(const gw_case *self, const gw_op *op) {
    return self->trace->devices.at[op->device].type == GW_DEVICE_CPU;
}

static int64_t warp_of(const gw_case *self, const gw_op *op) {
    return strstr(self->evidence->ratings->cards[op->device].name, "Instinct") ? 64 : GW_WARP;
}

static double lanes_used(int64_t block, int64_t warp) {
    return gw_share(block, (int64_t)gw_groups((size_t)block, (size_t)warp)) / (double)warp;
}

/* A CPU has no warps, but it calls each work-group by itself and fills its vectors from one. That is no loss if each
 * item has much to do, and loops over vectors of its own. */
static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    if (!gw_is_tunable(self, op) || gw_is_from_library(self, op))
        return false;
    gw_geometry grid = gw_geometry_of(self->evidence->ratings, op);
    if (grid.threads < LEAST_THREADS || (grid.chosen_by_driver && grid.block >= USEFUL_BLOCK))
        return false;
    if (is_on_cpu(self, op))
        return grid.block < 4 && gw_op_time(op) / grid.threads < 10 * GW_US;
    double used = lanes_used(grid.block, warp_of(self, op));
    *fixed_ns = (double)gw_op_time(op) * gw_by_bound(self, 1, sqrt(used), used);
    return used < 1;
}

static const char *fault_of(const gw_case *self, const gw_op *op, gw_geometry grid) {
    const char *unit = self->api == GW_API_OPENCL ? "work-groups" : "blocks";
    const char *cause = grid.chosen_by_driver
                            ? gw_say(self, "a global size of %s, which the driver can divide only into %s of %d",
                                     gw_count_words(grid.threads).text, unit, (int)grid.block)
                            : gw_say(self, "%s of %s", unit,
                                     gw_counted(grid.block, self->api == GW_API_OPENCL ? "item" : "thread").text);
    return is_on_cpu(self, op)
               ? gw_say(self, "%s. A CPU then cannot fill its vectors, and a GPU would leave most lanes unused", cause)
               : gw_say(self, "%s. Warps of %d then use %s of their lanes", cause, (int)warp_of(self, op),
                        gw_percent_words(lanes_used(grid.block, warp_of(self, op))).text);
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    finding->evidence =
        gw_say(self, "%s takes %s with %s.%s", found.name, gw_time_words(found.ns).text,
               fault_of(self, found.example, gw_geometry_of(self->evidence->ratings, found.example)), found.others);
    finding->advice = "Use blocks of 128 or 256, round the global size up to a multiple of that, and have the threads "
                      "beyond the end do nothing. libgpuwhy's gw_plan chooses such a grid for any device.";
    finding->guess = true;
    finding->unpriced = is_on_cpu(self, found.example);
    finding->notable = finding->unpriced && found.all_ns >= self->length / 20;
    return true;
}

const gw_rule GW_BAD_BLOCK_SIZE = {.code = "bad-block-size", .examine = examine};
