/* Running an operator that is a walk through its first input. Its params start with a KlCopy. */
#pragma once

#include "nn/step.h"
#include "nn/walk.h"

typedef struct {
    KlWalk walk;
    int first; /* the element at which it begins */
} KlCopy;

void kl_copy_reference(const KlNnStep *step);
void kl_copy_cpu(const KlNnStep *step);
gboolean kl_copy_opencl(const KlNnStep *step, GError **error);

#define KL_COPY_BACKENDS                                                                           \
    .reference = kl_copy_reference, .cpu = kl_copy_cpu, .opencl = kl_copy_opencl
