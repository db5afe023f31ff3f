/* Sorts the paths that a user gives into parts, each of which is read by itself: a rank's trace, or a recording. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef struct {
    const char *path;
    bool in_folder; /* The user did not name it, so it may be no trace at all. */
} gw_input_file;

typedef struct {
    const char *label;
    const gw_input_file *files;
    uint32_t count;
} gw_part;

typedef struct {
    gw_arena arena;
    GW_ARRAY(gw_input_file) files;
    GW_ARRAY(gw_part) parts;
    const char *title;
    int64_t bytes; /* GW_UNKNOWN if there is a pipe among them. */
} gw_inputs;

/* Takes files, folders and "-". The inputs are freed even after a failure. */
gw_status gw_list_inputs(const char *const *paths, size_t count, gw_inputs *inputs, gw_error *error);
void gw_inputs_free(gw_inputs *inputs);

/* Whether a file that could not be read looks by its name as if it should have been a trace. */
bool gw_is_named_like_trace(const char *path);
