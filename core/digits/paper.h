/* The first step of kl_ink_find(): telling marks from what they are drawn on. */
#pragma once

#include "digits/plane.h"
#include "image/image.h"

/* How much each pixel of @area stands out, from 0 to 1. Paper is exactly 0, whatever its shade,
 * lighting and grain. The result is smaller than @area by @factor, rounded up. */
KlPlane *kl_paper_remove(const KlImage *picture, KlRect area, int factor);
