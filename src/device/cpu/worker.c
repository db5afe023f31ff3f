#include "device/cpu/worker.h"

#include "base/now.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAITING = 4096 };

struct gw_worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    gw_job *first, **last;
    size_t unfinished;
    bool stopping;
};

struct gw_signal {
    pthread_mutex_t lock;
    pthread_cond_t raised;
    int64_t time;
    atomic_int references;
};

typedef struct {
    gw_job job;
    gw_signal *signal;
} signal_job;

static void *work(void *data) {
    gw_worker *worker = data;
    pthread_mutex_lock(&worker->lock);
    while (worker->first || !worker->stopping) {
        gw_job *job = worker->first;
        if (!job) {
            pthread_cond_wait(&worker->has_work, &worker->lock);
            continue;
        }
        if (!(worker->first = job->next))
            worker->last = &worker->first;
        pthread_mutex_unlock(&worker->lock);
        job->run(job);
        free(job);
        pthread_mutex_lock(&worker->lock);
        /* Waking the host after every job would take a core from the kernels. */
        if (--worker->unfinished == 0 || worker->unfinished == MAX_WAITING - 1)
            pthread_cond_broadcast(&worker->has_room);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

gw_status gw_worker_start(gw_worker **started) {
    gw_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return GW_OUT_OF_MEMORY();
    worker->last = &worker->first;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->has_work, NULL);
    pthread_cond_init(&worker->has_room, NULL);
    /* The program's signals belong to its own threads, but a kernel's faults must reach their handlers. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&blocked, *fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause == 0) {
        *started = worker;
        return GW_OK;
    }
    free(worker);
    return GW_REFUSE(GW_ERROR_MEMORY, "cannot start a queue's thread: %s", strerror(cause));
}

static void append(gw_worker *worker, gw_job *job, size_t limit) {
    job->next = NULL;
    pthread_mutex_lock(&worker->lock);
    while (worker->unfinished >= limit)
        pthread_cond_wait(&worker->has_room, &worker->lock);
    *worker->last = job;
    worker->last = &job->next;
    worker->unfinished++;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
}

void gw_worker_add(gw_worker *worker, gw_job *job) {
    append(worker, job, MAX_WAITING);
}

void gw_worker_finish(gw_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    while (worker->unfinished)
        pthread_cond_wait(&worker->has_room, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void gw_worker_stop(gw_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
    pthread_join(worker->thread, NULL);
    pthread_mutex_destroy(&worker->lock);
    pthread_cond_destroy(&worker->has_work);
    pthread_cond_destroy(&worker->has_room);
    free(worker);
}

static void raise_signal(gw_job *job) {
    gw_signal *signal = ((signal_job *)job)->signal;
    pthread_mutex_lock(&signal->lock);
    signal->time = gw_monotonic_ns();
    pthread_mutex_unlock(&signal->lock);
    pthread_cond_broadcast(&signal->raised);
    gw_signal_release(signal);
}

static void await_signal(gw_job *job) {
    gw_signal *signal = ((signal_job *)job)->signal;
    gw_signal_time(signal, true);
    gw_signal_release(signal);
}

static gw_status add_signal_job(gw_worker *worker, gw_signal *signal, void (*run)(gw_job *job)) {
    signal_job *job = malloc(sizeof *job);
    if (!job)
        return GW_OUT_OF_MEMORY();
    *job = (signal_job){{NULL, run}, signal};
    atomic_fetch_add(&signal->references, 1);
    append(worker, &job->job, SIZE_MAX);
    return GW_OK;
}

gw_status gw_worker_signal(gw_worker *worker, gw_signal **made) {
    gw_signal *signal = malloc(sizeof *signal);
    if (!signal)
        return GW_OUT_OF_MEMORY();
    *signal = (gw_signal){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, GW_UNKNOWN, 1};
    gw_status status = add_signal_job(worker, signal, raise_signal);
    if (status == GW_OK)
        *made = signal;
    else
        free(signal);
    return status;
}

gw_status gw_worker_await(gw_worker *worker, gw_signal *signal) {
    return add_signal_job(worker, signal, await_signal);
}

int64_t gw_signal_time(gw_signal *signal, bool wait) {
    pthread_mutex_lock(&signal->lock);
    while (wait && signal->time == GW_UNKNOWN)
        pthread_cond_wait(&signal->raised, &signal->lock);
    int64_t time = signal->time;
    pthread_mutex_unlock(&signal->lock);
    return time;
}

void gw_signal_release(gw_signal *signal) {
    if (atomic_fetch_sub(&signal->references, 1) == 1)
        free(signal);
}
