/* Uploads that look alike and are no repeats, and results that go straight back. The argument picks the case. */
#include "example.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 1024, BYTES = SIDE * SIDE * 4, STEPS = 6 };

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "";
    example ex = open_example();
    cl_mem buffer = make_buffer(&ex, BYTES);
    cl_kernel kernel = make_work(ex.program, buffer, 0, 1, 1000);
    float *matrix = host_floats(BYTES / sizeof(float));
    for (int step = 1; step <= STEPS; step++) {
        for (size_t row = 0; strcmp(what, "column") == 0 && row < SIDE; row++)
            matrix[row * SIDE + 333] = (float)step;
        if (strcmp(what, "element") == 0)
            matrix[500 * SIDE + 333] = (float)step;
        if (strcmp(what, "buffers") == 0)
            buffer = make_buffer(&ex, BYTES);
        if (strcmp(what, "round-trip") == 0) {
            CHECK(clEnqueueReadBuffer(ex.queue, buffer, CL_TRUE, 0, BYTES, matrix, 0, NULL, NULL));
            usleep(50000);
        }
        CHECK(clEnqueueWriteBuffer(ex.queue, buffer, CL_TRUE, 0, BYTES, matrix, 0, NULL, NULL));
        CHECK(LAUNCH(ex.queue, kernel));
    }
    CHECK(clFinish(ex.queue));
    free(matrix);
    return 0;
}
