/* Streams 10 million numbers through a kernel of your own, on a GPU or an OpenCL device. Usage: first_stream [DEVICE]
 */
#include <gpuwhy/gpuwhy.h>
#include <stdio.h>

static const char SOURCE[] = "GW_KERNEL void collatz(GW_GLOBAL uint *steps, GW_GLOBAL const uint *start, ulong n) {"
                             "    ulong i = GW_INDEX(0), x = i < n ? start[i] : 1; uint count = 0;"
                             "    for (; x > 1; count++) x = x % 2 ? 3 * x + 1 : x / 2;"
                             "    if (i < n) steps[i] = count; }";

static gw_status count_up(void *context, uint64_t first, size_t *count, void *to) {
    for (size_t i = 0; i < *count; i++)
        ((uint32_t *)to)[i] = *(uint32_t *)context + (uint32_t)(first + i);
    return GW_OK;
}

static gw_status launch(gw_queue *queue, const gw_chunk *chunk, void *kernel) {
    gw_grid grid;
    gw_argument arguments[] = {GW_BUFFER(chunk->out), GW_BUFFER(chunk->in[0]), GW_VALUE(chunk->in_count)};
    gw_status status = gw_plan(kernel, &chunk->in_count, 1, GW_ONE_EACH, &grid);
    return status ? status : gw_launch(queue, kernel, &grid, arguments, 3);
}

static gw_status keep_most(void *most, uint64_t first, size_t count, const void *results) {
    for (const uint32_t *steps = results; count-- > 0; steps++, first++)
        if (*steps > *(uint32_t *)most)
            printf("%llu takes %u steps\n", (unsigned long long)first + 1, *(uint32_t *)most = *steps);
    return GW_OK;
}

int main(int count, char **words) {
    gw_device *device = NULL;
    gw_kernel *kernel = NULL;
    uint32_t one = 1, most = 0;
    gw_stream_report report;
    int failed = gw_device_open(count > 1 ? words[1] : gw_device_id(0), &device) ||
                 gw_kernel_build(device, SOURCE, "collatz", NULL, &kernel) ||
                 gw_stream_run(&(gw_stream){&device, 1, &(gw_stream_source){4, count_up, &one}, 1,
                                            &(gw_stream_stage){launch, kernel, .item_bytes = 4}, 1, keep_most, &most,
                                            .length = 10000000},
                               &report);
    fprintf(stderr, "%s\n", failed ? gw_last_error() : report.devices[0].why);
    gw_kernel_release(kernel);
    gw_device_release(device);
    return failed;
}
