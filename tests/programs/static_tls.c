/* Built twice: as a library with as much static thread-local storage as jemalloc has, and as a program that uses it on
 * a thread with the smallest possible stack. Either could fail under an auditor. */
#include <pthread.h>
#include <unistd.h>

__attribute__((visibility("default"))) void *touch(void *unused);

#ifdef LIBRARY
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile char storage[4000];

void *touch(void *unused) {
    storage[0] = 1;
    return unused;
}
#else
int main(void) {
    pthread_attr_t small;
    pthread_t thread;
    return pthread_attr_init(&small) || pthread_attr_setstacksize(&small, (size_t)sysconf(_SC_THREAD_STACK_MIN)) ||
           pthread_create(&thread, &small, touch, NULL) || pthread_join(thread, NULL);
}
#endif
