/* kernels/model/convert.cl is the same on OpenCL, and repeats the two structs. */
#include "scripts/onnx/convert.h"

#include <math.h>

#define PROGRAM "model"

/* A picture in a tensor, and what its numbers mean. */
typedef struct {
    int width, height, channels;
    int x_stride, y_stride, channel_stride;
    int reversed;
    KlLevels levels;
} Planes;

typedef struct {
    Planes planes;
    KlPlacement across, down;
    float source_step; /* the input's pixels for each of the result's */
    int show, channel, sigmoid;
    int reads_source;
    int keeps_gray;
} Showing;

static Planes planes_of(const KlTensor *tensor, const KlPictureAxes *picture, int reversed,
                        KlLevels levels)
{
    KlShape shape = tensor->shape;

    return (Planes){
        shape.dims[picture->axes[KL_ACROSS]],
        shape.dims[picture->axes[KL_DOWN]],
        picture->channels,
        kl_shape_product(shape, picture->axes[KL_ACROSS] + 1, shape.rank),
        kl_shape_product(shape, picture->axes[KL_DOWN] + 1, shape.rank),
        kl_shape_product(shape, picture->channel_axis + 1, shape.rank),
        reversed,
        levels,
    };
}

/* Where red, green or blue lies among the channels. */
static int channel_of(const Planes *planes, int color)
{
    return planes->reversed ? 2 - color : color;
}

/* That of JPEG's YCbCr, on which models of one channel are commonly trained. */
static float luma(const float color[4])
{
    return 0.299f * color[0] + 0.587f * color[1] + 0.114f * color[2];
}

/* From 0 to 1, with straight alpha. */
static inline void read_color(const KlPixels *pixels, int x, int y, float color[4])
{
    const void *pixel = kl_pixels_nearest(pixels, x, y);
    float white = (float)kl_format_max(pixels->format);

    for (int c = 0; c < 4; c++)
        color[c] = (float)kl_pixel_channel(pixel, pixels->format, c) / white;
}

/* The reference does on one thread what the CPU does on all. */
static void run_on_host(const KlJob *job, KlTileFunc func, const void *data)
{
    if (kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU)
        kl_job_for_each_tile(job, 0, func, data);
    else
        func(job, job->area, data);
}

static KlLaunch launch_for(const char *kernel, const KlBuffer *buffer, KlRect area)
{
    return (KlLaunch){ kernel, kl_format_for(kl_format_depth(buffer->pixels.format), FALSE),
                       kl_rect_size(area), .program = PROGRAM };
}

/* ---- To a tensor ---- */

typedef struct {
    Planes planes;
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
                read_color(src, x + dx, y + dy, near);
                for (int c = 0; c < 4; c++)
                    sum[c] += near[3] * (c < 3 ? near[c] : 1);
            }
        }
    }
    for (int c = 0; c < 3; c++)
        color[c] = sum[3] > 0 ? sum[c] / sum[3] : 0.5f;
}

static void feed_tile(const KlJob *job, KlRect tile, const void *data)
{
    const Feeding *feeding = data;
    const Planes planes = feeding->planes;
    const KlPixels src = job->src->pixels;

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        for (int x = tile.x; x < kl_rect_right(tile); x++) {
            float *to = feeding->elements + (y - job->area.y) * planes.y_stride +
                        (x - job->area.x) * planes.x_stride;
            float color[4];

            read_color(&src, x, y, color);
            if (color[3] == 0)
                lend_color(&src, x, y, color);
            if (planes.channels == 1) {
                *to = luma(color) * planes.levels.scale[0] + planes.levels.offset[0];
                continue;
            }
            for (int c = 0; c < 3; c++)
                to[channel_of(&planes, c) * planes.channel_stride] =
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
    Planes planes = planes_of(tensor, &settings->layout->picture, settings->feed.reversed,
                              settings->feed.levels);
    KlJob job = { .device = src->device,
                  .src = src,
                  .area = { x, y, planes.width, planes.height } };
    KlLaunch launch = launch_for("feed", src, job.area);

    if (kl_device_cl(src->device))
        return kl_cl_run(kl_device_cl(src->device), &launch, error, KL_ARG_BUFFER(src),
                         KL_ARG(job.area), KL_ARG(tensor->memory), KL_ARG(planes));
    run_on_host(&job, feed_tile, &(Feeding){ planes, tensor->data });
    return TRUE;
}

/* ---- Back to pixels ---- */

/* The two elements on either side of a place, as offsets, and the share of the second. */
typedef struct {
    int first, second;
    float share;
} Between;

static inline Between locate(KlPlacement placement, int pixel, int length, int stride)
{
    float place = ((float)pixel + 0.5f) * placement.step + placement.shift - 0.5f;
    int whole = (int)place - ((float)(int)place > place);
    int index = whole - placement.first;

    return (Between){ CLAMP(index, 0, length - 1) * stride,
                      CLAMP(index + 1, 0, length - 1) * stride, place - (float)whole };
}

static inline float mix_pair(const float *row, Between x)
{
    return x.share == 0 ? row[x.first] : row[x.first] + (row[x.second] - row[x.first]) * x.share;
}

/* One place in all the channels of a tensor. */
typedef struct {
    const float *elements;
    Between x, y;
} Place;

static inline float element_at(const Showing *showing, const Place *place, int channel)
{
    const float *plane = place->elements + channel * showing->planes.channel_stride;
    float upper = mix_pair(plane + place->y.first, place->x);

    if (place->y.share == 0)
        return upper;
    return upper + (mix_pair(plane + place->y.second, place->x) - upper) * place->y.share;
}

static inline float level_at(const Showing *showing, const Place *place, int channel, int color)
{
    float element = element_at(showing, place, channel);

    if (showing->sigmoid)
        element = 1 / (1 + expf(-element));
    return (element - showing->planes.levels.offset[color]) / showing->planes.levels.scale[color];
}

/* A single channel tells two classes apart. */
static int winning_class(const Showing *showing, const Place *place)
{
    float best = element_at(showing, place, 0);
    int winner = 0;

    if (showing->planes.channels == 1)
        return level_at(showing, place, 0, 0) > 0.5f;
    for (int c = 1; c < showing->planes.channels; c++) {
        float score = element_at(showing, place, c);

        winner = score > best ? c : winner;
        best = MAX(score, best);
    }
    return winner;
}

/* The colors of the PASCAL VOC masks: a class's bits are dealt out to red, green and blue, and
 * fill each from the top. */
static float class_color(int class, int color)
{
    int level = 0;

    for (int bit = 0; bit < 8; bit++)
        level |= (class >> (3 * bit + color) & 1) << (7 - bit);
    return (float)level / 255;
}

/* The weight of Catmull-Rom's tap @k of four, at @t of the way from the second to the third. */
static float cubic_weight(int k, float t)
{
    float x = fabsf(t + 1 - (float)k);

    return x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : ((-0.5f * x + 2.5f) * x - 4) * x + 2;
}

/* The first of the four pixels of the input that make one of the result, and their weights. */
typedef struct {
    int first;
    float weights[4];
} Taps;

static Taps taps_for(int pixel, float step)
{
    float place = ((float)pixel + 0.5f) * step - 0.5f, whole = floorf(place);
    Taps taps = { (int)whole - 1 };

    for (int k = 0; k < 4; k++)
        taps.weights[k] = cubic_weight(k, place - whole);
    return taps;
}

/* The input under a tile of the result, enlarged as the resize filter would, a row at a time. */
typedef struct {
    Taps *across;    /* for each column of the tile */
    float (*row)[4]; /* enlarged downwards only, premultiplied; from across[0].first */
    int length;
} Enlarger;

static void enlarger_init(Enlarger *self, KlRect tile, float step)
{
    self->across = g_new(Taps, tile.width);
    for (int i = 0; i < tile.width; i++)
        self->across[i] = taps_for(tile.x + i, step);
    self->length = taps_for(kl_rect_right(tile) - 1, step).first + 4 - taps_for(tile.x, step).first;
    self->row = g_malloc_n(self->length, sizeof *self->row);
}

static void enlarger_load_row(Enlarger *self, const KlPixels *src, Taps down)
{
    memset(self->row, 0, self->length * sizeof *self->row);
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < self->length; i++) {
            float near[4];

            read_color(src, self->across[0].first + i, down.first + k, near);
            for (int c = 0; c < 4; c++)
                self->row[i][c] += down.weights[k] * near[3] * (c < 3 ? near[c] : 1);
        }
    }
}

static inline void enlarger_read(const Enlarger *self, int column, float color[4])
{
    const Taps *taps = &self->across[column];
    float sum[4] = { 0 };

    for (int k = 0; k < 4; k++) {
        for (int c = 0; c < 4; c++)
            sum[c] += taps->weights[k] * self->row[taps->first - self->across[0].first + k][c];
    }
    for (int c = 0; c < 3; c++)
        color[c] = sum[3] > 1e-6f ? sum[c] / sum[3] : 0;
    color[3] = sum[3];
}

/* Makes a NaN 0. */
static inline float saturate(float level)
{
    return level > 0 ? MIN(level, 1) : 0;
}

/* @color arrives as the input's. */
static inline void paint(const Showing *showing, const Place *place, float color[4])
{
    if (showing->show == KL_SHOW_COLOR) {
        for (int c = 0; c < 3; c++)
            color[c] = level_at(showing, place, channel_of(&showing->planes, c), c);
    } else if (showing->show == KL_SHOW_CLASSES) {
        for (int c = 0, class = winning_class(showing, place); c < 3; c++)
            color[c] = class_color(class, c);
    } else if (showing->show == KL_SHOW_ALPHA) {
        color[3] = saturate(color[3]) * saturate(level_at(showing, place, showing->channel, 0));
    } else {
        float level = level_at(showing, place, showing->channel, 0);
        float gain = level - luma(color);

        for (int c = 0; c < 3; c++)
            color[c] = showing->show == KL_SHOW_LUMA ? color[c] + gain : level;
    }
}

/* Whether the input has no color around this pixel of the result. */
static inline gboolean lies_on_gray(const KlPixels *src, float step, int x, int y)
{
    x = (int)(((float)x + 0.5f) * step);
    y = (int)(((float)y + 0.5f) * step);
    for (int i = 0; i < 9; i++) {
        const void *pixel = kl_pixels_nearest(src, x - 1 + i % 3, y - 1 + i / 3);
        int green = kl_pixel_channel(pixel, src->format, 1);

        if ((kl_pixel_channel(pixel, src->format, 0) != green ||
             kl_pixel_channel(pixel, src->format, 2) != green) &&
            kl_pixel_channel(pixel, src->format, 3) > 0)
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    Showing showing;
    const float *elements;
} Painting;

static void show_tile(const KlJob *job, KlRect tile, const void *data)
{
    const Showing showing = ((const Painting *)data)->showing;
    const Planes *planes = &showing.planes;
    const KlPixels dst = job->dst->pixels;
    float white = (float)kl_format_max(dst.format);
    Place place = { ((const Painting *)data)->elements };
    gboolean enlarges = showing.reads_source && showing.source_step != 1;
    Enlarger enlarger = { 0 };

    if (enlarges)
        enlarger_init(&enlarger, tile, showing.source_step);
    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        place.y = locate(showing.down, y, planes->height, planes->y_stride);
        if (enlarges)
            enlarger_load_row(&enlarger, &job->src->pixels, taps_for(y, showing.source_step));
        for (int x = tile.x; x < kl_rect_right(tile); x++) {
            void *pixel = kl_pixels_at(&dst, x, y);
            float color[4] = { 0, 0, 0, 1 };

            place.x = locate(showing.across, x, planes->width, planes->x_stride);
            if (enlarges)
                enlarger_read(&enlarger, x - tile.x, color);
            else if (showing.reads_source)
                read_color(&job->src->pixels, x, y, color);
            paint(&showing, &place, color);
            if (showing.keeps_gray && lies_on_gray(&job->src->pixels, showing.source_step, x, y))
                color[0] = color[1] = color[2] = luma(color);
            for (int c = 0; c < 4; c++)
                kl_pixel_set_channel(pixel, dst.format, c,
                                     (int)(saturate(color[c]) * white + 0.5f));
        }
    }
    g_free(enlarger.across);
    g_free(enlarger.row);
}

gboolean kl_model_show(const KlJob *job, KlRect area, const KlTensor *tensor,
                       const KlPlacement placements[KL_DIRECTIONS], const KlModelSettings *settings,
                       GError **error)
{
    Showing showing = {
        planes_of(tensor, &settings->output->picture, settings->feed.reversed,
                  settings->output_levels),
        placements[KL_ACROSS],
        placements[KL_DOWN],
        (float)(1 / kl_ratio_value(settings->output->zoom)),
        settings->show,
        settings->channel,
        settings->sigmoid,
        settings->show == KL_SHOW_ALPHA || settings->show == KL_SHOW_LUMA ||
            !kl_format_is_opaque(job->src->pixels.format),
        /* No enlarger should make color up. Any other model may, in the grays of a colored picture.
         */
        settings->keeps_gray && (job->began_gray || settings->output->zoom.numerator > 1),
    };
    KlLaunch launch = launch_for("show", job->dst, area);
    KlJob part = *job;

    part.area = area;
    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(&part),
                         KL_ARG(tensor->memory), KL_ARG(showing));
    run_on_host(&part, show_tile, &(Painting){ showing, tensor->data });
    return TRUE;
}
