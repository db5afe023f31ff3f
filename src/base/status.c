#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

const char *gw_status_text(gw_status status) {
    static const char *const texts[] = {
        [GW_OK] = "success",
        [GW_ERROR_MEMORY] = "out of memory",
        [GW_ERROR_IO] = "input or output failed",
        [GW_ERROR_FORMAT] = "unknown or damaged format",
        [GW_ERROR_LIMIT] = "beyond a limit",
        [GW_ERROR_ARGUMENT] = "invalid argument",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

const char *gw_version(void) {
    return GW_VERSION;
}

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
