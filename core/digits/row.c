#include "digits/row.h"

#define FAINT_SHARE 0.3f /* of the strongest contrast of the ink: less is ruling or a smudge */
#define DOT_SHARE 0.012f /* of the heaviest mark's mass: a speck that may be a decimal point */
#define STRAY_SHARE 0.6f /* of the row's mass: with more elsewhere, this is a page */

#define MARKS_OF_DUST 8
#define MARKS_OF_PAGE 24 /* more than these, in lines above each other, are no broken digit */

void kl_row_free(KlRow *self)
{
    g_free(self->contrast);
    kl_marks_free(self->marks);
    g_free(self->kept);
    g_free(self);
}

static gboolean meet(KlRect a, KlRect b)
{
    return kl_rect_pixels(kl_rect_intersect(a, b)) > 0;
}

/* The bar of a 5 often stands apart, and a pencil line may break many times. */
static gboolean is_close(const KlMark *mark, KlRect row, const KlMark *core)
{
    int size = MIN(kl_rect_side(core->bounds), 2 * core->bounds.height);

    if (row.width < 2 * row.height)
        size = MAX(size, row.height);
    return meet(kl_rect_grow(row, size / 3 + 1), mark->bounds);
}

/* Further away, another digit is about as tall as the one at the @end of the row, and level with
 * that, though the row may slope. */
static gboolean follows(KlRect mark, KlRect end)
{
    int taller = MAX(mark.height, end.height);
    int shared = MIN(kl_rect_bottom(end), kl_rect_bottom(mark)) - MAX(end.y, mark.y);

    return mark.height >= KL_SMALLEST_DIGIT && MIN(mark.height, end.height) > 0.55 * taller &&
           shared > 0.2 * taller;
}

/* The heaviest mark, unless that is an underline. */
static const KlMark *find_core(const KlMarks *marks)
{
    const KlMark *core = NULL;

    for (int i = 0; i < marks->count; i++) {
        const KlMark *mark = &marks->all[i];

        if (mark->bounds.width < 6 * mark->bounds.height && (!core || mark->mass > core->mass))
            core = mark;
    }
    return core && core->mass > KL_SPECK_SHARE * marks->heaviest.mass ? core : &marks->heaviest;
}

/* Starts from the core. Each mark that is kept brings others within reach. */
static void gather(KlRow *self)
{
    const KlMarks *marks = self->marks;
    const KlMark *core = find_core(marks);
    KlRect first = core->bounds, last = core->bounds;

    self->kept = g_new0(gboolean, marks->count);
    self->bounds = core->bounds;
    for (gboolean grew = TRUE; grew;) {
        grew = FALSE;
        for (int i = 0; i < marks->count; i++) {
            KlRect bounds = marks->all[i].bounds;
            gboolean is_digit = follows(bounds, bounds.x < core->bounds.x ? first : last);

            if (self->kept[i] || marks->all[i].mass < KL_SPECK_SHARE * core->mass ||
                !(is_digit || is_close(&marks->all[i], self->bounds, core)))
                continue;
            self->kept[i] = grew = TRUE;
            self->bounds = kl_rect_union(self->bounds, bounds);
            first = is_digit && bounds.x < first.x ? bounds : first;
            last = is_digit && bounds.x > last.x ? bounds : last;
        }
    }
}

/* A point within the row, or a point or a minus before it, changes what the number means. But on
 * dusty paper, one before it is more likely dust. */
static void gather_signs(KlRow *self)
{
    const KlMarks *marks = self->marks;
    KlRect row = self->bounds;
    KlRect before = { row.x - row.height, row.y + row.height / 3, row.height, row.height * 3 / 4 };
    float least_mass = DOT_SHARE * marks->heaviest.mass;
    int left_out = 0;

    for (int i = 0; i < marks->count; i++)
        left_out += !self->kept[i] && marks->all[i].mass >= least_mass;
    for (int i = 0; i < marks->count; i++) {
        KlRect bounds = marks->all[i].bounds;

        if (marks->all[i].mass < least_mass ||
            !(kl_rect_contains(row, bounds) ||
              (left_out < MARKS_OF_DUST && kl_rect_contains(before, bounds))))
            continue;
        self->kept[i] = TRUE;
        self->bounds = kl_rect_union(self->bounds, bounds);
    }
}

/* Neither dust nor a ruled line. */
static gboolean may_be_writing(KlRect mark, KlRect row)
{
    return kl_rect_side(mark) > row.height / 4 &&
           kl_rect_side(mark) < 12 * MIN(mark.width, mark.height);
}

static gboolean is_page(const KlRow *self)
{
    float own_mass = 0, stray_mass = 0;
    int count = 0, tallest = 0;

    for (int i = 0; i < self->marks->count; i++) {
        const KlMark *mark = &self->marks->all[i];

        if (self->kept[i]) {
            own_mass += mark->mass;
            tallest = MAX(tallest, mark->bounds.height);
            count++;
        } else if (may_be_writing(mark->bounds, self->bounds)) {
            stray_mass += mark->mass;
        }
    }
    return stray_mass > STRAY_SHARE * own_mass ||
           (count > MARKS_OF_PAGE && self->bounds.height > 3 * tallest);
}

KlRow *kl_row_new(KlPlane *contrast)
{
    g_autoptr(KlMarks) faint = kl_marks_find(contrast, 0);
    KlRow *self = g_new0(KlRow, 1);

    self->contrast = contrast;
    self->marks = kl_marks_find(contrast, FAINT_SHARE * faint->heaviest.peak);
    gather(self);
    gather_signs(self);
    self->is_clutter = is_page(self);
    return self;
}

KlPlane *kl_row_mask(const KlRow *self)
{
    KlPlane *mask = kl_plane_new(self->contrast->width, self->contrast->height);

    for (int i = 0; i < kl_plane_count(mask); i++)
        mask->values[i] =
            self->marks->owners[i] != KL_NO_MARK && self->kept[self->marks->owners[i]];
    return mask;
}

KlPlane *kl_row_cut_out(const KlRow *self, const gboolean *wanted)
{
    const KlMarks *marks = self->marks;
    KlMark core = { 0 };

    for (int i = 0; i < marks->count; i++)
        if (wanted[i] && marks->all[i].mass > core.mass)
            core = marks->all[i];

    float least_mass = KL_SPECK_SHARE * core.mass;
    KlRect bounds = core.bounds;

    for (int i = 0; i < marks->count; i++)
        if (wanted[i] && marks->all[i].mass >= least_mass)
            bounds = kl_rect_union(bounds, marks->all[i].bounds);

    KlPlane *coverage = kl_plane_new(bounds.width, bounds.height);
    /* The typical contrast of the ink becomes full coverage, however pale the pen. */
    float full = core.mass_squared / core.mass;

    for (int y = 0; y < bounds.height; y++) {
        for (int x = 0; x < bounds.width; x++) {
            int at = (bounds.y + y) * self->contrast->width + bounds.x + x;
            int owner = marks->owners[at];

            if (owner != KL_NO_MARK && wanted[owner] && marks->all[owner].mass >= least_mass)
                coverage->values[y * bounds.width + x] = MIN(self->contrast->values[at] / full, 1);
        }
    }
    return coverage;
}
