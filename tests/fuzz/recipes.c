/* Filter arguments and recipe files. */
#include "fuzz.h"

/* A user's filter is another object each time that it is opened. */
static void check_same(const KlStep *step, KlStep again)
{
    g_assert_cmpint(again.filter->n_params, ==, step->filter->n_params);
    again.filter = step->filter;
    g_assert_true(kl_step_equal(step, &again));
}

static void check_argument(const KlStep *step)
{
    g_autofree char *text = kl_step_format(step);
    g_autoptr(GError) error = NULL;
    KlStep again;

    kl_step_parse(text, NULL, &again, &error);
    g_assert_no_error(error);
    again.enabled = step->enabled;
    check_same(step, again);
    kl_filter_unref(again.filter);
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
