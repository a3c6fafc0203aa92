#include "jobs/lap.h"

#include "base/parallel.h"
#include "scripts/regroup.h"

/* So that the least difference still stands out from none. */
#define FAINTEST_LEVEL 64

const KlSize kl_usual_groups[KL_N_USUAL_GROUPS] = {
    { 2, 2 }, { 4, 2 }, { 4, 4 }, { 8, 4 }, { 8, 8 }, { 16, 8 }, { 16, 16 }, { 32, 16 }, { 32, 32 },
};

void kl_lap_clear(KlLap *self)
{
    g_clear_pointer(&self->journal, kl_journal_free);
    g_clear_pointer(&self->picture, kl_image_unref);
}

static KlRecipe *recipe_with_group(const KlRecipe *recipe, KlSize group, GError **error)
{
    g_autoptr(KlRecipe) copy = kl_recipe_copy(recipe);

    for (guint i = 0; group.width > 0 && i < recipe->len; i++) {
        KlStep step = *kl_recipe_step(recipe, i);
        g_autoptr(KlFilterRef) filter = kl_filter_with_group(step.filter, group, error);

        if (!filter)
            return NULL;
        step = kl_step_with_filter(&step, filter);
        kl_recipe_replace(copy, i, &step);
    }
    return g_steal_pointer(&copy);
}

gboolean kl_lap_run(KlDevice *device, KlImage *image, const KlRecipe *recipe, KlSize group,
                    KlBenchOptions options, KlLap *lap, GError **error)
{
    g_autoptr(KlRecipe) regrouped = recipe_with_group(recipe, group, error);
    KlBenchResult result;

    *lap = (KlLap){ kl_journal_new() };
    options.check = options.short_reference = FALSE;
    options.time_copy = TRUE;
    options.wishes = &(KlWishes){ group };
    options.journal = lap->journal;
    options.picture = &lap->picture;
    if (!regrouped || !kl_bench_run(device, image, regrouped, &options, &result, error))
        return FALSE;
    lap->compute_ms = result.resident_ms;
    lap->copy_gb_per_s = kl_copy_gigabytes_per_s(image, result.copy_ms);
    return TRUE;
}

/* ---- Differences ---- */

typedef struct {
    const KlPixels *a, *b;
    int side; /* of a cell, in pixels */
    KlSize size;
    double *cells;
} Comparison;

static void compare_row(int row, void *data)
{
    const Comparison *self = data;

    for (int column = 0; column < self->size.width; column++) {
        KlRect cell = { column * self->side, row * self->side, self->side, self->side };

        self->cells[row * self->size.width + column] =
            kl_pixels_difference(self->a, self->b, kl_rect_intersect(cell, self->a->rect));
    }
}

static KlImage *draw_map(const Comparison *self, double largest)
{
    KlImage *map = kl_image_new(self->size.width, self->size.height, KL_FORMAT_DISPLAY, NULL);

    for (gsize i = 0; map && i < (gsize)self->size.width * self->size.height; i++) {
        double level = FAINTEST_LEVEL + (255 - FAINTEST_LEVEL) * self->cells[i] / largest;

        memset(map->pixels.data + 4 * i, self->cells[i] > 0 ? (int)level : 0, 3);
        map->pixels.data[4 * i + 3] = 255;
    }
    return map;
}

double kl_pictures_compare(const KlImage *a, const KlImage *b, KlImage **map)
{
    KlSize whole = kl_image_size(a);

    if (!kl_size_equal(whole, kl_image_size(b)))
        return INFINITY;
    if (memcmp(a->pixels.data, b->pixels.data, kl_pixels_size_bytes(&a->pixels)) == 0)
        return 0;

    int side = kl_ceil_div(MAX(whole.width, whole.height), KL_DIFFERENCE_MAP_SIDE);
    KlSize size = { kl_ceil_div(whole.width, side), kl_ceil_div(whole.height, side) };
    g_autofree double *cells = g_new(double, (gsize)size.width *size.height);
    Comparison self = { &a->pixels, &b->pixels, side, size, cells };
    double largest = 0;

    kl_parallel_for(size.height, compare_row, &self);
    for (int i = 0; i < size.width * size.height; i++)
        largest = MAX(largest, cells[i]);
    if (map && largest > 0)
        *map = draw_map(&self, largest);
    return largest * 255 / kl_format_max(a->pixels.format);
}
