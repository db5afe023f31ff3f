/* The time that a kernel would take on another card. docs/predicting.md gives the model and its errors. */
#pragma once

#include "model/roofline.h"

/* The range is meant to hold the truth four times in five. All three are negative if nothing can be said. */
typedef struct {
    double ns, low_ns, high_ns;
    gw_limit bound; /* On the other card. */
} gw_forecast;

/* From a time measured on `from`. The job is NULL if the kernel's work is unknown. */
gw_forecast gw_forecast_kernel(const gw_job *job, const gw_card *from, double ns, const gw_card *to);

/* Without a measured time: what a good library's kernel would take. */
gw_forecast gw_expect_kernel(const gw_job *job, const gw_card *card);
