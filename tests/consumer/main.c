/* A program of someone who has only the installed files. */
#include <gpuwhy/gpuwhy.h>

#include <stdio.h>

/* The library has a function of this name inside, which must neither clash with this one nor be replaced by it. */
int gw_read_line(void);
int gw_read_line(void) {
    return 0;
}

int main(void) {
    double a[] = {3, 4}, c = 0;
    gw_device *device = NULL;
    gw_queue *queue = NULL;
    gw_matrix in = {.rows = 2, .columns = 1}, out = {.rows = 1, .columns = 1};
    int failed = gw_device_open("cpu", &device) || gw_queue_create(device, &queue) ||
                 gw_buffer_wrap(device, a, sizeof a, &in.buffer) || gw_buffer_wrap(device, &c, sizeof c, &out.buffer) ||
                 gw_syrk(queue, GW_DOUBLE, GW_UPPER, 1, &in, 0, &out) || gw_queue_finish(queue);
    printf("gpuwhy %s: %g\n", failed ? gw_last_error() : gw_version(), c);
    gw_buffer_release(in.buffer);
    gw_buffer_release(out.buffer);
    gw_queue_release(queue);
    gw_device_release(device);
    return failed + gw_read_line();
}
