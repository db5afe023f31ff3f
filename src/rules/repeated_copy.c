/* The same host data, uploaded again and again. */
#include "rules/rule.h"

#include "base/hash.h"

enum { LEAST_REPEATS = 2 };

typedef struct {
    const gw_case *subject;
    gw_map seen, misleading;
    gw_tally repeats;
    int64_t bytes;
    bool guesses; /* An imported trace has no contents, so uploads of one size from one place are taken as the same. */
} search;

static bool has_loader(const gw_trace *trace) {
    for (uint32_t i = 0; i < trace->spans.count; i++)
        if (trace->spans.at[i].kind == GW_SPAN_LOADER)
            return true;
    return false;
}

/* Equal for uploads of the same data; 0 if the call is none, or nothing is known. */
static uint64_t content_of(const search *self, const gw_call *call, int64_t readback_end) {
    const gw_op *op = gw_op_of(self->subject, call);
    uint32_t process = self->subject->trace->threads.at[call->thread].process;
    if (!gw_is_upload(op) && !(call->flags & GW_CALL_UPLOADS))
        return 0;
    /* The sample is taken when the call returns, and a download that is still under way may yet change the data. */
    if (call->key)
        return readback_end > call->end || gw_map_get(&self->misleading, call->key | GW_DIGEST_MISLEADS) != GW_NONE
                   ? 0
                   : gw_hash_mix(call->key, gw_pair(process, op ? op->device : GW_NONE));
    if (!self->guesses || !op || op->bytes < GW_MIB)
        return 0;
    return gw_hash_mix(gw_hash_mix(gw_call_key(self->subject, call), (uint64_t)op->bytes), op->device);
}

static void remove_upload(search *self, uint32_t index) {
    const gw_case *subject = self->subject;
    const gw_call *call = &subject->trace->calls.at[index];
    const gw_op *op = gw_op_of(subject, call);
    gw_tally_call(subject, &self->repeats, index, op ? gw_op_time(op) : gw_call_time(call));
    self->bytes = gw_add(self->bytes, gw_max(0, op ? op->bytes : call->bytes));
    /* If kernels overwrite the buffer, a copy within the device remains, and on a CPU that costs as much. */
    uint32_t device = op ? op->device : subject->evidence->account->devices[0].device;
    if (subject->bound == GW_LOW && (!call->key || subject->trace->devices.at[device].type == GW_DEVICE_CPU))
        return;
    gw_drop_call(subject, index);
    if (op) {
        gw_cut(subject->replay, gw_op_start(subject->trace, call->op), GW_ALL_OF_IT);
        gw_cut(subject->replay, gw_op_end(subject->trace, call->op), GW_ALL_OF_IT);
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Upload the data once and keep the buffer. If kernels overwrite it, restore it with "
                          "clEnqueueCopyBuffer from a second one.",
        [GW_API_CUDA] = "Upload the data once and keep it on the device. If kernels overwrite it, restore it from a "
                        "second device buffer.",
        [GW_API_PYTORCH] = "Move the tensor to the GPU once, before the loop, or keep it with register_buffer."};
    const gw_trace *trace = self->trace;
    search found = {.subject = self, .guesses = !trace->sources.at[0].whole_run && !has_loader(trace)};
    for (uint32_t i = 0; i < trace->calls.count; i++)
        if (trace->calls.at[i].key & GW_DIGEST_MISLEADS)
            gw_map_seen(&found.misleading, trace->calls.at[i].key);
    int64_t readback_end = INT64_MIN;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gw_call *call = &trace->calls.at[i];
        readback_end = gw_previous_call(trace, call) ? readback_end : INT64_MIN;
        uint64_t content = content_of(&found, call, readback_end);
        if (content && gw_map_seen(&found.seen, content) && (call->key ? gw_in_window : gw_is_steady)(self, call))
            remove_upload(&found, i);
        if (gw_is_readback(gw_op_of(self, call)))
            readback_end = gw_max(readback_end, gw_op_of(self, call)->end);
    }
    self->evidence->arena->exhausted |= !gw_map_free(&found.seen);
    self->evidence->arena->exhausted |= !gw_map_free(&found.misleading);
    gw_tally_row top = gw_tally_close(self, &found.repeats);
    if (top.count < LEAST_REPEATS)
        return false;
    finding->guess = !trace->calls.at[top.example].key;
    gw_point_at(self, top.example, finding);
    finding->evidence = gw_say(self, "%s (%s in all, taking %s) %s", gw_counted(found.repeats.count, "upload").text,
                               gw_size_words(found.bytes).text, gw_time_words(found.repeats.ns).text,
                               finding->guess ? "repeat the size and place of an earlier one. The trace holds no "
                                                "contents, so they may well be new data."
                                              : "repeat an earlier one: the same address, size and sampled content.");
    finding->advice = gw_say(self, "%s%s", finding->guess ? "Check whether the data changes. " : "", advice[self->api]);
    return true;
}

const gw_rule GW_REPEATED_COPY = {.code = "repeated-copy", .examine = examine};
