#include "image/orientation.h"

#include <stddef.h>
#include <string.h>

KlSize kl_orientation_output_size(KlOrientation self, KlSize input)
{
    return self.transpose ? (KlSize){ input.height, input.width } : input;
}

KlRect kl_orientation_input_rect(KlOrientation self, KlSize input, KlRect area)
{
    KlRect rect = self.transpose ? kl_rect_transposed(area) : area;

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

/* The same for a step of -1 in 8 bits, four pixels at a time. Meanwhile it asks the memory for the
 * rows that come next, which lie so many pixels on. */
static void reverse(guint32 *dst, const guint32 *src, int count, ptrdiff_t next_dst,
                    ptrdiff_t next_src)
{
    guint32 __attribute__((vector_size(16))) four;
    int i = 0;

    for (; i + 16 <= count; i += 16) {
        __builtin_prefetch(dst + next_dst + i);
        __builtin_prefetch(src + next_src - i);
#pragma GCC unroll 4
        for (int k = i; k < i + 16; k += 4) {
            memcpy(&four, src - k - 3, sizeof four);
            four = __builtin_shufflevector(four, four, 3, 2, 1, 0);
            memcpy(dst + k, &four, sizeof four);
        }
    }
    for (; i < count; i++)
        dst[i] = src[-i];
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
            void *out = kl_pixels_at(dst, x, y);
            const void *in = kl_pixels_at(src, from.x, from.y);
            int count = MIN(strip, kl_rect_right(area) - x);

            if (step == 1)
                memcpy(out, in, count * kl_format_pixel_bytes(src->format));
            else if (step == -1 && kl_format_depth(src->format) == 8)
                reverse(out, in, count, dst->rect.width,
                        self.mirror_y ? -src->rect.width : src->rect.width);
            else
                gather(out, in, src->format, step, count);
        }
    }
}
