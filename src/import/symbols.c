#include "import/symbols.h"

#include "base/demangle.h"
#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

struct gw_symbols {
    Dwfl *session;
    Dwfl_Module *module;
};

/* Without debuginfod, which the standard search would ask over the network. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                           const char *link, GElf_Word checksum, char **found) {
    if (getenv("DEBUGINFOD_URLS"))
        return -1;
    return dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
}

gw_symbols *gw_symbols_open(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    gw_symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols)
        symbols->session = dwfl_begin(&callbacks);
    if (symbols && symbols->session) {
        symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
        if (dwfl_report_end(symbols->session, NULL, NULL) == 0 && symbols->module)
            return symbols;
    }
    gw_symbols_close(symbols);
    return NULL;
}

void gw_symbols_close(gw_symbols *symbols) {
    if (symbols)
        dwfl_end(symbols->session);
    free(symbols);
}

static bool is_system_header(const char *file) {
    return gw_starts_with(file, "/usr/include/") ||
           gw_contains_any(file, (const char *[]){"/CL/", "/boost/compute/", "/include/c++/", NULL});
}

/* Clang writes no table of address ranges, so the units are asked one by one. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, address - *bias) <= 0)
        continue;
    return unit;
}

static void move_to_caller(Dwarf_Die *unit, Dwarf_Die *inlined, const char **file, int *line) {
    Dwarf_Attribute attribute;
    Dwarf_Word file_index, line_number;
    Dwarf_Files *files;
    *file = NULL;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file_index) == 0 &&
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line_number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        *file = dwarf_filesrc(files, file_index, NULL, NULL);
        *line = (int)line_number;
    }
}

/* Walks out of inlined header code. Gives the name of the inlined function that it stops in, if any. */
static const char *find_line(Dwarf_Die *unit, Dwarf_Addr address, const char **file, int *line) {
    Dwarf_Line *entry = dwarf_getsrc_die(unit, address);
    if (!entry || dwarf_lineno(entry, line) != 0)
        return NULL;
    *file = dwarf_linesrc(entry, NULL, NULL);
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
    const char *function = NULL;
    for (int i = 0; i < count && *file && !function; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        if (is_system_header(*file))
            move_to_caller(unit, &scopes[i], file, line);
        else
            function = dwarf_diename(&scopes[i]);
    }
    free(innermost);
    free(scopes);
    return function;
}

gw_symbol_result gw_symbols_describe(gw_symbols *symbols, uint64_t address, char *place, size_t size) {
    Dwarf_Addr call = address - 1, bias;
    const char *file = NULL;
    int line = 0;
    Dwarf_Die *unit = find_unit(symbols->module, call, &bias);
    const char *name = unit ? find_line(unit, call - bias, &file, &line) : NULL;
    if (!name) {
        GElf_Off offset;
        GElf_Sym symbol;
        name = dwfl_module_addrinfo(symbols->module, call, &offset, &symbol, NULL, NULL, NULL);
        name = name && offset < symbol.st_size ? name : NULL;
    }
    char *demangled = name ? gw_demangle(name) : NULL;
    char function[256] = "";
    if (name)
        gw_short_function(demangled ? demangled : name, function, sizeof function);
    /* Compilers name their copies of a function "f.constprop.0" and the like. */
    function[strcspn(function, ".")] = '\0';
    free(demangled);
    if (file)
        snprintf(place, size, "%s%s%s:%d", function, *function ? "(), " : "", gw_base_name(file), line);
    else
        snprintf(place, size, "%s()", function);
    if (file ? is_system_header(file) : gw_starts_with(function, "cl::"))
        return GW_SYMBOL_IN_HEADER;
    return file || *function ? GW_SYMBOL_FOUND : GW_SYMBOL_NONE;
}
