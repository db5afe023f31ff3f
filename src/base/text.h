/* UTF-8, and users' text made safe for a terminal. */
#pragma once

#include "base/basics.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define GW_REPLACEMENT "\xef\xbf\xbd"
#define GW_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool gw_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether any entry of the NULL-terminated list begins, or occurs in, the text. */
bool gw_starts_with_any(const char *text, const char *const *prefixes);
bool gw_contains_any(const char *text, const char *const *parts);

/* Adds to a text after a space. What does not fit is cut off. */
void gw_append_words(char *text, size_t size, const char *format, va_list values);

/* What follows the last slash or backslash. */
const char *gw_base_name(const char *path);

/* The length of the valid character that starts a terminated text, or 0 if its bytes are invalid. */
size_t gw_utf8_decode(const char *text, uint32_t *code);
size_t gw_utf8_encode(uint32_t code, char *out);

/* False for control characters and direction overrides. */
bool gw_is_printable(uint32_t code);

/* The number of characters in the first `length` bytes. */
size_t gw_text_width(const char *text, size_t length);

/* Writes at most `width` characters, ending in "…" if there are more. Control characters, direction overrides and
 * invalid bytes become U+FFFD. Returns the number written. */
size_t gw_put_text(FILE *out, const char *text, size_t width);

/* Writes safe text broken at spaces into lines of `width`, each after `indent` spaces, and a final newline. */
void gw_put_wrapped(FILE *out, const char *text, size_t indent, size_t width);
