/* Names that several output formats give to things. */
#pragma once

#include "analyze/totals.h"

/* "to_device", "fill" and so on; NULL if the direction is unknown. */
const char *gw_copy_key(const gw_copy_total *copies);
const char *gw_copy_label(const gw_copy_total *copies);

/* "pageable", "pinned" or NULL. */
const char *gw_memory_label(gw_memory memory);

/* The text, or NULL if there is none. */
static inline const char *gw_text_or_null(const gw_trace *trace, gw_name name) {
    return name ? gw_text(trace, name) : NULL;
}
