/* A stopwatch figure, set against a card's limits and carried to other cards. */
#pragma once

#include "model/forecast.h"
#include "model/workload.h"

typedef struct {
    gw_workload workload;
    gw_card card;
    double ns;            /* Negative if it was not timed. */
    int64_t upload_bytes; /* Copied to the card within that time. */
} gw_question;

/* The least time that each resource needs, and the greatest of them. What is unknown is negative. */
typedef struct {
    gw_roofline roof;
    double link_ns, floor_ns;
    gw_limit bound;
    bool cached; /* Memory would bind, but the data fit in the cache, whose speed is unknown. */
} gw_limits;

typedef enum {
    GW_NOT_JUDGED, /* It was not timed, or a ceiling that it may have broken is unknown. */
    GW_POSSIBLE,
    GW_IMPOSSIBLE,
} gw_possibility;

typedef struct {
    gw_job job;
    bool needs_matrix_units; /* The time is only possible with them, so `job` has their precision. */
    gw_limits limits;
    gw_possibility possibility;
    gw_limit broken; /* The ceiling that an impossible time exceeds the most. */
    double share;    /* The floor over the time, or negative. */
    gw_forecast expected;
} gw_estimate;

gw_estimate gw_estimate_of(const gw_question *question);

typedef struct {
    gw_limits limits;
    gw_forecast whole, kernel; /* With and without the upload. */
    bool from_time;            /* Scaled from the time given, and not from the data sheet alone. */
    double baseline_ns;        /* What speed-ups are measured against, or negative. */
} gw_estimate_on;

gw_estimate_on gw_estimate_on_card(const gw_question *question, const gw_estimate *estimate, const gw_card *card);

double gw_limit_ns(const gw_limits *limits, gw_limit limit);
gw_ceiling gw_limit_ceiling(const gw_card *card, const gw_limits *limits, gw_limit limit);

/* Whether a named workload's operands are known to exceed the card's memory. */
bool gw_exceeds_memory(const gw_workload *workload, const gw_card *card);
