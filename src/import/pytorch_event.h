/* Turns one scanned Kineto event into a call, an operation or a span. */
#pragma once

#include "base/json_scan.h"
#include "import/capture.h"

typedef struct {
    gw_capture capture;
    gw_map places, needs; /* By the hash of a stack, and by the name of an operator. */
    int64_t known;        /* Events in a category that PyTorch writes. */
    int64_t others;       /* All other events. */
    int64_t nameless;     /* Events that are timed but have no category. */
} gw_pytorch_events;

void gw_add_pytorch_event(gw_pytorch_events *events, const gw_json_scanner *scanned);
