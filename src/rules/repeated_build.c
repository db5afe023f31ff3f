/* Programs and kernel objects that the process had made before. */
#include "rules/rule.h"

/* A new kernel object may be compiled or loaded again when it is first launched. */
static int64_t first_launch_delay(const gw_case *self, const gw_call *call) {
    if (!(call->flags & GW_CALL_FIRST_USE) || call->op_count == 0)
        return 0;
    uint32_t start = gw_op_start(self->trace, call->op);
    int64_t delay = gw_max(0, self->graph->lead[start] - self->graph->typical[self->graph->decider[start]]);
    if (delay < 200 * GW_US)
        return 0;
    gw_cut(self->replay, start, delay);
    return delay;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    gw_tally builds = {0};
    int64_t other_ns = 0;
    for (uint32_t i = 0; i < self->trace->calls.count; i++) {
        const gw_call *call = &self->trace->calls.at[i];
        if (!(call->flags & GW_CALL_REPEAT) || !gw_in_window(self, call))
            continue;
        if (call->kind == GW_CALL_LAUNCH) {
            other_ns = gw_add(other_ns, first_launch_delay(self, call));
            continue;
        }
        gw_drop_call(self, i);
        if (call->kind == GW_CALL_BUILD)
            gw_tally_call(self, &builds, i, gw_call_time(call));
        else
            other_ns = gw_add(other_ns, gw_call_time(call));
    }
    gw_tally_row top = gw_tally_close(self, &builds);
    if (top.count == 0)
        return false;
    other_ns = gw_add(other_ns, builds.ns - top.ns);
    gw_point_at(self, top.example, finding);
    finding->evidence =
        gw_say(self, "%s of %s %s what the program had made before, in %s.%s", gw_counted(top.count, "call").text,
               gw_call_words(self, top.example), top.count == 1 ? "makes" : "make", gw_time_words(top.ns).text,
               other_ns > top.ns / 20 ? gw_say(self, " Related calls, releases and first launches take %s more.",
                                               gw_time_words(other_ns).text)
                                      : "");
    finding->advice = self->api == GW_API_OPENCL
                          ? "Build once, and keep the cl_program and the cl_kernel: clSetKernelArg can be called again."
                          : "Load or compile once, and keep the module and its functions.";
    return true;
}

const gw_rule GW_REPEATED_BUILD = {.code = "repeated-build", .examine = examine};
