/* Launches with too few blocks to use the device. */
#include "rules/suspects.h"

#include <math.h>

static bool suspicion(const gw_case *self, const gw_op *op, double *fixed_ns) {
    double time = (double)gw_op_time(op), fill = gw_is_tunable(self, op) ? gw_fill_of(self->evidence->ratings, op) : -1;
    if (fill <= 0 || fill > (gw_is_from_library(self, op) ? 0.25 : 0.5))
        return false;
    *fixed_ns = gw_by_bound(self, time, time * sqrt(fill), time * fill);
    return true;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_suspects found = gw_find_suspects(self, suspicion, false, finding);
    if (!found.example)
        return false;
    gw_geometry grid = gw_geometry_of(self->evidence->ratings, found.example);
    bool opencl = self->api == GW_API_OPENCL;
    finding->evidence =
        gw_say(self, "%s takes %s with %s for %s, so %s of the device stands empty while it counts as busy.%s",
               found.name, gw_time_words(found.ns).text, gw_counted(grid.blocks, opencl ? "work-group" : "block").text,
               gw_counted(grid.multiprocessors, opencl ? "compute unit" : "multiprocessor").text,
               gw_percent_words(1 - gw_share(grid.blocks, grid.multiprocessors)).text, found.others);
    finding->advice =
        gw_is_from_library(self, found.example)
            ? "It is a library's kernel: give it a larger batch, or run several beside each other."
            : "If its work can be divided, launch several blocks for each multiprocessor, with less work in "
              "each. Otherwise run independent launches beside each other, on several queues.";
    finding->guess = true;
    return true;
}

const gw_rule GW_SMALL_GRID = {.code = "small-grid", .examine = examine, .conclude = gw_show_if_large};
