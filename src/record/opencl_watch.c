/* Holds the events of queued commands until they end, then records their times.
 *
 * That happens after each wait, and on a thread that lives only while commands are outstanding. Callbacks would
 * delay the driver's own threads, and can arrive after the program has exited. */
#include "record/opencl.h"

#include <signal.h>
#include <stdlib.h>

enum { PERIOD_NS = 20000000, IDLE_PERIODS = 10, QUICK_MISSES = 4, CPU_PERIOD_NS = 200000000 };

typedef struct watched {
    struct watched *next;
    cl_event event;
} watched;

typedef struct {
    watched *first, *last;
} list;

static pthread_mutex_t arrivals_lock = PTHREAD_MUTEX_INITIALIZER;
static list arrivals;
static bool thread_runs;

static pthread_mutex_t collect_lock = PTHREAD_MUTEX_INITIALIZER;
static list outstanding;
static bool exiting;
static _Thread_local bool collecting; /* Releasing an event can run the program's callbacks, which may call us. */

static void append(list *to, list more) {
    if (!more.first)
        return;
    *(to->last ? &to->last->next : &to->first) = more.first;
    to->last = more.last;
}

static bool read_stamp(cl_event event, cl_profiling_info which, int64_t *stamp) {
    return gw_cl.clGetEventProfilingInfo(event, which, sizeof *stamp, stamp, NULL) == CL_SUCCESS;
}

static bool record_if_ended(cl_event event) {
    cl_int state = -1;
    gw_cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    gw_result_record result = {.event = (uintptr_t)event, .seen = gw_now(), .outcome = GW_RESULT_FAILED};
    if (state == CL_COMPLETE) {
        read_stamp(event, CL_PROFILING_COMMAND_QUEUED, &result.queued);
        read_stamp(event, CL_PROFILING_COMMAND_SUBMIT, &result.submitted);
        bool timed = read_stamp(event, CL_PROFILING_COMMAND_START, &result.start) &&
                     read_stamp(event, CL_PROFILING_COMMAND_END, &result.end);
        result.outcome = timed ? GW_RESULT_TIMED : GW_RESULT_UNTIMED;
    }
    gw_write(GW_RECORD_RESULT, &result, sizeof result, NULL, 0);
    gw_cl.clReleaseEvent(event);
    return true;
}

/* Goes from the oldest command on, until so many were found unfinished. Needs collect_lock. */
static void collect(size_t misses) {
    collecting = true;
    pthread_mutex_lock(&arrivals_lock);
    append(&outstanding, arrivals);
    arrivals = (list){0};
    pthread_mutex_unlock(&arrivals_lock);
    watched *kept = NULL;
    for (watched **link = &outstanding.first, *item; (item = *link) && misses;) {
        if (record_if_ended(item->event)) {
            *link = item->next;
            if (item == outstanding.last)
                outstanding.last = kept;
            free(item);
        } else {
            kept = item;
            link = &item->next;
            misses--;
        }
    }
    collecting = false;
}

void gw_collect(bool may_block) {
    if (collecting || (may_block ? pthread_mutex_lock(&collect_lock) : pthread_mutex_trylock(&collect_lock)) != 0)
        return;
    collect(may_block ? 8 * QUICK_MISSES : QUICK_MISSES);
    pthread_mutex_unlock(&collect_lock);
}

/* A pass over a long queue is costly, so it is made seldom enough to take a hundredth of the time. */
static void collect_in_background(int64_t *next_full_pass, int64_t *next_sample) {
    collect(QUICK_MISSES);
    int64_t now = gw_now();
    if (outstanding.first && now >= *next_full_pass) {
        collect(SIZE_MAX);
        *next_full_pass = now + 100 * (gw_now() - now);
    }
    if (now >= *next_sample) {
        gw_sample_cpu(now);
        *next_sample = now + CPU_PERIOD_NS;
    }
}

static void *watch_in_background(void *unused) {
    int64_t next_full_pass = 0, next_sample = 0;
    pthread_setname_np(pthread_self(), "gpuwhy");
    for (int idle = 0; idle < IDLE_PERIODS;) {
        nanosleep(&(struct timespec){0, PERIOD_NS}, NULL);
        pthread_mutex_lock(&collect_lock);
        if (!exiting)
            collect_in_background(&next_full_pass, &next_sample);
        pthread_mutex_lock(&arrivals_lock);
        idle = exiting ? IDLE_PERIODS : outstanding.first || arrivals.first ? 0 : idle + 1;
        thread_runs = exiting || idle < IDLE_PERIODS;
        pthread_mutex_unlock(&arrivals_lock);
        pthread_mutex_unlock(&collect_lock);
    }
    return unused;
}

/* The thread blocks every signal, so that none meant for the program is delivered to it. */
static void start_thread(void) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, watch_in_background, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        return;
    }
    pthread_mutex_lock(&arrivals_lock);
    thread_runs = false;
    pthread_mutex_unlock(&arrivals_lock);
    gw_collect(false);
}

void gw_watch(cl_event event) {
    watched *item = malloc(sizeof *item);
    if (!item) {
        gw_cl.clReleaseEvent(event);
        return;
    }
    *item = (watched){NULL, event};
    pthread_mutex_lock(&arrivals_lock);
    append(&arrivals, (list){item, item});
    bool start = !thread_runs;
    thread_runs = true;
    pthread_mutex_unlock(&arrivals_lock);
    if (start)
        start_thread();
}

static bool holds(const list *items, cl_event event) {
    const watched *item = items->first;
    while (item && item->event != event)
        item = item->next;
    return item != NULL;
}

bool gw_is_watched(cl_event event) {
    if (collecting || pthread_mutex_trylock(&collect_lock) != 0)
        return false;
    pthread_mutex_lock(&arrivals_lock);
    bool found = holds(&arrivals, event) || holds(&outstanding, event);
    pthread_mutex_unlock(&arrivals_lock);
    pthread_mutex_unlock(&collect_lock);
    return found;
}

/* The driver is about to be torn down, so the thread must not call it again. */
static void collect_at_exit(void) {
    if (collecting || !gw_lock_at_exit(&collect_lock))
        return;
    exiting = true;
    if (gw_lock_at_exit(&arrivals_lock)) {
        pthread_mutex_unlock(&arrivals_lock);
        collect(SIZE_MAX);
    }
    pthread_mutex_unlock(&collect_lock);
}

static void forget_parents_commands(void) {
    pthread_mutex_init(&arrivals_lock, NULL);
    pthread_mutex_init(&collect_lock, NULL);
    arrivals = outstanding = (list){0};
    thread_runs = false;
}

void gw_start_watching(void) {
    pthread_atfork(NULL, NULL, forget_parents_commands);
    atexit(collect_at_exit);
}
