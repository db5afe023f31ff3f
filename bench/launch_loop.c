/* Launches one kernel again and again, and prints the median time for a launch over batches, in nanoseconds.
 * Arguments: rounds in the kernel, launches between waits, launches in a batch, and batches. */
#include "example.h"

#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 0), depth = argument(argc, argv, 2, 1);
    int launches = argument(argc, argv, 3, 1000), batches = argument(argc, argv, 4, 20);
    example ex = open_example();
    cl_kernel kernel = make_work(ex.program, make_buffer(&ex, sizeof(float)), 0, 1, rounds);
    float *times = host_floats((size_t)batches);
    for (int batch = 0; batch < batches; batch++) {
        double start = seconds();
        for (int i = 1; i <= launches; i++) {
            CHECK(LAUNCH(ex.queue, kernel));
            if (i % depth == 0)
                CHECK(clFinish(ex.queue));
        }
        times[batch] = (float)((seconds() - start) * 1e9 / launches);
    }
    qsort(times, (size_t)batches, sizeof *times, ascending);
    printf("%.0f\n", times[batches / 2]);
    free(times);
    return 0;
}
