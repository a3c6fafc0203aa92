/* The products of networks are also built for AVX-512. */
#pragma once

#include "base/cpu.h"

/* As KL_TABLE_FOR_LEVEL(), where there is a @name_avx512 too. */
#ifdef KL_HAVE_AVX2
#define KL_WIDE_TABLE_FOR_LEVEL(name, level)                                                       \
    ((level) >= KL_CPU_AVX2 && kl_cpu_has_avx512() ? &name##_avx512                                \
                                                   : KL_TABLE_FOR_LEVEL(name, level))
#else
#define KL_WIDE_TABLE_FOR_LEVEL(name, level) KL_TABLE_FOR_LEVEL(name, level)
#endif
