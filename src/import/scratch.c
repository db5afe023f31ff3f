#include "import/scratch.h"

#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It waits for the end of a pipe, so it also sees the deaths that no handler would, as from lack of memory. Its own
 * process group keeps it from Ctrl-C. Without it, only a killed process leaves the file behind. */
static void start_janitor(gw_scratch_file *self) {
    static char script[] = "read -r _; command -p rm -f -- \"$1\"; command -p rmdir -- \"$2\"";
    char *command[] = {"sh", "-c", script, "gpuwhy", self->file, self->folder, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t streams;
    posix_spawnattr_t group;
    posix_spawn_file_actions_init(&streams);
    posix_spawnattr_init(&group);
    bool started = !posix_spawn_file_actions_adddup2(&streams, ends[0], STDIN_FILENO) &&
                   !posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) &&
                   !posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO) &&
                   !posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP) &&
                   !posix_spawn(&self->janitor, "/bin/sh", &streams, &group, command, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&streams);
    posix_spawnattr_destroy(&group);
    close(ends[0]);
    if (started)
        self->hold = ends[1];
    else
        close(ends[1]);
}

gw_status gw_scratch_file_open(gw_scratch_file *scratch, gw_error *error) {
    scratch->hold = -1;
    if (!gw_make_temporary_folder(scratch->folder, sizeof scratch->folder))
        return GW_FAIL(error, GW_ERROR_IO, "cannot make the folder %s: %s", scratch->folder, strerror(errno));
    snprintf(scratch->file, sizeof scratch->file, "%s/export.sqlite", scratch->folder);
    start_janitor(scratch);
    return GW_OK;
}

void gw_scratch_file_remove(gw_scratch_file *scratch) {
    unlink(scratch->file);
    rmdir(scratch->folder);
    if (scratch->hold < 0)
        return;
    kill(scratch->janitor, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(scratch->janitor, NULL, 0));
    close(scratch->hold);
}
