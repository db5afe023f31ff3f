#include "import/recorded_run.h"

#include "base/units.h"

#include <string.h>
#include <sys/wait.h>

static void warn_about_ending(gw_trace *trace, const gw_recorded_run *run) {
    bool killed = run->exited && WIFSIGNALED(run->exit_status);
    bool failed = run->exited && !killed && WEXITSTATUS(run->exit_status) != 0;
    if (killed)
        gw_trace_warn(trace, "The recording is incomplete: the program was ended by signal %d (%s).",
                      WTERMSIG(run->exit_status), strsignal(WTERMSIG(run->exit_status)));
    else if (!run->exited)
        gw_trace_warn(trace, "The recording is incomplete: the end of the run is not in it. %s",
                      run->has_launcher ? "gpuwhy was killed, is still running, or could not write."
                                        : "Give the whole folder, with its launcher file.");
    else if (run->unclosed_children)
        gw_trace_warn(trace, "%s%s did not exit normally (a signal, _exit or exec) or outlived the program.",
                      failed ? "The recording may be incomplete: " : "",
                      gw_counted(run->unclosed_children, "child process").text);
    if (failed)
        gw_trace_warn(trace, "The program exited with status %d.", WEXITSTATUS(run->exit_status));
    if (run->write_error)
        gw_trace_warn(trace, "The recording is incomplete: writing it failed (%s), and the program ran on unrecorded.",
                      strerror(run->write_error));
    trace->incomplete |= killed || !run->exited || run->write_error || (failed && run->unclosed_children);
}

static void warn_about_commands(gw_trace *trace, const gw_recorded_run *run) {
    if (run->unfinished)
        gw_trace_warn(trace, "The recording is incomplete: %s had not been seen to finish when it ended.",
                      gw_counted(run->unfinished, "queued command").text);
    if (run->untimed)
        gw_trace_warn(trace, "The recording is incomplete: the driver gave no times for %s.",
                      gw_counted(run->untimed, "command").text);
    if (run->failed)
        gw_trace_warn(trace, "%s failed on the device.", gw_counted(run->failed, "command").text);
    if (run->dropped)
        gw_trace_warn(trace, "The recording is incomplete: CUPTI dropped %s, or gave no times for them.",
                      gw_counted(run->dropped, "record").text);
    if (run->bypass)
        gw_trace_warn(trace, "The program looked up %s. Work queued through extension functions is not recorded.",
                      gw_text(trace, run->bypass));
    trace->incomplete |= run->unfinished || run->untimed || run->dropped;
}

void gw_warn_about_run(gw_trace *trace, const gw_recorded_run *run) {
    warn_about_ending(trace, run);
    warn_about_commands(trace, run);
    if (run->explained)
        return;
    if (run->processes == 0)
        gw_trace_warn(
            trace,
            "Nothing was recorded: no process loaded a recorder. Likely reasons: the program uses neither CUDA nor "
            "OpenCL; no driver or OpenCL platform is installed (try nvidia-smi or clinfo); its libOpenCL is a vendor's "
            "or an old one without layers (ocl-icd 2.3 has them); or it clears its environment, is setuid, or hands "
            "its "
            "work to a container or a server. gpuwhy --version lists the recorders of this build.");
    else if (!run->unfinished && !run->untimed && !run->write_error && trace->ops.count == 0)
        gw_trace_warn(trace,
                      "The program loaded a recorder but queued no kernel or copy. Likely reasons: it found no device "
                      "that it accepts, stopped early, or fell back to the CPU.");
}
