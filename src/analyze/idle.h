/* Gives each stretch in which a device is idle its cause. docs/accounting.md states the rules. */
#pragma once

#include "analyze/window.h"

typedef enum {
    GW_TIME_KERNEL,
    GW_TIME_COMMUNICATION,
    GW_TIME_COPY,
    GW_TIME_SETUP,
    GW_TIME_ALLOCATION,
    GW_TIME_LAUNCH,
    GW_TIME_SYNC,
    GW_TIME_HOST,
    GW_TIME_TRACER,
    GW_TIME_UNEXPLAINED,
    GW_TIME_KINDS
} gw_time_kind;

/* What a stretch was spent on. Equal texts are the same pointer. */
typedef struct {
    const char *what;
    gw_name where;
    gw_name before; /* For host code that is known only by a call: the one that it is in, or that follows it. */
} gw_activity;

typedef enum {
    GW_IDLE_PLAIN,
    GW_IDLE_UNSEEN,   /* The input does not cover it, so it says nothing about the program. */
    GW_IDLE_SUSPECT,  /* Something was waited for that the input does not show. */
    GW_IDLE_REPEATED, /* Set-up that was done before. */
} gw_idle_note;

typedef struct {
    int64_t start, end;
    int64_t gap_end; /* When the device next works. */
    gw_time_kind kind;
    gw_idle_note note;
    gw_activity activity;
} gw_idle;

/* What the causes are looked up in, made once for a trace. */
typedef struct {
    const gw_trace *trace;
    uint32_t *trigger;      /* For each operation: its launch, or the later call that let it start. */
    int64_t *ready;         /* For each operation: when those it is known to wait for had ended. */
    gw_window *busy;        /* For each source: when any of its devices worked. */
    gw_window *lost;        /* For each source: the launches whose work is missing. */
    uint32_t *first_thread; /* For each source: the one that makes the first call. */
} gw_causes;

bool gw_causes_make(const gw_trace *trace, gw_arena *arena, gw_causes *causes);

/* Visits the idle time of the device with this index, from 0 to the trace's end, in order and without overlap. */
void gw_walk_idle(const gw_causes *causes, uint32_t index, void (*visit)(void *context, const gw_idle *idle),
                  void *context);

/* What code runs in `span`, which may be NULL, on the way to the call `next`, which may be too. */
gw_activity gw_host_activity(const gw_trace *trace, uint32_t thread, const gw_span *span, const gw_call *next);

/* The activity as a phrase, without its place. */
const char *gw_activity_words(const gw_trace *trace, gw_activity activity, gw_arena *arena);

/* Whether it is the program's own code, which has no name but its place. */
bool gw_activity_is_code(gw_activity activity);

extern const char GW_DATA_LOADER[], GW_OTHER_RANKS[], GW_UNCOVERED[];
