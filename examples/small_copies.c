/* A matrix is uploaded one short row at a time.
 * Arguments: the number of rows, rounds of device work in a step, and the number of steps. */
#include "example.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROW = 64 };

int main(int argc, char **argv) {
    size_t floats = (size_t)argument(argc, argv, 1, 400) * ROW, each = FIXED ? floats : ROW;
    int rounds = argument(argc, argv, 2, 2000000), steps = argument(argc, argv, 3, 100);
    example ex = open_example();
    cl_mem matrix = make_buffer(&ex, floats * sizeof(float));
    cl_kernel process = make_work(ex.program, matrix, 0, 1, rounds);
    float *values = host_floats(floats), result = 0;
    for (int step = 0; step < steps; step++) {
        for (size_t i = 0; i < floats; i += ROW)
            values[i] = (float)step;
        for (size_t i = 0; i < floats; i += each)
            CHECK(clEnqueueWriteBuffer(ex.queue, matrix, CL_TRUE, i * sizeof(float), each * sizeof(float), values + i,
                                       0, NULL, NULL));
        CHECK(LAUNCH(ex.queue, process));
        result = read_float(&ex, matrix, 0);
    }
    printf("%g\n", result);
    free(values);
    return 0;
}
