/* What is known about how a recorded run and its processes ended, and the warnings that follow from it. */
#pragma once

#include "trace/trace.h"

typedef struct {
    uint64_t id;
    uint32_t source;
    bool has_launcher, exited;
    int exit_status;
    uint64_t main_pid;
    int write_error;                      /* The errno that stopped a recorder, or 0. */
    int64_t processes, unclosed_children; /* Files of recorders, and those of children that have no last record. */
    int64_t unfinished, failed, untimed, dropped;
    bool explained; /* A recorder or the launcher has said why something was not recorded. */
    gw_name bypass;
} gw_recorded_run;

void gw_warn_about_run(gw_trace *trace, const gw_recorded_run *run);
