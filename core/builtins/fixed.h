/* Places with 32 bits of fraction. Unlike floats, they are as fine at the far side of a large
 * image, and the same on every backend. */
#pragma once

#include <glib.h>

#define KL_FIXED_ONE ((gint64)1 << 32)

/* What is left after rounding down. */
static inline double kl_fixed_fraction(gint64 place)
{
    return (double)(guint32)place / KL_FIXED_ONE;
}
