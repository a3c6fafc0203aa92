/* The first step of kl_row_find(): telling marks from what they are drawn on. */
#pragma once

#include "digits/plane.h"
#include "image/image.h"

#define KL_SCAN_SIDE 40 /* a picture no larger is a coarse scan, with no room for shading */

typedef struct {
    KlPlane *grey; /* with the ink dark */
    /* How much each pixel stands out, from 0 to 1. Paper is exactly 0, whatever its shade, lighting
     * and grain. */
    KlPlane *contrast;
} KlSheet;

/* The planes are smaller than @area by @factor, rounded up. Free each with g_free(). */
KlSheet kl_paper_remove(const KlImage *picture, KlRect area, int factor);
