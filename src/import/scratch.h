/* A temporary database, which is removed however the process ends. SQLite and nsys both need it to have a name. */
#pragma once

#include "base/status.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char folder[PATH_MAX], file[PATH_MAX + 32];
    int hold; /* Or -1. If the process is killed, the file stays until all that inherited this have ended too. */
    pid_t janitor;
} gw_scratch_file;

/* Makes the folder, in which the file does not exist yet. */
gw_status gw_scratch_file_open(gw_scratch_file *scratch, gw_error *error);
void gw_scratch_file_remove(gw_scratch_file *scratch);
