/* Turns recorded stacks into places in the user's code. */
#pragma once

#include "import/symbols.h"
#include "trace/trace.h"

typedef struct {
    gw_name path;
    gw_module_record record;
} gw_module;

typedef struct {
    gw_trace *trace;
    gw_map by_stack; /* From a stack's hash to its site. Sites that a recording stores are put here first. */
    gw_map by_file;
    GW_ARRAY(gw_symbols *) files;
} gw_sites;

/* The innermost frame that is the user's, or failing that a library's, or 0. Later modules hide earlier ones. */
gw_name gw_site_of(gw_sites *sites, const gw_module *modules, size_t module_count, const uint64_t *addresses,
                   size_t count);

/* Whether code in this file is the user's, and not a runtime's or an installed library's. */
bool gw_is_users_module(const char *path);

/* Whether the function is CUDA's own, or one that nvcc generates, although it lies in the user's program. */
bool gw_is_cuda_stub(const char *function);

void gw_sites_free(gw_sites *sites);
