/* A tensor as a picture, stretched over the image. Pixels of 8 or 16 bits are shown as they are.
 * Anything else goes from black at its least value to white at its greatest: one number is gray,
 * and more are colours. A tensor of one dimension is a graph, with a bar for each element. */
#include "base/parallel.h"
#include "image/image.h"
#include "scripts/tensors.h"

#include <math.h>

#define GRAPH_MARGIN 0.05 /* of the height, above and below */
#define GRAPH_PAPER 0.12
#define GRAPH_INK 0.9

typedef struct {
    const KlTensorReader *tensor;
    const KlTensorFacts *facts;
    KlSize image;
    KlPixels picture;
    KlRange (*bars)[3]; /* of a graph: for each column of the picture and colour, as heights */
} Painter;

/* The lane that gives red, green or blue; there may be none such. */
static int lane_of(const KlTensorReader *tensor, int channel)
{
    if (tensor->lanes == 1)
        return 0;
    return tensor->blue_first ? 2 - channel : channel;
}

/* A tensor that is the same everywhere is black for zero, and else white. */
static double share_of(KlRange range, double value)
{
    if (range.min == range.max)
        return isfinite(value) && value != 0;
    return (value - range.min) / (range.max - range.min);
}

static double shade(const Painter *self, int x, int y, int channel)
{
    const KlTensorReader *tensor = self->tensor;
    gboolean is_colour = self->facts->is_colour;
    int lane = channel == 3 ? 3 : lane_of(tensor, channel);

    if (channel == 3 && !(is_colour && tensor->lanes == 4))
        return 1;
    if (lane >= tensor->lanes)
        return 0;

    double value = tensor->read(tensor, (int)((gint64)x * tensor->size.width / self->image.width),
                                (int)((gint64)y * tensor->size.height / self->image.height), lane);

    return is_colour ? value / tensor->full_level : share_of(self->facts->range, value);
}

/* Bars start at zero. One that stands for several elements reaches to the farthest each way. */
static KlRange find_bar(const Painter *self, int x, int lane)
{
    const KlTensorReader *tensor = self->tensor;
    KlRange axis = { MIN(self->facts->range.min, 0), MAX(self->facts->range.max, 0) };
    int first = (int)((gint64)x * tensor->size.width / self->image.width);
    int end = (int)((gint64)(x + 1) * tensor->size.width / self->image.width);
    KlRange bar = { 0, 0 };

    for (int i = first; lane < tensor->lanes && i < MAX(end, first + 1); i++) {
        double value = tensor->read(tensor, i, 0, lane);

        if (isfinite(value))
            bar = (KlRange){ MIN(bar.min, value), MAX(bar.max, value) };
    }
    return (KlRange){ share_of(axis, bar.min), share_of(axis, bar.max) };
}

static double shade_graph(const Painter *self, int x, int y, int channel)
{
    if (channel == 3)
        return 1;

    KlRange bar = self->bars[x - self->picture.rect.x][channel];
    double rows = self->image.height * (1 - 2 * GRAPH_MARGIN);
    double height = (self->image.height * (1 - GRAPH_MARGIN) - y - 0.5) / rows;

    /* With half a row more each way, a bar of zero draws the axis. */
    return height > bar.min - 0.5 / rows && height <= bar.max + 0.5 / rows ? GRAPH_INK
                                                                           : GRAPH_PAPER;
}

static void paint_row(int row, void *data)
{
    const Painter *self = data;
    const KlPixels *picture = &self->picture;
    int y = picture->rect.y + row;

    for (int x = picture->rect.x; x < kl_rect_right(picture->rect); x++) {
        for (int c = 0; c < 4; c++) {
            double share = (self->bars ? shade_graph : shade)(self, x, y, c);

            kl_pixel_set_channel(
                kl_pixels_at(picture, x, y), picture->format, c,
                share > 0 ? (int)(MIN(share, 1) * kl_format_max(picture->format) + 0.5) : 0);
        }
    }
}

gboolean kl_tensor_paint(const KlJob *job, const KlTensorReader *tensor, const KlTensorFacts *facts,
                         GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlRect area = job->area;
    g_autoptr(KlImage) image =
        kl_image_new(area.width, area.height, job->dst->pixels.format, error);

    if (!image)
        return FALSE;

    Painter self = {
        tensor, facts, job->input, { image->pixels.data, area, image->pixels.format }
    };

    self.bars = tensor->is_flat ? g_malloc_n(area.width, sizeof *self.bars) : NULL;
    for (int i = 0; self.bars && i < area.width; i++) {
        for (int c = 0; c < 3; c++)
            self.bars[i][c] = find_bar(&self, area.x + i, lane_of(tensor, c));
    }
    kl_parallel_for(area.height, paint_row, &self);
    g_free(self.bars);
    /* On OpenCL the buffer holds just the area, as a filter that reads all has only one band. */
    if (cl)
        return kl_cl_write(cl, job->dst->memory, job->dst->pixels.rect, &self.picture, error);
    kl_pixels_copy(&job->dst->pixels, &self.picture, area);
    return TRUE;
}
