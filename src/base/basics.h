/* Integer helpers and constants that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GW_COUNT(array) (sizeof(array) / sizeof *(array))

/* No such index. */
#define GW_NONE UINT32_MAX
/* A time, size or count that the input does not give. */
#define GW_UNKNOWN ((int64_t)-1)

#define GW_US ((int64_t)1000)
#define GW_MS ((int64_t)1000000)
#define GW_SECOND ((int64_t)1000000000)
#define GW_KIB ((int64_t)1024)
#define GW_MIB ((int64_t)1048576)

static inline int64_t gw_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static inline int64_t gw_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}
static inline size_t gw_least(size_t a, size_t b) {
    return a < b ? a : b;
}
static inline size_t gw_most(size_t a, size_t b) {
    return a > b ? a : b;
}
static inline int64_t gw_clamp(int64_t value, int64_t low, int64_t high) {
    return gw_max(low, gw_min(value, high));
}

/* Adds two amounts that are not negative, stopping at the largest value: damaged input must not wrap a total. */
static inline int64_t gw_add(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static inline int64_t gw_add_known(int64_t a, int64_t b) {
    return a == GW_UNKNOWN || b == GW_UNKNOWN ? GW_UNKNOWN : gw_add(a, b);
}

/* How many groups of `size` hold `count` items. */
static inline size_t gw_groups(size_t count, size_t size) {
    return count / size + (count % size != 0);
}

static inline int64_t gw_scale(int64_t value, double factor) {
    double product = (double)value * factor;
    return product >= 4e18 ? (int64_t)4e18 : product <= -4e18 ? (int64_t)-4e18 : (int64_t)product;
}

static inline double gw_share(int64_t part, int64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

static inline int64_t gw_overlap(int64_t start, int64_t end, int64_t other_start, int64_t other_end) {
    return gw_max(0, gw_min(end, other_end) - gw_max(start, other_start));
}
