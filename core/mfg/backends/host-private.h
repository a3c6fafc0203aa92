/* The names that the files behind host.h have for each other, in one instruction set. */
#pragma once

#include "mfg/backends/host.h"

#define KL_FOR_SET(name) G_PASTE(name##_, KL_INSTRUCTION_SET)

/* Ours for @code, or NULL if there is none. */
KlLaneFunc *KL_FOR_SET(kl_find_vector_function)(KlOpcode code);

void KL_FOR_SET(kl_slide_along)(const KlMachine *machine, const KlTask *task, KlRect area,
                                void *scratch);
void KL_FOR_SET(kl_slide_down)(const KlMachine *machine, const KlTask *task, KlRect area,
                               gboolean starts, void *scratch);

/* The address of word @word of element (@x, @y). */
static inline void *kl_machine_at(const KlMachine *self, int tensor, int word, int x, int y)
{
    const KlMfgTensor *layout = &self->program->tensors[tensor];

    return self->tensors[tensor] +
           kl_tensor_offset(layout, kl_part_get(layout, self->slots), word, x, y);
}

/* From 0 to @length - 1, also for a negative @position. */
static inline int kl_place_in_block(int position, int length)
{
    return (position % length + length) % length;
}
