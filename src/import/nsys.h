#pragma once

#include "import/database.h"

/* Adds an Nsight Systems export to the database's trace. Failures are left in the database's status. */
void gw_read_nsys(gw_database *database, const char *label);
