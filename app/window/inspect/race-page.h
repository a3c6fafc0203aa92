/* The edited filter against a pinned version: their times, and where their pictures differ. */
#pragma once

#include "window/inspect/study-page.h"

#define KL_TYPE_RACE_PAGE (kl_race_page_get_type())
G_DECLARE_FINAL_TYPE(KlRacePage, kl_race_page, KL, RACE_PAGE, KlStudyPage)
