/* A heat map as colours: orange for the digit and blue against it, which people with any of the
 * common kinds of colour blindness tell apart. style.css has them too, for the legend. */
#pragma once

#include <cairo.h>

/* KL_DIGIT_SIDE pixels square, from as many values of @heat. It is clear where those are 0, and
 * solid at the strongest. */
cairo_surface_t *kl_heat_colours_new(const float *heat);
