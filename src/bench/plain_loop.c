#include "bench/stage.h"

#include "device/cpu/threads.h"
#include "kernels/toolbox.h"

typedef struct {
    gw_sweep sweep;
    size_t parts;
    bool multiplies;
} job;

/* The half in the index keeps a whole number from being rounded down. */
static void run_part(void *context, size_t part) {
    const job *self = context;
    const gw_sweep sweep = self->sweep;
    size_t begin = gw_part_start(sweep.count, self->parts, part),
           end = gw_part_start(sweep.count, self->parts, part + 1);
    double step = (double)sweep.numerator / (double)sweep.denominator, half = 0.5 / (double)sweep.denominator;
    float *a = sweep.a.host, *b = sweep.b.host, *c = sweep.c.host;
    double *x = sweep.a.host, *y = sweep.b.host, *z = sweep.c.host;
    bool wide = sweep.element_bytes == sizeof(double), multiplies = self->multiplies;
    for (size_t i = begin; multiplies && wide && i < end; i++)
        z[i] = x[i] * y[i];
    for (size_t i = begin; multiplies && !wide && i < end; i++)
        c[i] = a[i] * b[i];
    for (int64_t i = (int64_t)begin; !multiplies && wide && i < (int64_t)end; i++)
        z[i] = x[(int64_t)((double)i * step + half)];
    for (int64_t i = (int64_t)begin; !multiplies && !wide && i < (int64_t)end; i++)
        c[i] = a[(int64_t)((double)i * step + half)];
}

static void run(const gw_range *range, void *const *arguments) {
    (void)range;
    job *self = arguments[0];
    gw_run_tasks(self->parts, self->parts, run_part, self);
}

gw_status gw_queue_plain_loop(gw_queue *queue, const gw_sweep *sweep, bool multiplies) {
    return gw_run_on_cpu(queue, run, &(job){*sweep, (size_t)queue->device->info.multiprocessors, multiplies},
                         sizeof(job), 0);
}
