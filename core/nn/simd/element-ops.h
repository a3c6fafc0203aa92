/* The inner loops of the operators that do little with each element. They are plain loops, in
 * element-ops.c, which the compiler vectorises for each instruction set. */
#pragma once

#include "base/cpu.h"
#include "nn/arithmetic.h"

typedef struct {
    /* @dst[i] = activation(@src[i] x @scale + @shift). @dst may be @src. */
    void (*activate)(float *dst, const float *src, int count, float scale, float shift,
                     KlActivation activation);

    /* @dst[i] = binary(@a[i x @a_stride], @b[i x @b_stride]), where a stride is 0 or 1. @dst may be
     * @a. */
    void (*combine)(float *dst, const float *a, int a_stride, const float *b, int b_stride,
                    int count, KlBinary binary);
} KlElementOps;

extern const KlElementOps kl_element_ops_baseline, kl_element_ops_avx2;

static inline const KlElementOps *kl_element_ops_get(KlCpuLevel level)
{
#ifdef KL_HAVE_AVX2
    if (level >= KL_CPU_AVX2)
        return &kl_element_ops_avx2;
#endif
    return &kl_element_ops_baseline;
}
