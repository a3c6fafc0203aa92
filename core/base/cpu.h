/* What the processor is, and which of our vector code it can run. */
#pragma once

#include <stdbool.h>

typedef enum {
    KL_CPU_BASELINE, /* portable 16-byte vectors: SSE2, NEON or plain C */
    KL_CPU_AVX2,     /* with FMA */
} KlCpuLevel;

/* The table of functions that is compiled for @level: @name, followed by _baseline or _avx2. */
#ifdef KL_HAVE_AVX2
#define KL_TABLE_FOR_LEVEL(name, level) ((level) >= KL_CPU_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define KL_TABLE_FOR_LEVEL(name, level) (&name##_baseline)
#endif

/* The highest level that both this build and this processor have. */
KlCpuLevel kl_cpu_best_level(void);

/* Only the products of neural networks gain enough from it to be compiled for it too. */
bool kl_cpu_has_avx512(void);

const char *kl_cpu_level_name(KlCpuLevel level);

/* Such as "AMD EPYC". Free with g_free(). */
char *kl_cpu_model_name(void);
