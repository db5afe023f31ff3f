/* Failures in libgpuwhy, whose message is kept for the calling thread. */
#pragma once

#include "base/status.h"

/* The arguments may include gw_last_error(). */
void gw_set_last_error(const char *format, ...) GW_PRINTF(1, 2);

/* A user's callback may fail with a message of ours, or with none. The second function tells which, given what the
 * first said before the call, and gives the message or else the status's words. */
unsigned gw_failure_count(void);
const char *gw_cause_since(unsigned before, gw_status status);

#define GW_REFUSE(status, ...) (gw_set_last_error(__VA_ARGS__), (status))
#define GW_OUT_OF_MEMORY() GW_REFUSE(GW_ERROR_MEMORY, "out of host memory")
