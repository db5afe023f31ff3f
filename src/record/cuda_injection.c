/* Starts and ends the CUDA recorder, and has the records of finished work written out as the program runs. */
#include "record/audit.h"
#include "record/cuda.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_NS = 20000000, TICKS_PER_FLUSH = 10 };

static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static bool opened, finished;
static pid_t owner;

static void open_writer(void) {
    opened = gw_writer_open(GW_WRITER_CUDA);
    if (opened)
        gw_record_library_calls(GW_WRITER_CUDA);
}

bool gw_open_cuda_writer(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_writer);
    return opened;
}

void gw_note(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    gw_write_text(GW_RECORD_NOTE, &(gw_named_record){0}, sizeof(gw_named_record), text);
}

/* CUPTI's own periodic flush delivers only full buffers, and a signal or _exit skips the flush at exit. */
static void *keep_flushing(void *unused) {
    gw_hide_cuda_calls();
    bool going = true;
    for (unsigned tick = 1, described = 0; going; tick++) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS * (described ? TICKS_PER_FLUSH : 1)}, NULL);
        pthread_mutex_lock(&flush_lock);
        going = !finished;
        described = going && gw_describe_cuda_devices();
        if (going && (described || tick % TICKS_PER_FLUSH == 0))
            gw_flush_cuda_work(false);
        pthread_mutex_unlock(&flush_lock);
    }
    return unused;
}

/* In a forked child CUPTI's threads are gone, and a flush would never return. */
static void finish(void) {
    if (getpid() != owner || !gw_lock_at_exit(&flush_lock))
        return;
    finished = true;
    gw_hide_cuda_calls();
    gw_describe_cuda_devices();
    gw_flush_cuda_work(true);
    gw_show_cuda_calls();
    pthread_mutex_unlock(&flush_lock);
}

static void start(void) {
    CUpti_SubscriberHandle subscriber;
    owner = getpid();
    if (!gw_open_cuda_writer())
        return;
    gw_overhead_record own = {.start = gw_now()};
    if (!gw_subscribe(gw_on_cuda_call, &subscriber) || !gw_watch_cuda_work())
        return;
    gw_watch_cuda_calls(subscriber);
    atexit(finish);
    gw_start_thread(keep_flushing);
    own.end = gw_now();
    gw_write(GW_RECORD_OVERHEAD, &own, sizeof own, NULL, 0);
}

/* Whatever goes wrong, the program runs on. */
GW_EXPORT int InitializeInjection(void);
int InitializeInjection(void) {
    static _Atomic bool started;
    int saved_errno = errno;
    if (!started) {
        started = true;
        start();
    }
    errno = saved_errno;
    return 1;
}
