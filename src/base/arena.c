#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BLOCK = 64 * 1024 };

struct gw_arena_block {
    struct gw_arena_block *next;
    max_align_t data[];
};

void *gw_arena_array(gw_arena *arena, size_t count, size_t item_size) {
    struct gw_arena_block *block = NULL;
    if (count < SIZE_MAX / 2 / item_size)
        block = calloc(1, sizeof *block + count * item_size);
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static char *text_space(gw_arena *arena, size_t size) {
    if (size > TEXT_BLOCK / 4)
        return gw_arena_array(arena, size, 1);
    if (size > arena->text_left) {
        char *block = gw_arena_array(arena, TEXT_BLOCK, 1);
        if (!block)
            return NULL;
        arena->text = block;
        arena->text_left = TEXT_BLOCK;
    }
    arena->text += size;
    arena->text_left -= size;
    return arena->text - size;
}

const char *gw_arena_copy(gw_arena *arena, const char *text, size_t length) {
    char *copy = text_space(arena, length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

const char *gw_arena_vformat(gw_arena *arena, const char *format, va_list arguments) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        arena->exhausted = true;
        return "";
    }
    const char *copy = gw_arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

const char *gw_arena_format(gw_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = gw_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void gw_arena_free(gw_arena *arena) {
    while (arena->blocks) {
        struct gw_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (gw_arena){0};
}
