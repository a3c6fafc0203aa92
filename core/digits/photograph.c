#include "digits/photograph.h"

#include "digits/ink.h"
#include "digits/paper.h"

#include <math.h>

/* The paper's deviation, as a share of the ink's contrast. A scan's soft edges add to it. */
#define CLEAN_PAPER 0.03
#define CLEAN_PAPER_OF_SCAN 0.12

/* Shares of the edges that are not the ink's. Ruled paper has many, but a tight crop has few. */
#define OTHER_EDGES 0.75
#define OTHER_EDGES_IN_CROP 0.06

#define WIDEST_MARGIN_IN_CROP 0.15 /* as a share of the row's height */
#define WIDEST_BLOT 2.2f           /* in widths of the line */
#define LONGEST_LINE 6             /* in widths and heights of the row; an 8 has 2 */

/* In the mean of a few pixels of 0 and 1, what only rounding keeps from either. */
#define TRACE 1e-4f

static double measure_paper(const KlPlane *grey, const KlPlane *ink)
{
    g_autoptr(KlPlane) smooth = kl_plane_blur(grey, 1);
    g_autoptr(KlPlane) near_ink = kl_plane_blur(ink, 1);
    double count = 0, sum = 0, squares = 0, ink_sum = 0;

    for (int i = 0; i < kl_plane_count(grey); i++) {
        ink_sum += ink->values[i] * grey->values[i];
        if (near_ink->values[i] > TRACE)
            continue;
        count++;
        sum += smooth->values[i];
        squares += smooth->values[i] * smooth->values[i];
    }

    double mean = sum / MAX(count, 1);
    double deviation = sqrt(fmax(squares / MAX(count, 1) - mean * mean, 0));

    return deviation / fmax(mean - ink_sum / kl_plane_sum(ink), TRACE);
}

/* The share of the edges around @row that are not the ink's. Blurring leaves out the grain. */
static double measure_other_edges(const KlPlane *grey, const KlPlane *ink, KlRect row)
{
    int radius = row.height / 60 + 1;
    KlRect inside = { 1, 1, grey->width - 2, grey->height - 2 };
    KlRect around = kl_rect_intersect(kl_rect_grow(row, row.height), inside);
    g_autoptr(KlPlane) smooth = kl_plane_blur(grey, radius);
    g_autoptr(KlPlane) near_ink = kl_plane_blur(ink, radius + 2);
    double own = TRACE, other = 0;

    for (int y = around.y; y < kl_rect_bottom(around); y++) {
        for (int x = around.x; x < kl_rect_right(around); x++) {
            double slope = kl_plane_slope(smooth, x, y);

            *(kl_plane_at(near_ink, x, y) > TRACE ? &own : &other) += slope * slope;
        }
    }
    return other / (own + other);
}

/* A pen leaves a line of one width, in which no much wider square fits. */
static gboolean has_blot(const KlPlane *ink)
{
    int radius = (int)(kl_ink_line_width(ink) * WIDEST_BLOT / 2) + 1;
    g_autoptr(KlPlane) filled = kl_plane_blur(ink, radius);

    return kl_plane_bounds(filled, 1 - TRACE).width > 0;
}

gboolean kl_is_photograph(const KlPlane *grey, const KlPlane *ink)
{
    KlRect row = kl_plane_bounds(ink, 0);

    if (kl_plane_sum(ink) / kl_ink_line_width(ink) > LONGEST_LINE * (row.width + row.height))
        return TRUE;
    if (measure_paper(grey, ink) <
        (kl_plane_side(grey) <= KL_SCAN_SIDE ? CLEAN_PAPER_OF_SCAN : CLEAN_PAPER))
        return FALSE;

    KlRect whole = { 0, 0, grey->width, grey->height };
    gboolean has_margin = kl_rect_contains(kl_rect_grow(whole, -1), row);
    gboolean is_crop = whole.height - row.height <= WIDEST_MARGIN_IN_CROP * row.height;

    /* Things run out of a photograph. Writing only meets the border where it was cut to fit. */
    if (!has_margin && !is_crop)
        return TRUE;
    return has_blot(ink) ||
           measure_other_edges(grey, ink, row) > (has_margin ? OTHER_EDGES : OTHER_EDGES_IN_CROP);
}
