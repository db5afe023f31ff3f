/* Memory that is released all at once. A zeroed arena is empty. */
#pragma once

#include "base/basics.h"
#include "base/status.h"

#include <stdarg.h>

typedef struct {
    struct gw_arena_block *blocks;
    char *text;
    size_t text_left;
    bool exhausted; /* An allocation failed: the owner checks this once, when its work is done. */
} gw_arena;

/* Zeroed storage for `count` items, or NULL. */
void *gw_arena_array(gw_arena *arena, size_t count, size_t item_size);

/* A terminated copy, and formatted text. Both give "" when memory runs out. */
const char *gw_arena_copy(gw_arena *arena, const char *text, size_t length);
const char *gw_arena_format(gw_arena *arena, const char *format, ...) GW_PRINTF(2, 3);
const char *gw_arena_vformat(gw_arena *arena, const char *format, va_list arguments) GW_PRINTF(2, 0);

void gw_arena_free(gw_arena *arena);
