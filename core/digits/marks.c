#include "digits/marks.h"

#define FAINT_SHARE 0.3f  /* of the digit's strongest contrast: less is ruling or a smudge */
#define SPECK_SHARE 0.04f /* of the heaviest mark's mass: less is dust */

enum {
    NO_MARK = -1
};

/* Pixels that touch, if only at a corner. */
typedef struct {
    KlRect bounds;
    float mass, mass_squared; /* the sums of the contrast, and of its square */
    float peak;
    gboolean kept;
} Mark;

typedef struct {
    GArray *marks;
    int *owners; /* for each pixel, the index of its mark, or NO_MARK */
} Marks;

static void marks_clear(Marks *self)
{
    g_array_unref(self->marks);
    g_free(self->owners);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)

static Mark *mark_at(const Marks *self, guint index)
{
    return &g_array_index(self->marks, Mark, index);
}

/* Adds the mark that pixel @seed belongs to. @stack has room for every pixel. */
static void flood(Marks *self, const KlPlane *contrast, float threshold, int seed, int *stack)
{
    int width = contrast->width;
    Mark mark = { .bounds = { seed % width, seed / width, 1, 1 } };
    int waiting = 0;

    stack[waiting++] = seed;
    self->owners[seed] = (int)self->marks->len;
    while (waiting > 0) {
        int at = stack[--waiting];
        KlRect pixel = { at % width, at / width, 1, 1 };
        float value = contrast->values[at];

        mark.bounds = kl_rect_union(mark.bounds, pixel);
        mark.mass += value;
        mark.mass_squared += value * value;
        mark.peak = MAX(mark.peak, value);
        for (int y = pixel.y - 1; y <= pixel.y + 1; y++) {
            for (int x = pixel.x - 1; x <= pixel.x + 1; x++) {
                int next = y * width + x;

                if (kl_plane_at(contrast, x, y) > threshold && self->owners[next] == NO_MARK) {
                    self->owners[next] = (int)self->marks->len;
                    stack[waiting++] = next;
                }
            }
        }
    }
    g_array_append_val(self->marks, mark);
}

static Marks find_marks(const KlPlane *contrast, float threshold)
{
    int count = kl_plane_count(contrast);
    Marks self = { g_array_new(FALSE, FALSE, sizeof(Mark)), g_new(int, count) };
    g_autofree int *stack = g_new(int, count);

    for (int i = 0; i < count; i++)
        self.owners[i] = NO_MARK;
    for (int i = 0; i < count; i++)
        if (contrast->values[i] > threshold && self.owners[i] == NO_MARK)
            flood(&self, contrast, threshold, i, stack);
    return self;
}

/* All zeros if there are no marks. */
static Mark heaviest(const Marks *self)
{
    Mark best = { 0 };

    for (guint i = 0; i < self->marks->len; i++)
        if (mark_at(self, i)->mass > best.mass)
            best = *mark_at(self, i);
    return best;
}

/* The bar of a 5 often stands apart, and a pencil line may break many times. So each mark that is
 * kept brings others within reach. */
static void keep_marks_near(const Marks *self, Mark core)
{
    KlRect digit = core.bounds;

    for (gboolean grew = TRUE; grew;) {
        KlRect reach = kl_rect_grow(digit, MAX(digit.width, digit.height) / 3 + 1);

        grew = FALSE;
        for (guint i = 0; i < self->marks->len; i++) {
            Mark *mark = mark_at(self, i);

            if (mark->kept || mark->mass < SPECK_SHARE * core.mass ||
                kl_rect_pixels(kl_rect_intersect(reach, mark->bounds)) == 0)
                continue;
            mark->kept = grew = TRUE;
            digit = kl_rect_union(digit, mark->bounds);
        }
    }
}

int kl_marks_count(const KlPlane *plane, float threshold)
{
    g_auto(Marks) all = find_marks(plane, threshold);
    float least_mass = SPECK_SHARE * heaviest(&all).mass;
    int count = 0;

    for (guint i = 0; i < all.marks->len; i++)
        count += mark_at(&all, i)->mass >= least_mass;
    return count;
}

KlPlane *kl_marks_keep_digit(const KlPlane *contrast)
{
    KlPlane *coverage = kl_plane_new(contrast->width, contrast->height);
    g_auto(Marks) all = find_marks(contrast, 0);
    float threshold = FAINT_SHARE * heaviest(&all).peak;
    g_auto(Marks) strong = find_marks(contrast, threshold);
    Mark core = heaviest(&strong);

    if (core.mass == 0)
        return coverage;
    keep_marks_near(&strong, core);

    /* The typical contrast of the ink becomes full coverage, however pale the pen. */
    float full = core.mass_squared / core.mass;

    for (int i = 0; i < kl_plane_count(contrast); i++)
        if (strong.owners[i] != NO_MARK && mark_at(&strong, strong.owners[i])->kept)
            coverage->values[i] = MIN(contrast->values[i] / full, 1);
    return coverage;
}
