/* Growable arrays. A zeroed one is empty; free(array.at) releases it. */
#pragma once

#include "base/basics.h"

#define GW_ARRAY(type)                                                                                                 \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        uint32_t count, capacity;                                                                                      \
    }

/* Doubles the storage that `items` (the address of a pointer) refers to. False when memory or indices run out. */
bool gw_array_grow(void *items, uint32_t *capacity, size_t item_size);

/* Appends a value and yields whether there was memory for it. */
#define GW_PUSH(array, ...)                                                                                            \
    ((((array).at && (array).count < (array).capacity) ||                                                              \
      gw_array_grow(&(array).at, &(array).capacity, sizeof *(array).at)) &&                                            \
     ((array).at[(array).count++] = (__VA_ARGS__), true))
