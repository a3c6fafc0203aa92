#include "digits/grouping.h"

#include <math.h>

/* Lengths, as shares of the row's height. */
#define TOUCHING 0.02
#define APART 0.1         /* from here on, a gap says no more about two parts being one digit */
#define WIDEST_GAP 0.3    /* within a digit */
#define WIDEST_DIGIT 1.3  /* unless its parts touch */
#define WIDEST_LETTER 2.2 /* even if they do */
#define LOWEST_DIGIT 0.4
#define HIGHEST_COMMA 0.6
#define LARGEST_DOT 0.15
#define LARGEST_FULL_STOP 0.22
#define LARGEST_BOLD_DOT 0.3

/* Costs. Cutting between parts that touch costs more than a place with no digit, so that a V is not
 * 11. But not if that place is wide: then it is more likely two digits. */
#define CUT_OF_TOUCHING 3.0
#define NO_DIGIT 2.5
#define WIDE_NO_DIGIT 6.0
#define WIDE 1.25
#define SIGN 4.0

enum {
    BANDS = 32, /* of the row's height */
    MOST_PARTS_IN_DIGIT = 6,
    NO_PART = -1,
};

/* A piece or a part. Its ends in each band show the gap to a neighbour even if both are slanted. */
typedef struct {
    double left, top, right, bottom;
    double starts[BANDS], ends[BANDS]; /* infinite in a band with no ink */
    double largest_piece;
    int time;                  /* the number of its last piece, if pieces have an order; else 0 */
    int first_piece, n_pieces; /* in the order from left to right */
} Shape;

struct KlGrouping {
    double top, height;
    int n_pieces;
    Shape *pieces;
    int *part_of_piece;
    GArray *candidates;
};

KlGrouping *kl_grouping_new(int n_pieces, double top, double bottom, gboolean as_written)
{
    KlGrouping *self = g_new(KlGrouping, 1);

    *self = (KlGrouping){ top,
                          fmax(bottom - top, 1e-30),
                          n_pieces,
                          g_new(Shape, n_pieces),
                          g_new(int, n_pieces),
                          g_array_new(FALSE, FALSE, sizeof(KlCandidate)) };
    for (int i = 0; i < n_pieces; i++) {
        self->pieces[i] = (Shape){ INFINITY, INFINITY, -INFINITY, -INFINITY };
        self->pieces[i].time = as_written ? i : 0;
        self->part_of_piece[i] = NO_PART;
        for (int band = 0; band < BANDS; band++) {
            self->pieces[i].starts[band] = INFINITY;
            self->pieces[i].ends[band] = -INFINITY;
        }
    }
    return self;
}

void kl_grouping_free(KlGrouping *self)
{
    g_free(self->pieces);
    g_free(self->part_of_piece);
    g_array_unref(self->candidates);
    g_free(self);
}

static void add_point(const KlGrouping *self, Shape *shape, double x, double y)
{
    int band = (int)CLAMP((y - self->top) / self->height * BANDS, 0, BANDS - 1);

    shape->left = MIN(shape->left, x);
    shape->right = MAX(shape->right, x);
    shape->top = MIN(shape->top, y);
    shape->bottom = MAX(shape->bottom, y);
    shape->starts[band] = MIN(shape->starts[band], x);
    shape->ends[band] = MAX(shape->ends[band], x);
}

void kl_grouping_add_line(KlGrouping *self, int piece, double x0, double y0, double x1, double y1)
{
    int steps = 1 + (int)(MIN(fabs(y1 - y0) / self->height, 1) * 2 * BANDS);

    for (int i = 0; i < steps; i++)
        add_point(self, &self->pieces[piece], x0 + (x1 - x0) * i / steps,
                  y0 + (y1 - y0) * i / steps);
    add_point(self, &self->pieces[piece], x1, y1);
}

static double width_of(const Shape *shape)
{
    return shape->right - shape->left;
}

static double height_of(const Shape *shape)
{
    return shape->bottom - shape->top;
}

static void unite(Shape *shape, const Shape *next)
{
    shape->left = MIN(shape->left, next->left);
    shape->right = MAX(shape->right, next->right);
    shape->top = MIN(shape->top, next->top);
    shape->bottom = MAX(shape->bottom, next->bottom);
    shape->largest_piece = MAX(shape->largest_piece, next->largest_piece);
    shape->time = MAX(shape->time, next->time);
    shape->n_pieces += next->n_pieces;
    for (int band = 0; band < BANDS; band++) {
        shape->starts[band] = MIN(shape->starts[band], next->starts[band]);
        shape->ends[band] = MAX(shape->ends[band], next->ends[band]);
    }
}

/* How far @right could move to the left before it meets @left; negative if they cross. */
static double gap_between(const KlGrouping *self, const Shape *left, const Shape *right)
{
    double gap = INFINITY;

    for (int band = 0; band < BANDS; band++)
        for (int near = MAX(band - 1, 0); near <= MIN(band + 1, BANDS - 1); near++)
            gap = MIN(gap, right->starts[near] - left->ends[band]);
    return gap / self->height;
}

/* Whether they share half the height of the taller, as neighbours in a row do. */
static gboolean are_abreast(const Shape *a, const Shape *b)
{
    return MIN(a->bottom, b->bottom) - MAX(a->top, b->top) > MAX(height_of(a), height_of(b)) / 2;
}

static gboolean lie_over_each_other(const KlGrouping *self, const Shape *left, const Shape *right)
{
    double overlap = MIN(left->right, right->right) - MAX(left->left, right->left);

    return overlap >= MIN(width_of(left), width_of(right)) / 2 &&
           !(are_abreast(left, right) && gap_between(self, left, right) > TOUCHING);
}

static int compare_middles(const void *a, const void *b, void *data)
{
    const Shape *first = (const Shape *)data + *(const int *)a;
    const Shape *second = (const Shape *)data + *(const int *)b;
    double lead = first->left + first->right - second->left - second->right;

    return (lead > 0) - (lead < 0);
}

static Shape *part_at(const GArray *parts, int index)
{
    return &g_array_index(parts, Shape, index);
}

static GArray *find_parts(const KlGrouping *self, const GArray *order)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Shape));

    for (guint i = 0; i < order->len; i++) {
        Shape part = self->pieces[g_array_index(order, int, i)];

        part.first_piece = (int)i;
        part.n_pieces = 1;
        part.largest_piece = MAX(width_of(&part), height_of(&part));
        while (parts->len > 0 && lie_over_each_other(self, part_at(parts, parts->len - 1), &part)) {
            unite(part_at(parts, parts->len - 1), &part);
            part = *part_at(parts, parts->len - 1);
            g_array_set_size(parts, parts->len - 1);
        }
        g_array_append_val(parts, part);
    }
    return parts;
}

/* Dust, or a slip of the pen. But a dot that is low and before a digit is a decimal point, without
 * which the number would be a wrong one. Nobody adds a leading one afterwards. */
static gboolean is_stray(const KlGrouping *self, const GArray *parts, guint index)
{
    const Shape *part = part_at(parts, index);
    gboolean is_first = index == 0, is_last = index + 1 == parts->len;
    double largest = is_last ? LARGEST_FULL_STOP : LARGEST_DOT;

    if (MAX(width_of(part), height_of(part)) > largest * self->height || parts->len == 1)
        return FALSE;
    if (!is_first && gap_between(self, part - 1, part) < APART)
        return FALSE;
    if (is_last)
        return TRUE;

    const Shape *next = part + 1;
    gboolean is_point = part->top > (next->top + 2 * next->bottom) / 3 &&
                        next->left - part->right < self->height &&
                        (!is_first || part->time <= next->time);

    return !is_point && gap_between(self, part, next) >= APART;
}

/* The cost of ending a digit between two parts. Beyond some gap, only the model can tell. */
static double cost_of_cut(const KlGrouping *self, const Shape *left, const Shape *right)
{
    return CUT_OF_TOUCHING * CLAMP(1 - gap_between(self, left, right) / APART, 0, 1);
}

/* A low mark beside a digit is a sign, unless it is the top of a 5 or the upstroke of a 1. */
static gboolean is_sign_beside(const Shape *mark, const Shape *digit)
{
    double drop = (mark->top - digit->top) / height_of(digit);

    return height_of(mark) < (drop > 0.6 ? HIGHEST_COMMA : LOWEST_DIGIT) * height_of(digit) &&
           drop > 1 / 3.0;
}

static gboolean is_too_low_beside(const Shape *mark, const Shape *digit)
{
    return height_of(mark) < LOWEST_DIGIT * height_of(digit) || is_sign_beside(mark, digit);
}

static gboolean is_colon(const KlGrouping *self, const Shape *part)
{
    return part->n_pieces == 2 && part->largest_piece < LARGEST_BOLD_DOT * self->height &&
           height_of(part) > 2.3 * part->largest_piece;
}

/* A sign joins no digit. But at the end of the row, a low mark may be the stem of a 4; and one that
 * reaches under the next part may be the bar of a 7. */
static gboolean may_join(const KlGrouping *self, const Shape *run, const Shape *next,
                         gboolean is_last)
{
    double width = (MAX(run->right, next->right) - MIN(run->left, next->left)) / self->height;
    double box_gap = (next->left - run->right) / self->height;

    if (gap_between(self, run, next) <= TOUCHING)
        return width <= WIDEST_LETTER;
    if ((is_sign_beside(next, run) && !is_last) || (is_sign_beside(run, next) && box_gap > 0))
        return FALSE;
    return width <= WIDEST_DIGIT && box_gap <= WIDEST_GAP && !is_colon(self, run) &&
           !is_colon(self, next);
}

/* Adds the run of @length parts from @first, if that may be one digit. */
static void add_candidate(KlGrouping *self, const GArray *parts, int first, int length)
{
    int last = first + length - 1;
    Shape run = *part_at(parts, first);
    KlCandidate candidate = { first, last };

    for (int i = first + 1; i <= last; i++) {
        if (!may_join(self, &run, part_at(parts, i), i + 1 == (int)parts->len))
            return;
        unite(&run, part_at(parts, i));
    }
    candidate.box = (KlDigitBox){ run.left, run.top, width_of(&run), height_of(&run) };
    candidate.is_sign = run.largest_piece == 0 || is_colon(self, &run);
    if (first > 0) {
        candidate.cost = cost_of_cut(self, part_at(parts, first - 1), &run);
        candidate.is_sign |= is_too_low_beside(&run, part_at(parts, first - 1));
    }
    if (last + 1 < (int)parts->len)
        candidate.is_sign |= is_too_low_beside(&run, part_at(parts, last + 1));
    g_array_append_val(self->candidates, candidate);
}

/* The bounds of the tall pieces, with no height unless two of them stand side by side. */
static Shape bound_digits(const KlGrouping *self)
{
    Shape all = { INFINITY, INFINITY, -INFINITY, -INFINITY };
    double first_right = INFINITY, last_left = -INFINITY;

    for (const Shape *piece = self->pieces; piece < self->pieces + self->n_pieces; piece++) {
        if (height_of(piece) < self->height / 2)
            continue;
        unite(&all, piece);
        first_right = MIN(first_right, piece->right);
        last_left = MAX(last_left, piece->left);
    }
    if (last_left <= first_right)
        all.bottom = all.top;
    return all;
}

static gboolean is_underline(const Shape *piece, const Shape *digits)
{
    return height_of(digits) > 0 && piece->top > digits->bottom - height_of(digits) / 20 &&
           width_of(piece) > MAX(0.7 * width_of(digits), 4 * height_of(piece));
}

const GArray *kl_grouping_find_candidates(KlGrouping *self)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int));
    Shape digits = bound_digits(self);

    for (int i = 0; i < self->n_pieces; i++)
        if (width_of(&self->pieces[i]) >= 0 && !is_underline(&self->pieces[i], &digits))
            g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_middles, self->pieces);

    g_autoptr(GArray) parts = find_parts(self, order);

    for (guint i = parts->len; i-- > 0;)
        if (is_stray(self, parts, i))
            g_array_remove_index(parts, i);
    if (parts->len > KL_MAX_PLACES)
        return self->candidates;
    for (int i = 0; i < (int)parts->len; i++)
        for (int k = 0; k < part_at(parts, i)->n_pieces; k++)
            self->part_of_piece[g_array_index(order, int, part_at(parts, i)->first_piece + k)] = i;
    for (int length = MOST_PARTS_IN_DIGIT; length >= 1; length--)
        for (int first = 0; first + length <= (int)parts->len; first++)
            add_candidate(self, parts, first, length);
    return self->candidates;
}

gboolean kl_grouping_holds(const KlGrouping *self, const KlCandidate *candidate, int piece)
{
    int part = self->part_of_piece[piece];

    return part >= candidate->first && part <= candidate->last;
}

static double cost_of_place(const KlCandidate *candidate, const KlPrediction *prediction)
{
    double stretch = candidate->box.width / candidate->box.height;
    double chance = (1 - prediction->none) * prediction->scores[prediction->digit];

    if (candidate->is_sign)
        return candidate->cost + SIGN;
    return candidate->cost + fmin(-log(chance), stretch > WIDE ? WIDE_NO_DIGIT : NO_DIGIT);
}

/* The cheapest way to the end of each part follows from those to the parts before it. */
int kl_grouping_choose(const GArray *candidates, const KlPrediction *predictions,
                       int chosen[KL_MAX_PLACES])
{
    const KlCandidate *all = (const KlCandidate *)candidates->data;
    int n_parts = all[candidates->len - 1].last + 1;
    struct {
        double cost;
        int count, last_candidate;
    } ways[KL_MAX_PLACES + 1] = { 0 };

    for (int end = 1; end <= n_parts; end++) {
        for (guint i = 0; i < candidates->len; i++) {
            double cost = ways[all[i].first].cost + cost_of_place(&all[i], &predictions[i]);

            if (all[i].last + 1 == end && (ways[end].count == 0 || cost < ways[end].cost)) {
                ways[end].cost = cost;
                ways[end].count = ways[all[i].first].count + 1;
                ways[end].last_candidate = (int)i;
            }
        }
    }
    for (int end = n_parts; end > 0; end = all[ways[end].last_candidate].first)
        chosen[ways[end].count - 1] = ways[end].last_candidate;
    return ways[n_parts].count;
}
