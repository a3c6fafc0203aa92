#include "scripts/onnx/show.h"

#include "scripts/onnx/lab.h"
#include "scripts/onnx/planes.h"

#include <math.h>

/* A class that is so far behind adds nothing to a float. */
#define NEGLIGIBLE_LEAD 20.0f

/* kernels/model/convert.cl repeats it. */
typedef struct {
    KlPlanes planes;
    KlPlacement across, down;
    float source_step; /* the input's pixels for each of the result's */
    int show, channel, squash, residual;
    int reads_source;
    int keeps_gray;
} Showing;

/* ---- The output at one place ---- */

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

    /* Of the four elements around the last place: where they are, and the class that wins in all of
     * them, or -1. */
    int corner, sole_winner;
} Place;

static inline float element_at(const Showing *showing, const Place *place, int channel)
{
    const float *plane = place->elements + channel * showing->planes.channel_stride;
    float upper = mix_pair(plane + place->y.first, place->x);

    if (place->y.share == 0)
        return upper;
    return upper + (mix_pair(plane + place->y.second, place->x) - upper) * place->y.share;
}

/* The softmax, for one @element of the place. A sum that overflows gives 0, which is right. */
static float share_of(const Showing *showing, const Place *place, float element)
{
    float sum = 0;

    for (int c = 0; c < showing->planes.channels; c++) {
        float lead = element_at(showing, place, c) - element;

        sum += lead > -NEGLIGIBLE_LEAD ? expf(lead) : 0;
    }
    return 1 / sum;
}

static inline float level_at(const Showing *showing, const Place *place, int channel, int color)
{
    float element = element_at(showing, place, channel);

    if (showing->squash == KL_SQUASH_SIGMOID)
        element = 1 / (1 + expf(-element));
    else if (showing->squash == KL_SQUASH_SOFTMAX)
        element = share_of(showing, place, element);
    return (element - showing->planes.levels.offset[color]) / showing->planes.levels.scale[color];
}

static int best_channel(const Showing *showing, const Place *place)
{
    float best = element_at(showing, place, 0);
    int winner = 0;

    for (int c = 1; c < showing->planes.channels; c++) {
        float score = element_at(showing, place, c);

        winner = score > best ? c : winner;
        best = MAX(score, best);
    }
    return winner;
}

static int sole_winner(const Showing *showing, const Place *place)
{
    int winner = -1;

    for (int i = 0; i < 4; i++) {
        Place corner = { place->elements,
                         { i % 2 ? place->x.second : place->x.first },
                         { i / 2 ? place->y.second : place->y.first } };
        int own = best_channel(showing, &corner);

        if (i > 0 && own != winner)
            return -1;
        winner = own;
    }
    return winner;
}

/* A single channel tells two classes apart. A class that wins in four elements wins everywhere
 * between them, which saves most of the work where a small output is enlarged a lot. */
static int winning_class(const Showing *showing, Place *place)
{
    int corner = place->x.first + place->x.second + place->y.first + place->y.second;

    if (showing->planes.channels == 1)
        return level_at(showing, place, 0, 0) > 0.5f;
    if (showing->across.step > 0.25f)
        return best_channel(showing, place);
    if (corner != place->corner) {
        place->corner = corner;
        place->sole_winner = sole_winner(showing, place);
    }
    return place->sole_winner >= 0 ? place->sole_winner : best_channel(showing, place);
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

/* ---- The input under it ---- */

/* The input under a tile of the result, enlarged as the resize filter would, a row at a time. */
typedef struct {
    KlModelTaps *across; /* for each column of the tile */
    float (*row)[4];     /* enlarged downwards only, premultiplied; from across[0].first */
    int length;
} Enlarger;

static void enlarger_init(Enlarger *self, KlRect tile, float step)
{
    self->across = g_new(KlModelTaps, tile.width);
    for (int i = 0; i < tile.width; i++)
        self->across[i] = kl_model_taps(tile.x + i, step);
    self->length =
        kl_model_taps(kl_rect_right(tile) - 1, step).first + 4 - kl_model_taps(tile.x, step).first;
    self->row = g_malloc_n(self->length, sizeof *self->row);
}

static void enlarger_load_row(Enlarger *self, const KlPixels *src, KlModelTaps down)
{
    memset(self->row, 0, self->length * sizeof *self->row);
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < self->length; i++) {
            float near[4];

            kl_read_color(src, self->across[0].first + i, down.first + k, near);
            for (int c = 0; c < 4; c++)
                self->row[i][c] += down.weights[k] * near[3] * (c < 3 ? near[c] : 1);
        }
    }
}

static inline void enlarger_read(const Enlarger *self, int column, float color[4])
{
    const KlModelTaps *taps = &self->across[column];
    float sum[4] = { 0 };

    for (int k = 0; k < 4; k++) {
        for (int c = 0; c < 4; c++)
            sum[c] += taps->weights[k] * self->row[taps->first - self->across[0].first + k][c];
    }
    for (int c = 0; c < 3; c++)
        color[c] = sum[3] > 1e-6f ? sum[c] / sum[3] : 0;
    color[3] = sum[3];
}

/* ---- Painting ---- */

/* Makes a NaN 0. */
static inline float saturate(float level)
{
    return level > 0 ? MIN(level, 1) : 0;
}

/* What takes the place of the input's @own level. */
static inline float replace(const Showing *showing, float own, float level)
{
    return showing->residual ? own + (float)showing->residual * level : level;
}

/* @color arrives as the input's. */
static inline void paint(const Showing *showing, Place *place, float color[4])
{
    if (showing->show == KL_SHOW_COLOR) {
        for (int c = 0; c < 3; c++)
            color[c] =
                replace(showing, color[c], level_at(showing, place, showing->planes.colors[c], c));
    } else if (showing->planes.only_color >= 0) {
        float *own = &color[showing->planes.only_color];

        *own = replace(showing, *own, level_at(showing, place, 0, 0));
    } else if (showing->show == KL_SHOW_CLASSES) {
        for (int c = 0, class = winning_class(showing, place); c < 3; c++)
            color[c] = class_color(class, c);
    } else if (showing->show == KL_SHOW_LAB) {
        kl_lab_recolor(color, element_at(showing, place, showing->planes.channels - 2),
                       element_at(showing, place, showing->planes.channels - 1));
    } else if (showing->show == KL_SHOW_ALPHA) {
        color[3] = saturate(color[3]) * saturate(level_at(showing, place, showing->channel, 0));
    } else {
        float level = level_at(showing, place, showing->channel, 0);
        float gain = replace(showing, kl_color_luma(color), level) - kl_color_luma(color);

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
    const KlPlanes *planes = &showing.planes;
    const KlPixels dst = job->dst->pixels;
    float white = (float)kl_format_max(dst.format);
    Place place = { ((const Painting *)data)->elements };
    gboolean enlarges = showing.reads_source && showing.source_step != 1;
    Enlarger enlarger = { 0 };

    if (enlarges)
        enlarger_init(&enlarger, tile, showing.source_step);
    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        place.y = locate(showing.down, y, planes->height, planes->y_stride);
        place.corner = -1;
        if (enlarges)
            enlarger_load_row(&enlarger, &job->src->pixels, kl_model_taps(y, showing.source_step));
        for (int x = tile.x; x < kl_rect_right(tile); x++) {
            void *pixel = kl_pixels_at(&dst, x, y);
            float color[4] = { 0, 0, 0, 1 };

            place.x = locate(showing.across, x, planes->width, planes->x_stride);
            if (enlarges)
                enlarger_read(&enlarger, x - tile.x, color);
            else if (showing.reads_source)
                kl_read_color(&job->src->pixels, x, y, color);
            paint(&showing, &place, color);
            if (showing.keeps_gray && lies_on_gray(&job->src->pixels, showing.source_step, x, y))
                color[0] = color[1] = color[2] = kl_color_luma(color);
            /* The runs for green and blue leave the rest as that for red has set it. */
            for (int c = 0; c < 4; c++) {
                if (planes->only_color <= 0 || c == planes->only_color)
                    kl_pixel_set_channel(pixel, dst.format, c,
                                         (int)(saturate(color[c]) * white + 0.5f));
            }
        }
    }
    g_free(enlarger.across);
    g_free(enlarger.row);
}

/* The element of @pixel, if it and the @count - 1 after it each have one of their own; else -1. */
static int own_element(KlPlacement placement, int pixel, int count, int length)
{
    int index = pixel + (int)placement.shift - placement.first;

    return placement.step == 1 && placement.shift == floorf(placement.shift) && index >= 0 &&
                   index + count <= length
               ? index
               : -1;
}

/* FALSE if @showing needs more than rows.c does. */
static gboolean show_rows(const KlJob *job, const Showing *showing, float *elements)
{
    const KlPlanes *planes = &showing->planes;
    int x = own_element(showing->across, job->area.x, job->area.width, planes->width);
    int y = own_element(showing->down, job->area.y, job->area.height, planes->height);
    gboolean colors = showing->show == KL_SHOW_COLOR;

    if (!kl_converts_on_cpu(job) || x < 0 || y < 0 || showing->show >= KL_SHOW_CLASSES ||
        showing->squash != KL_SQUASH_NONE || showing->residual || planes->only_color >= 0)
        return FALSE;

    KlModelRowShowing rows = {
        kl_planes_rows(planes, elements + y * planes->y_stride + x * planes->x_stride, colors,
                       colors ? 0 : showing->channel),
        showing->show,
        showing->source_step,
        showing->reads_source,
        showing->keeps_gray,
    };

    kl_job_for_each_tile(job, 0, kl_model_row_ops(job->device)->show, &rows);
    return TRUE;
}

gboolean kl_model_show(const KlJob *job, KlRect area, const KlTensor *tensor,
                       const KlPlacement placements[KL_DIRECTIONS], const KlModelSettings *settings,
                       GError **error)
{
    Showing showing = {
        kl_planes_of(tensor, &settings->output->picture, settings->colors, settings->feed.color,
                     settings->output_levels),
        placements[KL_ACROSS],
        placements[KL_DOWN],
        (float)(1 / kl_ratio_value(settings->output->zoom)),
        settings->show,
        settings->channel,
        settings->squash,
        settings->residual,
        settings->residual || settings->show == KL_SHOW_LAB || settings->show == KL_SHOW_ALPHA ||
            settings->show == KL_SHOW_LUMA || !kl_format_is_opaque(job->src->pixels.format),
        /* No enlarger should make color up. Any other model may, in the grays of a colored picture.
         */
        settings->keeps_gray && (job->began_gray || settings->output->zoom.numerator > 1),
    };
    KlLaunch launch = kl_convert_launch("show", job->dst, area);
    KlJob part = *job;

    part.area = area;
    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(&part),
                         KL_ARG(tensor->memory), KL_ARG(showing));
    if (!show_rows(&part, &showing, tensor->data))
        kl_convert_on_host(&part, show_tile, &(Painting){ showing, tensor->data });
    return TRUE;
}
