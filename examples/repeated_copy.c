/* A table that never changes is uploaded before every step.
 * Arguments: megabytes in the table, rounds of device work in a step, and the number of steps. */
#include "example.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    size_t floats = (size_t)argument(argc, argv, 1, 64) << 18;
    int rounds = argument(argc, argv, 2, 2000000), steps = argument(argc, argv, 3, 100);
    example ex = open_example();
    cl_mem table = make_buffer(&ex, floats * sizeof(float)), state = make_buffer(&ex, sizeof(float));
    cl_kernel advance = make_work(ex.program, state, 0, 1, rounds);
    float *values = host_floats(floats), result = 0;
    for (int step = 0; step < steps; step++) {
        if (!FIXED || step == 0)
            CHECK(clEnqueueWriteBuffer(ex.queue, table, CL_TRUE, 0, floats * sizeof(float), values, 0, NULL, NULL));
        CHECK(LAUNCH(ex.queue, advance));
        result = read_float(&ex, state, 0);
    }
    printf("%g\n", result);
    free(values);
    return 0;
}
