#pragma once

#include "import/database.h"

/* Adds an nvprof database to the database's trace. Failures are left in the database's status. */
void gw_read_nvprof(gw_database *database, const char *label);
