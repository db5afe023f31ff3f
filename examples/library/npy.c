#include "npy.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER = 16384 };

#define BLANKS " \t\r\n"

/* What follows 'KEY': in a Python dictionary, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *at = strstr(text, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\":" BLANKS) : "";
}

/* Python 2 wrote an L after large numbers. */
static bool read_size(const char **at, uint64_t *size) {
    size_t digits = strspn(*at, "0123456789");
    *size = strtoull(*at, NULL, 10);
    *at += digits + strspn(*at + digits, "L," BLANKS);
    return digits > 0 && digits < 19;
}

/* Gives 0 unless it is a float or a double in this machine's byte order, which is little-endian. */
static size_t element_bytes_of(const char *type) {
    type += type[0] == 'u' && type[1] == '\'' ? 2 : 0;
    type += *type == '<' || *type == '=';
    size_t length = strcspn(type, "'\"");
    if (length == 1)
        return *type == 'f' ? 4 : *type == 'd' ? 8 : 0;
    return length == 2 && type[0] == 'f' && (type[1] == '4' || type[1] == '8') ? (size_t)(type[1] - '0') : 0;
}

const char *parse_npy(const char *start, size_t size, uint64_t file_size, npy_header *header) {
    const unsigned char *bytes = (const unsigned char *)start;
    if (size < 12 || memcmp(start, "\x93NUMPY", 6) != 0)
        return "it is not a .npy file";
    size_t prefix = bytes[6] == 1 ? 10 : 12, length = bytes[8] | (size_t)bytes[9] << 8;
    if (bytes[6] < 1 || bytes[6] > 3 || (prefix == 12 && (bytes[10] || bytes[11])) || length >= MAX_HEADER)
        return "its header is of an unknown version, or too long";
    if (prefix + length > size)
        return "it ends within its header";
    char text[MAX_HEADER];
    memcpy(text, start + prefix, length);
    text[length] = '\0';
    const char *type = value_of(text, "descr"), *order = value_of(text, "fortran_order"),
               *shape = value_of(text, "shape");
    if (!*type || (*order != 'T' && *order != 'F') || *shape != '(')
        return "its header is damaged";
    *header = (npy_header){
        .data_offset = prefix + length, .element_bytes = element_bytes_of(type), .column_major = *order == 'T'};
    if (header->element_bytes == 0)
        return "its numbers are not little-endian float32 or float64";
    shape += 1 + strspn(shape + 1, BLANKS);
    if (!read_size(&shape, &header->rows) || !read_size(&shape, &header->columns) || *shape != ')')
        return "it does not hold a matrix, with two dimensions";
    uint64_t data;
    if (__builtin_mul_overflow(header->rows, header->columns, &data) ||
        __builtin_mul_overflow(data, header->element_bytes, &data) || file_size < header->data_offset ||
        data > file_size - header->data_offset)
        return "it is shorter than its header says";
    return NULL;
}

void write_npy_header(FILE *file, uint64_t rows, uint64_t columns, size_t element_bytes) {
    char text[118];
    snprintf(text, sizeof text, "{'descr': '<f%zu', 'fortran_order': False, 'shape': (%llu, %llu), }", element_bytes,
             (unsigned long long)rows, (unsigned long long)columns);
    fwrite("\x93NUMPY\x01\x00\x76\x00", 1, 10, file);
    fprintf(file, "%-117s\n", text);
}
