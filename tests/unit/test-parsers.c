/* Recipes and filter arguments, and every parser against damaged input. */
#include "base/error.h"
#include "image/codec.h"
#include "support.h"

#define EVERYTHING                                                                                 \
    "box-blur:width=7,opacity=0.3 sharpen:width=2,amount=0.1 rotate:angle=270 flip:axis=vertical " \
    "grayscale resize:percent=33.333333333333336"

static void assert_reads_as(const char *json, const char *filters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_recipe_from_json(json, -1, NULL, &error);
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
    g_autoptr(KlRecipe) again = kl_recipe_from_json(json, -1, NULL, NULL);

    g_assert_true(kl_recipe_equal(recipe, again));
    g_assert_nonnull(
        strstr(json, "{\"id\": \"box-blur\", \"params\": {\"width\": 7}, \"opacity\": 0.3}"));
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
}

static void test_recipe_errors(void)
{
    static const char *const cases[][2] = {
        { "{'version': 1, 'filters': [", "Not valid JSON" },
        { "[]", "Not a recipe" },
        { "{'version': 1}", "Not a recipe" },
        { "{'version': 2, 'steps': []}", "needs a newer Kernlens" },
        { "{'version': null, 'filters': []}", "not a version" },
        { "{'version': 1, 'filters': [7]}", "Filter 1: It must be an object" },
        { "{'version': 1, 'filters': [{'id': 'flip'}, {'id': 'blur'}]}", "Filter 2: There is no" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'param': {}}]}", "id, params, enabled" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'params': []}]}", "must be an object" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'enabled': 0}]}", "true or false" },
        { "{'version': 1, 'filters': [{'id': 'flip', 'opacity': 50}]}", "from 0 to 1" },
        { "{'version': 1, 'filters': [{'id': 'resize', 'params': {'percent': null}}]}",
          "1 to 800" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *json = g_strdelimit(g_strdup(cases[i][0]), "'", '"');
        g_autoptr(GError) error = NULL;

        g_assert_null(kl_recipe_from_json(json, -1, NULL, &error));
        g_assert_error(error, KL_ERROR, KL_ERROR_FILE);
        if (!strstr(error->message, cases[i][1]))
            g_test_fail_printf("%s gave: %s", json, error->message);
    }
}

static void test_command_is_quoted(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur:opacity=0.5 flip grayscale");

    kl_recipe_step(recipe, 1)->enabled = FALSE;

    g_autofree char *command = kl_recipe_to_command(recipe, "-it's $(me).jpg", "a b.png");
    g_auto(GStrv) words = NULL;
    const char *const expected[] = {
        "kernlens-cli", "apply", "./-it's $(me).jpg", "-f", "box-blur:width=5,opacity=0.5", "-f",
        "grayscale",    "-o",    "a b.png",           NULL,
    };

    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_assert_cmpstrv(words, expected);
}

static int mutation_count(void)
{
    return test_is_slow() ? 100000 : 3000;
}

/* A copy with a few bytes changed, and sometimes cut short. It has no spare byte at its end. */
static GBytes *mutate(const void *data, gsize size)
{
    gsize kept = g_test_rand_int_range(0, 8) ? size : (gsize)g_test_rand_int_range(1, (int)size);
    guint8 *copy = g_memdup2(data, kept);

    for (int n = g_test_rand_int_range(1, 4); n > 0; n--) {
        /* Half the changes go to the start, where the headers are. */
        int at = g_test_rand_int_range(0, (int)(g_test_rand_bit() ? kept : MIN(kept, 40)));

        copy[at] = g_test_rand_bit() ? g_test_rand_int_range(0, 9) : g_test_rand_int();
    }
    return g_bytes_new_take(copy, kept);
}

static void test_damaged_text(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe(EVERYTHING);
    g_autofree char *json = kl_recipe_to_json(recipe, NULL);
    static const char argument[] = "sharpen:width=2,amount=0.5,opacity=1";

    for (int i = 0; i < mutation_count(); i++) {
        g_autoptr(GBytes) file = mutate(json, strlen(json));
        g_autoptr(GBytes) word = mutate(argument, strlen(argument));
        g_autofree char *text =
            g_utf8_make_valid(g_bytes_get_data(word, NULL), (gssize)g_bytes_get_size(word));
        g_autoptr(GError) file_error = NULL;
        g_autoptr(GError) word_error = NULL;
        g_autoptr(KlRecipe) read = kl_recipe_from_json(
            g_bytes_get_data(file, NULL), (gssize)g_bytes_get_size(file), NULL, &file_error);
        KlStep step;

        g_assert_true((read == NULL) == (file_error != NULL));
        g_assert_true(kl_step_parse(text, &step, &word_error) == (word_error == NULL));
    }
}

static GBytes *encode(const KlImage *image, const KlCodec *codec)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);

    g_assert_true(kl_image_encode(image, codec, stream, (KlEncodeOptions){ 0 }, NULL, NULL));
    fclose(stream);
    return g_bytes_new_take(data, size);
}

static void test_damaged_images(const void *codec)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 13, 9 }, KL_FORMAT_ALPHA8);
    g_autoptr(GBytes) sound = encode(image, codec);

    for (int i = 0; i < mutation_count(); i++) {
        g_autoptr(GBytes) file = mutate(g_bytes_get_data(sound, NULL), g_bytes_get_size(sound));
        g_autoptr(GError) error = NULL;
        g_autoptr(KlImage) read = kl_image_decode(file, &error);

        g_assert_true((read == NULL) == (error != NULL));
    }
    /* The last two bytes of a JPEG only mark its end. */
    for (gsize size = 0; size < g_bytes_get_size(sound) - 2; size++) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(sound, NULL), size);
        g_autoptr(GError) error = NULL;

        g_assert_null(kl_image_decode(cut, &error));
        g_assert_error(error, KL_ERROR, KL_ERROR_FILE);
    }
}

/* Our own BMP files have no runs, so random bytes stand in for them. */
static void test_random_bmp_runs(void)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 13, 9 }, KL_FORMAT_OPAQUE8);
    g_autoptr(GBytes) sound = encode(image, &kl_codec_bmp);
    gsize size = g_bytes_get_size(sound);
    int opened = 0;

    for (int i = 0; i < mutation_count(); i++) {
        guint8 *data = g_memdup2(g_bytes_get_data(sound, NULL), size);
        g_autoptr(GBytes) file = g_bytes_new_take(data, size);

        data[28] = i % 2 ? 8 : 4; /* bits */
        data[30] = i % 2 ? 1 : 2; /* compression */
        for (gsize at = 54; at < size; at++)
            data[at] = g_test_rand_bit() ? g_test_rand_int_range(0, 4) : g_test_rand_int();

        g_autoptr(KlImage) read = kl_image_decode(file, NULL);

        opened += read != NULL;
        g_assert_true(!read || kl_size_equal(kl_image_size(read), kl_image_size(image)));
    }
    g_assert_cmpint(opened, >, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/recipe/round-trip", test_recipe_round_trip);
    g_test_add_func("/recipe/as-people-write-it", test_recipe_as_people_write_it);
    g_test_add_func("/recipe/errors", test_recipe_errors);
    g_test_add_func("/recipe/command-is-quoted", test_command_is_quoted);
    g_test_add_func("/damaged/text", test_damaged_text);
    g_test_add_func("/damaged/bmp-runs", test_random_bmp_runs);
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        g_autofree char *path = g_strconcat("/damaged/", (*codec)->name, NULL);

        g_test_add_data_func(path, *codec, test_damaged_images);
    }
    return g_test_run();
}
