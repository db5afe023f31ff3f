/* The folder that a run is recorded into, and the launcher's own file in it. */
#pragma once

#include "trace/rank.h"
#include "trace/trace.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX]; /* Absolute, because the program may change its directory. */
    char launcher_file[PATH_MAX + 32];
    uint64_t run;
    gw_rank rank;
    bool temporary, created;
} gw_folder;

/* Claims `path`, or makes a temporary folder if that is NULL. A folder that holds a recording is refused. One of
 * several ranks claims a folder of its own inside it. */
gw_status gw_folder_open(const char *path, gw_folder *folder, gw_error *error);

/* These append to the launcher's file. If they cannot, reading the recording will say that it is incomplete. */
void gw_folder_note_program(const gw_folder *folder, int pid, const char *program);
void gw_folder_note(const gw_folder *folder, const char *message);
void gw_folder_note_exit(const gw_folder *folder, int wait_status, int64_t cpu_ns);

/* Stores the call sites that reading the recording looked up, so that they outlast a rebuild of the program. */
void gw_folder_keep_sites(const gw_folder *folder, const gw_trace *trace);

/* Removes the recording, and the folder if it was made for it. */
void gw_folder_discard(const gw_folder *folder);
