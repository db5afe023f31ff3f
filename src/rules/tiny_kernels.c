/* Launches that cost more than the kernels which they start. */
#include "rules/rule.h"

enum { LEAST_RUN = 8, MOST_LARGE_IN_A_ROW = 4 };

/* More host code than this between two launches is the program's own work, and no cost of launching. */
#define MOST_CODE (50 * GW_US)
#define MOST_DISPATCH (500 * GW_US)
/* Outside a framework, this much of the code before a launch is taken to be setting its arguments. */
#define ARGUMENTS (5 * GW_US)
/* Even an empty kernel takes this or twice as much, which is part of the cost of launching it. */
#define EMPTY_KERNEL GW_US
#define EMPTY_CPU_KERNEL 350 /* As measured on PoCL. */
#define LONGEST_KERNEL (100 * GW_US)
/* A call or a delay beyond this is something else, such as a compilation. */
#define MOST_OVERHEAD (200 * GW_US)

typedef struct {
    const gw_case *subject;
    gw_tally sites;
    int64_t kernel_ns;
} search;

static bool is_launch(const gw_case *self, const gw_call *call) {
    const gw_op *op = gw_op_of(self, call);
    return op && (op->kind != GW_OP_COPY || op->direction == GW_WITHIN_DEVICE);
}

static int64_t idle_before(const gw_case *self, const gw_call *call) {
    const gw_op *op = gw_op_of(self, call);
    return call->op == self->trace->devices.at[op->device].first_op ? 0 : gw_max(0, op->start - op[-1].end);
}

/* The call's own time, or the time that the device waited for it, without the program's own code. */
static int64_t launch_cost(const gw_case *self, uint32_t index) {
    const gw_call *call = &self->trace->calls.at[index];
    int64_t code = 0;
    for (uint32_t i = index; self->api != GW_API_PYTORCH && index - i < 8; i--) {
        code += self->graph->lead[gw_call_start(i)];
        if (!gw_previous_call(self->trace, &self->trace->calls.at[i]) || self->trace->calls.at[i - 1].op_count)
            break;
    }
    return gw_max(gw_min(gw_call_time(call), MOST_OVERHEAD), idle_before(self, call) - gw_max(0, code - ARGUMENTS));
}

static bool is_tiny(const gw_case *self, uint32_t index) {
    const gw_call *call = &self->trace->calls.at[index];
    if (call->op_count != 1 || gw_op_of(self, call)->kind == GW_OP_COMMUNICATION || gw_is_held_back(self, index))
        return false;
    return gw_op_time(gw_op_of(self, call)) - EMPTY_KERNEL < gw_min(launch_cost(self, index), LONGEST_KERNEL);
}

/* Launches can be merged as long as the host neither exchanges data with the device nor does work of its own. */
static bool continues_run(const gw_case *self, uint32_t index, int64_t *host_ns) {
    const gw_call *call = &self->trace->calls.at[index];
    *host_ns += self->graph->lead[gw_call_start(index)];
    bool passive = call->op_count == 0 && (call->kind == GW_CALL_OTHER || call->kind == GW_CALL_COPY ||
                                           (call->kind == GW_CALL_WAIT && !gw_in_operator(self, call)));
    return (passive || is_launch(self, call)) && gw_is_steady(self, call) &&
           *host_ns <= (self->api == GW_API_PYTORCH ? MOST_DISPATCH : MOST_CODE);
}

/* Gives the index after the run that starts with the launch `first`, and counts its tiny launches. */
static uint32_t find_run(const gw_case *self, uint32_t first, uint32_t limit, int64_t *tiny) {
    uint32_t end = first + 1;
    int64_t host_ns = 0;
    for (uint32_t i = end, large = 0; i < limit && large < MOST_LARGE_IN_A_ROW && continues_run(self, i, &host_ns);
         i++) {
        if (self->trace->calls.at[i].op_count == 0)
            continue;
        host_ns = 0;
        large = is_tiny(self, i) ? 0 : large + 1;
        *tiny += large == 0;
        end = i + 1;
    }
    return end;
}

/* Takes out the launch `index`, with the calls and the code since the launch `previous`. */
static void merge(const gw_case *self, uint32_t previous, uint32_t index) {
    const gw_call *calls = self->trace->calls.at;
    bool framework = self->api == GW_API_PYTORCH;
    bool starved = idle_before(self, &calls[index]) > gw_op_time(gw_op_of(self, &calls[index]));
    for (uint32_t i = previous + 1; i <= index; i++) {
        int64_t code = self->graph->lead[gw_call_start(i)];
        if (framework && starved)
            gw_cut(self->replay, gw_call_start(i), gw_scale(code, gw_by_bound(self, 0.5, 1, 1)));
        else if (!framework)
            gw_cut(self->replay, gw_call_start(i), gw_scale(1, gw_by_bound(self, 0, ARGUMENTS, MOST_CODE)));
        if (calls[i].kind != GW_CALL_WAIT)
            gw_cut(self->replay, gw_call_end(i), MOST_OVERHEAD);
        else if (is_tiny(self, previous))
            gw_drop_wait(self, i);
    }
    gw_cut(self->replay, gw_op_start(self->trace, calls[index].op), MOST_OVERHEAD);
    bool cpu = self->trace->devices.at[gw_op_of(self, &calls[index])->device].type == GW_DEVICE_CPU;
    /* Fusing saves an empty kernel's time, and a graph does not. */
    gw_cut(self->replay, gw_op_end(self->trace, calls[index].op),
           gw_scale(cpu ? EMPTY_CPU_KERNEL : EMPTY_KERNEL, gw_by_bound(self, 0, framework ? 0 : 1, 2)));
}

static void merge_run(search *self, uint32_t first, uint32_t end) {
    const gw_case *subject = self->subject;
    const gw_call *calls = subject->trace->calls.at;
    uint32_t batch = (uint32_t)gw_by_bound(subject, 4, 64, UINT32_MAX), merged = 0;
    for (uint32_t i = first + 1, previous = first; i < end; i++) {
        if (calls[i].op_count == 0)
            continue;
        if (is_tiny(subject, i)) {
            gw_tally_add(&self->sites, calls[i].site, gw_min(launch_cost(subject, i), MOST_DISPATCH), i);
            self->kernel_ns += gw_op_time(gw_op_of(subject, &calls[i]));
            if (++merged % batch)
                merge(subject, previous, i);
        }
        previous = i;
    }
}

static bool examine(const gw_case *self, gw_finding *finding) {
    static const char *const advice[GW_APIS] = {
        [GW_API_OPENCL] = "Give each launch more work: cover many items with one range, move the loop into the kernel, "
                          "or fuse neighbouring kernels.",
        [GW_API_CUDA] =
            "Give each launch more work, fuse neighbouring kernels, or capture the sequence in a CUDA graph.",
        [GW_API_PYTORCH] = "Replay the step as a CUDA graph (torch.compile with mode=\"reduce-overhead\"), use fused "
                           "optimizers, or raise the batch size."};
    search found = {.subject = self};
    for (uint32_t t = 0; t < self->trace->threads.count; t++) {
        const gw_thread *thread = &self->trace->threads.at[t];
        for (uint32_t i = thread->first_call, limit = i + thread->call_count, end; i < limit; i = end) {
            int64_t tiny = 0;
            end = is_launch(self, &self->trace->calls.at[i]) ? find_run(self, i, limit, &tiny) : i + 1;
            if (tiny >= LEAST_RUN)
                merge_run(&found, i, end);
        }
    }
    gw_tally_row top = gw_tally_close(self, &found.sites);
    if (top.count == 0)
        return false;
    int64_t count = found.sites.count;
    gw_point_at(self, top.example, finding);
    finding->where = top.key ? finding->where : NULL;
    finding->evidence = gw_say(
        self, "%s run for %s each, but launching one takes %s%s.%s", gw_counted(count, "kernel").text,
        gw_time_words(found.kernel_ns / count).text, gw_time_words(found.sites.ns / count).text,
        self->api == GW_API_PYTORCH ? " with the host code around it" : "",
        top.key && top.count < count ? gw_say(self, " The place named has %s of them.", gw_count_words(top.count).text)
                                     : "");
    finding->advice = advice[self->api];
    return true;
}

const gw_rule GW_TINY_KERNELS = {.code = "tiny-kernels", .examine = examine};
