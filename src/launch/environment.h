#pragma once

#include "launch/folder.h"

/* Sets the variables through which the loaders and drivers of the program will load the recorders. */
gw_status gw_set_environment(const gw_folder *folder, bool library_calls, gw_error *error);
