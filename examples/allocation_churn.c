/* Every step makes, clears and frees its own scratch buffer.
 * Arguments: megabytes of scratch, rounds of device work in a step, and the number of steps. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    size_t bytes = (size_t)argument(argc, argv, 1, 64) << 20;
    int rounds = argument(argc, argv, 2, 5000000), steps = argument(argc, argv, 3, 40);
    example ex = open_example();
    cl_mem scratch = make_buffer(&ex, bytes);
    cl_kernel advance = make_work(ex.program, scratch, 0, 1, rounds);
    float result = 0;
    for (int step = 0; step < steps; step++) {
        if (FIXED) {
            CHECK(clEnqueueFillBuffer(ex.queue, scratch, &(float){0}, sizeof(float), 0, bytes, 0, NULL, NULL));
        } else {
            CHECK(clReleaseMemObject(scratch));
            scratch = make_buffer(&ex, bytes);
            aim_work(advance, scratch, 0, 1, rounds);
        }
        CHECK(LAUNCH(ex.queue, advance));
        result = read_float(&ex, scratch, 0);
    }
    printf("%g\n", result);
    return 0;
}
