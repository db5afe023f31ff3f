#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPENCL_RECORDER "libgpuwhy_opencl.so"

typedef struct {
    sigset_t awaited, mask;
    struct sigaction on_child;
} signal_state;

/* Beside this program in a build tree, and under lib/ in an installed one. */
static gw_status find_recorder(const char *name, char *found, gw_error *error) {
    char folder[PATH_MAX], candidate[PATH_MAX + 64];
    if (!realpath("/proc/self/exe", folder))
        return GW_FAIL(error, GW_ERROR_IO, "cannot find this program's own folder: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    const char *const places[] = {".", "../lib/gpuwhy"};
    for (size_t i = 0; i < GW_COUNT(places); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/%s", folder, places[i], name);
        if (realpath(candidate, found) && strchr(found, ':'))
            return GW_FAIL(error, GW_ERROR_IO, "the recorder cannot be loaded from a path with a colon: %s", found);
        if (access(candidate, R_OK) == 0)
            return GW_OK;
    }
    return GW_FAIL(error, GW_ERROR_IO, "cannot find %s in %s or in ../lib/gpuwhy", name, folder);
}

static gw_status set_environment(const gw_folder *folder, gw_error *error) {
    char recorder[PATH_MAX], run[24], *layers;
    gw_status status = find_recorder(OPENCL_RECORDER, recorder, error);
    if (status != GW_OK)
        return status;
    /* The last layer in the list is the one next to the program. */
    const char *others = getenv("OPENCL_LAYERS");
    others = others ? others : "";
    bool listed = strstr(others, recorder) != NULL;
    if (asprintf(&layers, "%s%s%s", others, *others && !listed ? ":" : "", listed ? "" : recorder) < 0)
        return GW_NO_MEMORY(error);
    snprintf(run, sizeof run, "%llx", (unsigned long long)folder->run);
    bool set = setenv("OPENCL_LAYERS", layers, 1) == 0 && setenv(GW_ENV_FOLDER, folder->path, 1) == 0 &&
               setenv(GW_ENV_RUN, run, 1) == 0;
    free(layers);
    return set ? GW_OK : GW_NO_MEMORY(error);
}

static void hold_signals(signal_state *state) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
    sigemptyset(&state->awaited);
    for (size_t i = 0; i < GW_COUNT(awaited); i++)
        sigaddset(&state->awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &state->awaited, &state->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &state->on_child);
}

static void restore_signals(const signal_state *state) {
    sigaction(SIGCHLD, &state->on_child, NULL);
    sigprocmask(SIG_SETMASK, &state->mask, NULL);
}

/* Whoever kills gpuwhy outright means to kill the program. A failed exec is reported through the pipe. */
_Noreturn static void become_program(char *const *command, const signal_state *signals, int failure_pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals(signals);
    execvp(command[0], command);
    int failure = errno;
    _exit(write(failure_pipe, &failure, sizeof failure) == sizeof failure ? 127 : 126);
}

static int64_t wait_for(pid_t child, const signal_state *signals, int *wait_status) {
    struct rusage usage = {0};
    siginfo_t info;
    while (wait4(child, wait_status, WNOHANG, &usage) == 0) {
        int number = sigwaitinfo(&signals->awaited, &info);
        /* The terminal signals the whole group, and so does a program that signals its own: it has those already. */
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL && info.si_pid != child)
            kill(child, number);
    }
    while (sigtimedwait(&signals->awaited, &info, &(struct timespec){0}) > 0)
        continue;
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * GW_SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * GW_US;
}

gw_status gw_launch(char *const *command, const gw_folder *folder, gw_outcome *outcome, gw_error *error) {
    *outcome = (gw_outcome){0};
    gw_status status = set_environment(folder, error);
    int failure_pipe[2];
    if (status != GW_OK)
        return status;
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return GW_FAIL(error, GW_ERROR_IO, "cannot start a process: %s", strerror(errno));
    signal_state signals;
    hold_signals(&signals);
    pid_t child = fork();
    if (child == 0)
        become_program(command, &signals, failure_pipe[1]);
    outcome->start_error = child < 0 ? errno : 0;
    close(failure_pipe[1]);
    if (child > 0 && read(failure_pipe[0], &outcome->start_error, sizeof outcome->start_error) <= 0)
        gw_folder_note_program(folder, child, command[0]);
    close(failure_pipe[0]);
    if (child > 0) {
        int64_t cpu_ns = wait_for(child, &signals, &outcome->wait_status);
        gw_folder_note_exit(folder, outcome->wait_status, cpu_ns);
    }
    restore_signals(&signals);
    return outcome->start_error
               ? GW_FAIL(error, GW_ERROR_IO, "cannot run %s: %s", command[0], strerror(outcome->start_error))
               : GW_OK;
}
