/* Names the causes of lost time, and prices each by replaying the run with its fix. */
#pragma once

#include "analyze/account.h"
#include "analyze/replay.h"
#include "analyze/totals.h"

enum { GW_RULES = 22 };

/* A set of rules: bit i stands for rule i. */
typedef uint32_t gw_rule_set;

typedef struct {
    uint32_t rule;
    int64_t saving_ns, low_ns, high_ns; /* GW_UNKNOWN for a warning, or if it is unpriced. */
    const char *where;                  /* Or NULL. */
    const char *evidence, *advice;
    uint32_t part;    /* In a merged report: the one whose words these are. */
    uint32_t example; /* One more than the index of an operation that shows it, in the trace of its own part; or 0. */
    bool notable;     /* It is shown however little it saves. */
    bool guess;       /* The trace suggests it but cannot confirm it, so it stays out of the total. */
    bool unpriced;    /* The trace gives nothing to base a saving on. */
    bool secondary;   /* It is often a mere symptom of a larger finding, and is then not shown. */
    bool shown;
} gw_finding;

/* What the rules examine. */
typedef struct {
    const gw_trace *trace;
    const gw_causes *causes;
    const gw_window *window;
    const gw_account *account;
    const gw_totals *totals;
    gw_replay *replay;
    gw_arena *arena;
    const gw_ratings *ratings;
} gw_evidence;

typedef struct {
    gw_finding at[GW_RULES]; /* Those that are shown, then the rest; each with the largest saving first. */
    uint32_t count, shown;
    int64_t total_saving_ns; /* Or GW_UNKNOWN. */
    gw_rule_set in_total;
} gw_findings;

/* Without `trusted`, too much of the trace is unexplained to price anything. Memory that runs out marks the arena. */
void gw_find(const gw_evidence *evidence, bool trusted, bool all, gw_findings *findings);

/* Adds the findings that compare devices or ranks, which need only the accounts. gw_find ends with this. */
void gw_compare_devices(const gw_evidence *evidence, bool trusted, bool all, gw_findings *findings);

/* Whether the accounts cover a whole job of several ranks. Only then can waiting be told from transferring. */
bool gw_has_all_ranks(const gw_evidence *evidence);

/* Puts a finding in its place by rank, instead of any earlier one of its rule. */
void gw_add_finding(gw_findings *findings, const gw_finding *finding);

/* The rules whose findings belong in the total. */
gw_rule_set gw_counted_rules(const gw_findings *findings);

/* What one replay with all of these fixes saves. */
int64_t gw_saving_of(const gw_evidence *evidence, gw_rule_set rules);

/* Leaves the replay with the edits of these fixes, and no others. */
void gw_edit_fixes(const gw_evidence *evidence, gw_rule_set rules);

const char *gw_rule_code(uint32_t rule);

/* Whether the rule edits the replay, and does not only compare accounts. */
bool gw_is_replayed(uint32_t rule);

/* The rule with this code, or GW_NONE. */
uint32_t gw_rule_named(const char *code, size_t length);

/* The rule's finding, or NULL. */
const gw_finding *gw_finding_of(const gw_findings *findings, uint32_t rule);
