/* Reads the files that `gpuwhy run` leaves. */
#pragma once

#include "base/input.h"
#include "trace/trace.h"

/* What the files of one or more runs share. */
typedef struct gw_recordings gw_recordings;

/* NULL when memory runs out. */
gw_recordings *gw_recordings_new(gw_trace *trace);

gw_status gw_read_recording(gw_recordings *all, gw_input *input, const char *label, gw_error *error);

/* Warns about runs that are incomplete or empty, and releases `recordings`. */
void gw_recordings_finish(gw_recordings *all);
