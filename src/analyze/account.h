/* Where each device's time went. */
#pragma once

#include "analyze/idle.h"

typedef struct {
    uint32_t device;
    int64_t kernels, span_ns, busy_ns; /* Over the whole input. */
    int64_t time_ns[GW_TIME_KINDS];    /* These add up to the window's length. */
    int64_t unseen_ns;                 /* The part of the unexplained time that the input does not cover. */
    int64_t filled_ns;  /* The kernels' time, weighted by the multiprocessors that they use; or GW_UNKNOWN. */
    int64_t message_ns; /* Idle in the steady state while the host waits for other ranks. */
    int64_t exchanges;  /* Collective kernels, and such waits. */
    int64_t steady_start, steady_end;
    int64_t startup_ns, steady_length, steady_ns[GW_TIME_KINDS]; /* Within the window. */
} gw_device_account;

/* Idle time with one cause, over all devices. */
typedef struct {
    gw_time_kind kind;
    gw_idle_note note;
    gw_activity activity; /* It has a place only if most of the time was spent there. */
    int64_t total_ns, gaps, longest_ns;
    int64_t last_gap_end, last_gap_ns;
} gw_gap_group;

typedef struct {
    gw_device_account *devices; /* Those that did any work. */
    uint32_t device_count;
    gw_device_account sum;
    GW_ARRAY(gw_gap_group) groups; /* The largest first. */
} gw_account;

/* False when memory runs out. */
bool gw_account_make(const gw_causes *causes, const gw_window *window, gw_arena *arena, gw_account *account);
void gw_account_free(gw_account *account);

/* For putting accounts together. Groups with one key are one group. */
void gw_account_include(gw_device_account *sum, const gw_device_account *device);
uint64_t gw_group_key(gw_time_kind kind, gw_idle_note note, gw_activity activity);
bool gw_account_sort(gw_account *account);

/* The steady state without the time that is spent on other ranks. */
static inline int64_t gw_own_time(const gw_device_account *account) {
    return account->steady_length - account->steady_ns[GW_TIME_COMMUNICATION] - account->message_ns;
}

/* That of the device which has the most. */
static inline int64_t gw_most_own_time(const gw_account *account) {
    int64_t most = 0;
    for (uint32_t i = 0; i < account->device_count; i++)
        most = gw_max(most, gw_own_time(&account->devices[i]));
    return most;
}

/* The name that JSON uses, and the one that people read. */
const char *gw_time_key(gw_time_kind kind);
const char *gw_time_label(gw_time_kind kind);

struct gw_ratings;

/* Sets each `filled_ns`. */
void gw_account_fill(gw_account *account, const struct gw_ratings *ratings, const gw_window *window);
