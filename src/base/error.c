#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

void gw_error_set(gw_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses va_start when it inlines this function. */
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void gw_error_prefix(gw_error *error, const char *subject) {
    gw_error cause = *error;
    gw_error_set(error, "%.500s: %s", subject, cause.message);
}
