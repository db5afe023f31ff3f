/* Messages on standard error. */
#include "cli/cli.h"

#include "base/spelling.h"
#include "base/text.h"

#include <stdlib.h>

static void complain(const char *message) {
    fputs("gpuwhy: ", stderr);
    gw_put_text(stderr, message, SIZE_MAX);
    fputc('\n', stderr);
}

int gw_fail(const gw_error *error) {
    complain(error->message);
    return GW_EXIT_FAILED;
}

/* A compiler's log keeps its lines. */
int gw_fail_in_library(void) {
    char *message = strdup(gw_last_error()), *rest = message;
    complain(message ? strsep(&rest, "\n") : "out of memory");
    while (rest && *rest) {
        gw_put_text(stderr, strsep(&rest, "\n"), SIZE_MAX);
        fputc('\n', stderr);
    }
    free(message);
    return GW_EXIT_FAILED;
}

void gw_mention(const char *format, ...) {
    char message[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    complain(message);
}

int gw_misuse(const gw_verb *verb, const char *format, ...) {
    char message[1200];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    complain(message);
    if (verb)
        fprintf(stderr, "Usage: gpuwhy %s %s\n", verb->name, verb->usage);
    fprintf(stderr, "More: gpuwhy %s%s--help\n", verb ? verb->name : "", verb ? " " : "");
    return GW_EXIT_USAGE;
}

int gw_unknown_code(const gw_verb *verb, const char *code, size_t length) {
    char codes[600] = "", typed[61], meant[80] = "";
    snprintf(typed, sizeof typed, "%.*s", (int)gw_min((int64_t)length, 60), code);
    gw_guess guess = {.typed = typed};
    for (uint32_t i = 0; i < GW_RULES; i++) {
        snprintf(codes + strlen(codes), sizeof codes - strlen(codes), "%s%s", i ? ", " : "", gw_rule_code(i));
        gw_consider(&guess, gw_rule_code(i));
    }
    if (guess.best)
        snprintf(meant, sizeof meant, " (did you mean %s?)", guess.best);
    return gw_misuse(verb, "no finding has the code \"%s\"%s; the codes are %s", typed, meant, codes);
}
