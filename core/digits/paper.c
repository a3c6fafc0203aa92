#include "digits/paper.h"

#include "base/parallel.h"
#include "digits/marks.h"
#include "digits/polarity.h"

#include <math.h>

#define FAINTEST_INK 0.04f     /* as a share of the paper's brightness */
#define FAINTEST_SHRUNK 0.012f /* shrinking dilutes a thin line, and the grain with it */
#define BOLD_INK 0.4f          /* and this is no grain or shade */
#define DARKEST_PAPER 0.25f    /* contrast in deeper shade than this is mostly noise */

/* Ink stands out by this many standard deviations of the noise. But grain is stronger in shade and
 * at the border, so a picture is blank unless several pixels pass that by a wide factor, or, in a
 * small picture, many that touch pass it. */
#define INK_SIGMAS 4.0f
#define SURE_INK 2.5f
#define SURE_PIXELS 6
#define SURE_LINE 60

enum {
    SMOOTHED_SIDE = 96, /* in a lower picture, even a slight blur would close loops */
    GRAIN_PIXELS = 3,   /* pixels this far apart have independent noise, even after that blur */
};

typedef struct {
    const KlPixels *pixels;
    KlRect area;
    int factor;
    KlPlane *grey; /* times alpha */
    KlPlane *alpha;
} Shrinking;

/* Blue counts for more than it does to the eye, so that yellow shows on white. */
static float grey_of(const void *pixel, KlFormat format)
{
    return 0.3f * kl_pixel_channel(pixel, format, 0) + 0.5f * kl_pixel_channel(pixel, format, 1) +
           0.2f * kl_pixel_channel(pixel, format, 2);
}

static void shrink_row(int row, void *data)
{
    const Shrinking *job = data;
    KlFormat format = job->pixels->format;
    double max = kl_format_max(format);

    for (int column = 0; column < job->grey->width; column++) {
        KlRect square = { job->area.x + column * job->factor, job->area.y + row * job->factor,
                          job->factor, job->factor };
        KlRect block = kl_rect_intersect(square, job->area);
        double grey = 0, alpha = 0;

        for (int y = block.y; y < kl_rect_bottom(block); y++) {
            for (int x = block.x; x < kl_rect_right(block); x++) {
                const void *pixel = kl_pixels_at(job->pixels, x, y);
                double weight = kl_pixel_channel(pixel, format, 3);

                grey += grey_of(pixel, format) * weight;
                alpha += weight;
            }
        }
        job->grey->values[row * job->grey->width + column] =
            grey / (max * max * kl_rect_pixels(block));
        job->alpha->values[row * job->grey->width + column] = alpha / (max * kl_rect_pixels(block));
    }
}

/* The standard deviation of the noise, from the typical difference between nearby pixels. */
static float measure_grain(const KlPlane *plane)
{
    int apart = plane->height >= SMOOTHED_SIDE ? GRAIN_PIXELS : 1;
    g_autoptr(KlPlane) differences =
        kl_plane_crop(plane, (KlRect){ 0, apart, plane->width, plane->height });

    for (int i = 0; i < kl_plane_count(plane); i++)
        differences->values[i] = fabsf(differences->values[i] - plane->values[i]);
    /* In a tight crop, most differences are edges. This is the quantile for a deviation of 1. */
    return kl_plane_quantile(differences, 0.35) / 0.642f;
}

static void clear_grain(KlPlane *contrast, float faintest)
{
    float grain = measure_grain(contrast);
    /* The median of the paper, from its lower quartile: ink may cover half of the picture. */
    float paper = kl_plane_quantile(contrast, 0.25) + 0.674f * grain;
    float threshold = MAX(INK_SIGMAS * grain, faintest);
    double outliers = MIN((double)SURE_PIXELS / kl_plane_count(contrast), 1);
    g_autoptr(KlMarks) marks = kl_marks_find(contrast, paper + threshold);
    gboolean any_ink = kl_plane_quantile(contrast, 1 - outliers) - paper > SURE_INK * threshold ||
                       (contrast->height < SMOOTHED_SIDE &&
                        marks->heaviest.mass > SURE_LINE * (paper + threshold));

    for (int i = 0; i < kl_plane_count(contrast); i++) {
        float above = contrast->values[i] - paper;

        contrast->values[i] = any_ink && above > threshold ? above : 0;
    }
}

/* A closing paints over the lines and leaves the paper, with its lighting. With @extend, whatever
 * meets the border is taken to go on beyond it, as shade does. */
static KlPlane *contrast_with_paper(const KlPlane *grey, gboolean extend, float faintest)
{
    int radius = MAX(kl_plane_side(grey) / 5, 2);
    int margin = extend ? radius : 0;
    KlRect whole = { 0, 0, grey->width, grey->height };
    g_autoptr(KlPlane) extended = kl_plane_crop(grey, kl_rect_grow(whole, margin));
    g_autoptr(KlPlane) paper = kl_plane_close(extended, radius);
    KlPlane *contrast = kl_plane_crop(paper, (KlRect){ margin, margin, whole.width, whole.height });

    for (int i = 0; i < kl_plane_count(contrast); i++) {
        float bare = contrast->values[i];

        contrast->values[i] = (bare - grey->values[i]) / MAX(bare, DARKEST_PAPER);
    }
    clear_grain(contrast, faintest);
    return contrast;
}

static gboolean ink_meets_border(const KlPlane *contrast)
{
    KlRect inside = { 1, 1, contrast->width - 2, contrast->height - 2 };
    KlRect ink = kl_plane_bounds(contrast, MAX(kl_plane_quantile(contrast, 1) / 2, 0.2f));

    return ink.width > 0 && !kl_rect_contains(inside, ink);
}

/* Whether the lightest tenth is of one shade, and something is far darker. */
static gboolean is_clean(const KlPlane *grey)
{
    float paper = kl_plane_quantile(grey, 0.99);
    float range = paper - kl_plane_quantile(grey, 0.01);

    return range > BOLD_INK && paper - kl_plane_quantile(grey, 0.9) < range / 10;
}

/* A coarse scan with no margin has too little paper to measure its lighting or its grain. */
static KlPlane *contrast_with_lightest(const KlPlane *grey)
{
    float paper = kl_plane_quantile(grey, 0.9);
    KlPlane *contrast = kl_plane_new(grey->width, grey->height);

    for (int i = 0; i < kl_plane_count(grey); i++)
        contrast->values[i] = MAX(paper - grey->values[i], 0) / paper;
    return contrast;
}

static KlPlane *find_dark_marks(const KlPlane *grey, float faintest)
{
    if (kl_plane_side(grey) <= KL_SCAN_SIDE && is_clean(grey))
        return contrast_with_lightest(grey);

    g_autoptr(KlPlane) smooth = kl_plane_blur(grey, grey->height >= SMOOTHED_SIDE ? 1 : 0);
    g_autoptr(KlPlane) contrast = contrast_with_paper(smooth, TRUE, faintest);

    /* In a tight crop, a line along the border is no shade. */
    if (ink_meets_border(contrast))
        return contrast_with_paper(smooth, FALSE, faintest);
    return g_steal_pointer(&contrast);
}

/* Continues the visible part's mean shade under what is transparent, and makes the ink dark. */
static void flatten(KlPlane *grey, const KlPlane *alpha)
{
    float mean = kl_plane_sum(grey) / kl_plane_sum(alpha);

    for (int i = 0; i < kl_plane_count(grey); i++)
        grey->values[i] += (1 - alpha->values[i]) * mean;
    if (kl_ink_is_light(grey))
        kl_plane_invert(grey);
}

/* How much of their bounds the visible pixels fill; or 0 if those are as narrow as a 1. */
static double solidity(const KlPlane *alpha)
{
    float peak = kl_plane_quantile(alpha, 1);
    KlRect bounds = kl_plane_bounds(alpha, peak / 2);

    if (peak == 0 || bounds.width * 5 < bounds.height * 2)
        return 0;
    return kl_plane_sum(alpha) / (peak * kl_rect_pixels(bounds));
}

KlSheet kl_paper_remove(const KlImage *picture, KlRect area, int factor)
{
    KlSize size = { kl_ceil_div(area.width, factor), kl_ceil_div(area.height, factor) };
    g_autoptr(KlPlane) grey = kl_plane_new(size.width, size.height);
    g_autoptr(KlPlane) alpha = kl_plane_new(size.width, size.height);
    float faintest = MAX(FAINTEST_INK / factor, FAINTEST_SHRUNK);

    kl_parallel_for(size.height, shrink_row,
                    &(Shrinking){ &picture->pixels, area, factor, grey, alpha });

    /* What is visible may be a sheet or a disc with the digit on it, or the digit itself. A shape
     * with nothing on it is a very bold digit, unless it is a plain rectangle. */
    double solid = kl_format_is_opaque(picture->pixels.format) ? 1 : solidity(alpha);

    if (solid > 0.75) {
        flatten(grey, alpha);

        g_autoptr(KlPlane) marks = find_dark_marks(grey, faintest);

        if (solid > 0.95 || kl_plane_sum(marks) > 0)
            return (KlSheet){ g_steal_pointer(&grey), g_steal_pointer(&marks) };
    }
    kl_plane_invert(alpha);

    KlPlane *marks = find_dark_marks(alpha, faintest);

    return (KlSheet){ g_steal_pointer(&alpha), marks };
}
