/* Statuses and messages. Include <gpuwhy/gpuwhy.h> for the whole library. */
#ifndef GPUWHY_STATUS_H
#define GPUWHY_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#define GW_API __attribute__((visibility("default")))

/* The values are stable: new ones are only appended. */
typedef enum gw_status {
    GW_OK = 0,
    GW_ERROR_MEMORY = 1,
    GW_ERROR_IO = 2,
    GW_ERROR_FORMAT = 3,
    GW_ERROR_LIMIT = 4,
    GW_ERROR_ARGUMENT = 5,
    GW_ERROR_UNAVAILABLE = 6, /* This machine or device lacks what was asked for. */
    GW_ERROR_BUILD = 7,       /* A kernel does not compile. The message holds the compiler's log. */
    GW_ERROR_DEVICE = 8,      /* The driver or the device failed. */
    GW_ERROR_CANCELLED = 9,
} gw_status;

/* A few words for any status. Never NULL. */
GW_API const char *gw_status_text(gw_status status);

/* The cause of this thread's latest failure, valid until its next one. Never NULL. */
GW_API const char *gw_last_error(void);

/* The library's version, as "MAJOR.MINOR.PATCH". */
GW_API const char *gw_version(void);

#ifdef __cplusplus
}
#endif

#endif
