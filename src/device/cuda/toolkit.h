/* Finds a library of the CUDA toolkit. */
#pragma once

#include "base/basics.h"

/* Offers each copy of libNAME of major version 11 to `newest` until one is accepted, and gives that, or NULL. If the
 * variable is set, only the file that it names is offered. */
void *gw_open_toolkit_library(const char *name, const char *variable, int newest,
                              bool (*accept)(void *library, void *context), void *context);
