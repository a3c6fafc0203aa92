#include "base/parallel.h"
#include "image/generate.h"

static void paint_row(int y, void *data)
{
    const KlPixels *pixels = data;
    guint8 *out = kl_pixels_at(pixels, 0, y);

    for (int x = 0; x < pixels->rect.width; x++, out += 4) {
        /* Each square of 256 pixels picks a size for its blocks, from 1 to 256. */
        guint32 shift = kl_hash(x >> 8, y >> 8) % 9;
        guint32 block = kl_hash(x >> shift, (y >> shift) + (shift << 16));
        guint32 noise = kl_hash(y, x);

        for (int c = 0; c < 3; c++)
            out[c] = ((block >> c) & 1) * 192 + ((noise >> (8 * c)) & 63);
        out[3] = 255;
    }
}

KlImage *kl_generate_test_pattern(KlSize size, GError **error)
{
    KlImage *image = kl_image_new(size.width, size.height, KL_FORMAT_OPAQUE8, error);

    if (image)
        kl_parallel_for(size.height, paint_row, &image->pixels);
    return image;
}
