#include "device/cuda/toolkit.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool (*accept)(void *library, void *context);
    void *context;
    char soname[64];
} search;

/* A refused library stays loaded: unloading one of these is not safe. */
static void *offer(const search *self, const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    return library && self->accept(library, self->context) ? library : NULL;
}

/* A relative root would load from the current folder. */
static void *offer_under(const search *self, const char *root, const char *folders) {
    char pattern[PATH_MAX];
    glob_t found;
    void *library = NULL;
    if (!root || root[0] != '/' ||
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, folders, self->soname) >= (int)sizeof pattern)
        return NULL;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = found.gl_pathc; i > 0 && !library; i--)
            library = offer(self, found.gl_pathv[i - 1]);
    globfree(&found);
    return library;
}

static void *offer_everywhere(const search *self) {
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"};
    void *library = offer(self, self->soname);
    for (size_t i = 0; i < GW_COUNT(variables) && !library; i++) {
        library = offer_under(self, secure_getenv(variables[i]), "lib*");
        if (!library)
            library = offer_under(self, secure_getenv(variables[i]), "lib/python3*/site-packages/nvidia/*/lib");
    }
    if (!library)
        library = offer_under(self, "/usr/local", "cuda*/lib64");
    return library ? library : offer_under(self, "/opt", "cuda*/lib64");
}

void *gw_open_toolkit_library(const char *name, const char *variable, int newest,
                              bool (*accept)(void *library, void *context), void *context) {
    search self = {accept, context, ""};
    const char *chosen = secure_getenv(variable);
    if (chosen && *chosen)
        return chosen[0] == '/' ? offer(&self, chosen) : NULL;
    void *library = NULL;
    for (int major = newest; major >= 11 && !library; major--) {
        /* NVRTC 11.2 to 11.8 share one name, and cuFFT's version runs one behind. */
        snprintf(self.soname, sizeof self.soname, "lib%s.so.%d%s", name, major - (strcmp(name, "cufft") == 0),
                 major == 11 && strcmp(name, "nvrtc") == 0 ? ".2" : "");
        library = offer_everywhere(&self);
    }
    return library;
}
