/* What one pixel is in each tensor or buffer of the edited filter. */
#pragma once

#include "window/inspect/study-page.h"

#define KL_TYPE_VALUES_PAGE (kl_values_page_get_type())
G_DECLARE_FINAL_TYPE(KlValuesPage, kl_values_page, KL, VALUES_PAGE, KlStudyPage)
