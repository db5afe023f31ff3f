/* Call stacks, cheap enough to take at every launch. */
#pragma once

#include <stdint.h>

/* The id of the calling thread's stack from `return_address` outwards, written to the recording if it is new.
 * `function` names the intercepted function. Gives 0 if the stack was not taken. */
uint32_t gw_stack_id(const char *function, const void *return_address);
