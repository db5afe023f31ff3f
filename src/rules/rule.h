/* What a rule is, and what it has to work with. */
#pragma once

#include "base/units.h"
#include "rules/findings.h"

/* Which end of a saving's range the edits are for. */
typedef enum { GW_LOW, GW_HIGH, GW_CENTRAL } gw_bound;

typedef struct {
    int64_t steady_start, last_launch;
} gw_source_facts;

typedef struct {
    const gw_evidence *evidence;
    const gw_trace *trace;
    const gw_graph *graph;
    gw_replay *replay;
    const gw_source_facts *sources;
    const bool *feeds; /* For each thread: whether it launches anything. */
    int64_t length;    /* Of the window, less what the input does not cover. */
    int64_t base;      /* The wall time with no edit, and without the recorder's own work. */
    gw_api api;
    gw_bound bound;
    bool worded; /* The finding's text will be read, so it is worth the work of writing. */
} gw_case;

typedef struct {
    const char *code;
    /* Edits the replay, words the finding, and says whether there is one. */
    bool (*examine)(const gw_case *self, gw_finding *finding);
    /* Optional: has the last word, once the saving and the findings of earlier rules are known. */
    void (*conclude)(const gw_case *self, const gw_findings *earlier, gw_finding *finding);
    /* In place of `examine`: sets the saving itself, from the accounts alone, and says whether to show it. */
    bool (*compare)(const gw_case *self, gw_finding *finding);
    bool warns;    /* It has no saving. */
    bool overlaps; /* Its fix lets the host work beside the device. */
} gw_rule;

extern const gw_rule GW_NEEDLESS_SYNC, GW_HIDDEN_SYNC, GW_HOST_BOUND, GW_TINY_KERNELS, GW_REPEATED_COPY,
    GW_SMALL_COPIES, GW_PAGEABLE_COPY, GW_REPEATED_BUILD, GW_ALLOCATION_CHURN, GW_SERIAL_COPIES, GW_ASYNC_TIMING,
    GW_WATCHDOG_RISK, GW_EXPOSED_COMMUNICATION, GW_RANK_IMBALANCE, GW_IDLE_DEVICE, GW_AT_CEILING, GW_BELOW_CEILING,
    GW_SLOW_FP64, GW_SMALL_GRID, GW_TAIL_WAVE, GW_BAD_BLOCK_SIZE, GW_LOW_OCCUPANCY;

/* Time and a count, added up by a key. A zeroed tally is empty. */
typedef struct {
    uint64_t key;
    int64_t count, ns;
    uint32_t example; /* The first index that was added with the key. */
} gw_tally_row;

typedef struct {
    gw_map ids;
    GW_ARRAY(gw_tally_row) rows;
    int64_t count, ns;
} gw_tally;

/* Gives the key's row number, or GW_NONE when memory runs out. */
uint32_t gw_tally_add(gw_tally *tally, uint64_t key, int64_t ns, uint32_t example);

/* Calls with one name and site have one key, under which the second function adds them. */
uint64_t gw_call_key(const gw_case *self, const gw_call *call);
uint32_t gw_tally_call(const gw_case *self, gw_tally *tally, uint32_t call, int64_t ns);

/* Releases the rows, and gives the one with the most time; its count is 0 if there is none. The sums remain. */
gw_tally_row gw_tally_close(const gw_case *self, gw_tally *tally);

/* Formatted text that lives as long as the report. */
const char *gw_say(const gw_case *self, const char *format, ...) GW_PRINTF(2, 3);

/* The call's place in the user's code, or NULL. */
const char *gw_place(const gw_case *self, uint32_t call);

/* Gives the finding the call's place, and as its example the thread's next operation, or else its last. */
void gw_point_at(const gw_case *self, uint32_t call, gw_finding *finding);

/* The operator that made the call, or else the call's own name. */
const char *gw_call_words(const gw_case *self, uint32_t call);
const char *gw_kernel_words(const gw_case *self, gw_name name);

/* "" if the row is all of the tally, or else a sentence that says how much of it the named place has. */
const char *gw_elsewhere(const gw_case *self, const gw_tally *tally, gw_tally_row top);

bool gw_in_window(const gw_case *self, const gw_call *call);

/* In the window, and after start-up. */
bool gw_is_steady(const gw_case *self, const gw_call *call);
bool gw_launches_follow(const gw_case *self, const gw_call *call);
bool gw_in_operator(const gw_case *self, const gw_call *call);

/* It returned late because the queue was full. */
bool gw_is_held_back(const gw_case *self, uint32_t call);

/* The first operation that the call launched, or NULL. */
static inline const gw_op *gw_op_of(const gw_case *self, const gw_call *call) {
    return call->op_count ? &self->trace->ops.at[call->op] : NULL;
}

static inline bool gw_is_upload(const gw_op *op) {
    return op && op->kind == GW_OP_COPY && op->direction == GW_TO_DEVICE;
}

static inline bool gw_crosses_link(const gw_op *op) {
    return op && op->kind == GW_OP_COPY && (op->direction == GW_TO_DEVICE || op->direction == GW_TO_HOST);
}

/* Whether it may bring data to the host. */
static inline bool gw_is_readback(const gw_op *op) {
    return op && op->kind == GW_OP_COPY &&
           (op->direction == GW_TO_HOST || op->direction == GW_MAP || op->direction == GW_MIGRATE ||
            op->direction == GW_WITHIN_HOST || op->direction == GW_DIRECTION_UNKNOWN);
}

/* The call is not made, or returns at once. */
void gw_drop_call(const gw_case *self, uint32_t call);

/* A wait is not made. Time in it that the trace does not explain stays. */
void gw_drop_wait(const gw_case *self, uint32_t call);

/* Picks the value for the bound in hand. */
static inline double gw_by_bound(const gw_case *self, double low, double central, double high) {
    return self->bound == GW_LOW ? low : self->bound == GW_HIGH ? high : central;
}

uint32_t gw_rule_index(const gw_rule *rule);
