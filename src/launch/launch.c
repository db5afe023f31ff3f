#include "launch/launch.h"

#include "launch/environment.h"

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

typedef struct {
    sigset_t awaited, mask;
    struct sigaction on_child;
} signal_state;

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

gw_status gw_run_program(char *const *command, const gw_folder *folder, bool library_calls, gw_outcome *outcome,
                         gw_error *error) {
    *outcome = (gw_outcome){0};
    gw_status status = gw_set_environment(folder, library_calls, error);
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
