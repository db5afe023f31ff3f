/* Two runs side by side, with the saving that was predicted beside the one achieved. */
#pragma once

#include "base/units.h"
#include "report/report.h"
#include "report/sentences.h"

/* Times are for each step if both runs have steps, and for each device. GW_UNKNOWN where a run has no such item. */
typedef struct {
    const char *name;
    int64_t ns[2], count[2];
} gw_diff_row;

typedef struct {
    uint32_t rule;
    bool found[2];
    int64_t saving_ns[2];
    const char *status;
} gw_diff_finding;

enum { GW_BEFORE, GW_AFTER };

typedef struct {
    const gw_report *reports[2];
    bool per_step;
    bool cut_alike; /* Two captures of one length with different amounts of work: their length says nothing. */
    int64_t wall_ns[2], startup_ns[2];
    int64_t achieved_ns;  /* Negative if the second run is slower. */
    int64_t predicted_ns; /* For the findings that were fixed, or GW_UNKNOWN if none was. */
    gw_diff_row categories[GW_TIME_KINDS];
    GW_ARRAY(gw_diff_row) kernels; /* The largest change first. */
    gw_diff_finding findings[GW_RULES];
    uint32_t finding_count;
    const char *warnings[4];
    uint32_t warning_count;
} gw_diff;

/* The diff refers to the reports, and is freed even after a failure. */
gw_status gw_diff_make(gw_report *before, gw_report *after, gw_diff *diff, gw_error *error);
void gw_diff_free(gw_diff *diff);

gw_sentences gw_diff_words(const gw_diff *diff);

/* From before to after, with its sign. */
gw_words gw_change_words(const int64_t *ns);

/* Whether either run has enough of this time for a line. */
bool gw_diff_shows(const gw_diff *diff, gw_time_kind kind);

void gw_write_diff_text(const gw_diff *diff, bool colour, FILE *out);
void gw_write_diff_json(const gw_diff *diff, FILE *out);
