#include "launch/environment.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATIC_TLS "glibc.rtld.optional_static_tls"

/* Beside this program in a build tree, and under lib/ in an installed one. */
static gw_status find_recorder(const char *name, char *found, gw_error *error) {
    char folder[PATH_MAX], candidate[PATH_MAX + 64];
    if (!realpath("/proc/self/exe", folder))
        return GW_FAIL(error, GW_ERROR_IO, "cannot find this program's own folder: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    const char *const places[] = {".", "../lib/gpuwhy"};
    for (size_t i = 0; i < GW_COUNT(places); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/%s", folder, places[i], name);
        if (realpath(candidate, found) && strchr(found, ':'))
            return GW_FAIL(error, GW_ERROR_IO,
                           "loaders split paths at a colon, so move gpuwhy to a folder without one: %s", found);
        if (access(candidate, R_OK) == 0)
            return GW_OK;
    }
    return GW_FAIL(error, GW_ERROR_IO, "cannot find %s in %s or in ../lib/gpuwhy", name, folder);
}

static bool lists(const char *list, const char *item) {
    size_t length = strlen(item);
    for (const char *at = list; (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == ':') && (at[length] == ':' || at[length] == '\0'))
            return true;
    return false;
}

/* The last layer in a list is the one next to the program. */
static bool append(const char *variable, const char *item) {
    const char *others = getenv(variable);
    char *list;
    if (others && lists(others, item))
        return true;
    if (asprintf(&list, "%s%s%s", others ? others : "", others && *others ? ":" : "", item) < 0)
        return false;
    bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set;
}

/* The CUDA recorder is left out of a build without CUDA's headers. */
static bool inject_cuda(const gw_folder *folder) {
    char recorder[PATH_MAX];
    gw_error absent;
    const char *other = getenv("CUDA_INJECTION64_PATH");
    if (find_recorder("libgpuwhy_cuda.so", recorder, &absent) != GW_OK) {
        if (access("/dev/nvidiactl", F_OK) == 0)
            gw_folder_note(folder, "This gpuwhy was built without CUDA's headers, so it records only OpenCL.");
        return true;
    }
    if (other && *other && strcmp(other, recorder) != 0) {
        gw_folder_note(folder,
                       "CUDA was not recorded: another tool has set CUDA_INJECTION64_PATH. Run without that tool, "
                       "or unset the variable.");
        return true;
    }
    return setenv("CUDA_INJECTION64_PATH", recorder, 1) == 0 && setenv("NVTX_INJECTION64_PATH", recorder, 0) == 0;
}

/* Before glibc 2.35 an auditor slows every call into a library, and before 2.32 the storage cannot be set. */
static bool audit_libraries(const gw_folder *folder) {
    char auditor[PATH_MAX], storage[64];
    gw_error absent;
    snprintf(storage, sizeof storage, STATIC_TLS "=%d", GW_STATIC_TLS_BYTES);
    const char *tunables = getenv("GLIBC_TUNABLES"), *own = tunables ? strstr(tunables, STATIC_TLS "=") : NULL;
    bool has_room = own && strtol(own + sizeof STATIC_TLS, NULL, 0) >= GW_STATIC_TLS_BYTES;
    if (strverscmp(gnu_get_libc_version(), "2.35") < 0 ||
        find_recorder("libgpuwhy_audit.so", auditor, &absent) != GW_OK)
        return true;
    if (strlen(auditor) >= NAME_MAX) {
        gw_folder_note(folder, "Library calls were not recorded: glibc loads no auditor from so long a path. Move "
                               "gpuwhy to a folder with a shorter one.");
        return true;
    }
    return append("LD_AUDIT", auditor) && (has_room || append("GLIBC_TUNABLES", storage));
}

gw_status gw_set_environment(const gw_folder *folder, bool library_calls, gw_error *error) {
    char recorder[PATH_MAX], run[24];
    gw_status status = find_recorder("libgpuwhy_opencl.so", recorder, error);
    if (status != GW_OK)
        return status;
    snprintf(run, sizeof run, "%llx", (unsigned long long)folder->run);
    bool set = append("OPENCL_LAYERS", recorder) && inject_cuda(folder) &&
               (!library_calls || audit_libraries(folder)) && setenv(GW_ENV_FOLDER, folder->path, 1) == 0 &&
               setenv(GW_ENV_RUN, run, 1) == 0;
    return set ? GW_OK : GW_NO_MEMORY(error);
}
