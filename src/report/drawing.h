/* What the formats that show timelines keep of each part while it is read. */
#pragma once

#include "report/sketch.h"

/* A zeroed one is empty. */
typedef struct {
    gw_sketch sketch;
    FILE *spool;      /* For Perfetto: the events of several parts, until all of them have been read. */
    uint32_t numbers; /* Given to its processes and tracks so far. */
    int64_t arrows;
    gw_interval windows; /* From the first start of a part's window to the last end. */
    int spool_error;
} gw_drawing;

/* Watchers, whose context is a drawing. */
void gw_watch_for_html(void *drawing, const gw_report *part, uint32_t index, uint32_t count);
void gw_watch_for_perfetto(void *drawing, const gw_report *part, uint32_t index, uint32_t count);

/* Whether everything could be kept. */
gw_status gw_drawing_check(const gw_drawing *drawing, gw_error *error);
void gw_drawing_free(gw_drawing *drawing);

/* The Trace Event Format, with every call, span and operation. docs/html.md describes the tracks. */
void gw_write_report_perfetto(const gw_report *report, gw_drawing *drawing, FILE *out);

/* One part's events, each after a comma. */
void gw_put_trace_events(const gw_report *part, bool among_parts, gw_drawing *drawing, FILE *out);
