/* Finds CUPTI: in the process, beside its CUDA libraries, in its Python or conda environment, or in a toolkit. */
#include "record/cuda.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST = 12, NEWEST = 13, MOST_FOLDERS = 8 };

gw_cupti_functions gw_cupti;

static const char *const INSIDE[] = {
    "lib", "lib64", "extras/CUPTI/lib64", "targets/*/lib", "lib/python*/*-packages/nvidia/*/lib", NULL};

typedef struct {
    CUpti_CallbackFunc callback;
    CUpti_SubscriberHandle *subscriber;
    bool found, done;
    CUptiResult result;
    char folders[MOST_FOLDERS][PATH_MAX]; /* Those of the CUDA libraries that are loaded. */
    size_t folder_count;
} search;

void *gw_driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return driver ? dlsym(driver, name) : NULL;
}

static bool load_functions(void *library) {
#define FUNCTION(name)                                                                                                 \
    { "cupti" #name, &gw_cupti.name }
    const struct {
        const char *name;
        void *place;
    } functions[] = {FUNCTION(Subscribe),
                     FUNCTION(EnableDomain),
                     FUNCTION(EnableCallback),
                     FUNCTION(GetCallbackName),
                     FUNCTION(GetTimestamp),
                     FUNCTION(ActivityRegisterCallbacks),
                     FUNCTION(ActivityEnable),
                     FUNCTION(ActivityFlushAll),
                     FUNCTION(ActivityGetNextRecord),
                     FUNCTION(ActivityGetNumDroppedRecords),
                     FUNCTION(ActivityRegisterTimestampCallback),
                     FUNCTION(GetStreamIdEx)};
    size_t count = sizeof functions / sizeof *functions, required = count - 2;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address && i < required)
            return false;
        memcpy(functions[i].place, &address, sizeof address);
    }
    return true;
}

/* A CUPTI that is too new for the driver refuses, and an older one may do. None helps if another profiler is there. */
static void try_library(search *self, const char *path, int flags) {
    void *library = self->done ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    if (!library || !load_functions(library))
        return;
    self->found = true;
    self->result = gw_cupti.Subscribe(self->subscriber, self->callback, NULL);
    self->done = self->result == CUPTI_SUCCESS || self->result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

static void try_under(search *self, const char *root, const char *const *places, int major) {
    for (; root && *root == '/' && *places && !self->done; places++) {
        char pattern[2 * PATH_MAX + 128];
        size_t length = 0;
        for (const char *at = root; *at && length + 2 < 2 * PATH_MAX; at++)
            length += (size_t)snprintf(pattern + length, 3, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
        snprintf(pattern + length, sizeof pattern - length, "/%s/libcupti.so.%d", *places, major);
        glob_t found;
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        for (size_t i = found.gl_pathc; i > 0; i--)
            try_library(self, found.gl_pathv[i - 1], 0);
        globfree(&found);
    }
}

static int note_folder(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    search *self = context;
    const char *slash = strrchr(module->dlpi_name, '/');
    bool of_cuda = slash && (strncmp(slash, "/libcudart", 10) == 0 || strncmp(slash, "/libcublas.", 11) == 0 ||
                             strncmp(slash, "/libnvrtc.", 10) == 0);
    if (of_cuda && self->folder_count < MOST_FOLDERS)
        snprintf(self->folders[self->folder_count++], PATH_MAX, "%.*s", (int)(slash - module->dlpi_name),
                 module->dlpi_name);
    return 0;
}

static void try_programs_own(search *self, int major) {
    static const char *const beside[] = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                         "../../../extras/CUPTI/lib64", NULL};
    char prefix[PATH_MAX];
    for (size_t i = 0; i < self->folder_count; i++)
        try_under(self, self->folders[i], beside, major);
    try_under(self, getenv("VIRTUAL_ENV"), INSIDE, major);
    try_under(self, getenv("CONDA_PREFIX"), INSIDE, major);
    if (realpath("/proc/self/exe", prefix) && strstr(prefix, "/bin/python")) {
        *strstr(prefix, "/bin/python") = '\0';
        try_under(self, prefix, INSIDE, major);
    }
}

static void try_systems(search *self, int major) {
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", major);
    try_under(self, getenv("CUDA_HOME"), INSIDE, major);
    try_under(self, getenv("CUDA_PATH"), INSIDE, major);
    try_library(self, name, 0);
    try_under(self, "/usr/local", (const char *[]){"cuda*/lib64", "cuda*/lib", "cuda*/extras/CUPTI/lib64", NULL},
              major);
    try_under(self, "/opt", (const char *[]){"cuda*/lib64", "cuda*/extras/CUPTI/lib64", NULL}, major);
}

static void explain(const search *self, int major) {
    if (!self->found)
        gw_note("CUDA was not recorded: CUPTI was not found. Install it (pip install %s, or the CUDA toolkit), or "
                "set " GW_ENV_CUPTI " to the full path of libcupti.so.%d.",
                major == OLDEST ? "nvidia-cuda-cupti-cu12" : "nvidia-cuda-cupti", major);
    else if (self->result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        gw_note(
            "CUDA was not recorded: another profiler holds CUPTI. Run without nsys, ncu, cuda-gdb or torch.profiler, "
            "or give that tool's trace to gpuwhy report.");
    else
        gw_note("CUDA was not recorded: CUPTI refused with error %d. It may be newer than the driver, or too old for "
                "the card: set " GW_ENV_CUPTI " to another one.",
                (int)self->result);
}

bool gw_subscribe(CUpti_CallbackFunc callback, CUpti_SubscriberHandle *subscriber) {
    static search self;
    self.callback = callback;
    self.subscriber = subscriber;
    CUresult (*driver_version)(int *);
    int version = NEWEST * 1000;
    *(void **)&driver_version = gw_driver_function("cuDriverGetVersion");
    if (driver_version)
        driver_version(&version);
    int newest = version / 1000 <= OLDEST ? OLDEST : NEWEST;
    const char *chosen = getenv(GW_ENV_CUPTI);
    if (chosen && *chosen) {
        if (*chosen == '/')
            try_library(&self, chosen, 0);
    } else {
        /* A second CUPTI must not join one that the program has loaded. */
        try_library(&self, "libcupti.so.13", RTLD_NOLOAD);
        try_library(&self, "libcupti.so.12", RTLD_NOLOAD);
        dl_iterate_phdr(note_folder, &self);
        /* The program's own suits its card, which a newer one on the system may no longer support. */
        for (int major = newest; major >= OLDEST; major--)
            try_programs_own(&self, major);
        for (int major = newest; major >= OLDEST; major--)
            try_systems(&self, major);
    }
    dlerror();
    if (!self.found || self.result != CUPTI_SUCCESS)
        explain(&self, newest);
    return self.found && self.result == CUPTI_SUCCESS;
}
