/* A tensor as a picture, stretched over the image. Elements of u8 or u16 are shown as they are.
 * Others go from black at 0, or at the least value if that is below, to white at the greatest.
 * One number is gray, and more are blue, green and red; a fourth is alpha only in a real pixel. */
#include "base/parallel.h"
#include "image/image.h"
#include "scripts/mfg/mfg-run.h"

#include <math.h>

typedef struct {
    const KlMfgTensor *tensor;
    const guint8 *memory;
    KlTensorPart part;
    KlSize size, image;
    KlRange range;
    KlPixels picture;
} Showing;

static double read_field(const Showing *self, gsize element, int index)
{
    KlField field = self->tensor->fields[index];
    KlWord word = { 0 };

    memcpy(&word,
           self->memory + kl_tensor_offset(self->tensor, self->part, field.word,
                                           (int)(element % self->size.width),
                                           (int)(element / self->size.width)),
           self->tensor->word_bytes);
    if (field.bits < 32)
        word.i = (gint32)(((guint32)word.i >> field.shift & ((1U << field.bits) - 1)) + field.bias);

    guint32 bits = word.i;

    switch (field.type) {
    case KL_F32:
        return word.f;
    case KL_I32:
        return word.i;
    case KL_U32:
        return bits;
    default:
        return field.type == KL_U8 ? bits / 255.0 : bits / 65535.0;
    }
}

static gboolean holds_levels(const KlMfgTensor *tensor)
{
    for (int i = 0; i < tensor->n_fields; i++) {
        if (tensor->fields[i].type != KL_U8 && tensor->fields[i].type != KL_U16)
            return FALSE;
    }
    return TRUE;
}

static KlRange find_range(const Showing *self)
{
    KlRange range = { 0, 0 };

    for (gsize element = 0; element < (gsize)self->size.width * self->size.height; element++) {
        for (int i = 0; i < MIN(self->tensor->n_fields, 3); i++) {
            double value = read_field(self, element, i);

            if (isfinite(value))
                range = (KlRange){ MIN(range.min, value), MAX(range.max, value) };
        }
    }
    return range;
}

static double channel_of(const Showing *self, gsize element, int channel)
{
    int count = self->tensor->n_fields;
    int field = count == 1 ? 0 : kl_mfg_swap_channel(channel);

    if (channel == 3)
        return count == 4 && holds_levels(self->tensor) ? read_field(self, element, 3) : 1;
    if (field >= count)
        return 0;
    return (read_field(self, element, field) - self->range.min) /
           (self->range.max - self->range.min);
}

static void paint_row(int row, void *data)
{
    const Showing *self = data;
    const KlPixels *picture = &self->picture;
    int y = picture->rect.y + row;
    gsize first = (gsize)y * self->size.height / self->image.height * self->size.width;

    for (int x = picture->rect.x; x < kl_rect_right(picture->rect); x++) {
        gsize element = first + (gsize)x * self->size.width / self->image.width;

        for (int c = 0; c < 4; c++) {
            double share = channel_of(self, element, c);

            kl_pixel_set_channel(
                kl_pixels_at(picture, x, y), picture->format, c,
                share > 0 ? (int)(MIN(share, 1) * kl_format_max(picture->format) + 0.5) : 0);
        }
    }
}

gboolean kl_mfg_show_tensor(const KlJob *job, const KlMfgStore *store, int tensor, GError **error)
{
    const KlMfgTensor *shown = &store->program->tensors[tensor];
    KlTensorPart part = kl_part_get(shown, store->slots);
    KlCl *cl = kl_device_cl(job->device);
    KlRect rect =
        job->dst->pixels.rect; /* on OpenCL, the same as the area: there is only one band */
    g_autoptr(KlImage) image =
        kl_image_new(job->area.width, job->area.height, job->dst->pixels.format, error);
    Showing self = {
        shown, store->host[tensor], part, kl_rect_size(part.rect), job->input, { 0, 1 }
    };

    if (!image)
        return FALSE;
    if (!holds_levels(shown))
        self.range = find_range(&self);
    self.picture = (KlPixels){ image->pixels.data, job->area, image->pixels.format };
    kl_parallel_for(job->area.height, paint_row, &self);
    if (cl)
        return kl_cl_write(cl, job->dst->memory, rect, &self.picture, error);
    kl_pixels_copy(&job->dst->pixels, &self.picture, job->area);
    return TRUE;
}
