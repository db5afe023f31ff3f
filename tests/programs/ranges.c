/* Launches one light kernel a few times. Arguments: the global size, and the local size or 0 to leave it open. */
#include "example.h"

int main(int argc, char **argv) {
    const char *source = "kernel void touch(global float *x) { x[get_global_id(0)] = 1; }";
    size_t items = (size_t)argument(argc, argv, 1, 1024), local = (size_t)argument(argc, argv, 2, 0);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, items * sizeof(float));
    cl_program program = clCreateProgramWithSource(ex.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "touch", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    for (int i = 0; i < 10; i++)
        CHECK(clEnqueueNDRangeKernel(ex.queue, kernel, 1, NULL, &items, local ? &local : NULL, 0, NULL, NULL));
    return read_float(&ex, data, items - 1) != 1;
}
