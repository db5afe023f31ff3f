#include "import/nvidia_files.h"

#include "import/cupti_tables.h"
#include "import/nsys.h"
#include "import/nvprof.h"
#include "import/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static gw_status read_database(gw_trace *trace, const char *path, const char *label, gw_error *error) {
    gw_database database;
    gw_database_open(path, trace, &database, error);
    bool nvprof = gw_has_table(&database, "StringTable"), nsys = gw_has_table(&database, "StringIds");
    for (const char *const *table = GW_WORK_TABLES; *table; table++)
        nsys |= gw_has_table(&database, *table);
    if (nvprof)
        gw_read_nvprof(&database, label);
    else if (nsys)
        gw_read_nsys(&database, label);
    gw_status status = gw_database_close(&database);
    if (status == GW_OK && !nvprof && !nsys)
        return GW_FAIL(error, GW_ERROR_FORMAT, "this SQLite database is from neither Nsight Systems nor nvprof");
    return status;
}

static gw_status read_scratch(gw_status status, gw_scratch_file *place, gw_trace *trace, const char *label,
                              gw_error *error) {
    if (status == GW_OK)
        status = read_database(trace, place->file, label, error);
    gw_scratch_file_remove(place);
    return status;
}

static bool is_plain_database(const char *path) {
    struct stat info;
    char start[sizeof GW_SQLITE_MAGIC];
    FILE *file = strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    bool plain = file && fread(start, sizeof start, 1, file) == 1 && memcmp(start, GW_SQLITE_MAGIC, sizeof start) == 0;
    if (file)
        fclose(file);
    return plain;
}

static gw_status unpack(gw_input *input, const char *path, gw_error *error) {
    char buffer[1 << 16];
    FILE *file = fopen(path, "wxe");
    bool written = file != NULL;
    for (size_t size; written && (size = gw_input_read(input, buffer, sizeof buffer));)
        written = fwrite(buffer, size, 1, file) == 1;
    if (file)
        written &= fclose(file) == 0;
    if (!written)
        return GW_FAIL(error, GW_ERROR_IO, "cannot unpack it into %s: %s", path, strerror(errno));
    return gw_input_fault(input) ? GW_FAIL(error, GW_ERROR_FORMAT, "%s", gw_input_fault(input)) : GW_OK;
}

gw_status gw_read_sqlite(gw_trace *trace, const char *path, gw_input *input, const char *label, gw_error *error) {
    if (is_plain_database(path))
        return read_database(trace, path, label, error);
    gw_scratch_file place;
    gw_status status = gw_scratch_file_open(&place, error);
    return status == GW_OK ? read_scratch(unpack(input, place.file, error), &place, trace, label, error) : status;
}

static gw_status ask_for_export(const char *path, const char *why, gw_error *error) {
    char quoted[400];
    size_t length = 0;
    for (; *path && length + 5 < sizeof quoted; path++)
        length += (size_t)snprintf(quoted + length, 5, *path == '\'' ? "'\\''" : "%c", *path);
    quoted[length] = '\0';
    return GW_FAIL(error, GW_ERROR_FORMAT,
                   "this Nsight Systems report has to be exported, and %s. Where nsys is installed, run: nsys export "
                   "--type sqlite --output report.sqlite '%s'",
                   why, quoted);
}

/* An empty or relative entry of the PATH would run whatever lies beside a downloaded report. */
static bool find_nsys(char *path, size_t size) {
    const char *at = getenv("PATH");
    for (size_t length; at && *at; at += length + (at[length] == ':')) {
        struct stat info;
        length = strcspn(at, ":");
        snprintf(path, size, "%.*s/nsys", (int)length, at);
        if (*at == '/' && stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0)
            return true;
    }
    return false;
}

static gw_status run_export(const char *path, gw_scratch_file *place, gw_error *error) {
    char report[PATH_MAX], nsys[PATH_MAX];
    if (!realpath(path, report) || strcmp(path, "-") == 0)
        return ask_for_export("report.nsys-rep", "nsys cannot read it from a pipe", error);
    if (!find_nsys(nsys, sizeof nsys))
        return ask_for_export(path, "nsys is not on the PATH", error);
    char *command[] = {nsys, "export", "--type", "sqlite", "--output", place->file, report, NULL};
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    if (place->hold >= 0)
        posix_spawn_file_actions_adddup2(&streams, place->hold, place->hold);
    pid_t child;
    int fault = posix_spawn(&child, command[0], &streams, NULL, command, environ), outcome = 0;
    posix_spawn_file_actions_destroy(&streams);
    if (fault)
        return ask_for_export(path, "the nsys here cannot be started", error);
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    return outcome == 0 && access(place->file, R_OK) == 0
               ? GW_OK
               : ask_for_export(path, "the nsys here failed to (it may be older than the report)", error);
}

gw_status gw_read_nsys_report(gw_trace *trace, const char *path, const char *label, gw_error *error) {
    gw_scratch_file place;
    gw_status status = gw_scratch_file_open(&place, error);
    return status == GW_OK ? read_scratch(run_export(path, &place, error), &place, trace, label, error) : status;
}
