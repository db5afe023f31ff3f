/* A quick kernel is timed together with the release of its buffer. Some drivers hold that release until the queue has
 * drained, so the stopwatch shows the long kernel before it; PoCL does not. The fix keeps the buffer.
 * Arguments: rounds in the long kernel, and the number of frames. */
#include "example.h"

#include <stdio.h>

enum { BYTES = 1 << 16 };

int main(int argc, char **argv) {
    int rounds = argument(argc, argv, 1, 20000000), frames = argument(argc, argv, 2, 20);
    example ex = open_example();
    cl_mem spectrum = make_buffer(&ex, BYTES), samples = make_buffer(&ex, BYTES);
    cl_kernel transform = make_work(ex.program, spectrum, 0, 1, rounds);
    cl_kernel decimate = make_work(ex.program, samples, 0, 1000, 1);
    double timed = 0;
    float result = 0;
    for (int frame = 0; frame < frames; frame++) {
        CHECK(LAUNCH(ex.queue, transform));
        double start = seconds();
        CHECK(LAUNCH(ex.queue, decimate));
        if (!FIXED) {
            CHECK(clReleaseMemObject(samples));
            samples = make_buffer(&ex, BYTES);
            aim_work(decimate, samples, 0, 1000, 1);
        }
        timed += seconds() - start;
        result = read_float(&ex, spectrum, 0);
    }
    fprintf(stderr, "decimation seems to take %.3f ms\n", timed * 1e3 / frames);
    printf("%g\n", result);
    return 0;
}
