/* The entry points through which the OpenCL loader installs the layer. */
#include "record/audit.h"
#include "record/opencl.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

cl_icd_dispatch gw_cl;
static cl_icd_dispatch hooks;

EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                                         size_t *param_value_size_ret) {
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "gpuwhy";
    if (param_name != CL_LAYER_API_VERSION && param_name != CL_LAYER_NAME)
        return CL_INVALID_VALUE;
    size_t size = param_name == CL_LAYER_NAME ? sizeof name : sizeof version;
    if (param_value && param_value_size < size)
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, param_name == CL_LAYER_NAME ? (const void *)name : &version, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

/* The program may dlclose the loader while commands are still being watched. */
static void keep_loaded(const void *address) {
    Dl_info library;
    if (dladdr(address, &library) && library.dli_fname)
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static void *note_bypass(const char *name, void *function) {
    int saved_errno = errno;
    if (function && name && strncmp(name, "clEnqueue", 9) == 0 && !strstr(name, "Acquire") && !strstr(name, "Release"))
        gw_write_text(GW_RECORD_BYPASS, &(gw_named_record){0}, sizeof(gw_named_record), name);
    errno = saved_errno;
    return function;
}

static void *CL_API_CALL extension(const char *name) {
    return note_bypass(name, gw_cl.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL platform_extension(cl_platform_id platform, const char *name) {
    return note_bypass(name, gw_cl.clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void install(const cl_icd_dispatch *target_dispatch) {
    keep_loaded(target_dispatch);
    gw_start_watching();
    gw_record_library_calls(GW_WRITER_OPENCL);
    gw_hook_queues(&hooks);
    gw_hook_programs(&hooks);
    gw_hook_memory(&hooks);
    gw_hook_copies(&hooks);
    gw_hook_launches(&hooks);
    gw_hook_waits(&hooks);
    hooks.clGetExtensionFunctionAddress = extension;
    hooks.clGetExtensionFunctionAddressForPlatform = platform_extension;
}

EXPORT cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                      cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    static bool installed;
    /* A second start, by another loader in the process or a repeated list entry, could make the layer call itself. */
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret || installed)
        return CL_INVALID_VALUE;
    installed = true;
    int saved_errno = errno;
    size_t entries = sizeof hooks / sizeof(void *);
    entries = num_entries < entries ? num_entries : entries;
    memcpy(&gw_cl, target_dispatch, entries * sizeof(void *));
    hooks = gw_cl;
    if (gw_writer_open(GW_WRITER_OPENCL))
        install(target_dispatch);
    *num_entries_ret = (cl_uint)entries;
    *layer_dispatch_ret = &hooks;
    errno = saved_errno;
    return CL_SUCCESS;
}
