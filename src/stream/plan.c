/* Launch planning and tuning. */
#include "device/choices.h"

#include <gpuwhy/stream.h>
#include <gpuwhy/timer.h>

#include <stdio.h>
#include <stdlib.h>

enum { USUAL_BLOCK = 256, CPU_BLOCK = 1024, WARP = 32, WAVES = 8 };

static const char *const BLOCKS[] = {"32", "64", "128", "256", "512", "1024", "2048", "4096"};

typedef struct {
    gw_kernel *kernel;
    size_t extent[3];
    double elements;
    gw_coverage coverage;
} request;

static size_t largest_block(const gw_kernel *kernel) {
    return kernel->max_block > 0 ? (size_t)kernel->max_block : SIZE_MAX;
}

/* Only CUDA tells this. Other GPUs hold 1,024 to 2,560 threads. */
static size_t blocks_at_once(gw_kernel *kernel, size_t block) {
    const gw_backend_table *backend = kernel->device->backend;
    int64_t told = backend->blocks_at_once ? backend->blocks_at_once(kernel, block) : GW_UNKNOWN;
    return told >= 0 ? (size_t)told : gw_least(gw_most(1, 2048 / block), 32);
}

/* The usual block, unless another keeps clearly more threads at once; and then smaller, until every unit has work. */
static size_t choose_block(const request *self) {
    const gw_device *device = self->kernel->device;
    size_t best = device->vector_bytes ? CPU_BLOCK : USUAL_BLOCK;
    while (best > largest_block(self->kernel))
        best /= 2;
    static const size_t others[] = {128, 512, 64, 1024, 32};
    for (size_t i = 0; i < GW_COUNT(others) && device->backend->blocks_at_once; i++)
        if (others[i] <= largest_block(self->kernel) &&
            8 * others[i] * blocks_at_once(self->kernel, others[i]) > 9 * best * blocks_at_once(self->kernel, best))
            best = others[i];
    size_t least = device->backend == &GW_CPU_BACKEND ? 1 : device->vector_bytes ? 8 : 2 * WARP;
    while (best > least &&
           self->elements < (device->vector_bytes ? 8.0 : 2.0) * (double)best * (double)device->info.multiprocessors)
        best /= 2;
    return best;
}

/* A GPU's block is a warp wide before it grows along the other axes; a CPU's is as wide as it can be. */
static void shape_block(const request *self, size_t block, size_t threads[3]) {
    const size_t first[] = {self->kernel->device->vector_bytes ? SIZE_MAX : WARP, SIZE_MAX, 64},
                 then[] = {SIZE_MAX, SIZE_MAX, 64};
    threads[0] = threads[1] = threads[2] = 1;
    for (int turn = 0; turn < 6; turn++)
        for (int axis = turn % 3;
             block > 1 && threads[axis] < gw_least(self->extent[axis], (turn < 3 ? first : then)[axis]); block /= 2)
            threads[axis] *= 2;
}

/* The slowest axes are cut first, so that neighbouring blocks still read neighbouring memory. */
static void cut_to_waves(const request *self, gw_grid *grid) {
    size_t block = grid->threads[0] * grid->threads[1] * grid->threads[2], *blocks = grid->blocks;
    size_t wave = gw_most(1, blocks_at_once(self->kernel, block)) * (size_t)self->kernel->device->info.multiprocessors;
    double all = (double)blocks[0] * (double)blocks[1] * (double)blocks[2];
    if (all <= (double)wave)
        return;
    size_t left = wave * (all >= (double)(WAVES * wave) ? WAVES : (size_t)all / wave);
    for (int axis = 0; axis < 3; axis++) {
        size_t divisor = gw_least(blocks[axis], left);
        while (left % divisor)
            divisor--;
        left /= blocks[axis] = divisor;
    }
}

static gw_status lay_out(const request *self, size_t block, gw_grid *grid) {
    const gw_device *device = self->kernel->device;
    const size_t *required = self->kernel->required_block;
    size_t across = device->backend == &GW_CPU_BACKEND ? SIZE_MAX : INT32_MAX;
    const size_t most[] = {across, device->vector_bytes ? across : UINT16_MAX,
                           device->vector_bytes ? across : UINT16_MAX};
    shape_block(self, block, grid->threads);
    for (int axis = 0; axis < 3; axis++) {
        grid->threads[axis] = required[0] ? required[axis] : grid->threads[axis];
        grid->blocks[axis] = gw_groups(self->extent[axis], grid->threads[axis]);
    }
    if (self->coverage == GW_LOOPS && !device->vector_bytes)
        cut_to_waves(self, grid);
    for (int axis = 0; axis < 3; axis++) {
        /* A long later axis takes threads from the first. */
        while (axis && !required[0] && grid->blocks[axis] > most[axis] && grid->threads[0] > 1 &&
               grid->threads[axis] < (axis == 2 ? 64U : 1024U)) {
            grid->blocks[0] = gw_groups(self->extent[0], grid->threads[0] /= 2);
            grid->blocks[axis] = gw_groups(self->extent[axis], grid->threads[axis] *= 2);
        }
        if (self->coverage == GW_LOOPS)
            grid->blocks[axis] = gw_least(grid->blocks[axis], most[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        if (grid->blocks[axis] > most[axis])
            return GW_REFUSE(GW_ERROR_LIMIT,
                             "%zu elements along axis %d need too many blocks: let the kernel loop, with GW_LOOPS",
                             self->extent[axis], axis);
    return GW_OK;
}

static gw_status read_request(gw_kernel *kernel, const size_t *extent, size_t axes, gw_coverage coverage, gw_grid *grid,
                              request *self) {
    if (!kernel || !extent || !grid || axes < 1 || axes > 3 || (unsigned)coverage > GW_LOOPS)
        return GW_REFUSE(GW_ERROR_ARGUMENT, "a plan needs a kernel, 1 to 3 extents, a coverage and a grid");
    *self = (request){kernel, {1, 1, 1}, 1, coverage};
    *grid = (gw_grid){{0}, {0}};
    for (size_t axis = 0; axis < axes; axis++)
        self->elements *= (double)(self->extent[axis] = extent[axis]);
    return self->elements < 4e18 ? GW_OK : GW_REFUSE(GW_ERROR_LIMIT, "a plan takes fewer than 4e18 elements");
}

gw_status gw_plan(gw_kernel *kernel, const size_t *extent, size_t axes, gw_coverage coverage, gw_grid *grid) {
    request self;
    gw_status status = read_request(kernel, extent, axes, coverage, grid, &self);
    return status == GW_OK && self.elements > 0 ? lay_out(&self, choose_block(&self), grid) : status;
}

/* A buffer that is given twice gets one copy. */
static gw_status copy_arguments(gw_queue *queue, const gw_argument *arguments, size_t count, gw_argument *copies,
                                gw_buffer **made) {
    gw_status status = GW_OK;
    for (size_t i = 0; i < count && status == GW_OK; i++) {
        const gw_buffer *buffer = arguments[i].buffer;
        size_t same = 0;
        while (arguments[same].buffer != buffer)
            same++;
        if (buffer && same == i && (status = gw_buffer_create(queue->device, buffer->bytes, &made[i])) == GW_OK)
            status = gw_copy(queue, made[i], 0, buffer, 0, buffer->bytes);
        copies[i] = (gw_argument){made[same], arguments[i].value, arguments[i].bytes};
    }
    return status;
}

static gw_status time_blocks(gw_queue *queue, const request *self, const gw_argument *arguments, size_t count,
                             uint32_t *best) {
    gw_argument copies[GW_MAX_ARGUMENTS];
    gw_buffer *made[GW_MAX_ARGUMENTS] = {0};
    gw_status status = copy_arguments(queue, arguments, count, copies, made);
    double least = 0;
    for (uint32_t i = 0; i < GW_COUNT(BLOCKS) && status == GW_OK && (size_t)WARP << i <= largest_block(self->kernel);
         i++) {
        gw_grid grid;
        gw_timing timing;
        status = lay_out(self, (size_t)WARP << i, &grid);
        if (status == GW_OK)
            status = gw_time_kernel(queue, self->kernel, &grid, copies, count,
                                    &(gw_timer_options){.limit_ns = 50 * GW_MS}, &timing);
        if (status == GW_OK && (least == 0 || timing.low_ns < least))
            least = timing.low_ns, *best = i;
        status = status == GW_ERROR_LIMIT ? GW_OK : status;
    }
    for (size_t i = 0; i < count; i++)
        gw_buffer_release(made[i]);
    return status;
}

gw_status gw_tune(gw_queue *queue, gw_kernel *kernel, const size_t *extent, size_t axes, gw_coverage coverage,
                  const gw_argument *arguments, size_t count, gw_grid *grid) {
    request self;
    gw_status status = read_request(kernel, extent, axes, coverage, grid, &self);
    if (status != GW_OK)
        return status;
    if (!queue || queue->device != kernel->device || (count && !arguments) || count > GW_MAX_ARGUMENTS)
        return GW_REFUSE(GW_ERROR_ARGUMENT, "tuning needs a queue of the kernel's device, and at most %d arguments",
                         GW_MAX_ARGUMENTS);
    /* On the CPU, a block only sets where the threads' shares meet. */
    if (kernel->function || kernel->required_block[0] || self.elements == 0)
        return gw_plan(kernel, extent, axes, coverage, grid);
    char key[400];
    snprintf(key, sizeof key, "block %016llx %d %d %d %d %.300s", (unsigned long long)kernel->source_key, coverage,
             __builtin_clzll(self.extent[0]), __builtin_clzll(self.extent[1]), __builtin_clzll(self.extent[2]),
             kernel->name);
    uint32_t best = gw_recall_choice(queue, key, BLOCKS, GW_COUNT(BLOCKS));
    if (best == GW_NONE && (status = time_blocks(queue, &self, arguments, count, &best)) == GW_OK && best != GW_NONE)
        gw_keep_choice(queue, key, BLOCKS[best], best);
    if (status != GW_OK)
        return status;
    bool usable = best != GW_NONE && (size_t)WARP << best <= largest_block(kernel) &&
                  lay_out(&self, (size_t)WARP << best, grid) == GW_OK;
    return usable ? GW_OK : gw_plan(kernel, extent, axes, coverage, grid);
}
