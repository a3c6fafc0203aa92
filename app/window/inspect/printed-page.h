/* What the edited filter printed when it last ran. */
#pragma once

#include "window/inspect/study-page.h"

#define KL_TYPE_PRINTED_PAGE (kl_printed_page_get_type())
G_DECLARE_FINAL_TYPE(KlPrintedPage, kl_printed_page, KL, PRINTED_PAGE, KlStudyPage)
