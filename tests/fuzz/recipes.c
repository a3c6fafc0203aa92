/* Filter arguments and recipe files. */
#include "fuzz.h"

/* A user's filter is another object each time that it is opened, and a file may have another
 * path. */
static void check_same(const KlStep *step, KlStep again)
{
    g_assert_cmpint(again.filter->n_params, ==, step->filter->n_params);
    g_assert_true(again.opacity == step->opacity && again.enabled == step->enabled);
    g_assert_cmpuint(kl_values_key(0, again.values, again.filter->n_params), ==,
                     kl_values_key(0, step->values, step->filter->n_params));
}

static void check_argument(const KlStep *step)
{
    g_autofree char *text = kl_step_format(step);
    g_autoptr(GError) error = NULL;
    g_auto(KlStep) again = { 0 };

    kl_step_parse(text, NULL, &again, &error);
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
    g_assert_cmpuint(again->len, ==, recipe->len);
    for (guint i = 0; i < recipe->len; i++) {
        check_same(kl_recipe_step(recipe, i), *kl_recipe_step(again, i));
        check_argument(kl_recipe_step(recipe, i));
    }
}

void fuzz_arguments(GBytes *input)
{
    g_autofree char *text = fuzz_text(input, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe =
        kl_recipe_from_arguments(NULL, (char *[]){ text, NULL }, NULL, &error);

    if (fuzz_check(recipe != NULL, error))
        check_round_trips(recipe);
}

void fuzz_recipe(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_load(fuzz_file(input, 0), NULL, &error);

    if (fuzz_check(recipe != NULL, error))
        check_round_trips(recipe);
}
