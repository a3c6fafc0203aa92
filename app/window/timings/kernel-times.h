/* What each kernel of one filter took, on one line. It hides itself while none is known. */
#pragma once

#include "window/model/logbook.h"

#include <adwaita.h>

#define KL_TYPE_KERNEL_TIMES (kl_kernel_times_get_type())
G_DECLARE_FINAL_TYPE(KlKernelTimes, kl_kernel_times, KL, KERNEL_TIMES, AdwBin)

/* Once, and first. Borrows @logbook. */
void kl_kernel_times_bind(KlKernelTimes *self, KlLogbook *logbook);

/* Whose kernels to show, or NULL. Any version of the filter counts. */
void kl_kernel_times_set_filter(KlKernelTimes *self, const KlFilter *filter);
