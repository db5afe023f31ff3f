#include "base/temporary.h"

#include <stdio.h>
#include <stdlib.h>

bool gw_make_temporary_folder(char *path, size_t size) {
    const char *parent = getenv("TMPDIR");
    snprintf(path, size, "%s/gpuwhy-XXXXXX", parent && *parent ? parent : "/tmp");
    return mkdtemp(path) != NULL;
}
