/* What compile.sh makes of a kernel, under the name emulated_KERNEL. */
#pragma once

#include <stddef.h>

typedef struct {
    void (*run)(const unsigned *grid, const unsigned *block, void **arguments);
    size_t count, bytes[64];
} emulated_kernel;
