/* One launch for each element, where one launch could cover many.
 * Arguments: rounds of device work for an element, the number of elements, and the number of passes. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 100), count = argument(argc, argv, 2, 1000);
    int passes = argument(argc, argv, 3, 200), each = FIXED ? count : 1;
    example ex = open_example();
    cl_mem data = make_buffer(&ex, (size_t)count * sizeof(float));
    cl_kernel update = make_work(ex.program, data, 0, each, rounds);
    float last = 0;
    for (int pass = 0; pass < passes; pass++) {
        for (int first = 0; first < count; first += each) {
            CHECK(clSetKernelArg(update, 1, sizeof first, &first));
            CHECK(LAUNCH(ex.queue, update));
        }
        last = read_float(&ex, data, (size_t)count - 1);
    }
    printf("%g\n", last);
    return 0;
}
