/* Times one kernel on any device. Usage: time_a_kernel [DEVICE] */
#include <gpuwhy/gpuwhy.h>

#include <stdio.h>
#include <stdlib.h>

static const char SOURCE[] = "GW_KERNEL void square(GW_GLOBAL float *x) { x[GW_INDEX(0)] *= x[GW_INDEX(0)]; }";

/* The same kernel for the CPU. */
static void square(const gw_range *range, void *const *arguments) {
    float *x = arguments[0];
    for (size_t i = range->begin[0]; i < range->end[0]; i++)
        x[i] *= x[i];
}

static void check(gw_status status) {
    if (status != GW_OK) {
        fprintf(stderr, "%s\n", gw_last_error());
        exit(1);
    }
}

int main(int count, char **words) {
    const size_t length = 1 << 24, bytes = length * sizeof(float);
    gw_device *device;
    gw_queue *queue;
    gw_buffer *x;
    gw_kernel *kernel;
    check(gw_device_open(count > 1 ? words[1] : NULL, &device));
    check(gw_queue_create(device, &queue));
    check(gw_buffer_create(device, bytes, &x));
    check(gw_fill(queue, x, 0, 0, bytes));
    check(gw_device_describe(device)->backend == GW_BACKEND_CPU
              ? gw_kernel_from_function(device, square, &kernel)
              : gw_kernel_build(device, SOURCE, "square", NULL, &kernel));

    gw_grid grid = {.blocks = {length / 256}, .threads = {256}};
    gw_argument arguments[] = {GW_BUFFER(x)};
    gw_timer_options options = {.bytes = 2.0 * (double)bytes};
    gw_timing timing;
    check(gw_time_kernel(queue, kernel, &grid, arguments, 1, &options, &timing));
    printf("median %.3f ms (%.3f to %.3f), %.1f GB/s\n", timing.median_ns / 1e6, timing.low_ns / 1e6,
           timing.high_ns / 1e6, options.bytes / timing.median_ns);
    printf("the enqueue alone takes %.3f ms\n", timing.enqueue_ns / 1e6);
    for (int64_t left = timing.warnings; left; left &= left - 1)
        puts(gw_timing_warning_text(left));

    gw_kernel_release(kernel);
    gw_buffer_release(x);
    gw_queue_release(queue);
    gw_device_release(device);
    return 0;
}
