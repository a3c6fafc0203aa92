/* What feed.c and show.c share. kernels/model/convert.cl is the same as both on OpenCL. */
#pragma once

#include "scripts/onnx/rows.h"

/* A picture in a tensor, and what its numbers mean. convert.cl repeats it. */
typedef struct {
    int width, height, channels;
    int x_stride, y_stride, channel_stride;
    int colors[3]; /* the channels of red, green and blue */
    int only_color;
    KlLevels levels;
} KlPlanes;

static inline KlPlanes kl_planes_of(const KlTensor *tensor, const KlPictureAxes *picture,
                                    const int colors[3], int only_color, KlLevels levels)
{
    KlShape shape = tensor->shape;

    return (KlPlanes){
        shape.dims[picture->axes[KL_ACROSS]],
        shape.dims[picture->axes[KL_DOWN]],
        picture->channels,
        kl_shape_product(shape, picture->axes[KL_ACROSS] + 1, shape.rank),
        kl_shape_product(shape, picture->axes[KL_DOWN] + 1, shape.rank),
        kl_shape_product(shape, picture->channel_axis + 1, shape.rank),
        { colors[0], colors[1], colors[2] },
        only_color,
        levels,
    };
}

static inline float kl_color_luma(const float color[4])
{
    return kl_model_luma(color[0], color[1], color[2]);
}

/* From 0 to 1, with straight alpha. */
static inline void kl_read_color(const KlPixels *pixels, int x, int y, float color[4])
{
    const void *pixel = kl_pixels_nearest(pixels, x, y);
    float white = (float)kl_format_max(pixels->format);

    for (int c = 0; c < 4; c++)
        color[c] = (float)kl_pixel_channel(pixel, pixels->format, c) / white;
}

static inline gboolean kl_converts_on_cpu(const KlJob *job)
{
    return kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU;
}

/* The rows from the element @corner on: of the colors, or else of one @channel. */
static inline KlModelRows kl_planes_rows(const KlPlanes *planes, float *corner, gboolean colors,
                                         int channel)
{
    KlModelRows rows = { { corner + channel * planes->channel_stride },
                         planes->x_stride,
                         planes->y_stride,
                         planes->levels };

    for (int c = 0; colors && c < 3; c++)
        rows.colors[c] = corner + planes->colors[c] * planes->channel_stride;
    return rows;
}

/* The reference does on one thread what the CPU does on all. */
static inline void kl_convert_on_host(const KlJob *job, KlTileFunc func, const void *data)
{
    if (kl_converts_on_cpu(job))
        kl_job_for_each_tile(job, 0, func, data);
    else
        func(job, job->area, data);
}

static inline KlLaunch kl_convert_launch(const char *kernel, const KlBuffer *buffer, KlRect area)
{
    return (KlLaunch){ kernel, kl_format_for(kl_format_depth(buffer->pixels.format), FALSE),
                       kl_rect_size(area), .program = "model" };
}
