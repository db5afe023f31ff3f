#include "rules/suspects.h"

#include <math.h>

static bool is_suspect(const gw_case *self, gw_suspicion suspicion, const gw_op *op, double *fixed_ns) {
    *fixed_ns = (double)gw_op_time(op);
    return op->kind == GW_OP_KERNEL && gw_window_touches(self->evidence->window, op->start, op->end) &&
           suspicion(self, op, fixed_ns);
}

gw_suspects gw_find_suspects(const gw_case *self, gw_suspicion suspicion, bool changes_work, gw_finding *finding) {
    const gw_trace *trace = self->trace;
    gw_tally kernels = {0};
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const gw_op *op = &trace->ops.at[i];
        double fixed_ns, time = (double)gw_op_time(op);
        if (!is_suspect(self, suspicion, op, &fixed_ns))
            continue;
        int64_t inside = gw_window_part(self->evidence->window, op->start, op->end);
        uint32_t row = gw_tally_add(&kernels, op->name, inside, i);
        if (row != GW_NONE && gw_op_time(op) > gw_op_time(&trace->ops.at[kernels.rows.at[row].example]))
            kernels.rows.at[row].example = i;
        double least = changes_work ? 0 : time * gw_share_of_ceiling(self->evidence->ratings, op) / 0.9;
        if (time > 0)
            gw_cut(self->replay, gw_op_end(trace, i),
                   gw_scale(inside, 1 - fmax(fmax(fixed_ns, least), 5 * GW_US) / time));
    }
    uint32_t names = kernels.rows.count;
    gw_tally_row top = gw_tally_close(self, &kernels);
    if (top.count == 0)
        return (gw_suspects){0};
    const gw_op *example = &trace->ops.at[top.example];
    finding->where = gw_place(self, example->call);
    finding->example = top.example + 1;
    return (gw_suspects){example,
                         top.count,
                         top.ns,
                         kernels.ns / self->evidence->account->device_count,
                         gw_kernel_words(self, example->name),
                         names > 1 && kernels.ns - top.ns > top.ns / 20
                             ? gw_say(self, " The same holds for %s, with %s.",
                                      gw_counted(names - 1, "other kernel").text,
                                      gw_time_words(kernels.ns - top.ns).text)
                             : ""};
}

bool gw_is_tunable(const gw_case *self, const gw_op *op) {
    const gw_ratings *ratings = self->evidence->ratings;
    return gw_op_time(op) >= GW_LEAST_TUNABLE && !(gw_rating_of(ratings, op)->flags & GW_RATED_BESIDE_OTHERS) &&
           gw_share_of_ceiling(ratings, op) < (gw_is_from_library(self, op) ? 0.5 : 0.7);
}

bool gw_is_from_library(const gw_case *self, const gw_op *op) {
    return gw_rating_of(self->evidence->ratings, op)->flags & GW_RATED_LIBRARY;
}

const char *gw_standing_words(const gw_case *self, gw_suspicion suspicion, const gw_op *example) {
    const gw_trace *trace = self->trace;
    gw_standing standing = {0};
    double unused;
    for (const gw_op *op = trace->ops.at; self->worded && op < trace->ops.at + trace->ops.count; op++)
        if (op->name == example->name && is_suspect(self, suspicion, op, &unused))
            gw_standing_add_launch(&standing, self->evidence->ratings, op, gw_op_time(op));
    gw_kernel_verdict verdict = gw_verdict_on(&standing, 0);
    bool computes = verdict.bound == GW_BOUND_COMPUTE;
    gw_words (*rate)(double) = computes ? gw_flops_words : gw_bandwidth_words;
    return gw_say(self, "%s, %s of the %s%s (%s, %s)", rate(verdict.rate).text, gw_percent_words(verdict.share).text,
                  computes ? "peak for " : "memory bandwidth", computes ? gw_precision_label(verdict.units) : "",
                  rate(verdict.ceiling.rate).text, gw_origin_words(verdict.ceiling.origin));
}

void gw_show_if_large(const gw_case *self, const gw_findings *earlier, gw_finding *finding) {
    (void)earlier;
    finding->shown = finding->saving_ns >= gw_max(1, self->length * 3 / 100);
}
