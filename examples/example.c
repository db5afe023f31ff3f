#include "example.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *source = "kernel void work(global float *data, int first, int count, int rounds) {\n"
                            "    for (int i = first; i < first + count; i++) {\n"
                            "        float value = data[i];\n"
                            "        for (int r = 0; r < rounds; r++)\n"
                            "            value = value * 0.999f + 0.5f;\n"
                            "        data[i] = value;\n"
                            "    }\n"
                            "}\n";

void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

static cl_device_id find_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_device_id device = NULL;
    for (size_t type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    check(CL_DEVICE_NOT_FOUND, "finding a device");
    return NULL;
}

example open_example(void) {
    example ex = {.device = find_device()};
    cl_int status;
    ex.context = clCreateContext(NULL, 1, &ex.device, NULL, NULL, &status);
    check(status, "clCreateContext");
    ex.queue = make_queue(&ex);
    ex.program = build_program(&ex);
    return ex;
}

cl_command_queue make_queue(const example *ex) {
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(ex->context, ex->device, 0, &status);
    check(status, "clCreateCommandQueue");
    return queue;
}

cl_program build_program(const example *ex) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(ex->context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

cl_mem make_buffer(const example *ex, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(ex->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    CHECK(clEnqueueFillBuffer(ex->queue, buffer, &(float){0}, sizeof(float), 0, bytes, 0, NULL, NULL));
    return buffer;
}

void aim_work(cl_kernel kernel, cl_mem data, int first, int count, int rounds) {
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    CHECK(clSetKernelArg(kernel, 1, sizeof first, &first));
    CHECK(clSetKernelArg(kernel, 2, sizeof count, &count));
    CHECK(clSetKernelArg(kernel, 3, sizeof rounds, &rounds));
}

cl_kernel make_work(cl_program program, cl_mem data, int first, int count, int rounds) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "work", &status);
    check(status, "clCreateKernel");
    aim_work(kernel, data, first, count, rounds);
    return kernel;
}

float host_work(float value, int rounds) {
    for (int r = 0; r < rounds; r++)
        value = value * 0.999f + 0.5f;
    return value;
}

float *host_floats(size_t count) {
    float *data = calloc(count, sizeof *data);
    if (!data)
        check(CL_OUT_OF_HOST_MEMORY, "calloc");
    for (size_t i = 0; i < count; i += 1024)
        ((volatile float *)data)[i] = 0;
    return data;
}

float read_float(const example *ex, cl_mem data, size_t index) {
    float value;
    CHECK(clEnqueueReadBuffer(ex->queue, data, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

int argument(int argc, char **argv, int index, int otherwise) {
    return index < argc ? (int)strtol(argv[index], NULL, 10) : otherwise;
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
