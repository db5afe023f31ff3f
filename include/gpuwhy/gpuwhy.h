/* The public interface of libgpuwhy. */
#ifndef GPUWHY_H
#define GPUWHY_H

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
} gw_status;

/* A few words for any status. Never NULL. */
GW_API const char *gw_status_text(gw_status status);

/* The library's version, as "MAJOR.MINOR.PATCH". */
GW_API const char *gw_version(void);

#ifdef __cplusplus
}
#endif

#endif
