#include "digits/writing.h"

#include "digits/row-search.h"

#include <math.h>

static void clear_input(void *data)
{
    KlDigitInput *input = data;

    if (input->strokes)
        kl_strokes_free((KlStrokes *)input->strokes);
    if (input->ink)
        kl_ink_free((KlInk *)input->ink);
}

/* With the candidates of @grouping, or else with one for all that is in @whole. */
static KlWriting *writing_new(KlGrouping *grouping, gboolean is_clutter, KlDigitBox whole)
{
    const GArray *found = kl_grouping_find_candidates(grouping);
    KlWriting *self = g_new0(KlWriting, 1);

    self->is_clutter = is_clutter || found->len == 0;
    self->candidates = g_array_new(FALSE, FALSE, sizeof(KlCandidate));
    self->inputs = g_array_new(FALSE, FALSE, sizeof(KlDigitInput));
    g_array_set_clear_func(self->inputs, clear_input);
    if (self->is_clutter)
        g_array_append_vals(self->candidates, &(KlCandidate){ .box = whole }, 1);
    else
        g_array_append_vals(self->candidates, found->data, found->len);
    return self;
}

void kl_writing_free(KlWriting *self)
{
    g_array_unref(self->candidates);
    g_array_unref(self->inputs);
    g_free(self);
}

static KlCandidate *candidate_at(const KlWriting *self, guint index)
{
    return &g_array_index(self->candidates, KlCandidate, index);
}

static gboolean holds(const KlWriting *self, const KlGrouping *grouping, guint candidate, int piece)
{
    return self->is_clutter || kl_grouping_holds(grouping, candidate_at(self, candidate), piece);
}

static KlGrouping *group_strokes(const KlStrokes *strokes, KlDigitBox *whole)
{
    double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    int count = 0;

    for (int i = 0; i < strokes->count; i++) {
        left = MIN(left, strokes->points[i].x);
        right = MAX(right, strokes->points[i].x);
        top = MIN(top, strokes->points[i].y);
        bottom = MAX(bottom, strokes->points[i].y);
        count += strokes->points[i].starts_stroke;
    }
    *whole = (KlDigitBox){ left, top, right - left, bottom - top };

    KlGrouping *grouping = kl_grouping_new(count, top, bottom, TRUE);

    for (int i = 0, stroke = -1; i < strokes->count; i++) {
        const KlStrokePoint *to = &strokes->points[i];
        const KlStrokePoint *from = to->starts_stroke ? to : to - 1;

        stroke += to->starts_stroke;
        kl_grouping_add_line(grouping, stroke, from->x, from->y, to->x, to->y);
    }
    return grouping;
}

KlWriting *kl_writing_new(const KlStrokes *strokes)
{
    if (strokes->count == 0)
        return NULL;

    KlDigitBox whole;
    g_autoptr(KlGrouping) grouping = group_strokes(strokes, &whole);
    KlWriting *self = writing_new(grouping, FALSE, whole);
    int newest_point = -1;

    for (guint c = 0; c < self->candidates->len; c++) {
        KlStrokes *own = kl_strokes_new();

        for (int i = 0, stroke = -1; i < strokes->count; i++) {
            const KlStrokePoint *point = &strokes->points[i];

            stroke += point->starts_stroke;
            if (!holds(self, grouping, c, stroke))
                continue;
            kl_strokes_add(own, point->x, point->y, point->starts_stroke);
            if (i >= newest_point) { /* so the last word is that of a single part */
                newest_point = i;
                self->newest_part = candidate_at(self, c)->first;
            }
        }
        g_array_append_vals(self->inputs, &(KlDigitInput){ .strokes = own }, 1);
    }
    return self;
}

/* In pixels of the picture. */
static KlDigitBox box_in_picture(const KlRow *row, KlDigitBox box)
{
    double x = box.x * row->factor, y = box.y * row->factor;

    return (KlDigitBox){ row->area.x + x, row->area.y + y,
                         MIN(box.width * row->factor, row->area.width - x),
                         MIN(box.height * row->factor, row->area.height - y) };
}

static KlGrouping *group_marks(const KlRow *row)
{
    const KlMarks *marks = row->marks;
    KlRect bounds = row->bounds;
    KlGrouping *grouping = kl_grouping_new(marks->count, bounds.y, kl_rect_bottom(bounds), FALSE);

    for (int y = bounds.y; y < kl_rect_bottom(bounds); y++) {
        for (int x = bounds.x; x < kl_rect_right(bounds); x++) {
            int owner = marks->owners[y * row->contrast->width + x];

            if (owner != KL_NO_MARK && row->kept[owner])
                kl_grouping_add_line(grouping, owner, x, y, x + 1, y + 1);
        }
    }
    return grouping;
}

KlWriting *kl_writing_find(const KlImage *picture)
{
    g_autoptr(KlRow) row = kl_row_find(picture);

    if (!row)
        return NULL;

    KlDigitBox whole = { row->bounds.x, row->bounds.y, row->bounds.width, row->bounds.height };
    g_autoptr(KlGrouping) grouping = group_marks(row);
    KlWriting *self = writing_new(grouping, row->is_clutter, whole);
    g_autofree gboolean *wanted = g_new(gboolean, row->marks->count);

    for (guint c = 0; c < self->candidates->len; c++) {
        for (int i = 0; i < row->marks->count; i++)
            wanted[i] = row->kept[i] && holds(self, grouping, c, i);

        g_autoptr(KlPlane) coverage = kl_row_cut_out(row, wanted);

        g_array_append_vals(self->inputs, &(KlDigitInput){ .ink = kl_ink_new(coverage) }, 1);
        candidate_at(self, c)->box = box_in_picture(row, candidate_at(self, c)->box);
    }
    return self;
}

void kl_writing_read(const KlWriting *self, const KlPrediction *predictions, KlNumber *number,
                     int chosen[KL_MAX_PLACES])
{
    int unwanted[KL_MAX_PLACES];

    chosen = chosen ? chosen : unwanted;
    number->count = kl_grouping_choose(self->candidates, predictions, chosen);
    number->newest = 0;
    for (int i = 0; i < number->count; i++) {
        const KlCandidate *candidate = candidate_at(self, chosen[i]);
        KlDigitPlace *place = &number->places[i];

        *place = (KlDigitPlace){ predictions[chosen[i]], candidate->box };
        if (self->is_clutter || candidate->is_sign)
            place->prediction.none = 1;
        if (place->prediction.none > 0.5f)
            place->prediction.digit = KL_NO_DIGIT;
        if (candidate->first <= self->newest_part)
            number->newest = i;
    }
}
