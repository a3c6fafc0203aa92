#include "scripts/onnx/feed.h"

#include "scripts/onnx/planes.h"

typedef struct {
    KlPlanes planes;
    float *elements;
} Feeding;

/* Nobody was meant to see the color of a transparent pixel, and a model would mix it into the
 * edges. So it gets the mean of the nearest ones that show, or gray. */
static void lend_color(const KlPixels *src, int x, int y, float color[4])
{
    float sum[4] = { 0 };

    x = CLAMP(x, src->rect.x, kl_rect_right(src->rect) - 1);
    y = CLAMP(y, src->rect.y, kl_rect_bottom(src->rect) - 1);
    for (int ring = 1; ring <= KL_MODEL_LENDING_REACH && sum[3] == 0; ring++) {
        for (int dy = -ring; dy <= ring; dy++) {
            for (int dx = -ring; dx <= ring; dx += ABS(dy) == ring ? 1 : 2 * ring) {
                float near[4];

                if (kl_pixel_channel(kl_pixels_nearest(src, x + dx, y + dy), src->format, 3) == 0)
                    continue;
                kl_read_color(src, x + dx, y + dy, near);
                for (int c = 0; c < 4; c++)
                    sum[c] += near[3] * (c < 3 ? near[c] : 1);
            }
        }
    }
    for (int c = 0; c < 3; c++)
        color[c] = sum[3] > 0 ? sum[c] / sum[3] : 0.5f;
}

/* FALSE if this row of @tile needs more than rows.c does. */
static gboolean feed_row(const KlJob *job, KlRect tile, int y, const Feeding *feeding)
{
    const KlPlanes *planes = &feeding->planes;
    float *first = feeding->elements + (y - job->area.y) * planes->y_stride +
                   (tile.x - job->area.x) * planes->x_stride;
    KlModelRows rows = kl_planes_rows(planes, first, planes->channels > 1, 0);

    return kl_converts_on_cpu(job) && planes->channels != 4 && planes->only_color < 0 &&
           kl_model_row_ops(job->device)->feed(&rows, &job->src->pixels, tile.x, y, tile.width);
}

static void feed_tile(const KlJob *job, KlRect tile, const void *data)
{
    const Feeding *feeding = data;
    const KlPlanes planes = feeding->planes;
    const KlPixels src = job->src->pixels;

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        if (feed_row(job, tile, y, feeding))
            continue;
        for (int x = tile.x; x < kl_rect_right(tile); x++) {
            float *to = feeding->elements + (y - job->area.y) * planes.y_stride +
                        (x - job->area.x) * planes.x_stride;
            float color[4];

            kl_read_color(&src, x, y, color);
            if (color[3] == 0)
                lend_color(&src, x, y, color);
            if (planes.channels == 1) {
                *to = (planes.only_color < 0 ? kl_color_luma(color) : color[planes.only_color]) *
                          planes.levels.scale[0] +
                      planes.levels.offset[0];
                continue;
            }
            for (int c = 0; c < 3; c++)
                to[planes.colors[c] * planes.channel_stride] =
                    color[c] * planes.levels.scale[c] + planes.levels.offset[c];
            if (planes.channels == 4)
                to[3 * planes.channel_stride] =
                    color[3] * planes.levels.scale[0] + planes.levels.offset[0];
        }
    }
}

gboolean kl_model_feed(const KlBuffer *src, int x, int y, KlTensor *tensor,
                       const KlModelSettings *settings, GError **error)
{
    const KlFeed *feed = &settings->feed;
    int red = feed->reversed ? 2 : 0;
    KlPlanes planes = kl_planes_of(tensor, &settings->layout->picture, (int[]){ red, 1, 2 - red },
                                   feed->color, feed->levels);
    KlJob job = { .device = src->device,
                  .src = src,
                  .area = { x, y, planes.width, planes.height } };
    KlLaunch launch = kl_convert_launch("feed", src, job.area);

    if (kl_device_cl(src->device))
        return kl_cl_run(kl_device_cl(src->device), &launch, error, KL_ARG_BUFFER(src),
                         KL_ARG(job.area), KL_ARG(tensor->memory), KL_ARG(planes));
    kl_convert_on_host(&job, feed_tile, &(Feeding){ planes, tensor->data });
    return TRUE;
}
