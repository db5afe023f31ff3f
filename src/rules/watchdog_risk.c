/* Kernels that run for nearly as long as a display's watchdog allows. */
#include "rules/rule.h"

#include "base/text.h"

/* Half of the default limit on Windows. */
#define NEAR_LIMIT GW_SECOND

/* These cards drive no display. */
static bool is_exempt(const gw_trace *trace, const gw_traced_device *device) {
    static const char *const data_centre[] = {"Tesla", "V100", "A100", "A800",     "H100", "H200",
                                              "H800",  "B200", "B300", "Instinct", NULL};
    const char *name = gw_text(trace, device->name);
    if (device->watchdog != GW_WATCHDOG_UNKNOWN)
        return device->watchdog == GW_WATCHDOG_OFF;
    return gw_contains_any(name, data_centre) && !strstr(name, "RTX");
}

static bool examine(const gw_case *self, gw_finding *finding) {
    const gw_trace *trace = self->trace;
    const gw_op *longest = NULL;
    int64_t count = 0;
    for (const gw_op *op = trace->ops.at; op < trace->ops.at + trace->ops.count; op++) {
        if (op->kind != GW_OP_KERNEL || gw_op_time(op) < NEAR_LIMIT ||
            !gw_window_touches(self->evidence->window, op->start, op->end))
            continue;
        count++;
        longest = !longest || gw_op_time(op) > gw_op_time(longest) ? op : longest;
    }
    if (!longest)
        return false;
    const gw_traced_device *device = &trace->devices.at[longest->device];
    bool exempt = is_exempt(trace, device);
    finding->where = gw_place(self, longest->call);
    finding->example = (uint32_t)(longest - trace->ops.at) + 1;
    finding->evidence = gw_say(
        self, "The kernel %s ran for %s%s. %s", gw_kernel_words(self, longest->name),
        gw_time_words(gw_op_time(longest)).text,
        count > 1 ? gw_say(self, ", the longest of %s over 1 s", gw_counted(count, "launch").text) : "",
        device->watchdog == GW_WATCHDOG_ON        ? "This device has a watchdog, which ends kernels that run too long."
        : exempt || device->type == GW_DEVICE_CPU ? "No watchdog applies to this device, but one would on a GPU that "
                                                    "drives a display."
                                                  : "Whether this device has a watchdog is unknown.");
    finding->advice = "Where a display is attached, split the kernel into launches of about 100 ms: Windows resets the "
                      "GPU after 2 s by default. libgpuwhy's gw_run_in_slices sizes them as it goes.";
    finding->notable = !exempt;
    return true;
}

const gw_rule GW_WATCHDOG_RISK = {.code = "watchdog-risk", .examine = examine, .warns = true};
