/* NumPy's .npy files, for matrices of floats and doubles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    uint64_t rows, columns, data_offset;
    size_t element_bytes;
    bool column_major;
} npy_header;

/* `start` is a file's first `size` bytes, of `file_size` in all. Gives what is wrong with it, or NULL. */
const char *parse_npy(const char *start, size_t size, uint64_t file_size, npy_header *header);

void write_npy_header(FILE *file, uint64_t rows, uint64_t columns, size_t element_bytes);
