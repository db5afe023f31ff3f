/* Built as a library with BYTES of static thread-local storage, and as a program that uses it on a thread with the
 * given number of times the smallest stack. Either could fail under an auditor. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((visibility("default"))) void *touch(void *unused);

#ifdef BYTES
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile char storage[BYTES];

void *touch(void *unused) {
    storage[0] = 1;
    return unused;
}
#else
int main(int argc, char **argv) {
    pthread_attr_t small;
    pthread_t thread;
    return argc != 2 || pthread_attr_init(&small) ||
           pthread_attr_setstacksize(&small, (size_t)(sysconf(_SC_THREAD_STACK_MIN) * strtol(argv[1], NULL, 10))) ||
           pthread_create(&thread, &small, touch, NULL) || pthread_join(thread, NULL);
}
#endif
