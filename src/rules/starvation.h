/* What the host is doing while a device has nothing queued, in the steady state. */
#pragma once

#include "rules/rule.h"

typedef enum { GW_IN_LOADER, GW_IN_CODE, GW_IN_OPERATORS, GW_IN_ANYTHING } gw_host_work;

typedef struct {
    gw_host_work kind;
    int64_t idle_ns;              /* Of all kinds, for each device. */
    int64_t stretch_ns;           /* The mean at the place that is named. */
    const char *where, *evidence; /* The evidence is NULL if no device starves. */
    uint32_t example;             /* As in a finding. */
} gw_starvation;

/* Names the longest place of the preferred kind, or if there is none, of the kind that takes longest. */
gw_starvation gw_find_starvation(const gw_case *self, gw_host_work preferred);
