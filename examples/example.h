/* What every example needs: a device, some kernels, and work of an adjustable size for the host and the device.
 * These helpers end the program when OpenCL fails. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

/* Each example is built twice: as NAME_slow, and with FIXED set to 1 as NAME_fixed. */
#ifndef FIXED
#define FIXED 0
#endif

#define CHECK(call) check(call, #call)

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} example;

void check(cl_int status, const char *what);

/* Opens the first GPU, or failing that any device. */
example open_example(void);
cl_command_queue make_queue(const example *ex);
cl_program build_program(const example *ex);
cl_mem make_buffer(const example *ex, size_t bytes);

/* A kernel of one work-item that takes `rounds` dependent steps for each of `count` floats from `first` on. */
cl_kernel make_work(cl_program program, cl_mem data, int first, int count, int rounds);
void aim_work(cl_kernel kernel, cl_mem data, int first, int count, int rounds);

/* A macro, so that reports name the line which uses it. */
#define LAUNCH(queue, kernel) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, &(size_t){1}, 0, NULL, NULL)

/* The same steps on the host. About a million take a millisecond or two. */
float host_work(float value, int rounds);

/* Zeroed memory whose pages are already in place. */
float *host_floats(size_t count);
float read_float(const example *ex, cl_mem data, size_t index);

/* The number in argv[index], if there is one. */
int argument(int argc, char **argv, int index, int otherwise);
double seconds(void);
