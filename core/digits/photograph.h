/* Telling writing from a photograph, whose strongest shape may well look like a digit. */
#pragma once

#include "digits/plane.h"

/* @ink is 1 in the marks that were taken for writing, and 0 elsewhere. @grey has them dark. */
gboolean kl_is_photograph(const KlPlane *grey, const KlPlane *ink);
