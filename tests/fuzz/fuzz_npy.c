/* The header of a .npy file, as the gram example reads it. */
#include "fuzz.h"

#include "npy.h"

static void check_written_again(const npy_header *header, uint64_t data_bytes) {
    char text[129];
    FILE *file = fmemopen(text, sizeof text, "w");
    REQUIRE(file);
    write_npy_header(file, header->rows, header->columns, header->element_bytes);
    REQUIRE(fclose(file) == 0);
    npy_header again;
    REQUIRE(!parse_npy(text, 128, 128 + data_bytes, &again));
    REQUIRE(again.rows == header->rows && again.columns == header->columns);
    REQUIRE(again.element_bytes == header->element_bytes && again.data_offset == 128);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint64_t file_sizes[] = {size, 1000000, INT64_MAX};
    for (size_t i = 0; i < GW_COUNT(file_sizes); i++) {
        npy_header header;
        if (parse_npy((const char *)data, size, file_sizes[i], &header))
            continue;
        REQUIRE(header.data_offset <= size && (header.element_bytes == 4 || header.element_bytes == 8));
        uint64_t room = (file_sizes[i] - header.data_offset) / header.element_bytes;
        REQUIRE(header.columns == 0 || header.rows <= room / header.columns);
        check_written_again(&header, header.rows * header.columns * header.element_bytes);
    }
    return 0;
}
