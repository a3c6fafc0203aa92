#include "scripts/onnx/stretch.h"

#include <math.h>

/* Of the elements that lie over the picture. */
typedef struct {
    int from, to, stride;
} Span;

static Span span_of(const KlCanvasAxis *axis, KlShape shape, int index)
{
    int length = shape.dims[index];
    int from = CLAMP((int)floor(axis->shift), 0, length - 1);

    return (Span){ from,
                   CLAMP((int)ceil(axis->picture * axis->scale + axis->shift), from + 1, length),
                   kl_shape_product(shape, index + 1, shape.rank) };
}

static float squashed(const KlModelSettings *settings, const float *place, int stride, int channel)
{
    float element = place[channel * stride];
    float sum = 0;

    if (settings->squash != KL_SQUASH_SOFTMAX)
        return settings->squash == KL_SQUASH_SIGMOID ? 1 / (1 + expf(-element)) : element;
    for (int c = 0; c < settings->output->picture.channels; c++)
        sum += expf(place[c * stride] - element);
    return 1 / sum;
}

static KlRange extent_of(const KlModelSettings *settings, const KlCanvas *canvas,
                         const KlTensor *output, int channel)
{
    const KlPictureAxes *picture = &settings->output->picture;
    Span across = span_of(&canvas->axes[KL_ACROSS], output->shape, picture->axes[KL_ACROSS]);
    Span down = span_of(&canvas->axes[KL_DOWN], output->shape, picture->axes[KL_DOWN]);
    int stride = kl_shape_product(output->shape, picture->channel_axis + 1, output->shape.rank);
    KlRange extent = { INFINITY, -INFINITY };

    for (int y = down.from; y < down.to; y++) {
        for (int x = across.from; x < across.to; x++) {
            const float *place = (const float *)output->data + y * down.stride + x * across.stride;
            float value = squashed(settings, place, stride, channel);

            if (isfinite(value))
                extent = (KlRange){ MIN(extent.min, value), MAX(extent.max, value) };
        }
    }
    return extent;
}

gboolean kl_model_stretch(KlModelSettings *settings, const KlCanvas *canvas, const KlTensor *output,
                          GError **error)
{
    g_autoptr(KlTensor) copy = output->data ? NULL : kl_tensor_download(output, error);
    gboolean in_color = settings->show == KL_SHOW_COLOR;
    KlRange extents[3], all = { INFINITY, -INFINITY };

    if (!output->data && !copy)
        return FALSE;
    for (int c = 0; c < 3; c++) {
        extents[c] = c > 0 && !in_color
                         ? extents[0]
                         : extent_of(settings, canvas, copy ? copy : output,
                                     in_color ? settings->colors[c] : settings->channel);
        all = (KlRange){ MIN(all.min, extents[c].min), MAX(all.max, extents[c].max) };
    }
    /* The colors of a picture keep their balance. Three of many channels have none. */
    for (int c = 0; c < 3; c++) {
        KlRange extent = settings->output->picture.channels > 4 ? extents[c] : all;

        settings->output_levels.offset[c] = extent.min <= extent.max ? (float)extent.min : 0;
        settings->output_levels.scale[c] =
            extent.min < extent.max ? (float)(extent.max - extent.min) : 1;
    }
    return TRUE;
}
