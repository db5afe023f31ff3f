/* A library of three routines, each of which works out its parameters, launches and waits. A profiler shows gaps
 * between the kernels. Arguments: rounds of host work and of device work in a routine, and the number of steps. */
#include "example.h"

#include <stdio.h>

enum { ROUTINES = 3 };

int main(int argc, char **argv) {
    int host_rounds = argument(argc, argv, 1, 150000), device_rounds = argument(argc, argv, 2, 400000);
    int steps = argument(argc, argv, 3, 400);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel routine = make_work(ex.program, data, 0, 1, device_rounds);
    float parameter = 0, result = 0;
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < ROUTINES; i++) {
            parameter = host_work(parameter, host_rounds);
            CHECK(LAUNCH(ex.queue, routine));
            CHECK(FIXED ? clFlush(ex.queue) : clFinish(ex.queue));
        }
        result = read_float(&ex, data, 0);
    }
    printf("%g %g\n", parameter, result);
    return 0;
}
