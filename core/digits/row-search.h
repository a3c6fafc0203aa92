/* Finding where in a picture its row of digits is, and looking at that closely enough. */
#pragma once

#include "digits/row.h"
#include "image/image.h"

/* NULL if @picture is blank. */
KlRow *kl_row_find(const KlImage *picture);
