/* Finds the user's own code among Python frames, which PyTorch writes as "FILE(LINE): FUNCTION". */
#pragma once

#include "base/intern.h"

/* The first frame of a list separated by ';' that is not in PyTorch or Python itself, as "FUNCTION(), FILE:LINE".
 * Gives 0 if there is none. */
gw_name gw_user_frame(gw_names *names, const char *frames);
