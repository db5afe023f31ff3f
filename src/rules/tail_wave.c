/* Launches of a few waves of blocks, of which the last is mostly empty. */
#include "rules/suspects.h"

static double efficiency(int64_t blocks, int64_t at_once) {
    return gw_share(blocks, (int64_t)gw_groups((size_t)blocks, (size_t)at_once)) / (double)at_once;
}

/* A CPU's thread runs one work-group at a time. */
static int64_t wave_of(const gw_case *self, const gw_op *op, gw_geometry grid) {
    bool cpu = self->trace->devices.at[op->device].type == GW_DEVICE_CPU;
    return gw_min(grid.multiprocessors, INT32_MAX) * (cpu ? 1 : gw_occupancy_at(self->evidence->ratings, op).blocks);
}

/* Blocks run faster in a thin last wave, so only the imbalance between multiprocessors is sure to be lost. A library
 * kernel whose work is unknown may be near its ceiling. */
static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    if (!gw_is_tunable(self, op) || (gw_is_from_library(self, op) && !gw_rating_of(self->evidence->ratings, op)->bound))
        return false;
    gw_geometry grid = gw_geometry_of(self->evidence->ratings, op);
    int64_t wave = grid.chosen_by_driver ? 0 : wave_of(self, op, grid);
    if (wave <= 0 || grid.blocks <= wave || efficiency(grid.blocks, wave) > 0.75)
        return false;
    double sure = efficiency(grid.blocks, grid.multiprocessors), most = efficiency(grid.blocks, wave);
    *fixed_ns = (double)gw_op_time(op) * gw_by_bound(self, 1, (2 * sure + most) / 3, most);
    return true;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    gw_geometry grid = gw_geometry_of(self->evidence->ratings, found.example);
    int64_t wave = gw_max(1, wave_of(self, found.example, grid));
    finding->evidence =
        gw_say(self, "%s takes %s with %s, of which %s run at once. Its last wave is %s full.%s", found.name,
               gw_time_words(found.ns).text, gw_counted(grid.blocks, "block").text, gw_count_words(wave).text,
               gw_percent_words(gw_share(grid.blocks % wave, wave)).text, found.others);
    finding->advice = gw_is_from_library(self, found.example)
                          ? "It is a library's kernel: try a slightly smaller or a larger batch, or other sizes."
                          : gw_say(self,
                                   "Launch a multiple of %s blocks and loop over the work in each, or launch many more "
                                   "and smaller ones.",
                                   gw_count_words(wave).text);
    finding->guess = true;
    return true;
}

const gw_rule GW_TAIL_WAVE = {.code = "tail-wave", .examine = examine, .conclude = gw_show_if_large};
