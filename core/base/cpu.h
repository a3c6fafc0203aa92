/* What the processor is, and which of our vector code it can run. */
#pragma once

typedef enum {
    KL_CPU_BASELINE, /* portable 16-byte vectors: SSE2, NEON or plain C */
    KL_CPU_AVX2,     /* with FMA */
} KlCpuLevel;

/* The highest level that both this build and this processor have. */
KlCpuLevel kl_cpu_best_level(void);

const char *kl_cpu_level_name(KlCpuLevel level);

/* Such as "AMD EPYC". Free with g_free(). */
char *kl_cpu_model_name(void);
