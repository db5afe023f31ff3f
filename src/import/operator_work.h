#pragma once

#include "trace/trace.h"

/* Gives a finished trace's operators their work, where their shapes tell it. False when memory runs out. */
bool gw_count_operators(gw_trace *trace);
