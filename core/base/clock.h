/* Timing, in the unit that people read. */
#pragma once

#include <glib.h>

/* Milliseconds on a clock that never goes back. */
double kl_now_ms(void);

/* The median of @count > 0 values. Sorts them. */
double kl_median(double *values, int count);
