/* What runs tasks on the processor with no compiler: the interpreter, its mathematical functions,
 * and the sliding windows. The build compiles them once for each instruction set. Native code gives
 * the same results to the bit, so one may take over from the other anywhere. */
#pragma once

#include "base/cpu.h"
#include "mfg/ir/program.h"

/* One pure operation on @count lanes. */
typedef void KlLaneFunc(KlWord *restrict out, const KlWord *a, const KlWord *b, const KlWord *c,
                        int count);

/* What a task works on. */
typedef struct {
    const KlMfgProgram *program;
    guint8 *const
        *tensors;     /* the memory of each, by its number; its KlTensorPart is in the slots */
    KlWord *slots;    /* only a setup writes them */
    const int *stop;  /* atomic. Once it is set, the result is worthless */
    gboolean by_libm; /* else sin() and the like are our own, which are quicker */
} KlMachine;

typedef struct {
    /* For each element of @area; for a setup, that is 1 x 1. Threads may run areas side by side. */
    void (*interpret)(const KlMachine *machine, KlCode code, KlRect area);
    /* A slide down the columns must be given the rows of one area in order, the first with
     * @starts, and the same @scratch throughout. */
    void (*slide)(const KlMachine *machine, const KlTask *task, KlRect area, gboolean starts,
                  void *scratch);
    KlLaneFunc *(*find_function)(KlOpcode code);
    KlLaneFunc *const *plain_functions; /* by libm, for each pure operation */
} KlHostOps;

extern const KlHostOps kl_host_ops_baseline, kl_host_ops_avx2;

static inline const KlHostOps *kl_host_ops_get(KlCpuLevel level)
{
    return KL_TABLE_FOR_LEVEL(kl_host_ops, level);
}

/* A slide along the rows takes so many at once. It may read and write as many elements past the end
 * of a row, so its tensors' strides leave room, and areas side by side start at multiples of it. */
#define KL_SLIDE_LANES 8

static inline gsize kl_slide_scratch_bytes(const KlTask *task, const KlMfgTensor *tensor,
                                           const KlWord *slots, int width)
{
    gsize length = kl_slide_run(&task->slide, slots).length;
    gsize row_bytes = (gsize)kl_round_up(width * tensor->word_bytes, 64) * tensor->n_words;

    if (task->slide.axis == 0)
        return (2 * (gsize)width + length + 4 * KL_SLIDE_LANES) * KL_SLIDE_LANES * sizeof(KlWord);
    return row_bytes * (task->slide.fold == KL_OP_ADD ? 1 : length + 1);
}
