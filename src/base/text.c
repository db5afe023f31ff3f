#include "base/text.h"

bool gw_starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !gw_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool gw_contains_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

const char *gw_base_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if ((*path == '/' || *path == '\\') && path[1])
            name = path + 1;
    return name;
}

size_t gw_utf8_decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

size_t gw_utf8_encode(uint32_t code, char *out) {
    static const uint32_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead[length] | code);
    return length;
}

size_t gw_text_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

bool gw_is_printable(uint32_t code) {
    return code >= 0x20 && !(code >= 0x7f && code < 0xa0) && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069);
}

static const char *put_character(FILE *out, const char *text) {
    uint32_t code;
    size_t length = gw_utf8_decode(text, &code);
    if (length && gw_is_printable(code))
        fwrite(text, 1, length, out);
    else
        fputs(GW_REPLACEMENT, out);
    return text + (length ? length : 1);
}

size_t gw_put_text(FILE *out, const char *text, size_t width) {
    size_t written = 0;
    for (; *text && written < width; written++) {
        if (written + 1 == width && gw_text_width(text, strnlen(text, 8)) > 1)
            fputs("…", out);
        else
            text = put_character(out, text);
    }
    return written;
}

void gw_put_wrapped(FILE *out, const char *text, size_t indent, size_t width) {
    size_t column = 0;
    while (*(text += strspn(text, " "))) {
        const char *end = text + strcspn(text, " ");
        /* A number stays on the line of its unit. */
        if (*end && end[-1] >= '0' && end[-1] <= '9')
            end += 1 + strcspn(end + 1, " ");
        size_t word = gw_text_width(text, (size_t)(end - text));
        if (column && column + 1 + word > width) {
            fputc('\n', out);
            column = 0;
        }
        column += (size_t)fprintf(out, "%*s", column ? 1 : (int)indent, "") + word;
        while (text < end)
            text = put_character(out, text);
    }
    fputc('\n', out);
}

void gw_append_words(char *text, size_t size, const char *format, va_list values) {
    size_t used = strlen(text);
    if (used && used + 1 < size)
        text[used++] = ' ';
    vsnprintf(text + used, size - used, format, values);
}
