/* A stopwatch around the launches measures only how long it takes to queue them. The fix saves no time: it makes the
 * printed figure true. Arguments: rounds of device work in a launch, and the number of launches. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 100000), launches = argument(argc, argv, 2, 6000);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel multiply = make_work(ex.program, data, 0, 1, rounds);
    CHECK(LAUNCH(ex.queue, multiply));
    read_float(&ex, data, 0);
    double start = seconds();
    for (int i = 0; i < launches; i++)
        CHECK(LAUNCH(ex.queue, multiply));
    if (FIXED)
        CHECK(clFinish(ex.queue));
    fprintf(stderr, "%.1f µs a launch\n", (seconds() - start) * 1e6 / launches);
    printf("%g\n", read_float(&ex, data, 0));
    return 0;
}
