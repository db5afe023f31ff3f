/* Works on several threads, queues or devices, as the argument says. */
#include "example.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static const size_t one = 1;

static void *work_on_own_queue(void *data) {
    example own = *(example *)data;
    own.queue = make_queue(&own);
    cl_kernel kernel = make_work(own.program, make_buffer(&own, sizeof(float)), 0, 1, 100);
    for (int i = 1; i <= 250; i++) {
        CHECK(LAUNCH(own.queue, kernel));
        if (i % 10 == 0)
            CHECK(clFinish(own.queue));
    }
    CHECK(clReleaseCommandQueue(own.queue));
    return NULL;
}

static void use_threads(void) {
    example ex = open_example();
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work_on_own_queue, &ex);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* The first kernel is held back by the program for 300 ms, while 50 later ones pass it. */
static void use_out_of_order_queue(void) {
    example ex = open_example();
    cl_kernel held = make_work(ex.program, make_buffer(&ex, sizeof(float)), 0, 1, 100);
    cl_kernel free_running = make_work(ex.program, make_buffer(&ex, sizeof(float)), 0, 1, 100);
    CHECK(clFinish(ex.queue));
    cl_command_queue queue = clCreateCommandQueue(ex.context, ex.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(ex.context, NULL), chain = NULL;
    CHECK(clEnqueueNDRangeKernel(queue, held, 1, NULL, &one, &one, 1, &gate, NULL));
    for (int i = 0; i < 50; i++)
        CHECK(clEnqueueNDRangeKernel(queue, free_running, 1, NULL, &one, &one, i > 0, i ? &chain : NULL, &chain));
    CHECK(clWaitForEvents(1, &chain));
    usleep(300000);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

/* The second device's kernels wait for the first's. */
static void use_two_devices(void) {
    cl_platform_id platform;
    cl_device_id devices[2];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    cl_event last = NULL;
    for (int d = 0; d < 2; d++) {
        example ex = {.device = devices[d], .context = context};
        ex.queue = make_queue(&ex);
        cl_kernel kernel = make_work(build_program(&ex), make_buffer(&ex, sizeof(float)), 0, 1, 1000000);
        for (int i = 0; i < 3 + 2 * d; i++)
            CHECK(clEnqueueNDRangeKernel(ex.queue, kernel, 1, NULL, &one, &one, last != NULL, last ? &last : NULL,
                                         &last));
    }
    CHECK(clWaitForEvents(1, &last));
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "threads") == 0)
        use_threads();
    else if (argc > 1 && strcmp(argv[1], "devices") == 0)
        use_two_devices();
    else
        use_out_of_order_queue();
    return 0;
}
