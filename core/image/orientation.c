#include "image/orientation.h"

#include <stddef.h>

KlSize kl_orientation_output_size(KlOrientation self, KlSize input)
{
    return self.transpose ? (KlSize){ input.height, input.width } : input;
}

KlRect kl_orientation_input_rect(KlOrientation self, KlSize input, KlRect area)
{
    KlRect rect = self.transpose ? (KlRect){ area.y, area.x, area.height, area.width } : area;

    if (self.mirror_x)
        rect.x = input.width - kl_rect_right(rect);
    if (self.mirror_y)
        rect.y = input.height - kl_rect_bottom(rect);
    return rect;
}

/* Fills one row of @count pixels, from source pixels that lie @step pixels apart. */
static void gather(void *dst, const void *src, KlFormat format, ptrdiff_t step, int count)
{
    if (kl_format_depth(format) == 16) {
        for (int i = 0; i < count; i++)
            ((guint64 *)dst)[i] = ((const guint64 *)src)[i * step];
    } else {
        for (int i = 0; i < count; i++)
            ((guint32 *)dst)[i] = ((const guint32 *)src)[i * step];
    }
}

void kl_orientation_apply(KlOrientation self, KlSize input, const KlPixels *src,
                          const KlPixels *dst, KlRect area)
{
    /* A transposition reads down columns. In narrow strips, each source row's cache line is still
     * there when the next output row needs it. */
    int strip = self.transpose ? 256 : area.width;
    ptrdiff_t step = self.transpose ? src->rect.width : 1;

    if (self.transpose ? self.mirror_y : self.mirror_x)
        step = -step;
    for (int x = area.x; x < kl_rect_right(area); x += strip) {
        for (int y = area.y; y < kl_rect_bottom(area); y++) {
            KlRect from = kl_orientation_input_rect(self, input, (KlRect){ x, y, 1, 1 });

            gather(kl_pixels_at(dst, x, y), kl_pixels_at(src, from.x, from.y), src->format, step,
                   MIN(strip, kl_rect_right(area) - x));
        }
    }
}
