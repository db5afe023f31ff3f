/* A solver that logs its residual with a blocking read, which waits for the whole step.
 * Arguments: rounds of host work and of device work in a step, and the number of steps. */
#include "example.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int host_rounds = argument(argc, argv, 1, 2000000), device_rounds = argument(argc, argv, 2, 3000000);
    int steps = argument(argc, argv, 3, 200);
    example ex = open_example();
    cl_mem field = make_buffer(&ex, sizeof(float));
    cl_kernel advance = make_work(ex.program, field, 0, 1, device_rounds);
    float forcing = 0, *log = host_floats((size_t)steps);
    for (int step = 0; step < steps; step++) {
        forcing = host_work(forcing, host_rounds);
        CHECK(LAUNCH(ex.queue, advance));
        CHECK(clEnqueueReadBuffer(ex.queue, field, FIXED ? CL_FALSE : CL_TRUE, 0, sizeof *log, &log[step], 0, NULL,
                                  NULL));
        if (FIXED)
            CHECK(clFlush(ex.queue));
    }
    CHECK(clFinish(ex.queue));
    printf("%g %g\n", forcing, log[steps - 1]);
    free(log);
    return 0;
}
