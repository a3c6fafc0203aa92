/* Looks: their names and files, and which steps they take and replace. */
#include "base/error.h"
#include "recipe/look-steps.h"
#include "recipe/looks.h"
#include "support.h"

static void assert_steps(const KlRecipe *recipe, const char *filters)
{
    g_autoptr(KlRecipe) wanted = test_recipe(filters);
    g_autofree char *actual = kl_recipe_to_json(recipe, NULL);
    g_autofree char *expected = kl_recipe_to_json(wanted, NULL);

    g_assert_cmpstr(actual, ==, expected);
}

static void assert_opens_as(const char *name, const char *filters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_open(name, NULL, &error);

    g_assert_no_error(error);
    assert_steps(recipe, filters);
}

static void save(const char *name, const char *filters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe(filters);

    kl_look_save(name, recipe, &error);
    g_assert_no_error(error);
}

static guint count_looks(void)
{
    g_autoptr(GPtrArray) looks = kl_looks_list();

    return looks->len;
}

static void test_bundled(void)
{
    g_autoptr(GPtrArray) looks = kl_looks_list();

    g_assert_cmpuint(looks->len, ==, 8);
    for (guint i = 0; i < looks->len; i++) {
        const KlLook *look = looks->pdata[i];
        g_autoptr(KlRecipe) recipe = kl_recipe_open(look->title, NULL, NULL);
        g_autoptr(KlRecipe) general = kl_recipe_to_look(recipe);

        g_assert_cmpuint(recipe->len, >, 0);
        g_assert_true(kl_recipe_equal(recipe, general));
        /* So that it suits a photo of any size. */
        for (guint s = 0; s < recipe->len; s++) {
            const KlStep *step = kl_recipe_step(recipe, s);

            for (int p = 0; p < step->filter->n_params; p++)
                g_assert_cmpint(step->values[p].is_relative, ==,
                                step->filter->params[p].unit == KL_UNIT_PIXELS);
        }
    }
}

static void test_names(void)
{
    static const char *const names[][2] = {
        { "B/W <b>&", "b/w <B>&" },
        { "../up", " ../UP " },
        { "100%2F", "100%2f" },
        { "Été", "E\u0301TÉ" },
        { "a.json", "A.JSON" },
        { "夕焼け", "夕焼け" },
        { ".", "." },
        { "two\nlines", "TWO\nlines" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        save(names[i][0], "invert");
        assert_opens_as(names[i][1], "invert");
        save(names[i][1], "sepia");
        assert_opens_as(names[i][0], "sepia");
        g_assert_cmpuint(count_looks(), ==, 9);

        g_autoptr(KlLook) look = kl_look_find(names[i][0], NULL);
        g_autofree char *title = g_strstrip(g_strdup(names[i][1]));

        g_assert_cmpstr(look->title, ==, title);
        g_assert_true(kl_look_delete(look, NULL));
        g_assert_cmpuint(count_looks(), ==, 8);
    }
}

static void test_wrong_names(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe("invert");
    g_autofree char *too_long = g_strnfill(KL_MAX_LOOK_NAME + 1, 'a');
    g_autoptr(GError) error = NULL;

    g_assert_false(kl_look_save(" ", recipe, NULL));
    g_assert_false(kl_look_save(too_long, recipe, NULL));
    save("Mine", "invert");
    g_assert_null(kl_recipe_open("mien", NULL, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_USAGE);
    test_assert_contains(error->message, "Mine, vivid, golden-hour");
}

static void test_users_come_first(void)
{
    save("VIVID", "invert");
    assert_opens_as("vivid", "invert");
    g_assert_cmpuint(count_looks(), ==, 8);
}

#define FRAMING "straighten:degrees=0 crop:ratio=4x5 rotate perspective resize"
#define DRAWN "fill --mask=rectangle"
#define BY_TONES "sepia --mask=tones"

static void test_saving_steps(void)
{
    g_autoptr(KlRecipe) stack = test_recipe("denoise " FRAMING " " DRAWN " " BY_TONES " vignette");
    g_autoptr(KlRecipe) look = kl_recipe_to_look(stack);

    assert_steps(look, "denoise " BY_TONES " vignette");
}

static void test_giving(void)
{
    g_autoptr(KlRecipe) own = test_recipe("exposure " FRAMING " " DRAWN " invert");
    g_autoptr(KlRecipe) look = test_recipe(BY_TONES " flip grain");
    g_autoptr(KlRecipe) once = kl_recipe_with_look(own, look);
    g_autoptr(KlRecipe) twice = kl_recipe_with_look(once, look);

    assert_steps(once, FRAMING " " DRAWN " " BY_TONES " flip grain");
    g_assert_true(kl_recipe_equal(once, twice));
}

static void test_trying_another(void)
{
    g_autoptr(GPtrArray) looks = kl_recipe_list_new();
    g_autoptr(KlRecipe) tried = test_recipe("crop sepia grain");
    g_autoptr(KlRecipe) changed = test_recipe("crop sepia grain:amount=1");

    g_ptr_array_add(looks, test_recipe("grain"));
    g_ptr_array_add(looks, test_recipe("sepia grain"));
    g_ptr_array_add(looks, test_recipe("invert crop sepia grain"));

    g_autoptr(KlRecipe) before = kl_recipe_before_look(tried, looks);
    g_autoptr(KlRecipe) all = kl_recipe_before_look(changed, looks);

    assert_steps(before, "crop");
    g_assert_true(kl_recipe_equal(all, changed));
}

/* GLib's own way, G_TEST_OPTION_ISOLATE_DIRS, leaks. */
static void run_with_no_looks(const void *test)
{
    ((GTestFunc)test)();
    test_remove_folder(g_get_user_data_dir());
}

int main(int argc, char **argv)
{
    g_autofree char *data_home = g_dir_make_tmp("kernlens-looks-XXXXXX", NULL);

    g_setenv("XDG_DATA_HOME", data_home, TRUE);
    test_init(&argc, &argv);
    g_test_add_data_func("/looks/bundled", test_bundled, run_with_no_looks);
    g_test_add_data_func("/looks/names", test_names, run_with_no_looks);
    g_test_add_data_func("/looks/wrong-names", test_wrong_names, run_with_no_looks);
    g_test_add_data_func("/looks/users-come-first", test_users_come_first, run_with_no_looks);
    g_test_add_data_func("/looks/saving-steps", test_saving_steps, run_with_no_looks);
    g_test_add_data_func("/looks/giving", test_giving, run_with_no_looks);
    g_test_add_data_func("/looks/trying-another", test_trying_another, run_with_no_looks);
    return g_test_run();
}
