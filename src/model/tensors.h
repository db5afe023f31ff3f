/* An operator's arguments, as PyTorch's profiler writes them. */
#pragma once

#include "base/basics.h"

enum { GW_MAX_RANK = 8, GW_MAX_OPERANDS = 24 };

/* A short list of whole numbers. `count` is -1 if the text is anything else. */
typedef struct {
    int count;
    int64_t at[GW_MAX_RANK];
} gw_numbers;

typedef struct {
    gw_numbers sizes;
    gw_numbers detail; /* Its value or its strides, whichever was given. True is 1. */
    int bytes;         /* Of an element; 0 if it is no tensor, or of an unknown type. */
    bool is_float, is_complex;
    bool is_flag; /* Its value is True or False. */
} gw_operand;

typedef struct {
    int count;
    gw_operand at[GW_MAX_OPERANDS]; /* Those beyond the count are empty. */
} gw_operator_inputs;

/* Each text is a JSON array with an item for each argument, or empty. */
void gw_read_inputs(const char *shapes, const char *types, const char *details, gw_operator_inputs *inputs);

/* The product of the sizes from `first` on. */
double gw_elements(const gw_numbers *sizes, int first);

/* Without the axes along which it only repeats, as its strides show. */
double gw_stored_elements(const gw_operand *operand);
