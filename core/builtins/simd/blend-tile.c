/* A short run of pixels is taken apart into a plane for each channel. The loops over those are
 * plain, and the compiler puts them in vectors. */
#include "builtins/blend.h"
#include "builtins/simd/vector.h"

enum {
    RUN = 64,
    ALPHA = 3,
};

/* Less than any stored value but zero. */
#define TINY 1e-6f

/* From 0 to 1, and not multiplied by alpha. */
typedef float Planes[4][RUN];

/* Channel @c of pixel @i, from whole words: a vector unit shifts faster than it shuffles. */
INLINE int shift_of(int depth, int c)
{
    int shift = c * depth % 32;

    return G_BYTE_ORDER == G_LITTLE_ENDIAN ? shift : 32 - depth - shift;
}

INLINE void split_words(Planes planes, const guint32 *restrict words, int depth)
{
    int max = (1 << depth) - 1;

    for (int i = 0; i < RUN; i++) {
        UNROLLED
        for (int c = 0; c < 4; c++)
            planes[c][i] =
                (float)((int)(words[i * (depth / 8) + c * depth / 32] >> shift_of(depth, c)) &
                        max) *
                (1.0f / (float)max);
    }
}

INLINE void join_words(guint32 *restrict words, Planes planes, int depth)
{
    float max = (float)((1 << depth) - 1);

    for (int i = 0; i < RUN; i++) {
        guint32 pixel[2] = { 0 };

        UNROLLED
        for (int c = 0; c < 4; c++)
            pixel[c * depth / 32] |= (guint32)(int)(planes[c][i] * max + 0.5f)
                                     << shift_of(depth, c);
        UNROLLED
        for (int k = 0; k < depth / 8; k++)
            words[i * (depth / 8) + k] = pixel[k];
    }
}

static void load(Planes planes, const KlBuffer *buffer, KlRect run)
{
    const KlPixels *pixels = &buffer->pixels;
    const guint32 *words = kl_pixels_at(pixels, run.x, run.y);
    const char *below = kl_pixels_nearest(pixels, run.x, run.y + 1);
    guint32 padded[2 * RUN];

    /* The rim of a mask is too short a run for the processor to see it coming. */
    for (gsize at = 0; at < run.width * kl_format_pixel_bytes(pixels->format); at += 64)
        __builtin_prefetch(below + at);
    if (run.width < RUN) {
        memset(padded, 0, sizeof padded);
        words = memcpy(padded, words, run.width * kl_format_pixel_bytes(pixels->format));
    }
    if (kl_format_depth(pixels->format) == 8)
        split_words(planes, words, 8);
    else
        split_words(planes, words, 16);
}

static void store(const KlPixels *pixels, KlRect run, Planes planes)
{
    guint32 padded[2 * RUN];
    guint32 *words = run.width < RUN ? padded : kl_pixels_at(pixels, run.x, run.y);

    if (kl_format_depth(pixels->format) == 8)
        join_words(words, planes, 8);
    else
        join_words(words, planes, 16);
    if (run.width < RUN)
        memcpy(kl_pixels_at(pixels, run.x, run.y), padded,
               run.width * kl_format_pixel_bytes(pixels->format));
}

/* ---- Modes ---- */

INLINE float hard_light(float b, float s)
{
    return s <= 0.5f ? 2 * b * s : 1 - 2 * (1 - b) * (1 - s);
}

INLINE float soft_light(float b, float s)
{
    float lifted = b <= 0.25f ? ((16 * b - 12) * b + 4) * b : sqrtf(b);

    return b + (2 * s - 1) * (s <= 0.5f ? b * (1 - b) : lifted - b);
}

/* The difference of two stored values, without the error that a division by it would magnify. */
INLINE float in_levels(float difference)
{
    return (float)(int)(difference * G_MAXUINT16 + 0.5f);
}

/* @part over @whole, up to one; and nothing of nothing. */
INLINE float share_of(float part, float whole)
{
    return least_of(in_levels(part) / most_of(in_levels(whole), TINY), 1);
}

#define EACH_CHANNEL(mode, formula)                                                                \
    case mode:                                                                                     \
        for (int i = 0; i < RUN; i++) {                                                            \
            float b = base[i], s = top[i];                                                         \
            out[i] = formula;                                                                      \
        }                                                                                          \
        break

static void blend_channel(KlBlendMode mode, float *restrict out, const float *base,
                          const float *top)
{
    switch (mode) {
        EACH_CHANNEL(KL_BLEND_DARKEN, least_of(b, s));
        EACH_CHANNEL(KL_BLEND_MULTIPLY, (b * s));
        EACH_CHANNEL(KL_BLEND_COLOR_BURN, 1 - share_of(1 - b, s));
        EACH_CHANNEL(KL_BLEND_LIGHTEN, most_of(b, s));
        EACH_CHANNEL(KL_BLEND_SCREEN, b + s - b * s);
        EACH_CHANNEL(KL_BLEND_COLOR_DODGE, share_of(b, 1 - s));
        EACH_CHANNEL(KL_BLEND_OVERLAY, hard_light(s, b));
        EACH_CHANNEL(KL_BLEND_SOFT_LIGHT, soft_light(b, s));
        EACH_CHANNEL(KL_BLEND_HARD_LIGHT, hard_light(b, s));
        EACH_CHANNEL(KL_BLEND_DIFFERENCE, fabsf(b - s));
        EACH_CHANNEL(KL_BLEND_EXCLUSION, b + s - 2 * b * s);
    default:
        g_assert_not_reached();
    }
}

INLINE float luminosity(Planes c, int i)
{
    return 0.3f * c[0][i] + 0.59f * c[1][i] + 0.11f * c[2][i];
}

INLINE float lowest(Planes c, int i)
{
    return least_of(c[0][i], least_of(c[1][i], c[2][i]));
}

INLINE float highest(Planes c, int i)
{
    return most_of(c[0][i], most_of(c[1][i], c[2][i]));
}

/* Each of the last four modes takes the hue, the saturation and the luminosity from either side.
 * The hue is that colour stretched from 0 to 1. A colour that would not fit loses saturation. */
static void blend_colours(KlBlendMode mode, float (*restrict out)[RUN], Planes base, Planes top)
{
    float(*hue)[RUN] = mode == KL_BLEND_HUE || mode == KL_BLEND_COLOR ? top : base;
    float(*vivid)[RUN] = mode == KL_BLEND_SATURATION || mode == KL_BLEND_COLOR ? top : base;
    float(*light)[RUN] = mode == KL_BLEND_LUMINOSITY ? top : base;

    for (int i = 0; i < RUN; i++) {
        float range = in_levels(highest(hue, i) - lowest(hue, i));
        float wanted = luminosity(light, i);

        UNROLLED
        for (int c = 0; c < 3; c++)
            out[c][i] = in_levels(hue[c][i] - lowest(hue, i)) / most_of(range, 1);

        float gray = luminosity(out, i);
        float room = least_of(wanted / most_of(gray, TINY), (1 - wanted) / (1 - gray));
        float scale = least_of(highest(vivid, i) - lowest(vivid, i), room);

        UNROLLED
        for (int c = 0; c < 3; c++)
            out[c][i] = wanted + (out[c][i] - gray) * scale;
    }
}

/* Where the base is transparent, the top has nothing to blend with. */
static void apply_mode(KlBlendMode mode, Planes base, Planes top)
{
    Planes blended;

    if (mode >= KL_BLEND_HUE)
        blend_colours(mode, blended, base, top);
    for (int c = 0; c < 3; c++) {
        if (mode < KL_BLEND_HUE)
            blend_channel(mode, blended[c], base[c], top[c]);
        for (int i = 0; i < RUN; i++)
            top[c][i] += base[ALPHA][i] * (least_of(most_of(blended[c][i], 0), 1) - top[c][i]);
    }
}

/* ---- Mixing ---- */

/* A pixel that the step makes transparent keeps no colour to give away. */
static void mix(float (*restrict base)[RUN], Planes top, const float *shares, gboolean is_opaque)
{
    for (int i = 0; is_opaque && i < RUN; i++) {
        UNROLLED
        for (int c = 0; c < 3; c++)
            base[c][i] += shares[i] * (top[c][i] - base[c][i]);
    }
    for (int i = 0; !is_opaque && i < RUN; i++) {
        float added = top[ALPHA][i] * shares[i];
        float alpha = base[ALPHA][i] * (1 - shares[i]) + added;
        float share = added / most_of(alpha, 1e-20f);
        float kept = ((alpha > 0) | (shares[i] == 0)) ? 1 : 0;

        UNROLLED
        for (int c = 0; c < 3; c++)
            base[c][i] = (base[c][i] + share * (top[c][i] - base[c][i])) * kept;
        base[ALPHA][i] = alpha;
    }
}

static void uncover(const KlJob *job, KlRect run, Planes base, Planes top)
{
    Planes cover;

    load(cover, job->others[KL_BLEND_INPUT_COVER], run);
    for (int i = 0; i < RUN; i++) {
        float lacking = most_of(KL_LEAST_COVER - cover[ALPHA][i], 0);

        top[ALPHA][i] =
            share_of(top[ALPHA][i] + lacking * base[ALPHA][i], cover[ALPHA][i] + lacking);
    }
}

static void blend_run(const KlJob *job, const KlBlending *self, KlRect run, const guint16 *mask)
{
    guint16 padded[RUN] = { 0 };
    float shares[RUN];
    Planes base, top;

    if (mask)
        memcpy(padded, mask, run.width * sizeof *mask);
    for (int i = 0; i < RUN; i++) {
        float ramp = ((float)padded[i] - self->least) * self->slope + (float)!mask;

        shares[i] = (ramp > 1 - TINY ? 1 : most_of(ramp, 0)) * self->opacity;
    }
    load(base, job->src, run);
    load(top, job->others[KL_BLEND_INPUT_TOP], run);
    if (self->top == KL_TOP_COVERED_MEAN)
        uncover(job, run, base, top);
    if (self->mode != KL_BLEND_NORMAL)
        apply_mode(self->mode, base, top);
    mix(base, top, shares, kl_format_is_opaque(job->dst->pixels.format));
    store(&job->dst->pixels, run, base);
}

/* ---- Rows ---- */

/* Under most masks, most runs are just a copy of one input. */
typedef enum {
    JUST_BASE,
    JUST_TOP,
    MIXED,
} Content;

static Content content_under(const KlJob *job, const KlBlending *self, const guint16 *mask,
                             int count)
{
    guint16 any = 0;
    guint16 all = G_MAXUINT16;

    for (int i = 0; i < count; i++) {
        any |= mask[i];
        all &= mask[i];
    }
    if ((float)any <= self->least)
        return JUST_BASE;
    if (all == G_MAXUINT16 && self->opacity == 1 && self->mode == KL_BLEND_NORMAL &&
        self->top == KL_TOP_LIKE_BASE && kl_format_is_opaque(job->format))
        return JUST_TOP;
    return MIXED;
}

static void copy_run(const KlJob *job, const KlBuffer *from, int x, int y, int end)
{
    const KlPixels *dst = &job->dst->pixels;

    if (x < end && from->pixels.data != dst->data)
        memcpy(kl_pixels_at(dst, x, y), kl_pixels_at(&from->pixels, x, y),
               (end - x) * kl_format_pixel_bytes(dst->format));
}

void FOR_THIS_SET(kl_blend_tile)(const KlJob *job, KlRect tile, const void *data)
{
    const KlBlending *self = data;

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        KlRect shown = kl_rect_intersect((KlRect){ tile.x, y, tile.width, 1 }, self->shown);
        int done = tile.x;

        for (int x = shown.x; shown.height > 0 && x < kl_rect_right(shown); x += RUN) {
            KlRect run = { x, y, MIN(RUN, kl_rect_right(shown) - x), 1 };
            const guint16 *mask =
                self->has_mask ? kl_pixels_at(&job->others[KL_BLEND_INPUT_MASK]->pixels, x, y)
                               : NULL;
            Content content = mask ? content_under(job, self, mask, run.width) : MIXED;

            if (content == JUST_BASE)
                continue;
            copy_run(job, job->src, done, y, x);
            done = kl_rect_right(run);
            if (content == JUST_TOP)
                copy_run(job, job->others[KL_BLEND_INPUT_TOP], x, y, done);
            else
                blend_run(job, self, run, mask);
        }
        copy_run(job, job->src, done, y, kl_rect_right(tile));
    }
}
