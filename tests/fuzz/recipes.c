/* Filter arguments and recipe files. */
#include "fuzz.h"
#include "image/generate.h"
#include "recipe/arguments.h"
#include "render/pipeline.h"

/* A user's filter is another object each time that it is opened, and a file may have another
 * path. */
static void check_same(const KlStep *step, KlStep again)
{
    g_assert_cmpint(again.filter->n_params, ==, step->filter->n_params);
    g_assert_true(again.opacity == step->opacity && again.enabled == step->enabled);
    g_assert_cmpuint(kl_values_key(0, again.values, again.filter->n_params), ==,
                     kl_values_key(0, step->values, step->filter->n_params));
    g_assert_cmpuint(kl_values_key(0, again.settings, KL_N_MASK_SETTINGS), ==,
                     kl_values_key(0, step->settings, KL_N_MASK_SETTINGS));
}

static void check_argument(const KlStep *step)
{
    g_autofree char *text = kl_step_format(step);
    g_autoptr(GError) error = NULL;
    g_auto(KlStep) again = { 0 };

    (step->is_mask ? kl_mask_parse : kl_step_parse)(text, NULL, &again, &error);
    g_assert_no_error(error);
    again.enabled = step->enabled;
    check_same(step, again);
}

static void check_round_trips(const KlRecipe *recipe)
{
    g_autofree char *json = kl_recipe_to_json(recipe, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) again = kl_recipe_from_json(json, -1, NULL, NULL, &error);

    g_assert_no_error(error);

    g_autoptr(KlRecipe) steps = kl_recipe_flatten(recipe);
    g_autoptr(KlRecipe) steps_again = kl_recipe_flatten(again);

    g_assert_cmpuint(steps_again->len, ==, steps->len);
    for (guint i = 0; i < steps->len; i++) {
        g_assert_cmpint(kl_recipe_step(steps_again, i)->blend, ==, kl_recipe_step(steps, i)->blend);
        check_same(kl_recipe_step(steps, i), *kl_recipe_step(steps_again, i));
        check_argument(kl_recipe_step(steps, i));
    }
}

/* Geometry can lie anywhere, and be of any size. */
static void draw_masks(const KlRecipe *recipe)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 19, 7 }, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlImage) result = kl_image_new(19, 7, KL_FORMAT_MASK, NULL);
    g_autoptr(KlRecipe) steps = kl_recipe_flatten(recipe);

    for (guint i = 0; i < steps->len; i++) {
        KlStep mask = *kl_recipe_step(steps, i);
        g_autoptr(KlRecipe) alone =
            kl_recipe_from_arguments((char *[]){ "grayscale", NULL }, NULL, NULL);

        if (!mask.is_mask || !kl_step_outline(&mask).needs_no_pixels)
            continue;
        mask.enabled = TRUE;
        kl_step_set_mask(kl_recipe_step(alone, 0), 0, &mask);
        kl_pipeline_render(pipeline, alone, &result->pixels, NULL, NULL, NULL);
    }
}

/* Each line is a word. */
void fuzz_arguments(GBytes *input)
{
    g_autofree char *text = fuzz_text(input, NULL);
    g_auto(GStrv) words = g_strsplit(text, "\n", 8);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_from_arguments(words, NULL, &error);

    if (!fuzz_check(recipe != NULL, error))
        return;
    check_round_trips(recipe);
    draw_masks(recipe);
}

void fuzz_list(GBytes *input)
{
    static const KlParam list = { "mask", .type = KL_PARAM_LIST };
    g_autofree char *text = fuzz_text(input, NULL);
    g_autoptr(GError) error = NULL;
    KlValue values[2];
    gboolean is_list = kl_param_parse(&list, text, &values[0], &error);

    if (!fuzz_check(is_list, error))
        return;

    g_autofree char *written = kl_param_format(&list, values[0]);

    g_assert_true(kl_param_parse(&list, written, &values[1], NULL));
    g_assert_cmpuint(kl_values_key(0, &values[0], 1), ==, kl_values_key(0, &values[1], 1));
    kl_data_unref(values[0].data);
    kl_data_unref(values[1].data);
}

void fuzz_recipe(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_load(fuzz_file(input, 0), NULL, &error);
    g_autofree char *text = g_strndup(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    g_autoptr(KlRecipeShelf) shelf = kl_recipe_shelf_new();
    g_autoptr(KlRecipe) salvaged = kl_recipe_salvage(text ? text : "", NULL, NULL, shelf, NULL);

    check_round_trips(salvaged);
    if (fuzz_check(recipe != NULL, error))
        check_round_trips(recipe);
}
