/* Gets NVIDIA's profilers' files into a form that SQLite can open, and hands them to their readers. */
#pragma once

#include "base/input.h"
#include "trace/trace.h"

#define GW_SQLITE_MAGIC "SQLite format 3"
#define GW_NSYS_REPORT_MAGIC "NVIDIA Tegra Profiler"

/* `input` is open on `path`, and is read only if that is a pipe or compressed. */
gw_status gw_read_sqlite(gw_trace *trace, const char *path, gw_input *input, const char *label, gw_error *error);

/* Exports the report with nsys, into a temporary folder. */
gw_status gw_read_nsys_report(gw_trace *trace, const char *path, const char *label, gw_error *error);
