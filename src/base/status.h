/* Failures: a status for the caller and a message for the user. */
#pragma once

#include <gpuwhy/status.h>

#define GW_PRINTF(pattern, first) __attribute__((format(printf, pattern, first)))

typedef struct {
    char message[1024];
} gw_error;

void gw_error_set(gw_error *error, const char *format, ...) GW_PRINTF(2, 3);

/* Sets the message and yields the status. A macro, so that static analysis sees which status comes back. */
#define GW_FAIL(error, status, ...) (gw_error_set(error, __VA_ARGS__), (status))
#define GW_NO_MEMORY(error) GW_FAIL(error, GW_ERROR_MEMORY, "out of memory")

/* Puts "SUBJECT: " before the message. */
void gw_error_prefix(gw_error *error, const char *subject);
