#include "base/last_error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* On the heap, because a compiler's log has no length limit. */
static pthread_key_t message_key;
static bool has_key;
static _Thread_local unsigned failures;

static void make_key(void) {
    has_key = pthread_key_create(&message_key, free) == 0;
}

void gw_set_last_error(const char *format, ...) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    failures++;
    if (!has_key)
        return;
    char *old = pthread_getspecific(message_key), *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    free(pthread_setspecific(message_key, message) == 0 ? old : message);
}

const char *gw_last_error(void) {
    if (!failures)
        return "";
    const char *message = has_key ? pthread_getspecific(message_key) : NULL;
    return message ? message : "out of host memory";
}

unsigned gw_failure_count(void) {
    return failures;
}

const char *gw_cause_since(unsigned before, gw_status status) {
    return failures != before ? gw_last_error() : gw_status_text(status);
}
