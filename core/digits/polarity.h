/* Which of a picture's two shades is the ink. */
#pragma once

#include "digits/plane.h"

gboolean kl_ink_is_light(const KlPlane *grey);
