/* The JSON reader and its repair, through the PyTorch importer to the report. */
#include "fuzz.h"

#include "base/json_stream.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    size_t start, end;
    uint64_t value;
} number;

/* The next run of digits after a random place. It is empty if there is none. */
static number some_number(const uint8_t *data, size_t size, unsigned *seed) {
    size_t at = (size_t)rand_r(seed) % size;
    while (at < size && !isdigit(data[at]))
        at++;
    while (at && isdigit(data[at - 1]))
        at--;
    number found = {.start = at};
    for (; at < size && isdigit(data[at]); at++)
        found.value = found.value * 10 + (uint64_t)(data[at] - '0');
    found.end = at;
    return found;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    char digits[24];
    if (size == 0 || size + sizeof digits > room || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, room);
    number old = some_number(data, size, &seed), other = some_number(data, size, &seed);
    int length = snprintf(digits, sizeof digits, "%lld", (long long)awkward_number(old.value, other.value, &seed));
    memmove(data + old.start + length, data + old.end, size - old.end);
    memcpy(data + old.start, digits, (size_t)length);
    return size - (old.end - old.start) + (size_t)length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Some inputs are pushed back, so that the end of the reader's first window falls inside them. */
    bool astride = size % 11 == 0 && size < GW_JSON_FIRST_WINDOW;
    study_files(data, size, ".json", astride ? GW_JSON_FIRST_WINDOW - size * 3 / 4 : 0);
    return 0;
}
