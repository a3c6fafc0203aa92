#include "jobs/settle.h"

#include "base/mapping.h"
#include "builtins/builtins.h"
#include "codecs/codec.h"
#include "jobs/result.h"
#include "jobs/thumbnails.h"

/* Enough for a model that finds things, even after a crop. */
#define COPY_SIDE 640

typedef struct {
    KlImage *small; /* or NULL */
    KlSize photo;
} Copy;

static void copy_clear(Copy *self)
{
    g_clear_pointer(&self->small, kl_image_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

/* Takes @rows, which may be NULL. A huge file passes through in strips. */
static Copy shrink(KlRows *taken)
{
    g_autoptr(KlRows) rows = taken;

    if (!rows)
        return (Copy){ 0 };

    KlSize photo = kl_image_size(kl_rows_header(rows));
    double scale = fmin((double)COPY_SIDE / MAX(photo.width, photo.height), 1);
    KlValue size = { { fmax(round(photo.width * scale), 1),
                       fmax(round(photo.height * scale), 1) } };
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_autoptr(KlProcessor) cpu = kl_processor_new((KlBackend){ KL_BACKEND_CPU }, NULL);

    kl_recipe_append(recipe, &(KlStep){ &kl_filter_scale, { size }, 1, TRUE });

    KlFiltering filtering = { recipe, .processor = cpu };
    g_autoptr(KlRows) small = kl_result_new(rows, &filtering, NULL);

    return (Copy){ small ? kl_rows_load(small, NULL) : NULL, photo };
}

/* A pipe could be read only once. */
static KlRows *open_rows(const char *path)
{
    g_autoptr(GBytes) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? kl_mapping_open(path, NULL) : NULL;
    KlReader *reader = file ? kl_reader_new(file, NULL) : NULL;

    return reader ? kl_reader_start(reader, FALSE, NULL, NULL) : NULL;
}

/* @step follows the first @count of @recipe, or is a mask of the next. */
static gboolean settle(KlStep *step, const KlRecipe *recipe, guint count, Copy copy,
                       gboolean is_mask, GCancellable *cancel, GError **error)
{
    g_autoptr(KlRecipe) before = g_array_set_size(kl_recipe_copy(recipe), count);
    g_autoptr(KlImage) picture =
        copy.small ? kl_thumbnail_filter(copy.small, copy.photo, before, NULL) : NULL;
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    KlStep tried = *step;

    if (!step->filter->find(&(KlSearch){ step->filter, cpu, picture, tried.values, step->unsettled,
                                         is_mask, cancel },
                            error))
        return FALSE;
    kl_step_settle(step, tried.values);
    return TRUE;
}

gboolean kl_settle_last(KlRecipe *recipe, KlImage *source, gboolean is_mask, GCancellable *cancel,
                        GError **error)
{
    g_auto(Copy) copy = shrink(source ? kl_rows_of_image(source) : NULL);

    return settle(kl_recipe_step(recipe, recipe->len - 1), recipe, recipe->len - 1, copy, is_mask,
                  cancel, error);
}

void kl_settle_recipe(KlRecipe *recipe, KlImage *source, char *const *paths)
{
    if (kl_recipe_is_settled(recipe))
        return;

    g_auto(Copy) copy = shrink(source ? kl_rows_of_image(source) : NULL);

    for (; !copy.small && paths && *paths; paths++)
        copy = shrink(open_rows(*paths));
    for (guint i = 0; i < recipe->len; i++) {
        KlStep *step = kl_recipe_step(recipe, i);

        if (step->unsettled)
            settle(step, recipe, i, copy, FALSE, NULL, NULL);
        for (guint m = 0; m < kl_step_count_masks(step); m++) {
            g_auto(KlStep) mask = kl_step_hold(kl_recipe_step(step->masks, m));

            if (mask.unsettled && settle(&mask, recipe, i, copy, TRUE, NULL, NULL))
                kl_step_set_mask(step, m, &mask);
        }
    }
}
