/* Small files, read and written whole, and the user's cache folder. On failure errno says why. */
#pragma once

#include "base/basics.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} gw_path;

/* The content of a regular file of at most `limit` bytes, followed by 32 zeroes, to be freed. Or NULL. */
char *gw_read_file(const char *path, size_t limit, size_t *size);

/* Makes the missing folders, and replaces the file in one step. */
bool gw_replace_file(const char *path, const void *data, size_t size);

/* `name` inside GPUWHY_CACHE, XDG_CACHE_HOME/gpuwhy or ~/.cache/gpuwhy. False if none is set. */
bool gw_cache_path(const char *name, gw_path *path);

/* The first line of a file of the kernel's, such as one in /sys, or "". */
const char *gw_read_line(const char *path, char *line, int size);
