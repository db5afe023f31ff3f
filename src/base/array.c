#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool gw_array_grow(void *items, uint32_t *capacity, size_t item_size) {
    /* The replay numbers two moments for each call and operation in 32 bits. */
    if (*capacity >= 1U << 29)
        return false;
    uint32_t larger = *capacity ? *capacity * 2 : 16;
    void *storage;
    memcpy(&storage, items, sizeof storage);
    storage = realloc(storage, larger * item_size);
    if (!storage)
        return false;
    memcpy(items, &storage, sizeof storage);
    *capacity = larger;
    return true;
}
