/* The least time that a piece of work can take on a card. */
#pragma once

#include "model/card.h"
#include "model/work.h"

typedef enum { GW_BOUND_UNKNOWN, GW_BOUND_MEMORY, GW_BOUND_COMPUTE, GW_BOUND_LINK } gw_limit;

/* "memory", "compute", "link" or NULL. */
const char *gw_limit_key(gw_limit limit);

/* The units that the job can use on this card, or GW_NO_PRECISION if their rate is unknown. */
int gw_units_for(const gw_card *card, const gw_job *job);

/* A time that is unknown is negative. */
typedef struct {
    double compute_ns, memory_ns; /* With every byte going to or from the card's memory. */
    int units;
    bool fits_cache;
} gw_roofline;

gw_roofline gw_roofline_of(const gw_card *card, const gw_job *job);

/* A run of that work, set against its limit. */
typedef struct {
    gw_limit bound;
    double floor_ns;
    gw_ceiling ceiling;
} gw_floor;

/* The bound is unknown if a ceiling that might bind is, or if the data may have come from the cache. */
gw_floor gw_floor_of(const gw_card *card, const gw_job *job, double ns);
