/* Choosing among the tables that the files named *_vector.c export. See vector.h. */
#pragma once

#include "base/basics.h"

#ifdef __x86_64__
#define GW_DECLARE_VARIANTS(type, name)                                                                                \
    extern const type name##_16_32, name##_16_64, name##_32_32, name##_32_64, name##_64_32, name##_64_64
#define GW_PICK_VARIANT(name, bytes, wide)                                                                             \
    ((bytes) == 64   ? (wide) ? &name##_64_64 : &name##_64_32                                                          \
     : (bytes) == 32 ? (wide) ? &name##_32_64 : &name##_32_32                                                          \
     : (wide)        ? &name##_16_64                                                                                   \
                     : &name##_16_32)
#else
#define GW_DECLARE_VARIANTS(type, name) extern const type name##_16_32, name##_16_64
#define GW_PICK_VARIANT(name, bytes, wide) ((void)(bytes), (wide) ? &name##_16_64 : &name##_16_32)
#endif
