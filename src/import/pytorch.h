/* Reads the JSON that PyTorch's profiler (Kineto) writes. */
#pragma once

#include "base/input.h"
#include "trace/trace.h"

gw_status gw_read_pytorch(gw_trace *trace, gw_input *input, const char *label, gw_error *error);
