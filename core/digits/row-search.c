#include "digits/row-search.h"

#include "digits/ink.h"
#include "digits/paper.h"
#include "digits/photograph.h"

#include <math.h>

/* In pixels of the shrunken picture. */
enum {
    WORKING_SIDE = 512, /* of a square; a strip may be longer */
    LONGEST_STRIP = 4 * WORKING_SIDE,
    DETAILED_ROW = 128, /* a lower one is worth a closer look */
};

/* A disc or a square measures half as wide as it is long. Digits are made of lines. */
#define WIDEST_LINE 0.44f

/* Of a card or a frame. More is the hole of a square 0. */
#define MOST_INK_IN_FRAME 0.12

static KlRow *find_in(const KlImage *picture, KlRect area, gboolean framed);

static int shrinking_for(KlRect area)
{
    return MAX((int)ceil(sqrt(kl_rect_pixels(area)) / WORKING_SIDE),
               kl_ceil_div(kl_rect_side(area), LONGEST_STRIP));
}

static KlRect in_picture(const KlRow *row, KlRect rect)
{
    return kl_rect_intersect((KlRect){ row->area.x + rect.x * row->factor,
                                       row->area.y + rect.y * row->factor, rect.width * row->factor,
                                       rect.height * row->factor },
                             row->area);
}

/* Whether @mask has ink all along the sides of @rect, within @depth of them. */
static gboolean is_rectangle(const KlPlane *mask, KlRect rect, int depth)
{
    g_autoptr(KlPlane) near_ink = kl_plane_blur(mask, depth);
    int right = kl_rect_right(rect) - 1, bottom = kl_rect_bottom(rect) - 1;
    float least = 1;

    for (int x = rect.x; x <= right; x++)
        least =
            fminf(least, fminf(kl_plane_at(near_ink, x, rect.y), kl_plane_at(near_ink, x, bottom)));
    for (int y = rect.y; y <= bottom; y++)
        least =
            fminf(least, fminf(kl_plane_at(near_ink, rect.x, y), kl_plane_at(near_ink, right, y)));
    return least > 1e-4f;
}

/* What is written in a box or on a card, if that is what was taken for ink. */
static KlRow *look_inside(const KlImage *picture, const KlRow *outer, const KlPlane *mask)
{
    KlRect frame = outer->marks->heaviest.bounds;
    int side = MIN(frame.width, frame.height);

    if (side < 4 * KL_SMALLEST_DIGIT || !is_rectangle(mask, frame, side / 25 + 1))
        return NULL;

    KlRect inside = in_picture(outer, kl_rect_grow(frame, -(side / 12 + 1)));
    g_autoptr(KlRow) row = find_in(picture, inside, TRUE);
    g_autoptr(KlPlane) ink = row ? kl_row_mask(row) : NULL;

    if (!row || row->is_clutter ||
        !kl_rect_contains(kl_rect_grow(inside, -1), in_picture(row, row->bounds)) ||
        kl_plane_sum(ink) * pow((double)row->factor / outer->factor, 2) >
            MOST_INK_IN_FRAME * kl_rect_pixels(frame))
        return NULL;
    return g_steal_pointer(&row);
}

static KlRow *look_closer(const KlImage *picture, const KlRow *row, gboolean framed)
{
    KlRect found = in_picture(row, row->bounds);
    int margin = MIN(kl_rect_side(found) / 2, found.height) + 8 * row->factor;
    KlRect closer = kl_rect_intersect(kl_rect_grow(found, margin), row->area);

    if (row->is_clutter || row->bounds.height >= DETAILED_ROW ||
        shrinking_for(closer) >= row->factor)
        return NULL;
    return find_in(picture, closer, framed);
}

/* It looks into one frame at most, and closer only while that shrinks less. So it ends. */
static KlRow *find_in(const KlImage *picture, KlRect area, gboolean framed)
{
    int factor = shrinking_for(area);
    KlSheet sheet = kl_paper_remove(picture, area, factor);
    g_autoptr(KlPlane) grey = sheet.grey;
    g_autoptr(KlRow) row = kl_row_new(sheet.contrast);

    if (row->marks->count == 0)
        return NULL;
    row->area = area;
    row->factor = factor;

    g_autoptr(KlPlane) mask = kl_row_mask(row);
    KlRow *better = framed ? NULL : look_inside(picture, row, mask);

    better = better ? better : look_closer(picture, row, framed);
    if (better || kl_rect_side(row->bounds) < KL_SMALLEST_DIGIT)
        return better;
    row->is_clutter = row->is_clutter || kl_is_photograph(grey, mask);
    return g_steal_pointer(&row);
}

KlRow *kl_row_find(const KlImage *picture)
{
    g_autoptr(KlRow) row = find_in(picture, picture->pixels.rect, FALSE);
    g_autoptr(KlPlane) coverage = row ? kl_row_cut_out(row, row->kept) : NULL;

    if (!row || kl_ink_line_width(coverage) > WIDEST_LINE * kl_plane_side(coverage))
        return NULL;
    return g_steal_pointer(&row);
}
