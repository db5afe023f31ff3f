/* Where results go. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool wants_colour(FILE *file) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static FILE *open_draft(gw_output *output, const struct stat *old) {
    output->target = old ? realpath(output->path, NULL) : strdup(output->path);
    if (!output->target || asprintf(&output->draft, "%s.XXXXXX", output->target) < 0) {
        output->draft = NULL;
        return NULL;
    }
    int fd = mkstemp(output->draft);
    if (fd < 0)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
    return fdopen(fd, "w");
}

gw_status gw_output_open(const char *path, FILE *otherwise, gw_output *output, gw_error *error) {
    if (!path || strcmp(path, "-") == 0) {
        FILE *file = path ? stdout : otherwise;
        *output = (gw_output){.file = file, .colour = wants_colour(file)};
        return GW_OK;
    }
    *output = (gw_output){.path = path};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool special =
        exists && (!S_ISREG(old.st_mode) || strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0);
    output->file = special ? fopen(path, "a") : open_draft(output, exists ? &old : NULL);
    if (output->file)
        return GW_OK;
    gw_error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(output->target);
    free(output->draft);
    return GW_ERROR_IO;
}

gw_status gw_output_close(gw_output *output, gw_error *error) {
    bool written = fflush(output->file) == 0 && !ferror(output->file);
    if (output->path)
        written &= fclose(output->file) == 0;
    written = written && (!output->draft || rename(output->draft, output->target) == 0);
    gw_status status = written ? GW_OK
                               : GW_FAIL(error, GW_ERROR_IO, "cannot write %s: %s",
                                         output->path ? output->path : "the result", strerror(errno));
    if (!written && output->draft)
        unlink(output->draft);
    free(output->target);
    free(output->draft);
    return status;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

gw_status gw_check_output(const gw_arguments *arguments, gw_error *error) {
    struct stat output, folder = {0}, input;
    char path[PATH_MAX];
    if (!arguments->output || !realpath(arguments->output, path) || stat(path, &output) != 0 ||
        !S_ISREG(output.st_mode))
        return GW_OK;
    strrchr(path, '/')[1] = '\0';
    stat(path, &folder);
    for (int i = 0; i < arguments->word_count; i++) {
        const char *word = arguments->words[i];
        bool exists = (strcmp(word, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(word, &input)) == 0;
        if (exists && (is_same_file(&input, &output) || is_same_file(&input, &folder)))
            return GW_FAIL(error, GW_ERROR_ARGUMENT, "%s is among the inputs, and is not overwritten",
                           arguments->output);
    }
    return GW_OK;
}
