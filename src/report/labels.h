/* Names that several output formats give to things. */
#pragma once

#include "analyze/totals.h"

/* "to_device", "fill" and so on; NULL if the direction is unknown. */
const char *gw_copy_key(const gw_copy_total *copies);

typedef struct {
    char text[512];
} gw_label;

/* "host to device, pageable". */
gw_label gw_copies_label(const gw_copy_total *copies);

/* Demangled and shortened, and without its scopes if it is longer than `width`. */
gw_label gw_kernel_label(const gw_trace *trace, gw_name name, size_t width);
gw_label gw_op_label(const gw_trace *trace, const gw_op *op, size_t width);

/* The operator or the place that made the longest launch, which tells kernels with one short name apart; or "". */
const char *gw_kernel_origin(const gw_trace *trace, const gw_kernel_total *kernel);

/* "0: A100", or among several sources or parts "rank 3, device 0". */
gw_label gw_device_label(const gw_trace *trace, const gw_traced_device *device, bool among_parts);

/* The same outside a table of devices: "device 0: A100". */
gw_label gw_device_title(const gw_trace *trace, const gw_traced_device *device, bool among_parts);

/* "pageable", "pinned" or NULL. */
const char *gw_memory_label(gw_memory memory);

/* The text, or NULL if there is none. */
static inline const char *gw_text_or_null(const gw_trace *trace, gw_name name) {
    return name ? gw_text(trace, name) : NULL;
}
