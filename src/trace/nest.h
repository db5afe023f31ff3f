/* Works out which spans lie inside which. */
#pragma once

#include "trace/trace.h"

/* Needs spans and calls sorted. Fills in the segments, what spans inherit, and each call's span and site. */
void gw_nest_spans(gw_trace *trace);
