/* An NVRTC whose machine code is a shared library for the host, after its length. */
#include <nvrtc.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct _nvrtcProgram {
    char folder[64];
};

static FILE *open_in(nvrtcProgram program, const char *name, const char *mode) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", program->folder, name);
    return fopen(path, mode);
}

/* Gives the file's size, and its content too unless `to` is NULL. */
static size_t fetch(nvrtcProgram program, const char *name, char *to) {
    FILE *file = open_in(program, name, "r");
    size_t size = 0;
    for (int byte; file && (byte = fgetc(file)) != EOF; size++)
        if (to)
            to[size] = (char)byte;
    if (file)
        fclose(file);
    return size;
}

static int shell(const char *before, nvrtcProgram program) {
    char command[PATH_MAX];
    snprintf(command, sizeof command, "%s %s", before, program->folder);
    return system(command);
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = 13, *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
    *numArchs = 3;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
    memcpy(supportedArchs, (int[]){75, 80, 90}, 3 * sizeof(int));
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    return result == NVRTC_SUCCESS ? "NVRTC_SUCCESS" : "NVRTC_ERROR_COMPILATION";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name, int numHeaders,
                               const char *const *headers, const char *const *includeNames) {
    (void)name, (void)numHeaders, (void)headers, (void)includeNames;
    *prog = malloc(sizeof **prog);
    **prog = (struct _nvrtcProgram){"/tmp/gpuwhy-nvrtc-XXXXXX"};
    FILE *file = mkdtemp((*prog)->folder) ? open_in(*prog, "source.cu", "w") : NULL;
    return file && fputs(src, file) >= 0 && fclose(file) == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_OUT_OF_MEMORY;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    FILE *file = open_in(prog, "options", "w");
    for (int i = 0; i < numOptions; i++)
        fprintf(file, "%s\n", options[i]);
    fclose(file);
    return shell("'" COMPILE "'", prog) == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    shell("rm -r", *prog);
    free(*prog);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet) {
    *logSizeRet = fetch(prog, "log", NULL) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) {
    log[fetch(prog, "log", log)] = '\0';
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
    *cubinSizeRet = sizeof(size_t) + fetch(prog, "code", NULL);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    size_t size = fetch(prog, "code", cubin + sizeof size);
    memcpy(cubin, &size, sizeof size);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet) {
    return nvrtcGetCUBINSize(prog, ptxSizeRet);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) {
    return nvrtcGetCUBIN(prog, ptx);
}
