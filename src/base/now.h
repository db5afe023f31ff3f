#pragma once

#include "base/basics.h"

#include <time.h>

static inline int64_t gw_monotonic_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * GW_SECOND + time.tv_nsec;
}
