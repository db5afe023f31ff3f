#include "report/sentences.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gw_add_sentence(gw_sentences *sentences, const char *format, ...) {
    size_t used = strlen(sentences->text);
    if (used && used + 1 < sizeof sentences->text)
        sentences->text[used++] = ' ';
    va_list values;
    va_start(values, format);
    vsnprintf(sentences->text + used, sizeof sentences->text - used, format, values);
    va_end(values);
}
