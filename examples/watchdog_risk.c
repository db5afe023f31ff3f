/* One kernel does the whole job, for longer than a display's watchdog allows. Slices take the same time, safely.
 * Arguments: rounds of device work in a slice, and the number of slices. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 50000000), slices = argument(argc, argv, 2, 24), each = FIXED ? 1 : slices;
    example ex = open_example();
    cl_mem data = make_buffer(&ex, (size_t)slices * sizeof(float));
    cl_kernel search = make_work(ex.program, data, 0, each, rounds);
    for (int first = 0; first < slices; first += each) {
        aim_work(search, data, first, each, rounds);
        CHECK(LAUNCH(ex.queue, search));
        CHECK(clFlush(ex.queue));
    }
    printf("%g\n", read_float(&ex, data, (size_t)slices - 1));
    return 0;
}
