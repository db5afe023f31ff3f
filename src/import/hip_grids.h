#pragma once

#include "trace/trace.h"

/* Corrects a finished trace's grids that HIP gave in threads. False when memory runs out. */
bool gw_correct_hip_grids(gw_trace *trace);
