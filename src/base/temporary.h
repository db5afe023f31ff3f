#pragma once

#include "base/basics.h"

/* Makes a private folder in TMPDIR. If it cannot, errno is set and `path` says what was tried. */
bool gw_make_temporary_folder(char *path, size_t size);
