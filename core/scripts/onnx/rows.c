/* Plain loops over one array for each channel, which the compiler vectorises. */
#include "scripts/onnx/rows.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    RUN = 256,      /* pixels of a row at a time, so that all stays in the first-level cache */
    ROOM = RUN + 8, /* and those beside them that enlarging reads */
    KEPT_ROWS = 4,
};

/* Red, green, blue and straight alpha, from 0 to 1. */
typedef struct {
    float of[4][ROOM];
} Colors;

/* ---- Pixels ---- */

static void unpack(Colors *restrict colors, int at, const void *pixels, KlFormat format, int count)
{
    const guint8 *restrict bytes = pixels;
    const guint16 *restrict words = pixels;

    if (kl_format_depth(format) == 8) {
        for (gsize i = 0; i < (gsize)count; i++) {
            for (int c = 0; c < 4; c++)
                colors->of[c][at + i] = (float)bytes[4 * i + c] / 255;
        }
        return;
    }
    for (gsize i = 0; i < (gsize)count; i++) {
        for (int c = 0; c < 4; c++)
            colors->of[c][at + i] = (float)words[4 * i + c] / 65535;
    }
}

/* Beyond @src, its edges repeat. */
static void read_colors(Colors *colors, const KlPixels *src, int x, int y, int count)
{
    int first = CLAMP(src->rect.x - x, 0, count - 1);
    int end = CLAMP(kl_rect_right(src->rect) - x, first + 1, count);

    unpack(colors, first, kl_pixels_nearest(src, x + first, y), src->format, end - first);
    for (int c = 0; c < 4; c++) {
        for (int i = 0; i < first; i++)
            colors->of[c][i] = colors->of[c][first];
        for (int i = end; i < count; i++)
            colors->of[c][i] = colors->of[c][end - 1];
    }
}

/* Makes a NaN 0. */
INLINE float saturate(float level)
{
    level = level > 0 ? level : 0;
    return level < 1 ? level : 1;
}

INLINE int stored(float level, float white)
{
    float raised = saturate(level) * white + 0.5f;

    return (int)raised;
}

static void write_colors(const KlPixels *dst, int x, int y, const Colors *restrict colors,
                         int count)
{
    guint8 *restrict bytes = kl_pixels_at(dst, x, y);
    guint16 *restrict words = kl_pixels_at(dst, x, y);

    if (kl_format_depth(dst->format) == 8) {
        for (gsize i = 0; i < (gsize)count; i++) {
            for (int c = 0; c < 4; c++)
                bytes[4 * i + c] = stored(colors->of[c][i], 255);
        }
        return;
    }
    for (gsize i = 0; i < (gsize)count; i++) {
        for (int c = 0; c < 4; c++)
            words[4 * i + c] = stored(colors->of[c][i], 65535);
    }
}

INLINE float luma_at(const Colors *colors, int i)
{
    return kl_model_luma(colors->of[0][i], colors->of[1][i], colors->of[2][i]);
}

/* ---- To a tensor ---- */

static gboolean feed(const KlModelRows *rows, const KlPixels *src, int x, int y, int count)
{
    gsize stride = rows->x_stride;
    Colors colors;

    for (int done = 0; done < count; done += RUN) {
        int run = MIN(RUN, count - done);
        int hidden = 0;

        read_colors(&colors, src, x + done, y, run);
        for (int i = 0; i < run; i++)
            hidden |= colors.of[3][i] == 0;
        if (hidden)
            return FALSE;
        for (int i = 0; !rows->colors[1] && i < run; i++)
            colors.of[0][i] = luma_at(&colors, i);
        for (int c = 0; c < 3 && rows->colors[c]; c++) {
            float *to = rows->colors[c] + done * stride;
            float scale = rows->levels.scale[c], offset = rows->levels.offset[c];

            for (int i = 0; i < run; i++)
                to[i * stride] = colors.of[c][i] * scale + offset;
        }
    }
    return TRUE;
}

/* ---- The input under a run of the result ---- */

/* A row of the input, with an entry for each pixel of the result. */
typedef struct {
    int y;
    Colors widened;      /* premultiplied; only if the input is read, and enlarged */
    guint8 colored[RUN]; /* the pixel under it, or one beside that */
} SourceRow;

typedef struct {
    const KlModelRowShowing *showing;
    const KlPixels *pixels;
    int x, count;                /* of the result */
    int left, length;            /* of the input */
    int firsts[RUN], under[RUN]; /* counted from @left */
    float weights[4][RUN];
    SourceRow kept[KEPT_ROWS];
} Source;

static int pixel_under(const Source *self, int pixel)
{
    return (int)(((float)pixel + 0.5f) * self->showing->source_step);
}

static void source_begin_run(Source *self, int x, int count)
{
    self->x = x;
    self->count = count;
    self->left = kl_model_taps(x, self->showing->source_step).first;
    for (int i = 0; i < count; i++) {
        KlModelTaps taps = kl_model_taps(x + i, self->showing->source_step);

        self->firsts[i] = taps.first - self->left;
        self->under[i] = pixel_under(self, x + i) - self->left;
        self->length = self->firsts[i] + 4;
        for (int k = 0; k < 4; k++)
            self->weights[k][i] = taps.weights[k];
    }
    for (int i = 0; i < KEPT_ROWS; i++)
        self->kept[i].y = G_MININT;
}

static void find_colored(const Source *self, guint8 *restrict colored, const Colors *row)
{
    guint8 own[ROOM] = { 0 }, near[ROOM] = { 0 };

    for (int i = 0; i < self->length; i++)
        own[i] = ((row->of[0][i] != row->of[1][i]) | (row->of[2][i] != row->of[1][i])) &
                 (row->of[3][i] > 0);
    for (int i = 1; i < self->length - 1; i++)
        near[i] = own[i - 1] | own[i] | own[i + 1];
    for (int i = 0; i < self->count; i++)
        colored[i] = near[self->under[i]];
}

/* A pixel's four channels are one vector here, as neighbours read from places that vary. */
static void widen(const Source *self, Colors *restrict widened, const Colors *row)
{
    typedef float Pixel __attribute__((vector_size(4 * sizeof(float))));
    Pixel pixels[ROOM];

    for (int i = 0; i < self->length; i++)
        pixels[i] = (Pixel){ row->of[0][i], row->of[1][i], row->of[2][i], 1 } * row->of[3][i];
    for (int i = 0; i < self->count; i++) {
        Pixel sum = { 0 };

        for (int k = 0; k < 4; k++)
            sum += self->weights[k][i] * pixels[self->firsts[i] + k];
        for (int c = 0; c < 4; c++)
            widened->of[c][i] = sum[c];
    }
}

static const SourceRow *source_row(Source *self, int y)
{
    SourceRow *kept = &self->kept[(guint)y % KEPT_ROWS];
    Colors row;

    if (kept->y == y)
        return kept;
    kept->y = y;
    read_colors(&row, self->pixels, self->left, y, self->length);
    if (self->showing->keeps_gray)
        find_colored(self, kept->colored, &row);
    if (self->showing->reads_source && self->showing->source_step != 1)
        widen(self, &kept->widened, &row);
    return kept;
}

static void enlarge(Source *self, Colors *restrict colors, int y)
{
    KlModelTaps taps = kl_model_taps(y, self->showing->source_step);
    const Colors *rows[4];

    for (int k = 0; k < 4; k++)
        rows[k] = &source_row(self, taps.first + k)->widened;
    for (int c = 0; c < 4; c++) {
        for (int i = 0; i < self->count; i++) {
            float sum = 0;

            for (int k = 0; k < 4; k++)
                sum += taps.weights[k] * rows[k]->of[c][i];
            colors->of[c][i] = sum;
        }
    }
    for (int i = 0; i < self->count; i++) {
        float share = colors->of[3][i] > 1e-6f ? 1 / colors->of[3][i] : 0;

        for (int c = 0; c < 3; c++)
            colors->of[c][i] *= share;
    }
}

static void keep_gray(Source *self, Colors *restrict colors, int y)
{
    const guint8 *above = source_row(self, pixel_under(self, y) - 1)->colored;
    const guint8 *level = source_row(self, pixel_under(self, y))->colored;
    const guint8 *below = source_row(self, pixel_under(self, y) + 1)->colored;

    for (int i = 0; i < self->count; i++) {
        float luma = luma_at(colors, i);
        int colored = above[i] | level[i] | below[i];

        for (int c = 0; c < 3; c++)
            colors->of[c][i] = colored ? colors->of[c][i] : luma;
    }
}

/* ---- Back to pixels ---- */

static void read_levels(float *restrict levels, const KlModelRows *rows, int color, gsize first,
                        int count)
{
    const float *from = rows->colors[color] + first;
    float offset = rows->levels.offset[color], scale = rows->levels.scale[color];
    gsize stride = rows->x_stride;

    for (int i = 0; i < count; i++)
        levels[i] = (from[i * stride] - offset) / scale;
}

/* @colors arrive as the input's. */
static void paint(const KlModelRowShowing *showing, Colors *restrict colors, gsize first, int count)
{
    float levels[RUN];

    if (showing->show == KL_SHOW_COLOR) {
        for (int c = 0; c < 3; c++)
            read_levels(colors->of[c], &showing->rows, c, first, count);
        return;
    }
    read_levels(levels, &showing->rows, 0, first, count);
    if (showing->show == KL_SHOW_ALPHA) {
        for (int i = 0; i < count; i++)
            colors->of[3][i] = saturate(colors->of[3][i]) * saturate(levels[i]);
    } else if (showing->show == KL_SHOW_LUMA) {
        for (int i = 0; i < count; i++) {
            float gain = levels[i] - luma_at(colors, i);

            for (int c = 0; c < 3; c++)
                colors->of[c][i] += gain;
        }
    } else {
        for (int c = 0; c < 3; c++)
            memcpy(colors->of[c], levels, count * sizeof *levels);
    }
}

static void show(const KlJob *job, KlRect tile, const void *data)
{
    const KlModelRowShowing *showing = data;
    Source source = { showing, &job->src->pixels };
    Colors colors;

    for (int i = 0; i < RUN; i++)
        colors.of[3][i] = 1;
    for (int x = tile.x; x < kl_rect_right(tile); x += RUN) {
        source_begin_run(&source, x, MIN(RUN, kl_rect_right(tile) - x));
        for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
            if (showing->reads_source && showing->source_step != 1)
                enlarge(&source, &colors, y);
            else if (showing->reads_source)
                read_colors(&colors, source.pixels, x, y, source.count);
            paint(showing, &colors,
                  (gsize)(y - job->area.y) * showing->rows.y_stride +
                      (gsize)(x - job->area.x) * showing->rows.x_stride,
                  source.count);
            if (showing->keeps_gray)
                keep_gray(&source, &colors, y);
            write_colors(&job->dst->pixels, x, y, &colors, source.count);
        }
    }
}

const KlModelRowOps G_PASTE(kl_model_row_ops_, KL_INSTRUCTION_SET) = { feed, show };
