#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void read_options(program *self, int count, char **words, const char *usage) {
    bool right = true;
    for (int i = 1; i < count && right; i++) {
        char *end;
        if (strcmp(words[i], "--device") == 0 && i + 1 < count && self->device_count < GW_MAX_STREAM_PARTS)
            self->ids[self->device_count++] = words[++i];
        else if (strcmp(words[i], "--frame") == 0 && i + 1 < count && self->frame)
            self->frame = strtoul(words[++i], &end, 10), right = !*end && self->frame > 0 && self->frame < 1 << 30;
        else if (strcmp(words[i], "--explain") == 0)
            self->explains = true;
        else if ((right = !self->out && (words[i][0] != '-' || !words[i][1])))
            *(self->in ? &self->out : &self->in) = words[i];
    }
    if (!right || !self->out) {
        fprintf(stderr, "Usage: %s %s\n", self->name, usage);
        exit(2);
    }
    self->device_count += self->device_count == 0;
}

bool complain(const program *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: ", self->name);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses va_start when it inlines this function. */
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return false;
}

static int draw_bar(void *context, uint64_t done, uint64_t total) {
    static int drawn = -1;
    (void)context;
    int percent = (int)(100.0 * (double)done / (double)total);
    if (percent == drawn)
        return 0;
    fputc('\r', stderr);
    for (int i = 0; i < 30; i++)
        fputs(i * 100 < percent * 30 ? "█" : "░", stderr);
    fprintf(stderr, " %d%%", drawn = percent);
    return 0;
}

bool run_stream(program *self, gw_stream stream, bool shows_progress) {
    gw_status status = GW_OK;
    gw_stream_report report;
    for (size_t i = 0; i < self->device_count && status == GW_OK; i++)
        status = gw_device_open(self->ids[i], &self->devices[i]);
    stream.devices = self->devices;
    stream.device_count = self->device_count;
    stream.progress = shows_progress && stream.length != GW_UNTIL_END && isatty(STDERR_FILENO) ? draw_bar : NULL;
    if (status == GW_OK)
        status = gw_stream_run(&stream, &report);
    if (stream.progress)
        fputs("\r\033[K", stderr);
    for (size_t i = 0; i < self->device_count; i++) {
        if (status == GW_OK && self->explains)
            fprintf(stderr, "%s took %llu items. %s\n", gw_device_describe(self->devices[i])->id,
                    (unsigned long long)report.devices[i].items, report.devices[i].why);
        gw_device_release(self->devices[i]);
    }
    return status == GW_OK || complain(self, "%s", gw_last_error());
}

/* A file with no name leaves nothing behind, even if the program is killed. Not every file system has those. */
bool open_draft(const program *self, draft *output) {
    struct stat out, in;
    bool exists = stat(self->out, &out) == 0, piped = strcmp(self->out, "-") == 0;
    *output = (draft){.in_place = piped || (exists && !S_ISREG(out.st_mode))};
    if (exists && stat(self->in, &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
        return complain(self, "%s is the input, and is not overwritten", self->out);
    char folder[sizeof output->name];
    if (!realpath(self->out, output->target))
        snprintf(output->target, sizeof output->target, "%s", self->out);
    snprintf(folder, sizeof folder, "%s", output->target);
    int fd = output->in_place ? -1 : open(dirname(folder), O_TMPFILE | O_WRONLY, 0666);
    if (fd < 0 && !output->in_place) {
        snprintf(output->name, sizeof output->name, "%s.%d.partial", output->target, getpid());
        fd = open(output->name, O_CREAT | O_EXCL | O_WRONLY, 0666);
    }
    output->file = piped ? stdout : output->in_place ? fopen(self->out, "w") : fd < 0 ? NULL : fdopen(fd, "w");
    return output->file || complain(self, "cannot write %s: %s", self->out, strerror(errno));
}

bool close_draft(const program *self, draft *output, bool keep) {
    if (!output->file)
        return false;
    bool whole = keep && fflush(output->file) == 0 && !ferror(output->file);
    if (whole && !output->in_place && !*output->name) {
        char link[64];
        snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(output->file));
        snprintf(output->name, sizeof output->name, "%s.%d.partial", output->target, getpid());
        whole = linkat(AT_FDCWD, link, AT_FDCWD, output->name, AT_SYMLINK_FOLLOW) == 0;
    }
    whole = fclose(output->file) == 0 && whole && (output->in_place || rename(output->name, output->target) == 0);
    if (keep && !whole)
        complain(self, "cannot write %s: %s", self->out, strerror(errno));
    if (!whole && *output->name)
        unlink(output->name);
    return whole;
}
