/* The edits that stand for a slower or faster CPU. */
#include "analyze/replay.h"

/* CPU samples tell work from sleep only in stretches this long. */
#define MEASURABLE (500 * GW_US)

/* Time that the process spent asleep or waiting for a disk does not depend on the CPU. */
static void scale(gw_replay *replay, const gw_window *window, uint32_t moment, uint32_t process, double speed) {
    const gw_trace *trace = replay->graph->trace;
    int64_t end = gw_moment_time(trace, moment), length = replay->graph->lead[moment];
    int64_t working = gw_window_part(window, end - length, end);
    gw_cpu_sample used;
    if (process != GW_NONE && length >= MEASURABLE && gw_cpu_between(trace, process, end - length, end, &used))
        working = gw_scale(working, gw_share(gw_clamp(used.user_ns + used.system_ns, 0, length), length));
    replay->edits[moment].cut = gw_max(gw_scale(working, 1 - 1 / speed), -GW_ALL_OF_IT);
}

void gw_edit_host_speed(gw_replay *replay, const gw_window *window, double speed) {
    const gw_trace *trace = replay->graph->trace;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gw_call *call = &trace->calls.at[i];
        uint32_t process = trace->threads.at[call->thread].process;
        scale(replay, window, gw_call_start(i), process, speed);
        if (replay->graph->awaited[i] == GW_NONE && call->kind != GW_CALL_WAIT)
            scale(replay, window, gw_call_end(i), process, speed);
    }
    for (uint32_t i = 0; i < trace->sources.count; i++)
        scale(replay, window, gw_source_end(trace, i), GW_NONE, speed);
}
