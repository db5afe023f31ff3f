/* Looks addresses up in a program's files. */
#pragma once

#include "base/basics.h"

typedef struct gw_symbols gw_symbols;

typedef enum {
    GW_SYMBOL_NONE,
    GW_SYMBOL_FOUND,
    GW_SYMBOL_IN_HEADER, /* The code there belongs wholly to a system header, such as OpenCL's C++ bindings. */
} gw_symbol_result;

/* NULL if the file cannot be read. */
gw_symbols *gw_symbols_open(const char *path);

/* Describes the call that returns to `address` as "FUNCTION(), FILE:LINE", or as much of that as is known. */
gw_symbol_result gw_symbols_describe(gw_symbols *symbols, uint64_t address, char *place, size_t size);

void gw_symbols_close(gw_symbols *symbols);
