/* Kernels of which a multiprocessor holds too few threads to hide the memory's delay. */
#include "rules/suspects.h"

/* Libraries trade occupancy for registers on purpose. A grid that fits at once is limited by its own size. */
static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    const gw_ratings *ratings = self->evidence->ratings;
    (void)fixed_ns;
    if (!gw_is_tunable(self, op) || gw_is_from_library(self, op) || gw_share_of_ceiling(ratings, op) >= 0.5)
        return false;
    gw_occupancy held = gw_occupancy_at(ratings, op);
    gw_geometry grid = gw_geometry_of(ratings, op);
    return held.blocks > 0 && held.occupancy <= 0.26 && grid.block >= GW_WARP && grid.multiprocessors > 0 &&
           grid.blocks / held.blocks > grid.multiprocessors;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    const gw_shape *shape = &self->trace->shapes.at[found.example->shape];
    gw_occupancy held = gw_occupancy_at(self->evidence->ratings, found.example);
    const char *cause = held.limiter == GW_BY_REGISTERS
                            ? gw_say(self, "each thread has %s", gw_counted(shape->registers, "register").text)
                        : held.limiter == GW_BY_SHARED_MEMORY ? gw_say(self, "each block has %s of shared memory",
                                                                       gw_size_words(shape->shared_memory).text)
                                                              : "its blocks are small";
    finding->evidence =
        gw_say(self, "%s takes %s at an occupancy of at most %s, because %s.%s", found.name,
               gw_time_words(found.ns).text, gw_percent_words(held.occupancy).text, cause, found.others);
    finding->advice = gw_say(
        self, "If it waits for memory, %s. A kernel with many independent loads in each thread may lose nothing.",
        held.limiter == GW_BY_REGISTERS       ? "cap the registers with __launch_bounds__, or split the kernel"
        : held.limiter == GW_BY_SHARED_MEMORY ? "use smaller tiles, or more threads for each tile"
                                              : "use blocks of 128 threads or more");
    finding->guess = finding->unpriced = true;
    finding->notable = found.all_ns >= self->length / 4;
    return true;
}

const gw_rule GW_LOW_OCCUPANCY = {.code = "low-occupancy", .examine = examine};
