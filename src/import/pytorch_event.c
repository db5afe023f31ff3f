#include "import/pytorch_event.h"

#include "base/hash.h"
#include "base/json_value.h"
#include "base/text.h"
#include "import/cuda_names.h"
#include "import/python_frames.h"
#include "model/operators.h"

/* Far beyond any clock's reading, and small enough that sums of a few cannot overflow. */
#define MAX_TIME ((int64_t)4e18)
#define MAX_DURATION ((int64_t)1e17)

typedef enum {
    PH,
    CAT,
    NAME,
    PID,
    TID,
    TS,
    DUR,
    CORRELATION,
    DEVICE,
    STREAM,
    BYTES,
    GRID,
    BLOCK,
    REGISTERS,
    SHARED,
    DIMS,
    TYPES,
    STACK,
    WAIT_STREAM,
    VALUES,
    STRIDES,
    FIELDS
} field;

typedef enum {
    KERNEL,
    COPY,
    FILL,
    CALL,
    OPERATOR,
    ANNOTATION,
    FRAME,
    SYNC,
    OVERHEAD,
    WINDOW,
    NOT_WORK,
    FOREIGN
} category;

typedef struct {
    const gw_json_value *fields[FIELDS];
    int64_t start, end;
} event;

#define WORD(text, meaning)                                                                                            \
    { text, sizeof(text) - 1, meaning }

typedef struct {
    const char *text;
    size_t length;
    int meaning;
} word;

static const word OUTER_KEYS[] = {WORD("ph", PH),   WORD("cat", CAT), WORD("name", NAME), WORD("pid", PID),
                                  WORD("tid", TID), WORD("ts", TS),   WORD("dur", DUR)};

static const word ARGUMENT_KEYS[] = {WORD("correlation", CORRELATION),
                                     WORD("device", DEVICE),
                                     WORD("stream", STREAM),
                                     WORD("bytes", BYTES),
                                     WORD("grid", GRID),
                                     WORD("block", BLOCK),
                                     WORD("registers per thread", REGISTERS),
                                     WORD("shared memory", SHARED),
                                     WORD("Input Dims", DIMS),
                                     WORD("Input dims", DIMS),
                                     WORD("Input type", TYPES),
                                     WORD("Concrete Inputs", VALUES),
                                     WORD("Input Strides", STRIDES),
                                     WORD("Call stack", STACK),
                                     WORD("wait_on_stream", WAIT_STREAM)};

static const word CATEGORIES[] = {WORD("cpu_op", OPERATOR),
                                  WORD("Operator", OPERATOR),
                                  WORD("python_function", FRAME),
                                  WORD("cuda_runtime", CALL),
                                  WORD("Runtime", CALL),
                                  WORD("runtime", CALL),
                                  WORD("cuda_driver", CALL),
                                  WORD("kernel", KERNEL),
                                  WORD("Kernel", KERNEL),
                                  WORD("gpu_memcpy", COPY),
                                  WORD("Memcpy", COPY),
                                  WORD("gpu_memset", FILL),
                                  WORD("Memset", FILL),
                                  WORD("user_annotation", ANNOTATION),
                                  WORD("cuda_sync", SYNC),
                                  WORD("overhead", OVERHEAD),
                                  WORD("Trace", WINDOW),
                                  WORD("xpu_runtime", CALL),
                                  WORD("gpu_user_annotation", NOT_WORK),
                                  WORD("cuda_profiler_range", NOT_WORK)};

static int look_up(const word *words, size_t count, const gw_json_value *value, int otherwise) {
    for (size_t i = 0; i < count; i++)
        if (words[i].length == value->length && words[i].text[0] == value->text[0] &&
            memcmp(words[i].text, value->text, value->length) == 0)
            return words[i].meaning;
    return otherwise;
}

static const gw_json_value ABSENT = {.text = ""};

static void collect(event *item, const gw_json_scanner *scanned, bool nested) {
    const word *keys = nested ? ARGUMENT_KEYS : OUTER_KEYS;
    size_t key_count = nested ? GW_COUNT(ARGUMENT_KEYS) : GW_COUNT(OUTER_KEYS);
    for (uint32_t i = 0; i < scanned->member_count; i++) {
        const gw_json_member *member = &scanned->members[i];
        int found = member->nested == nested ? look_up(keys, key_count, &member->key, FIELDS) : FIELDS;
        if (found != FIELDS)
            item->fields[found] = &member->value;
    }
}

static bool read_times(event *item) {
    int64_t duration;
    if (!gw_json_number(item->fields[TS], 3, &item->start) || !gw_json_number(item->fields[DUR], 3, &duration))
        return false;
    if (item->start < -MAX_DURATION || item->start > MAX_TIME || duration < 0)
        return false;
    item->end = item->start + gw_min(duration, MAX_DURATION);
    return true;
}

/* Ids are numbers in one event and strings in the next, so only their text counts. */
static uint64_t id_of(const gw_json_value *value) {
    size_t skipped = value->length > 7 && memcmp(value->text, "stream ", 7) == 0 ? 7 : 0;
    return gw_hash(value->text + skipped, value->length - skipped, 0);
}

static uint32_t thread_of(gw_capture *capture, const event *item) {
    return gw_capture_thread(capture, gw_hash_mix(id_of(item->fields[PID]), id_of(item->fields[TID])));
}

static uint32_t queue_of(gw_capture *capture, const event *item, field stream) {
    int64_t device = gw_json_amount(item->fields[DEVICE]);
    return gw_capture_queue(capture, device != GW_UNKNOWN ? device : gw_json_amount(item->fields[PID]),
                            id_of(item->fields[item->fields[stream]->length ? stream : TID]));
}

static uint64_t correlation_of(const event *item) {
    return (uint64_t)gw_json_amount(item->fields[CORRELATION]);
}

static void read_triple(const gw_json_value *value, int64_t *triple) {
    const char *at = value->text + 1;
    for (int i = 0; value->type == GW_JSON_ARRAY && i < 3 && at < value->text + value->length; i++) {
        at = gw_json_skip_space(at);
        gw_json_value number = {.text = at, .length = (uint32_t)strspn(at, "0123456789.")};
        triple[i] = gw_json_amount(&number);
        at = gw_json_skip_space(at + number.length) + 1;
    }
}

static uint32_t shape_of(gw_trace *trace, const event *item) {
    gw_shape shape = gw_blank_shape();
    read_triple(item->fields[GRID], shape.items);
    read_triple(item->fields[BLOCK], shape.block);
    for (int i = 0; i < 3; i++)
        gw_set_extent(&shape, i, shape.items[i], shape.block[i]);
    shape.registers = gw_json_amount(item->fields[REGISTERS]);
    shape.shared_memory = gw_json_amount(item->fields[SHARED]);
    return gw_trace_shape(trace, &shape);
}

static void add_op(gw_capture *capture, const event *item, category kind) {
    gw_trace *trace = capture->trace;
    gw_op op = gw_blank_op();
    op.start = item->start;
    op.end = item->end;
    op.name = gw_json_name(item->fields[NAME], &trace->names);
    op.queue = queue_of(capture, item, STREAM);
    if (kind == KERNEL) {
        op.kind = (uint8_t)gw_classify_kernel(gw_text(trace, op.name));
        op.shape = shape_of(trace, item);
    } else {
        op.kind = kind == COPY ? GW_OP_COPY : GW_OP_FILL;
        op.bytes = gw_json_amount(item->fields[BYTES]);
        if (kind == COPY)
            gw_classify_copy(gw_text(trace, op.name), &op);
    }
    gw_capture_op(capture, op, correlation_of(item));
}

static void add_call(gw_capture *capture, const event *item) {
    gw_call call = gw_blank_call();
    call.start = item->start;
    call.end = item->end;
    call.name = gw_json_name(item->fields[NAME], &capture->trace->names);
    call.thread = thread_of(capture, item);
    gw_capture_call(capture, call, correlation_of(item));
}

/* Stacks are long and repeat, so each is decoded once and only its answer is kept. */
static gw_name place_in(gw_pytorch_events *events, const gw_json_value *frames) {
    if (frames->type != GW_JSON_STRING)
        return 0;
    uint64_t key = gw_hash(frames->text, frames->length, 0);
    gw_name place = gw_map_get(&events->places, key);
    if (place == GW_NONE) {
        gw_names *names = &events->capture.trace->names;
        place = gw_user_frame(names, gw_name_text(names, gw_json_name(frames, names)));
        gw_map_put(&events->places, key, place);
    }
    return place;
}

/* Before 2022, annotations were in the category of operators. */
static gw_span_kind kind_of_span(const char *name, category kind) {
    if (kind == FRAME)
        return GW_SPAN_FRAME;
    return gw_classify_span(name, kind == ANNOTATION ? GW_SPAN_RANGE : GW_SPAN_OPERATOR);
}

static bool has_zero(const gw_json_value *numbers) {
    for (uint32_t i = 1; i < numbers->length; i++)
        if (numbers->text[i] == '0' && (numbers->text[i - 1] < '0' || numbers->text[i - 1] > '9'))
            return true;
    return false;
}

/* Strides matter only where a tensor repeats itself, which a stride of 0 shows. */
static gw_name details_of(gw_pytorch_events *events, const event *item, gw_name name) {
    gw_names *names = &events->capture.trace->names;
    uint32_t needs = gw_map_get(&events->needs, name);
    if (needs == GW_NONE)
        gw_map_put(&events->needs, name, needs = gw_needs_of(gw_name_text(names, name)));
    if (needs == GW_USES_VALUES)
        return gw_json_name(item->fields[VALUES], names);
    return needs == GW_USES_STRIDES && has_zero(item->fields[STRIDES]) ? gw_json_name(item->fields[STRIDES], names) : 0;
}

/* With profile_memory=True, every allocation says how much the allocator then holds. Type 1 is CUDA or ROCm. */
static void note_memory(gw_trace *trace, const gw_json_scanner *scanned) {
    const gw_json_value *type = gw_json_member_of(scanned, "Device Type", true);
    const gw_json_value *held = gw_json_member_of(scanned, "Total Allocated", true);
    if (type && held && gw_json_amount(type) == 1)
        trace->peak_memory = gw_max(trace->peak_memory, gw_json_amount(held));
}

static void add_span(gw_pytorch_events *events, const event *item, category kind) {
    gw_trace *trace = events->capture.trace;
    gw_span span = {.start = item->start,
                    .end = item->end,
                    .name = gw_json_name(item->fields[NAME], &trace->names),
                    .shapes = gw_json_name(item->fields[DIMS], &trace->names),
                    .types = gw_json_name(item->fields[TYPES], &trace->names),
                    .thread = thread_of(&events->capture, item),
                    .place = place_in(events, item->fields[kind == FRAME ? NAME : STACK])};
    span.kind = kind_of_span(gw_text(trace, span.name), kind);
    span.details = span.shapes ? details_of(events, item, span.name) : 0;
    gw_capture_span(&events->capture, span);
}

static void add_sync(gw_capture *capture, const event *item) {
    field stream = gw_json_amount(item->fields[WAIT_STREAM]) != GW_UNKNOWN ? WAIT_STREAM : STREAM;
    int64_t id = gw_json_amount(item->fields[stream]);
    if (id != GW_UNKNOWN && id != UINT32_MAX)
        gw_capture_operands(capture, (gw_operands){correlation_of(item), id_of(item->fields[stream]), GW_NO_OPERAND});
}

static void dispatch(gw_pytorch_events *events, const event *item, category kind) {
    gw_capture *capture = &events->capture;
    if (kind == KERNEL || kind == COPY || kind == FILL) {
        add_op(capture, item, kind);
    } else if (kind == CALL) {
        add_call(capture, item);
    } else if (kind == SYNC) {
        add_sync(capture, item);
    } else if (kind == OVERHEAD) {
        gw_capture_overhead(capture, item->start, item->end,
                            gw_text(capture->trace, gw_json_name(item->fields[NAME], &capture->trace->names)));
    } else if (kind == WINDOW) {
        capture->start = capture->end ? gw_min(capture->start, item->start) : item->start;
        capture->end = gw_max(capture->end, item->end);
    } else {
        add_span(events, item, kind);
    }
}

void gw_add_pytorch_event(gw_pytorch_events *events, const gw_json_scanner *scanned) {
    event item;
    for (int i = 0; i < FIELDS; i++)
        item.fields[i] = &ABSENT;
    collect(&item, scanned, false);
    category kind = (category)look_up(CATEGORIES, GW_COUNT(CATEGORIES), item.fields[CAT], FOREIGN);
    events->known += kind != FOREIGN;
    events->others += kind == FOREIGN && !gw_json_is(item.fields[PH], "M");
    events->nameless += item.fields[DUR]->length && (!item.fields[CAT]->length || item.fields[CAT]->encoded);
    if (gw_json_is(item.fields[NAME], "[memory]"))
        note_memory(events->capture.trace, scanned);
    if (kind == FOREIGN || kind == NOT_WORK || (item.fields[PH]->length == 1 && item.fields[PH]->text[0] != 'X'))
        return;
    if (!read_times(&item)) {
        events->capture.bad_times++;
        return;
    }
    collect(&item, scanned, true);
    dispatch(events, &item, kind);
}
