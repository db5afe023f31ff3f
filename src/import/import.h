/* Reads recordings and other tools' traces, telling them apart by content. */
#pragma once

#include "base/input.h"
#include "trace/trace.h"

/* Told how far reading has come. `total` is GW_UNKNOWN for a pipe. */
typedef struct {
    void (*show)(void *context, int64_t done, int64_t total);
    void *context;
} gw_import_progress;

/* Reads files, folders and "-" into one finished trace, which the caller frees even after a failure. */
gw_status gw_import(const char *const *paths, size_t count, gw_import_progress progress, gw_trace *trace,
                    gw_error *error);
