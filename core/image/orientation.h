/* The eight ways to turn and mirror a picture: rotate, flip and EXIF's orientations. */
#pragma once

#include "image/pixels.h"

/* To find where an output pixel comes from, swap its x and y if @transpose is set, and then count
 * from the far edge of the input on each mirrored axis. */
typedef struct {
    gboolean transpose, mirror_x, mirror_y;
} KlOrientation;

static inline gboolean kl_orientation_turns(KlOrientation self)
{
    return self.transpose || self.mirror_x || self.mirror_y;
}

KlSize kl_orientation_output_size(KlOrientation self, KlSize input);

/* The part of an input of size @input that becomes @area of the output. */
KlRect kl_orientation_input_rect(KlOrientation self, KlSize input, KlRect area);

/* Fills @area of @dst from @src, which is a part of an image of size @input. */
void kl_orientation_apply(KlOrientation self, KlSize input, const KlPixels *src,
                          const KlPixels *dst, KlRect area);
