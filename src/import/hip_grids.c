/* HIP's extended launch takes its grid in threads, and PyTorch's profiler passes that on as if it were in blocks. */
#include "import/hip_grids.h"

#include "base/text.h"

static bool is_extended(const gw_trace *trace, const gw_op *op) {
    if (op->shape == GW_NONE || op->call == GW_NONE)
        return false;
    const char *call = gw_text(trace, trace->calls.at[op->call].name);
    return call[0] == 'h' &&
           gw_starts_with_any(call, (const char *[]){"hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel", NULL});
}

/* False if the grid is no whole number of blocks. An unknown size stays so. */
static bool read_as_threads(gw_shape *shape) {
    for (int axis = 0; axis < 3; axis++) {
        if (shape->items[axis] <= 0 || shape->block[axis] <= 0)
            continue;
        shape->items[axis] /= shape->block[axis];
        if (shape->items[axis] % shape->block[axis])
            return false;
    }
    return true;
}

/* A profiler that divides for itself shows by any grid that is no multiple of its block. */
bool gw_correct_hip_grids(gw_trace *trace) {
    bool any = false;
    for (const gw_op *op = trace->ops.at; op < trace->ops.at + trace->ops.count; op++) {
        if (!is_extended(trace, op))
            continue;
        gw_shape shape = trace->shapes.at[op->shape];
        if (!read_as_threads(&shape))
            return true;
        any = true;
    }
    for (gw_op *op = trace->ops.at; any && !trace->exhausted && op < trace->ops.at + trace->ops.count; op++) {
        if (!is_extended(trace, op))
            continue;
        gw_shape shape = trace->shapes.at[op->shape];
        read_as_threads(&shape);
        op->shape = gw_trace_shape(trace, &shape);
    }
    return !trace->exhausted;
}
