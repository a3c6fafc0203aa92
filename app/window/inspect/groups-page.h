/* The times of the edited filter's kernels with work-groups of several sizes. */
#pragma once

#include "window/inspect/study-page.h"

#define KL_TYPE_GROUPS_PAGE (kl_groups_page_get_type())
G_DECLARE_FINAL_TYPE(KlGroupsPage, kl_groups_page, KL, GROUPS_PAGE, KlStudyPage)
