/* Interned strings: equal texts get equal ids, and id 0 is "". A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

typedef uint32_t gw_name;

typedef struct {
    const char *text;
    size_t length;
} gw_slice;

typedef struct {
    gw_arena arena;
    gw_map by_hash;
    GW_ARRAY(gw_slice) texts;
} gw_names;

/* Gives 0 and marks the arena exhausted when memory runs out. */
gw_name gw_intern(gw_names *names, const char *text, size_t length);
gw_name gw_intern_text(gw_names *names, const char *text);

static inline const char *gw_name_text(const gw_names *names, gw_name name) {
    return name ? names->texts.at[name - 1].text : "";
}

/* The name that a map holds for the key, or 0. */
static inline gw_name gw_name_in(const gw_map *map, uint64_t key) {
    gw_name name = gw_map_get(map, key);
    return name == GW_NONE ? 0 : name;
}

void gw_names_free(gw_names *names);
