/* A run on other cards. */
#pragma once

#include "analyze/other_card.h"

#include <stdio.h>

enum { GW_MAX_TARGETS = 32 };

/* The window's length there. It is GW_UNKNOWN if it cannot be told. */
typedef struct {
    int64_t ns[GW_LIKELY + 1]; /* By gw_luck. */
    int64_t fixed_ns;          /* With the findings of the total fixed as well. */
    gw_hold bottleneck;
    double bottleneck_share;
} gw_prediction;

typedef struct {
    gw_prediction on[GW_MAX_TARGETS];
    gw_footprint footprint;
} gw_predictions;

struct gw_report;

/* Replays the run on each of the options' targets. */
void gw_predict(struct gw_report *report);

/* Why no prediction can be made, or NULL. */
const char *gw_prediction_fault(struct gw_report *report);

void gw_write_prediction_text(const struct gw_report *report, bool colour, FILE *out);
void gw_write_prediction_json(const struct gw_report *report, FILE *out);
