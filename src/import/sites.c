#include "import/sites.h"

#include "base/hash.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef enum { USER, LIBRARY, RUNTIME, INTERPRETER } owner;

typedef struct {
    const gw_module *module;
    uint64_t offset;
} frame;

static owner owner_of(const char *path) {
    static const char *const runtimes[] = {
        "libOpenCL", "libgpuwhy", "libpocl",           "libc.so", "libc-",   "libpthread", "libstdc++",
        "libffi",    "libgomp",   "ld-linux",          "libasan", "_ctypes", "_cl.",       "libcuda",
        "libcupti",  "libnvidia", "libToolsInjection", "libm.so", "libm-",   "[",          NULL};
    static const char *const interpreters[] = {"python", "libpython", "libjvm", "libjulia", "liboctinterp", NULL};
    static const char *const libraries[] = {"libcl",    "libopencv", "libaf",  "libcu",    "libnccl",
                                            "libtorch", "libc10",    "libmpi", "libopen-", NULL};
    const char *name = gw_base_name(path);
    if (gw_starts_with_any(name, runtimes))
        return RUNTIME;
    if (gw_starts_with_any(name, interpreters))
        return INTERPRETER;
    bool installed = gw_starts_with_any(path, (const char *[]){"/usr/lib", "/lib", NULL}) || strstr(path, "-packages/");
    return strstr(name, ".so") && (installed || gw_starts_with_any(name, libraries)) ? LIBRARY : USER;
}

bool gw_is_users_module(const char *path) {
    return owner_of(path) == USER;
}

bool gw_is_cuda_stub(const char *function) {
    static const char *const stubs[] = {
        "__device_stub", "__wrapper__device_stub", "__cuda", "libcudart_static", "cudart::", "nvtx", NULL};
    return gw_starts_with_any(function, stubs) ||
           (gw_starts_with(function, "cuda") && function[4] >= 'A' && function[4] <= 'Z');
}

/* A file that was rebuilt since the run would give confident and wrong names. */
static gw_symbols *symbols_of(gw_sites *sites, const gw_module *module) {
    uint64_t key = gw_hash_mix(module->path, (uint64_t)module->record.file_time);
    uint32_t index = gw_map_get(&sites->by_file, key);
    if (index != GW_NONE)
        return sites->files.at[index];
    const char *path = gw_text(sites->trace, module->path);
    struct stat info;
    bool same = stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == module->record.file_size &&
                info.st_mtim.tv_sec * GW_SECOND + info.st_mtim.tv_nsec == module->record.file_time;
    if (!GW_PUSH(sites->files, NULL))
        return NULL;
    gw_map_put(&sites->by_file, key, sites->files.count - 1);
    return sites->files.at[sites->files.count - 1] = same ? gw_symbols_open(path) : NULL;
}

static gw_name describe(gw_sites *sites, frame at) {
    gw_symbols *symbols = symbols_of(sites, at.module);
    const char *file = gw_base_name(gw_text(sites->trace, at.module->path));
    char place[512], full[800];
    gw_symbol_result result = symbols ? gw_symbols_describe(symbols, at.offset, place, sizeof place) : GW_SYMBOL_NONE;
    if (result == GW_SYMBOL_IN_HEADER || (result != GW_SYMBOL_NONE && gw_is_cuda_stub(place)))
        return 0;
    if (result == GW_SYMBOL_NONE)
        snprintf(full, sizeof full, "%.200s+0x%llx", file, (unsigned long long)at.offset);
    else if (place[strlen(place) - 1] == ')')
        snprintf(full, sizeof full, "%s, %.200s", place, file);
    else
        snprintf(full, sizeof full, "%s", place);
    return gw_intern_text(&sites->trace->names, full);
}

static gw_name choose(gw_sites *sites, const frame *frames, size_t count) {
    const frame *library = NULL;
    for (size_t i = 0; i < count; i++) {
        owner whose = owner_of(gw_text(sites->trace, frames[i].module->path));
        gw_name site = whose == USER ? describe(sites, frames[i]) : 0;
        if (site)
            return site;
        if (whose == INTERPRETER)
            break;
        /* The outermost one is the function that the user called. */
        if (whose == LIBRARY)
            library = &frames[i];
    }
    return library ? describe(sites, *library) : 0;
}

gw_name gw_site_of(gw_sites *sites, const gw_module *modules, size_t module_count, const uint64_t *addresses,
                   size_t count) {
    frame frames[GW_FORMAT_MAX_FRAMES];
    size_t found = 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < count && found < GW_COUNT(frames); i++) {
        size_t after = module_count;
        while (after &&
               (addresses[i] < modules[after - 1].record.start || addresses[i] >= modules[after - 1].record.end))
            after--;
        if (after == 0)
            continue;
        const gw_module *module = &modules[after - 1];
        const char *path = gw_text(sites->trace, module->path);
        frames[found++] = (frame){module, addresses[i] - module->record.base};
        hash = gw_hash(path, strlen(path),
                       gw_hash_mix(hash ^ (uint64_t)module->record.file_time, addresses[i] - module->record.base));
    }
    gw_name site = gw_map_get(&sites->by_stack, hash);
    if (site == GW_NONE) {
        site = choose(sites, frames, found);
        gw_map_put(&sites->by_stack, hash, site);
        GW_TRACE_ADD(sites->trace, resolved_sites, (gw_resolved_site){hash, site});
    }
    return site;
}

void gw_sites_free(gw_sites *sites) {
    for (uint32_t i = 0; i < sites->files.count; i++)
        gw_symbols_close(sites->files.at[i]);
    free(sites->files.at);
    sites->trace->exhausted |= !gw_map_free(&sites->by_stack);
    sites->trace->exhausted |= !gw_map_free(&sites->by_file);
}
