/* Runs a number of kernels, then ends in the way that the first argument names. */
#include "example.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(int launches, bool finish) {
    example ex = open_example();
    cl_kernel kernel = make_work(ex.program, make_buffer(&ex, sizeof(float)), 0, 1, 10);
    for (int i = 1; i <= launches; i++) {
        CHECK(LAUNCH(ex.queue, kernel));
        if (i % 500 == 0 || (i == launches && finish))
            CHECK(clFinish(ex.queue));
    }
    CHECK(clFlush(ex.queue));
}

/* PoCL's threads do not survive a fork, so the children that work are forked first. */
static void work_in_children(int launches) {
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            work(launches, true);
            if (i)
                exit(0);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
    work(launches, true);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

static long resident_kilobytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file) || !strchr(text, ' '))
        abort();
    fclose(file);
    return strtol(strchr(text, ' '), NULL, 10) * (getpagesize() / 1024);
}

int main(int argc, char **argv) {
    const char *how = argc > 1 ? argv[1] : "exit";
    int launches = argument(argc, argv, 2, 10);
    if (strcmp(how, "fork") == 0) {
        work_in_children(launches);
        return 0;
    }
    work(strcmp(how, "memory") == 0 || strcmp(how, "limit") == 0 ? 2000 : launches, strcmp(how, "hang") != 0);
    if (strcmp(how, "limit") == 0) {
        example ex = open_example();
        cl_kernel kernel = make_work(ex.program, make_buffer(&ex, sizeof(float)), 0, 1, 10);
        CHECK(LAUNCH(ex.queue, kernel));
        CHECK(clFinish(ex.queue));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){600000, 600000});
        for (int i = 0; i < launches; i++)
            CHECK(LAUNCH(ex.queue, kernel));
        CHECK(clFinish(ex.queue));
    }
    if (strcmp(how, "memory") == 0) {
        work(2000, true);
        long before = resident_kilobytes();
        work(launches, true);
        printf("%ld\n", resident_kilobytes() - before);
        return 0;
    }
    puts("done");
    fflush(stdout);
    if (strcmp(how, "hang") == 0)
        sleep(60);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "crash") == 0 && signal(SIGSEGV, SIG_DFL) != SIG_ERR)
        raise(SIGSEGV);
    if (strcmp(how, "exec") == 0)
        execl(argv[0], argv[0], "exit", argv[2], (char *)NULL);
    return strcmp(how, "fail") == 0 ? 7 : 0;
}
