/* Reaches OpenCL only through dlopen, as OpenCV and hashcat do, and closes it again before it exits. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#define CALL(function) ((__typeof__(&(function)))dlsym(loader, #function))

int main(void) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    const char *source = "kernel void nothing(void) {}";
    cl_platform_id platform;
    cl_device_id device;
    if (!loader || CALL(clGetPlatformIDs)(1, &platform, NULL) ||
        CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    cl_int status = CALL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = CALL(clCreateKernel)(program, "nothing", NULL);
    for (int i = 0; i < 6; i++)
        status |= CALL(clEnqueueTask)(queue, kernel, 0, NULL, NULL);
    status |= CALL(clFinish)(queue);
    dlclose(loader);
    usleep(100000);
    return status != CL_SUCCESS;
}
