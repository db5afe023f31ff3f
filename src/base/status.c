#include "base/status.h"

#include <stddef.h>

const char *gw_status_text(gw_status status) {
    static const char *const texts[] = {
        [GW_OK] = "success",
        [GW_ERROR_MEMORY] = "out of memory",
        [GW_ERROR_IO] = "input or output failed",
        [GW_ERROR_FORMAT] = "unknown or damaged format",
        [GW_ERROR_LIMIT] = "beyond a limit",
        [GW_ERROR_ARGUMENT] = "invalid argument",
        [GW_ERROR_UNAVAILABLE] = "not available here",
        [GW_ERROR_BUILD] = "a kernel does not compile",
        [GW_ERROR_DEVICE] = "the device failed",
        [GW_ERROR_CANCELLED] = "cancelled",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

const char *gw_version(void) {
    return GW_VERSION;
}
