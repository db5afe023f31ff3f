/* What the rules about single kernels share: they pick out launches, shorten them, and speak of the worst kernel. */
#pragma once

#include "rules/rule.h"

/* A shorter kernel's time is mostly its start and its end. */
#define GW_LEAST_TUNABLE (30 * GW_US)

/* Says whether a launch is a case, and may set the time that it would take with the fix. */
typedef bool (*gw_suspicion)(const gw_case *self, const gw_op *op, double *fixed_ns);

typedef struct {
    const gw_op *example; /* The longest such launch of the kernel with the most such time, or NULL if there is none. */
    int64_t launches, ns; /* Of that kernel. */
    int64_t all_ns;       /* Of all kernels, for each device. */
    const char *name;
    const char *others; /* "" or a sentence on the other kernels. */
} gw_suspects;

/* Sets the finding's place. No kernel is made faster than its ceiling allows, unless the fix `changes_work`. */
gw_suspects gw_find_suspects(const gw_case *self, gw_suspicion suspicion, bool changes_work, gw_finding *finding);

/* It ran alone, for long enough to tune, and is not known to be near its ceiling. */
bool gw_is_tunable(const gw_case *self, const gw_op *op);
bool gw_is_from_library(const gw_case *self, const gw_op *op);

/* "812 GB/s, 91% of this card's memory bandwidth (897 GB/s, data sheet)". */
const char *gw_standing_words(const gw_case *self, gw_suspicion suspicion, const gw_op *example);

/* A `conclude` for guesses that would be noise below 3% of the time. */
void gw_show_if_large(const gw_case *self, const gw_findings *earlier, gw_finding *finding);
