/* For the files of inner loops, which are compiled once for each instruction set. */
#pragma once

#include <glib.h>

/* Callers pass formats and sizes as constants, which only pays if the function is inlined. With a
 * sanitizer's check on every access, all those copies would take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define INLINE static __attribute__((noinline, unused))
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 12")
#endif

#define FOR_THIS_SET(name) G_PASTE(name##_, KL_INSTRUCTION_SET)
