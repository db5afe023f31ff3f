/* The size of a long job's next slice. */
#pragma once

#include "base/basics.h"

/* A zeroed one, with a budget, starts at one unit. */
typedef struct {
    int64_t budget_ns;
    double units, ns; /* Of the latest slice that was measured. */
    bool full;        /* Time has been seen to grow with size, so the device has no idle part left. */
    double next;
} gw_slicer;

void gw_slicer_learn(gw_slicer *slicer, double units, double ns);
