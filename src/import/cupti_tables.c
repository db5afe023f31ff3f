#include "import/cupti_tables.h"

#include "import/cuda_names.h"

#include <stdio.h>

#define TABLE(name) "CUPTI_ACTIVITY_KIND_" name
#define COMMON "start end deviceId streamId correlationId "

enum { DEVICE = 2, STREAM, CORRELATION, OWN };

const char *const GW_WORK_TABLES[] = {TABLE("KERNEL"),
                                      TABLE("CONCURRENT_KERNEL"),
                                      TABLE("MEMCPY"),
                                      TABLE("MEMCPY2"),
                                      TABLE("MEMSET"),
                                      TABLE("GRAPH_TRACE"),
                                      NULL};

static bool begin_op(const gw_rows *rows, gw_capture *capture, gw_op *op) {
    *op = gw_blank_op();
    if (!gw_row_times(rows, &op->start, &op->end) || op->start == 0) {
        capture->bad_times++;
        return false;
    }
    op->queue = gw_capture_queue(capture, gw_row_number(rows, DEVICE), (uint64_t)gw_row_number(rows, STREAM));
    return true;
}

static void read_kernels(gw_rows rows, gw_capture *capture) {
    enum { NAME = OWN, GRID = NAME + 3, BLOCK = GRID + 3, REGISTERS = BLOCK + 3, STATIC, DYNAMIC, LOCAL };
    for (gw_op op; gw_next_row(&rows);) {
        if (!begin_op(&rows, capture, &op))
            continue;
        for (int i = 0; i < 3 && !op.name; i++)
            op.name = gw_row_name(&rows, NAME + i);
        gw_shape shape = gw_blank_shape();
        for (int i = 0; i < 3; i++)
            gw_set_extent(&shape, i, gw_row_number(&rows, GRID + i), gw_row_number(&rows, BLOCK + i));
        shape.registers = gw_max(gw_row_number(&rows, REGISTERS), GW_UNKNOWN);
        shape.private_memory = gw_max(gw_row_number(&rows, LOCAL), GW_UNKNOWN);
        if (gw_row_number(&rows, STATIC) >= 0)
            shape.shared_memory = gw_add(gw_row_number(&rows, STATIC), gw_max(gw_row_number(&rows, DYNAMIC), 0));
        op.shape = gw_trace_shape(capture->trace, &shape);
        gw_capture_kernel(capture, op, (uint64_t)gw_row_number(&rows, CORRELATION));
    }
}

static void read_copies(gw_rows rows, gw_capture *capture, gw_op_kind kind, bool nvprof) {
    enum { BYTES = OWN, KIND, FROM, TO, RUNTIME_CORRELATION };
    gw_name name = gw_intern_text(&capture->trace->names, kind == GW_OP_COPY ? "Memcpy" : "Memset");
    for (gw_op op; gw_next_row(&rows);) {
        if (!begin_op(&rows, capture, &op))
            continue;
        op.name = name;
        op.kind = (uint8_t)kind;
        op.bytes = gw_max(gw_row_number(&rows, BYTES), GW_UNKNOWN);
        if (kind == GW_OP_COPY)
            gw_classify_cupti_copy(gw_row_number(&rows, KIND), gw_min(gw_row_number(&rows, FROM), 99) + !nvprof,
                                   gw_min(gw_row_number(&rows, TO), 99) + !nvprof, &op);
        int column = gw_row_number(&rows, RUNTIME_CORRELATION) > 0 ? RUNTIME_CORRELATION : CORRELATION;
        gw_capture_op(capture, op, (uint64_t)gw_row_number(&rows, column));
    }
}

/* Unless it is told to trace nodes, Nsight gives one row for a whole graph in place of its kernels. */
static void read_graphs(gw_rows rows, gw_capture *capture) {
    bool any = false;
    for (gw_op op; gw_next_row(&rows);) {
        if (!begin_op(&rows, capture, &op))
            continue;
        char name[48];
        snprintf(name, sizeof name, "CUDA graph %lld", (long long)gw_row_number(&rows, OWN));
        op.name = gw_intern_text(&capture->trace->names, name);
        gw_capture_op(capture, op, (uint64_t)gw_row_number(&rows, CORRELATION));
        any = true;
    }
    if (any)
        gw_trace_warn(
            capture->trace,
            "%s: each graph launch counts as one kernel. To see inside, profile with --cuda-graph-trace=node.",
            capture->label);
}

void gw_read_cupti_work(gw_database *database, gw_capture *capture, int64_t process, bool nvprof) {
    static const char kernel[] =
        COMMON "demangledName name shortName gridX gridY gridZ blockX blockY blockZ "
               "registersPerThread staticSharedMemory dynamicSharedMemory localMemoryPerThread";
    static const char copy[] = COMMON "bytes copyKind srcKind dstKind runtimeCorrelationId";
    const char *owner = "globalPid";
    read_kernels(gw_select_rows(database, TABLE("KERNEL"), kernel, owner, process), capture);
    read_kernels(gw_select_rows(database, TABLE("CONCURRENT_KERNEL"), kernel, owner, process), capture);
    read_copies(gw_select_rows(database, TABLE("MEMCPY"), copy, owner, process), capture, GW_OP_COPY, nvprof);
    read_copies(gw_select_rows(database, TABLE("MEMCPY2"), copy, owner, process), capture, GW_OP_COPY, nvprof);
    read_copies(gw_select_rows(database, TABLE("MEMSET"), copy, owner, process), capture, GW_OP_FILL, nvprof);
    read_graphs(gw_select_rows(database, TABLE("GRAPH_TRACE"), COMMON "graphId", owner, process), capture);
}
