/* Each batch is prepared on the host only after the previous result is back.
 * Arguments: rounds of host work and of device work in a batch, and the number of batches. */
#include "example.h"

#include <stdio.h>

int main(int argc, char **argv) {
    int host_rounds = argument(argc, argv, 1, 2000000), device_rounds = argument(argc, argv, 2, 3000000);
    int batches = argument(argc, argv, 3, 200);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel process = make_work(ex.program, data, 0, 1, device_rounds);
    float sum = 0, input = FIXED ? host_work(0, host_rounds) : 0;
    for (int batch = 0; batch < batches; batch++) {
        if (!FIXED)
            input = host_work(0, host_rounds) + (float)batch;
        CHECK(clEnqueueWriteBuffer(ex.queue, data, CL_TRUE, 0, sizeof input, &input, 0, NULL, NULL));
        CHECK(LAUNCH(ex.queue, process));
        if (FIXED && batch + 1 < batches) {
            CHECK(clFlush(ex.queue));
            input = host_work(0, host_rounds) + (float)(batch + 1);
        }
        sum += read_float(&ex, data, 0);
    }
    printf("%g\n", sum);
    return 0;
}
