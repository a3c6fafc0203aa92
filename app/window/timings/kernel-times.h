/* What each kernel of the filters that are made from text took, on one line. */
#pragma once

#include "engine/client/preview.h"

#include <adwaita.h>

#define KL_TYPE_KERNEL_TIMES (kl_kernel_times_get_type())
G_DECLARE_FINAL_TYPE(KlKernelTimes, kl_kernel_times, KL, KERNEL_TIMES, AdwBin)

/* A step of the @stack that @frame took from the cache keeps the times that it last had. */
void kl_kernel_times_show(KlKernelTimes *self, const KlRecipe *stack, const KlFrame *frame);
