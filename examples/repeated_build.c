/* A function builds its program each time that it is called.
 * Arguments: rounds of device work in a call, and the number of calls. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 10000000), calls = argument(argc, argv, 2, 20);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel kernel = FIXED ? make_work(ex.program, data, 0, 1, rounds) : NULL;
    float result = 0;
    for (int call = 0; call < calls; call++) {
        cl_program program = FIXED ? NULL : build_program(&ex);
        if (!FIXED)
            kernel = make_work(program, data, 0, 1, rounds);
        CHECK(LAUNCH(ex.queue, kernel));
        result = read_float(&ex, data, 0);
        if (!FIXED) {
            CHECK(clReleaseKernel(kernel));
            CHECK(clReleaseProgram(program));
        }
    }
    printf("%g\n", result);
    return 0;
}
