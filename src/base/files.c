#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PADDING = 32 };

static char *read_open_file(int fd, size_t limit, size_t *size) {
    struct stat about;
    if (fstat(fd, &about) != 0)
        return NULL;
    if (!S_ISREG(about.st_mode) || (size_t)about.st_size > limit) {
        errno = S_ISDIR(about.st_mode) ? EISDIR : S_ISREG(about.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    char *data = calloc(1, (size_t)about.st_size + PADDING);
    ssize_t got = 1;
    for (*size = 0; data && *size < (size_t)about.st_size && got > 0; *size += got > 0 ? (size_t)got : 0)
        got = TEMP_FAILURE_RETRY(read(fd, data + *size, (size_t)about.st_size - *size));
    if (got >= 0)
        return data;
    free(data);
    return NULL;
}

char *gw_read_file(const char *path, size_t limit, size_t *size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    char *data = read_open_file(fd, limit, size);
    int cause = errno;
    close(fd);
    errno = cause;
    return data;
}

static bool make_folders_for(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool there = access(path, F_OK) == 0 || mkdir(path, 0700) == 0 || errno == EEXIST;
        *slash = '/';
        if (!there)
            return false;
    }
    return true;
}

/* Writing past `ulimit -f` raises a signal that would end the library's host. */
static bool may_write(size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool gw_replace_file(const char *path, const void *data, size_t size) {
    gw_path draft;
    if (snprintf(draft.text, sizeof draft.text, "%s.XXXXXX", path) >= (int)sizeof draft.text) {
        errno = ENAMETOOLONG;
        return false;
    }
    int fd = may_write(size) && make_folders_for(draft.text) ? mkostemp(draft.text, O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    ssize_t put = 1;
    for (size_t done = 0; done < size && put > 0; done += (size_t)put)
        put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
    if (close(fd) == 0 && put > 0 && rename(draft.text, path) == 0)
        return true;
    int cause = errno;
    unlink(draft.text);
    errno = cause;
    return false;
}

bool gw_cache_path(const char *name, gw_path *path) {
    static const char *const places[][2] = {
        {"GPUWHY_CACHE", ""}, {"XDG_CACHE_HOME", "/gpuwhy"}, {"HOME", "/.cache/gpuwhy"}};
    for (size_t i = 0; i < GW_COUNT(places); i++) {
        const char *root = secure_getenv(places[i][0]);
        /* The XDG specification has relative paths ignored. */
        if (root && (i == 0 ? root[0] != '\0' : root[0] == '/'))
            return snprintf(path->text, sizeof path->text, "%s%s/%s", root, places[i][1], name) <
                   (int)sizeof path->text;
    }
    return false;
}

const char *gw_read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return line;
}
