/* The second step of kl_ink_find(): telling a digit from the other marks on its paper. */
#pragma once

#include "digits/plane.h"

/* From the result of kl_paper_remove(): how much of each pixel is covered, from 0 to 1, by the
 * heaviest connected mark and by the sizeable ones near it. */
KlPlane *kl_marks_keep_digit(const KlPlane *contrast);

/* How many separate shapes, specks aside, the values above @threshold make. */
int kl_marks_count(const KlPlane *plane, float threshold);
