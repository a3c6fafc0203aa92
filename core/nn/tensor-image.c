/* Images to tensors and back. */
#include "base/error.h"
#include "nn/tensor.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static int element_of(KlTensorLayout layout, KlSize size, int channels, int x, int y, int channel)
{
    if (layout == KL_LAYOUT_NCHW)
        return (channel * size.height + y) * size.width + x;
    return (y * size.width + x) * channels + channel;
}

static double luma(const void *pixel, KlFormat format)
{
    return 0.2126 * kl_pixel_channel(pixel, format, 0) +
           0.7152 * kl_pixel_channel(pixel, format, 1) +
           0.0722 * kl_pixel_channel(pixel, format, 2);
}

KlTensor *kl_tensor_from_image(const KlImage *image, KlTensorLayout layout, int channels,
                               float scale, GError **error)
{
    KlSize size = kl_image_size(image);
    KlFormat format = image->pixels.format;
    KlShape shape = layout == KL_LAYOUT_NCHW ? KL_SHAPE(1, channels, size.height, size.width)
                                             : KL_SHAPE(1, size.height, size.width, channels);
    KlTensor *self = kl_tensor_new(NULL, KL_TENSOR_FLOAT, shape, error);

    g_assert(channels == 1 || channels == 3 || channels == 4);
    for (int y = 0; self && y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            const void *pixel = kl_pixels_at(&image->pixels, x, y);

            for (int c = 0; c < channels; c++) {
                double level =
                    channels == 1 ? luma(pixel, format) : kl_pixel_channel(pixel, format, c);

                ((float *)self->data)[element_of(layout, size, channels, x, y, c)] =
                    (float)(level * scale / kl_format_max(format));
            }
        }
    }
    return self;
}

KlImage *kl_tensor_to_image(const KlTensor *self, KlTensorLayout layout, float scale,
                            int depth_bits, GError **error)
{
    const int *dims = self->shape.dims;
    int channels = layout == KL_LAYOUT_NCHW ? dims[1] : dims[3];
    KlSize size =
        layout == KL_LAYOUT_NCHW ? (KlSize){ dims[3], dims[2] } : (KlSize){ dims[2], dims[1] };

    if (self->type != KL_TENSOR_FLOAT || self->shape.rank != 4 || dims[0] != 1 ||
        (channels != 1 && channels != 3 && channels != 4)) {
        g_autofree char *shape = kl_shape_to_string(self->shape);

        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("A tensor of %s %s is not an image"),
                    kl_tensor_type_name(self->type), shape);
        return NULL;
    }

    KlFormat format = kl_format_for(depth_bits, channels < 4);
    KlImage *image = kl_image_new(size.width, size.height, format, error);
    const float *values = self->data;

    for (int y = 0; image && y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            for (int c = 0; c < 4; c++) {
                int at = element_of(layout, size, channels, x, y, MIN(c, channels - 1));
                float value = c == 3 && channels < 4 ? 1 : values[at] / scale;
                /* fmaxf() turns NaN into 0. */
                float level = fminf(fmaxf(value, 0), 1) * (float)kl_format_max(format);

                kl_pixel_set_channel(kl_pixels_at(&image->pixels, x, y), format, c,
                                     (int)lrintf(level));
            }
        }
    }
    return image;
}
