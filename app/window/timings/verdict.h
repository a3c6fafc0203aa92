/* What a comparison comes to, in words. Free both with g_free(). */
#pragma once

#include "engine/client/comparison.h"

/* One sentence, from the figures so far. There always is one. */
char *kl_verdict_new(const KlComparison *comparison);

/* Why there is no GPU in it, and what to do about that; or NULL. */
char *kl_verdict_advice_new(const KlComparison *comparison);
