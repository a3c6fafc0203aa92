#include "digits/paper.h"

#include "base/parallel.h"
#include "digits/marks.h"

#include <math.h>

#define FAINTEST_INK 0.04f     /* as a share of the paper's brightness */
#define FAINTEST_SHRUNK 0.012f /* shrinking dilutes a thin line, and the grain with it */
#define CROWDED_CONTRAST 0.2f  /* two shades closer than this may be only grain */
#define DARKEST_PAPER 0.25f    /* contrast in deeper shade than this is mostly noise */

/* Ink stands out by this many standard deviations of the noise. But grain is stronger in shade and
 * at the border, so a picture is blank unless several pixels pass that by a wide factor. */
#define INK_SIGMAS 4.0f
#define SURE_INK 2.5f
#define SURE_PIXELS 6

enum {
    SMOOTHED_SIDE = 96, /* in a smaller picture, even a slight blur would close loops */
    GRAIN_PIXELS = 3,   /* pixels this far apart have independent noise, even after that blur */
};

typedef struct {
    const KlPixels *pixels;
    KlRect area;
    int factor;
    KlPlane *grey; /* times alpha */
    KlPlane *alpha;
} Shrinking;

static int longer_side(const KlPlane *plane)
{
    return MAX(plane->width, plane->height);
}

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

static double border_mean(const KlPlane *plane)
{
    double sum = 0;

    for (int x = 0; x < plane->width; x++)
        sum += kl_plane_at(plane, x, 0) + kl_plane_at(plane, x, plane->height - 1);
    for (int y = 0; y < plane->height; y++)
        sum += kl_plane_at(plane, 0, y) + kl_plane_at(plane, plane->width - 1, y);
    return sum / (2 * (plane->width + plane->height));
}

/* Whether the picture has just two shades, and plenty of each, as a bold digit with little margin
 * has. If so, @middle lies between them. */
static gboolean is_crowded(const KlPlane *grey, float *middle)
{
    float dark = kl_plane_quantile(grey, 0.02);
    float light = kl_plane_quantile(grey, 0.98);
    float slack = (light - dark) / 5;
    int darks = 0, lights = 0;

    for (int i = 0; i < kl_plane_count(grey); i++) {
        darks += grey->values[i] < dark + slack;
        lights += grey->values[i] > light - slack;
    }
    *middle = (dark + light) / 2;
    return light - dark > CROWDED_CONTRAST && MIN(darks, lights) > kl_plane_count(grey) / 5 &&
           darks + lights > 0.85 * kl_plane_count(grey);
}

/* In a crowded picture, the digit is in one piece, and cuts its paper into several. Returns 1 for
 * light ink, -1 for dark, and 0 if this does not tell. */
static int vote_by_pieces(const KlPlane *grey)
{
    float middle = 0;

    if (!is_crowded(grey, &middle))
        return 0;

    g_autoptr(KlPlane) inverse = kl_plane_crop(grey, (KlRect){ 0, 0, grey->width, grey->height });

    kl_plane_invert(inverse);
    return (kl_marks_count(grey, middle) == 1) - (kl_marks_count(inverse, 1 - middle) == 1);
}

/* Ink is scarcer than paper, so of the two sides of an edge, it is the one further from the mean
 * of the surroundings. Sharp edges and great differences get the say, rather than shading or
 * grain. If the vote is close, the digit is very bold, and the border tells what is paper. */
static gboolean ink_is_light(const KlPlane *grey)
{
    int by_pieces = vote_by_pieces(grey);

    if (by_pieces != 0)
        return by_pieces > 0;

    g_autoptr(KlPlane) surroundings = kl_plane_blur(grey, longer_side(grey) / 3);
    double for_light = 0, total = 0;

    for (int y = 1; y < grey->height - 1; y++) {
        for (int x = 1; x < grey->width - 1; x++) {
            double lighter = kl_plane_at(grey, x, y) - kl_plane_at(surroundings, x, y);
            double slope = kl_plane_slope(grey, x, y);
            double vote = lighter * lighter * lighter * slope * slope;

            for_light += vote;
            total += fabs(vote);
        }
    }
    if (fabs(for_light) > total / 2)
        return for_light > 0;
    return border_mean(grey) < kl_plane_sum(grey) / kl_plane_count(grey);
}

/* The standard deviation of the noise, from the typical difference between nearby pixels. */
static float measure_grain(const KlPlane *plane)
{
    int apart = longer_side(plane) >= SMOOTHED_SIDE ? GRAIN_PIXELS : 1;
    g_autoptr(KlPlane) differences =
        kl_plane_crop(plane, (KlRect){ 0, apart, plane->width, plane->height });

    for (int i = 0; i < kl_plane_count(plane); i++)
        differences->values[i] = fabsf(differences->values[i] - plane->values[i]);
    return kl_plane_quantile(differences, 0.5) / 0.954f; /* that median, for a deviation of 1 */
}

static void clear_grain(KlPlane *contrast, float faintest)
{
    float grain = measure_grain(contrast);
    /* The median of the paper, from its lower quartile: ink may cover half of the picture. */
    float paper = kl_plane_quantile(contrast, 0.25) + 0.674f * grain;
    float threshold = MAX(INK_SIGMAS * grain, faintest);
    double outliers = MIN((double)SURE_PIXELS / kl_plane_count(contrast), 1);
    gboolean any_ink = kl_plane_quantile(contrast, 1 - outliers) - paper > SURE_INK * threshold;

    for (int i = 0; i < kl_plane_count(contrast); i++) {
        float above = contrast->values[i] - paper;

        contrast->values[i] = any_ink && above > threshold ? above : 0;
    }
}

/* A closing paints over the lines and leaves the paper, with its lighting. With @extend, whatever
 * meets the border is taken to go on beyond it, as shade does. */
static KlPlane *contrast_with_paper(const KlPlane *grey, gboolean extend, float faintest)
{
    int radius = MAX(longer_side(grey) / 5, 2);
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

static KlPlane *find_dark_marks(const KlPlane *grey, float faintest)
{
    g_autoptr(KlPlane) smooth = kl_plane_blur(grey, longer_side(grey) >= SMOOTHED_SIDE ? 1 : 0);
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
    if (ink_is_light(grey))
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

KlPlane *kl_paper_remove(const KlImage *picture, KlRect area, int factor)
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
            return g_steal_pointer(&marks);
    }
    kl_plane_invert(alpha);
    return find_dark_marks(alpha, faintest);
}
