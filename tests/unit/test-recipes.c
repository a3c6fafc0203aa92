/* The values of every type of parameter as text, and recipes that name files. */
#include "base/error.h"
#include "support.h"

static const KlChoice awkward[] = {
    { "1" },        { "a,b" }, { "Ja" }, { "ja", "はい" }, { "Ja" },
    { "\"縦\"\\" }, { "" },    { " x" }, { "01" },         { NULL },
};

static const KlParam toggle = { "on", .type = KL_PARAM_SWITCH, .valid = { 0, 1 } };
static const KlParam angle = { "to", .type = KL_PARAM_ANGLE, .valid = { -G_PI, G_PI } };
static const KlParam point = { "at", .type = KL_PARAM_POINT, .valid = { 0, 1 } };
static const KlParam ratio = { "ratio", .type = KL_PARAM_RATIO };
static const KlParam curve = { "points", .type = KL_PARAM_CURVE };
static const KlParam list = { "mask", .type = KL_PARAM_LIST };
static const KlParam length = { "width", .unit = KL_UNIT_PIXELS, .valid = { 1, 50 } };
static const KlParam color = { "tint", .type = KL_PARAM_COLOR, .valid = { 0, 1 } };
static const KlParam choice = { "mode", .type = KL_PARAM_CHOICE, .valid = { 0, 8 },
                                .choices = awkward };

static void test_values(void)
{
    static const struct {
        const KlParam *param;
        const char *typed, *printed;
        double value[KL_MAX_PARAM_VALUES];
    } cases[] = {
        { &toggle, " ON", "true", { 1 } },
        { &toggle, "0", "false", { 0 } },
        { &toggle, "False", "false", { 0 } },
        { &angle, "-1.5", "-1.5", { -1.5 } },
        { &angle, "3.1416", "3.1415926535897931", { G_PI } },
        { &angle, "4", "-2.2831853071795862", { 4 - 2 * G_PI } },
        { &angle, "-7", "-0.71681469282041377", { 2 * G_PI - 7 } },
        { &point, "0x1", "0x1", { 0, 1 } },
        { &point, ".5 X 0.25", "0.5x0.25", { 0.5, 0.25 } },
        { &color, "#FF3300", "#ff3300", { 1, 0.2, 0, 1 } },
        { &color, "#00000033", "#00000033", { 0, 0, 0, 0.2 } },
        { &color, "0.5x0x1x1", "0.5x0x1x1", { 0.5, 0, 1, 1 } },
        { &ratio, " 4 : 5", "4x5", { 4, 5 } },
        { &ratio, "Free", "free", { 0 } },
        { &choice, "1", "1", { 0 } },
        { &choice, "a,b", "001", { 1 } },
        { &choice, "JA", "Ja", { 2 } },
        { &choice, "ja", "ja", { 3 } },
        { &choice, "はい", "ja", { 3 } },
        { &choice, "4", "4", { 4 } },
        { &choice, "5", "\"縦\"\\", { 5 } },
        { &choice, "", "6", { 6 } },
        { &choice, " x", "7", { 7 } },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        const double *right = cases[i].value;
        g_autofree char *printed = kl_param_format(
            cases[i].param, (KlValue){ { right[0], right[1], right[2], right[3] } });
        const char *const texts[] = { cases[i].typed, printed };

        g_assert_cmpstr(printed, ==, cases[i].printed);
        for (guint t = 0; t < G_N_ELEMENTS(texts); t++) {
            KlValue value;

            g_assert_true(kl_param_parse(cases[i].param, texts[t], &value, NULL));
            for (int v = 0; v < KL_MAX_PARAM_VALUES; v++)
                g_assert_cmpfloat(value.numbers[v], ==, right[v]);
        }
    }
}

static void test_wrong_values(void)
{
    const struct {
        const KlParam *param;
        const char *typed;
    } cases[] = {
        { &toggle, "2" },      { &angle, "inf" },
        { &angle, "nan" },     { &point, "0.5" },
        { &point, "0.5x2" },   { &point, "0x0x0" },
        { &point, "0.5x" },    { &color, "#fff" },
        { &color, "#gg0000" }, { &color, "1x1x1" },
        { &ratio, "4x0" },     { &curve, "0x0" },
        { &curve, "" },        { &curve, "0x0/0.5x0.1/0.5x0.2" },
        { &curve, "0x0/1x2" }, { &length, "101%" },
        { &length, "-1%" },    { &length, "%" },
        { &angle, "1%" },      { &choice, "9" },
        { &list, "1/0" },      { &list, "1-2" },
        { &list, "1 nan" },    { &list, "1/" },
        { &list, "1/inf" },    { &list, "1e300/1e-300" },
        { &choice, "1.5" },    { kl_filter_find("rotate", NULL)->params, "0" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        KlValue value = { { 7 } };
        g_autoptr(GError) error = NULL;

        g_assert_false(kl_param_parse(cases[i].param, cases[i].typed, &value, &error));
        g_assert_error(error, KL_ERROR, KL_ERROR_USAGE);
        g_assert_cmpfloat(value.numbers[0], ==, 7);
    }
}

static void test_lists(void)
{
    static const char *const cases[][2] = {
        { "0x1X-2", "0x1x-2" },
        { " 1 2;3,\n4, ", "1x2x3x4" },
        { "{ {1.0f, -.5F}, {2e1, -0} }", "1x-0.5x20x0" },
        { "[1/4, 1.0f / 2.0f, (-3/4)]", "0.25x0.5x-0.75" },
        { " [] ", "" },
    };
    g_autoptr(GString) longest = g_string_new(NULL);
    KlValue value;

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int t = 0; t < 2; t++) {
            g_assert_true(kl_param_parse(&list, cases[i][t], &value, NULL));

            g_autoptr(KlData) data = value.data;
            g_autofree char *printed = kl_param_format(&list, value);

            g_assert_cmpstr(printed, ==, cases[i][1]);
            g_assert_cmpint(data != NULL, ==, *printed != 0);
        }
    }
    for (int i = 0; i < KL_MAX_LIST_NUMBERS; i++)
        g_string_append(longest, "1 ");
    g_assert_true(kl_param_parse(&list, longest->str, &value, NULL));
    kl_data_unref(value.data);
    g_assert_false(kl_param_parse(&list, g_string_append(longest, "1")->str, &value, NULL));
}

#define WIDGETS                                                                                    \
    "@param_pos at(POINTER)\n"                                                                     \
    "@param_f32v4 tint(COLOR_PICKER, init=[0.3, 0.5, 0.7, 1.0])\n"                                 \
    "@param_i32 mode(DROPDOWN, items=[\"1\", \"a, b\", \"縦\", \"縦\", \"7\"])\n"                \
    "@param_i32 on(CHECKBOX)\n"                                                                    \
    "@param_f32 to(DIRECTION, init=0.1)\n"                                                         \
    "@param_i32 W(SLIDER)\n"                                                                       \
    "@param_i32 w(SLIDER)\n"                                                                       \
    "@param_f32 opacity(SLIDER, min=0.1, max=50.0, init=0.7)\n"                                    \
    "def result_u8 |x, y| { input_u8(x, y) }\n"

/* In the test's own folder. */
static char *write_filter(const char *name)
{
    char *path = g_build_filename(g_get_user_cache_dir(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, WIDGETS, -1, NULL));
    return path;
}

static KlRecipe *parse(const char *id, const char *settings)
{
    g_autofree char *word = g_strconcat(id, settings, NULL);
    g_autoptr(GError) error = NULL;
    KlRecipe *recipe = kl_recipe_from_arguments((char *[]){ word, NULL }, NULL, &error);

    g_assert_no_error(error);
    return recipe;
}

static void assert_same_settings(const KlRecipe *a, const KlRecipe *b)
{
    KlStep step = *kl_recipe_step(b, 0);

    step.filter = kl_recipe_step(a, 0)->filter;
    g_assert_true(kl_step_equal(kl_recipe_step(a, 0), &step));
}

static void test_settings(void)
{
    g_autofree char *path = write_filter("a.mfg");
    g_autoptr(KlRecipe) recipe =
        parse(path, ":w=2,mode=a, b,W=3,AT=0x1,opacity=0.1,step-opacity=0.5");
    const KlStep *step = kl_recipe_step(recipe, 0);

    g_assert_cmpfloat(kl_step_value(step, 0)[1], ==, 1);
    g_assert_cmpfloat(*kl_step_value(step, 2), ==, 1);
    g_assert_cmpfloat(*kl_step_value(step, 5), ==, 3);
    g_assert_cmpfloat(*kl_step_value(step, 6), ==, 2);
    g_assert_cmpfloat(*kl_step_value(step, 7), ==, 0.1);
    g_assert_cmpfloat(step->opacity, ==, 0.5);
}

static void test_round_trips(void)
{
    static const char *const names[][2] = {
        { "looks/a.mfg", "\"a.mfg\"" },
        { "x.cl:1, \"2\"/b:c=d\t.MFG", "\"../x.cl:1, \\\"2\\\"/b:c=d\\u0009.MFG\"" },
        { "looks/sub/caf\xe9.mfg", "\"file:sub/caf%E9.mfg\"" },
        { "looks/file:a.mfg", "\"file:file%3Aa.mfg\"" },
        { "looks/ a.mfg", "\"file:%20a.mfg\"" },
    };
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "looks", NULL);

    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = write_filter(names[i][0]);
        g_autoptr(KlRecipe) recipe = parse(path, ":on=on,step-opacity=0.25");

        *kl_step_value(kl_recipe_step(recipe, 0), 2) = i;

        g_autofree char *word = kl_step_format(kl_recipe_step(recipe, 0));
        g_autofree char *json = kl_recipe_to_json(recipe, folder);
        g_autoptr(KlRecipe) from_word = parse(word, "");
        g_autoptr(GError) error = NULL;
        g_autoptr(KlRecipe) from_json = kl_recipe_from_json(json, -1, folder, NULL, &error);

        g_assert_no_error(error);
        test_assert_contains(json, names[i][1]);
        assert_same_settings(recipe, from_word);
        assert_same_settings(recipe, from_json);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/param/values", test_values);
    g_test_add_func("/param/wrong-values", test_wrong_values);
    g_test_add_func("/param/lists", test_lists);
    g_test_add_func("/recipe/settings", test_settings);
    g_test_add_func("/recipe/round-trips", test_round_trips);
    return g_test_run();
}
