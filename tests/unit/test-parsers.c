/* Recipes and filter arguments, and images that are cut short. */
#include "base/error.h"
#include "support.h"

#define EVERYTHING                                                                                 \
    "box-blur:width=7,opacity=0.3 sharpen:width=2,amount=0.1 rotate:angle=270 flip:axis=vertical " \
    "grayscale resize:percent=33.333333333333336 invert --blend=color-burn "                       \
    "--mask=ellipse:from=-0.5x0.1,angle=1,feather=2%,invert=true "                                 \
    "--mask=tones:feather=3,snap=1%,combine=subtract "                                             \
    "--mask=brush:strokes=paint/0.1x0.5/0x1/1x0x0.25/erase/0.01x0/0.5x0.5,opacity=0.5"

static void assert_reads_as(const char *json, const char *filters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_from_json(json, -1, NULL, NULL, &error);
    g_autoptr(KlRecipe) expected = test_recipe(filters);

    g_assert_no_error(error);
    g_assert_true(kl_recipe_equal(recipe, expected));
}

static void test_recipe_round_trip(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe(EVERYTHING);

    kl_recipe_step(recipe, 2)->enabled = FALSE;
    kl_recipe_step(recipe, 1)->opacity = 1e-7;

    g_autofree char *json = kl_recipe_to_json(recipe, NULL);
    g_autoptr(KlRecipe) again = kl_recipe_from_json(json, -1, NULL, NULL, NULL);

    g_assert_true(kl_recipe_equal(recipe, again));
    test_assert_contains(
        json,
        "{\"id\": \"box-blur\", \"params\": {\"width\": 7, \"linear\": false}, \"opacity\": 0.3}");
}

static void test_recipe_as_people_write_it(void)
{
    assert_reads_as("{\"version\": 1, \"filters\": [{\"id\": \"box-blur\"}]}", "box-blur:width=5");
    assert_reads_as("\xef\xbb\xbf{\r\n\"Version\": 1.0,\r\n\"FILTERS\": [{\"Id\": \" Box-Blur\", "
                    "\"Params\": {\"Width\": \"9\"}}]}\r\n",
                    "box-blur:width=9");
    assert_reads_as(
        "{\"version\": 1, \"filters\": [{\"params\": {\"angle\": 180}, \"id\": \"rotate\"},"
        "{\"id\": \"rotate\", \"params\": {\"angle\": \"270\"}}]}",
        "rotate:angle=180 rotate:angle=270");
    assert_reads_as("{\"version\": 1, \"filters\": []}", "");
    assert_reads_as(
        "{\"version\": 2, \"filters\": [{\"id\": \"flip\", \"Blend\": \"Screen\", \"MASKS\": "
        "[{\"id\": \"Brush\", \"params\": {\"strokes\": \" Paint / 0.1X0 / 1x1\"}}]}]}",
        "flip --blend=screen --mask=brush:strokes=paint/0.1x0/1x1");
}

static void test_recipe_errors(void)
{
    static const char *const cases[][2] = {
        { "{'version': 1, 'filters': [", "Not valid JSON" },
        { "[]", "Not a recipe" },
        { "{'version': 1}", "Not a recipe" },
        { "{'version': 3, 'steps': []}", "needs a newer Kernlens" },
        { "{'version': null, 'filters': []}", "not a version" },
        { "{'version': 1, 'filters': [7]}", "Filter 1: It must be an object" },
        { "{'version': 1, 'filters': [{'id': 'flip'}, {'id': 'blur'}]}", "Filter 2: There is no" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'param': {}}]}", "id, params, enabled" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'params': []}]}", "must be an object" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'enabled': 0}]}", "true or false" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'opacity': 50}]}", "from 0 to 1" },
        { "{'version': 1, 'filters': [{'id': 'resize', 'params': {'percent': null}}]}",
          "1 to 800" },
        { "{'version': 2, 'filters': [{'id': 'flip', 'blend': 'add'}]}", "soft-light" },
        { "{'version': 2, 'filters': [{'id': 'flip', 'masks': {}}]}", "must be a list" },
        { "{'version': 2, 'filters': [{'id': 'flip', 'masks': [{'id': 'brush'}, {'id': "
          "'circle'}]}]}",
          "Mask 2: There is no mask" },
        { "{'version': 2, 'filters': [{'id': 'flip', 'masks': [{'id': 'brush', 'masks': []}]}]}",
          "no key “masks”" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *json = g_strdelimit(g_strdup(cases[i][0]), "'", '"');
        g_autoptr(GError) error = NULL;

        g_assert_null(kl_recipe_from_json(json, -1, NULL, NULL, &error));
        g_assert_error(error, KL_ERROR, KL_ERROR_FILE);
        test_assert_contains(error->message, cases[i][1]);
    }
}

static void test_command_is_quoted(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur:opacity=0.5 flip grayscale");

    kl_recipe_step(recipe, 1)->enabled = FALSE;

    g_autofree char *command = kl_recipe_to_command(recipe, "-it's $(me).jpg", "a b.png");
    g_auto(GStrv) words = NULL;
    const char *const expected[] = {
        "kernlens-cli",
        "apply",
        "./-it's $(me).jpg",
        "-f",
        "box-blur:width=5,linear=false,opacity=0.5",
        "-f",
        "grayscale",
        "-o",
        "a b.png",
        NULL,
    };

    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_assert_cmpstrv(words, expected);
}

static void test_cut_short(const void *codec)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 13, 9 }, KL_FORMAT_ALPHA8);
    g_autoptr(GBytes) sound = test_encode(image, codec);
    g_autoptr(KlImage) whole = kl_image_decode(sound, NULL);
    int opened = 0;

    /* Only what marks the end may be missing, and then no pixel is. */
    for (gsize size = 0; size < g_bytes_get_size(sound); size++) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(sound, NULL), size);
        g_autoptr(GError) error = NULL;
        g_autoptr(KlImage) rest = kl_image_decode(cut, &error);

        if (rest)
            g_assert_cmpmem(rest->pixels.data, kl_pixels_size_bytes(&rest->pixels),
                            whole->pixels.data, kl_pixels_size_bytes(&whole->pixels));
        else
            g_assert_error(error, KL_ERROR, KL_ERROR_FILE);
        opened += rest != NULL;
    }
    g_assert_cmpint(opened, <=, codec == &kl_codec_png ? 12 : 2);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/recipe/round-trip", test_recipe_round_trip);
    g_test_add_func("/recipe/as-people-write-it", test_recipe_as_people_write_it);
    g_test_add_func("/recipe/errors", test_recipe_errors);
    g_test_add_func("/recipe/command-is-quoted", test_command_is_quoted);
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        g_autofree char *path = g_strconcat("/cut-short/", (*codec)->name, NULL);

        g_test_add_data_func(path, *codec, test_cut_short);
    }
    return g_test_run();
}
