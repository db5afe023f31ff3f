/* A simulation that waits after every step, so that the host and the device take turns.
 * Arguments: rounds of host work and of device work in a step, and the number of steps. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int host_rounds = argument(argc, argv, 1, 2000000), device_rounds = argument(argc, argv, 2, 3000000);
    int steps = argument(argc, argv, 3, 200);
    example ex = open_example();
    cl_mem field = make_buffer(&ex, sizeof(float));
    cl_kernel advance = make_work(ex.program, field, 0, 1, device_rounds);
    float forcing = 0;
    for (int step = 0; step < steps; step++) {
        forcing = host_work(forcing, host_rounds);
        CHECK(LAUNCH(ex.queue, advance));
        if (FIXED)
            CHECK(clFlush(ex.queue));
        else
            CHECK(clFinish(ex.queue));
    }
    printf("%g %g\n", forcing, read_float(&ex, field, 0));
    return 0;
}
