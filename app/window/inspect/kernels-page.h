/* For each kernel of the edited filter: its time, its work-group, and the bytes that it moves. */
#pragma once

#include "window/inspect/study-page.h"

#define KL_TYPE_KERNELS_PAGE (kl_kernels_page_get_type())
G_DECLARE_FINAL_TYPE(KlKernelsPage, kl_kernels_page, KL, KERNELS_PAGE, KlStudyPage)
