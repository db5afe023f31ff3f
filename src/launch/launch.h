/* Runs a program with the recorders injected. */
#pragma once

#include "launch/folder.h"

typedef struct {
    int wait_status;
    int start_error; /* The errno of a program that could not be started, or 0. */
} gw_outcome;

/* Waits for the program, passing on the signals that are sent to this process. It sets variables in the environment,
 * so it is for single-threaded callers. */
gw_status gw_run_program(char *const *command, const gw_folder *folder, bool library_calls, gw_outcome *outcome,
                         gw_error *error);
