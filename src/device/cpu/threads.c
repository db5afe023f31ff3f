/* The runtime is opened, not linked. With OMP_PROC_BIND set it pins the thread that loads it, and a program started by
 * `gpuwhy run` would inherit that one core. GOMP_parallel is the call that compilers emit for a parallel region. */
#include "device/cpu/threads.h"

#include "device/symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

typedef struct {
    void (*parallel)(void (*body)(void *), void *data, unsigned threads, unsigned flags);
    int (*max_threads)(void), (*team_size)(void), (*member)(void), (*in_parallel)(void);
} runtime;

static const gw_symbol SYMBOLS[] = {
    {"GOMP_parallel", offsetof(runtime, parallel), false},
    {"omp_get_max_threads", offsetof(runtime, max_threads), false},
    {"omp_get_num_threads", offsetof(runtime, team_size), false},
    {"omp_get_thread_num", offsetof(runtime, member), false},
    {"omp_in_parallel", offsetof(runtime, in_parallel), false},
};

static runtime openmp;
static bool usable;

/* The runtime's threads do not survive a fork, and it would wait for them for ever. */
static void after_fork(void) {
    usable = false;
}

static void load(void) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    void *library = dlopen("libgomp.so.1", RTLD_NOW);
    if (!library)
        library = dlopen("libomp.so", RTLD_NOW);
    if (known)
        sched_setaffinity(0, sizeof allowed, &allowed);
    usable = library && !gw_load_symbols(library, SYMBOLS, GW_COUNT(SYMBOLS), &openmp) &&
             pthread_atfork(NULL, NULL, after_fork) == 0;
}

size_t gw_thread_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return usable && !openmp.in_parallel() ? (size_t)openmp.max_threads() : 1;
}

typedef struct {
    size_t count;
    gw_task task;
    void *context;
} loop;

static void run_share(void *data) {
    const loop *self = data;
    for (size_t i = (size_t)openmp.member(), step = (size_t)openmp.team_size(); i < self->count; i += step)
        self->task(self->context, i);
}

void gw_run_tasks(size_t threads, size_t count, gw_task task, void *context) {
    if (threads > 1 && count > 1 && gw_thread_count() > 0 && usable) {
        openmp.parallel(run_share, &(loop){count, task, context}, (unsigned)(threads < count ? threads : count), 0);
        return;
    }
    for (size_t i = 0; i < count; i++)
        task(context, i);
}
