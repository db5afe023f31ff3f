/* Prints everything through which a program might notice the recorder. */
#include "example.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void print_queue(cl_command_queue queue, cl_kernel kernel) {
    static const size_t one = 1;
    cl_command_queue_properties bits = 0;
    cl_queue_properties list[8] = {0};
    size_t size = 0;
    cl_event event;
    cl_ulong stamp;
    CHECK(clRetainCommandQueue(queue));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    cl_int listed = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseCommandQueue(queue));
    printf("bits %lu, list %d %zu %lu %lu, profiling %d\n", (unsigned long)bits, listed, size, (unsigned long)list[0],
           (unsigned long)list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL));
}

static void print_process(void) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d%d ", sigismember(&blocked, number), action.sa_handler == SIG_IGN);
    }
    for (int fd = 0; fd < 32; fd++)
        printf("%d", fcntl(fd, F_GETFD) >= 0);
    printf("\ninput %d\n", getchar());
}

int main(void) {
    print_process();
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel kernel = make_work(ex.program, data, 0, 1, 10);
    CHECK(clFinish(ex.queue));
    print_queue(make_queue(&ex), kernel);
    print_queue(clCreateCommandQueue(ex.context, ex.device, CL_QUEUE_PROFILING_ENABLE, NULL), kernel);
    const cl_queue_properties *lists[] = {
        NULL, (cl_queue_properties[]){0}, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        print_queue(clCreateCommandQueueWithProperties(ex.context, ex.device, lists[i], NULL), kernel);
    cl_event untouched = NULL;
    printf("errors %d %d %d\n", LAUNCH(NULL, kernel),
           clEnqueueWriteBuffer(ex.queue, data, CL_TRUE, 0, 4, NULL, 0, NULL, &untouched),
           clEnqueueMarker(ex.queue, NULL));
    for (int fd = 3; fd < 256; fd++)
        close(fd);
    int changed = 0;
    for (int i = 0; i < 2000; i++) {
        errno = EDOM;
        CHECK(LAUNCH(ex.queue, kernel));
        changed += errno != EDOM;
    }
    printf("result %a, errno changed %d, event %d\n", read_float(&ex, data, 0), changed, untouched != NULL);
    print_process();
    fputs("on standard error\n", stderr);
    return 5;
}
