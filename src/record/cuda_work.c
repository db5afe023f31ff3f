/* Decodes CUPTI's records of kernels, copies, fills and overheads. The fields that are read here have the same places
 * in every version from 12 on, which cuda_layouts.c checks; the sizes of records differ, and are left to CUPTI. */
#include "base/hash.h"
#include "record/cuda.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A buffer is handed over only when all the work in it has ended, so small ones keep the recording up to date. */
enum { BUFFER_BYTES = 256 * 1024, KNOWN_NAMES = 4096 };

static bool has_our_clock;
static _Atomic uint64_t known_names[KNOWN_NAMES];

typedef struct {
    int64_t offset; /* From CUPTI's clock to ours. */
    uint64_t lost;
} decoder;

static uint64_t our_clock(void) {
    return (uint64_t)gw_now();
}

static uint64_t name_id(const char *name) {
    name = name ? name : "";
    uint64_t id = gw_hash(name, strlen(name), 0) | 1;
    _Atomic uint64_t *known = &known_names[(id >> 1) % KNOWN_NAMES];
    if (*known != id) {
        gw_write_text(GW_RECORD_CUDA_NAME, &(gw_named_record){.id = id}, sizeof(gw_named_record), name);
        *known = id;
    }
    return id;
}

/* CUPTI leaves the times at zero if it ran out of room for them, or the work had not ended. */
static void write_op(decoder *self, gw_cuda_op_record op, uint64_t start, uint64_t end) {
    op.start = (int64_t)start + self->offset;
    op.end = (int64_t)end + self->offset;
    if (start && end >= start)
        gw_write(GW_RECORD_CUDA_OP, &op, sizeof op, NULL, 0);
    else
        self->lost++;
}

static void decode_kernel(decoder *self, const CUpti_ActivityKernel9 *kernel) {
    gw_cuda_op_record op = {.bytes = -1,
                            .name = name_id(kernel->name),
                            .device = kernel->deviceId,
                            .stream = kernel->streamId,
                            .correlation = kernel->correlationId,
                            .grid = {(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
                            .block = {(uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ},
                            .registers = kernel->registersPerThread,
                            .shared_memory =
                                (uint32_t)kernel->staticSharedMemory + (uint32_t)kernel->dynamicSharedMemory,
                            .private_memory = kernel->localMemoryPerThread,
                            .op_kind = GW_OP_KERNEL};
    write_op(self, op, kernel->start, kernel->end);
}

static void decode_copy(decoder *self, const CUpti_ActivityMemcpy5 *copy, uint32_t correlation) {
    gw_cuda_op_record op = {.bytes = (int64_t)copy->bytes,
                            .device = copy->deviceId,
                            .stream = copy->streamId,
                            .correlation = correlation,
                            .op_kind = GW_OP_COPY,
                            .copy_kind = copy->copyKind,
                            .from_memory = copy->srcKind,
                            .to_memory = copy->dstKind};
    write_op(self, op, copy->start, copy->end);
}

static void decode_fill(decoder *self, const CUpti_ActivityMemset4 *fill) {
    gw_cuda_op_record op = {.bytes = (int64_t)fill->bytes,
                            .device = fill->deviceId,
                            .stream = fill->streamId,
                            .correlation = fill->correlationId,
                            .op_kind = GW_OP_FILL};
    write_op(self, op, fill->start, fill->end);
}

/* Flushes run on the recorder's own thread, and a full command buffer holds the program up with or without it. */
static void decode_overhead(const decoder *self, const CUpti_ActivityOverhead *overhead) {
    enum { COMPILER = 1, FLUSH = 1 << 16, MODULE_LOADING = 4 << 16, FUNCTION_LOADING = 5 << 16, BUFFER_FULL = 6 << 16 };
    uint32_t kind = overhead->overheadKind;
    gw_overhead_record record = {.start = (int64_t)overhead->start + self->offset,
                                 .end = (int64_t)overhead->end + self->offset,
                                 .loads_code = kind == COMPILER || kind == MODULE_LOADING || kind == FUNCTION_LOADING};
    if (kind != FLUSH && kind != BUFFER_FULL && overhead->start && overhead->end >= overhead->start)
        gw_write(GW_RECORD_OVERHEAD, &record, sizeof record, NULL, 0);
}

static void decode(decoder *self, const CUpti_Activity *record) {
    const void *fields = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: decode_kernel(self, fields); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        decode_copy(self, fields, ((const CUpti_ActivityMemcpy5 *)fields)->correlationId);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        decode_copy(self, fields, ((const CUpti_ActivityMemcpyPtoP4 *)fields)->correlationId);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET: decode_fill(self, fields); break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD: decode_overhead(self, fields); break;
    default: break;
    }
}

static int64_t clock_offset(void) {
    uint64_t theirs;
    int64_t before = gw_now();
    if (has_our_clock || gw_cupti.GetTimestamp(&theirs) != CUPTI_SUCCESS)
        return 0;
    return before + (gw_now() - before) / 2 - (int64_t)theirs;
}

static void note_loss(uint64_t lost) {
    size_t dropped = 0;
    if (gw_cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        lost += dropped;
    if (lost)
        gw_write(GW_RECORD_LOSS, &(gw_named_record){.id = lost}, sizeof(gw_named_record), NULL, 0);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = aligned_alloc(8, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context, (void)stream, (void)size;
    int saved_errno = errno;
    decoder self = {.offset = clock_offset()};
    for (CUpti_Activity *record = NULL; used && gw_cupti.ActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        decode(&self, record);
    free(buffer);
    note_loss(self.lost);
    errno = saved_errno;
}

bool gw_watch_cuda_work(void) {
    static const CUpti_ActivityKind others[] = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};
    has_our_clock = gw_cupti.ActivityRegisterTimestampCallback &&
                    gw_cupti.ActivityRegisterTimestampCallback(our_clock) == CUPTI_SUCCESS;
    CUptiResult result = gw_cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    if (result == CUPTI_SUCCESS)
        result = gw_cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (result != CUPTI_SUCCESS) {
        gw_note("CUDA was not recorded: CUPTI would not trace kernels (error %d). Confidential computing and some "
                "virtual GPUs forbid that.",
                (int)result);
        return false;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (gw_cupti.ActivityEnable(others[i]) != CUPTI_SUCCESS && others[i] != CUPTI_ACTIVITY_KIND_OVERHEAD)
            gw_note("CUPTI would not trace activity kind %d, so some copies or fills are missing.", (int)others[i]);
    return true;
}

void gw_flush_cuda_work(bool all) {
    gw_cupti.ActivityFlushAll(all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    note_loss(0);
    gw_sample_cpu(gw_now());
}
