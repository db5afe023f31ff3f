/* The work of PyTorch's operators, from the shapes and types of their arguments. docs/ceilings.md lists the rules. */
#pragma once

#include "model/tensors.h"
#include "model/work.h"

/* Which details an operator's count uses, besides shapes and types. */
typedef enum { GW_NOT_COUNTED, GW_USES_STRIDES, GW_USES_VALUES } gw_operator_needs;

gw_operator_needs gw_needs_of(const char *name);

/* Older traces give a convolution's stride and padding no values, but its backward pass shows all three shapes. */
typedef struct {
    gw_numbers input, weight, output;
} gw_convolution;

typedef struct {
    int count;
    gw_convolution at[256];
} gw_convolutions;

void gw_learn_convolution(gw_convolutions *known, const char *name, const gw_operator_inputs *inputs);

/* False if the work cannot be told. */
bool gw_count_operator(const char *name, const gw_operator_inputs *inputs, const gw_convolutions *known, gw_job *job);

/* The parts of that, in files of their own. */
bool gw_count_convolution(const char *name, const gw_operator_inputs *inputs, const gw_convolutions *known,
                          gw_job *job);
bool gw_count_sweep(const char *name, const gw_operator_inputs *inputs, gw_job *job);
bool gw_is_sweep(const char *name);

/* A product in the operand's type, with this many elements read and written. */
bool gw_product_job(const gw_operand *type, const double mnkb[4], double multiply_adds, double elements, gw_job *job);
