/* An MFG program as a filter: its texts and widgets, depths, alpha, random numbers and tiles. */
#include "mfg-support.h"

#include <math.h>

#define COPY "def result_u8 |x, y| { input_u8(x, y) }\n"

/* Such as "a|Label|1|0..5|2.5": the id, label, type, range, initial values and choices. */
static char *describe_param(const KlParam *param)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s|%s|%.3g..%.3g|", param->id, param->label, param->valid.min,
                    param->valid.max);
    for (int i = 0; i < kl_param_count_values(param); i++)
        g_string_append_printf(text, "%s%g", i ? " " : "", param->initial[i]);
    for (const KlChoice *choice = param->choices; choice && choice->id; choice++)
        g_string_append_printf(text, "|%s", choice->label);
    return g_string_free(text, FALSE);
}

static void test_widgets(void)
{
    static const struct {
        const char *attribute;
        KlParamType type;
        const char *described;
    } cases[] = {
        { "i32 a(SLIDER)", KL_PARAM_INTEGER, "a|a|1..300|10" },
        { "i32 a(SLIDER, init=-2, max=0x10, label=\"幅\", min=-4)", KL_PARAM_INTEGER,
          "a|幅|-4..16|-2" },
        { "i32 a(SLIDER, max=5)", KL_PARAM_INTEGER, "a|a|1..5|5" },
        { "i32 a(SLIDER, min=3, init=0)", KL_PARAM_INTEGER, "a|a|3..300|3" },
        { "i32 a(CHECKBOX)", KL_PARAM_SWITCH, "a|a|0..1|0" },
        { "i32 a(CHECKBOX, label=\"\\\"\\n\\\\ # <b>\", init=1)", KL_PARAM_SWITCH,
          "a|\"n\\ # <b>|0..1|1" },
        { "i32 a(DROPDOWN, items=[\"A\", \"B b\" $LABEL_C,])", KL_PARAM_CHOICE,
          "a|a|0..2|0|A|B b|C" },
        { "i32 a(DROPDOWN)", KL_PARAM_CHOICE, "a|a|0..1|0|A|B" },
        { "f32 a(SLIDER)", KL_PARAM_NUMBER, "a|a|0.5..300|3" },
        { "f32 a(SLIDER,\n min=-1, max=2,\n init=0.25)", KL_PARAM_NUMBER, "a|a|-1..2|0.25" },
        { "f32 a(SLIDER, min=0.0, max=1.0)", KL_PARAM_NUMBER, "a|a|0..1|1" },
        { "f32 a(DIRECTION)", KL_PARAM_ANGLE, "a|a|-3.14..3.14|0" },
        { "f32 a(DIRECTION, init=-1)", KL_PARAM_ANGLE, "a|a|-3.14..3.14|-1" },
        { "f32v2 a(POINTER)", KL_PARAM_POINT, "a|a|0..1|0.5 0.5" },
        { "pos a(POINTER, label=$LABEL_LIGHT_SOURCE)", KL_PARAM_POINT,
          "a|Light Source|0..1|0.5 0.5" },
        { "f32v4 a(COLOR_PICKER)", KL_PARAM_COLOR, "a|a|0..1|1 0 0 1" },
        { "f32v4 a(COLOR_PICKER, init=[0.25, 0.5, 1, 0])", KL_PARAM_COLOR,
          "a|a|0..1|1 0.5 0.25 0" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("@param_", cases[i].attribute, "\n" COPY, NULL);
        g_autoptr(KlFilterRef) filter = test_mfg_compile(text);

        g_assert_cmpint(filter->n_params, ==, 1);

        g_autofree char *described = describe_param(filter->params);

        g_assert_cmpstr(described, ==, cases[i].described);
        g_assert_cmpint(filter->params->type, ==, cases[i].type);
    }
}

static void test_title(void)
{
    g_autoptr(KlFilterRef) untitled = test_mfg_compile(COPY);
    g_autoptr(KlFilterRef) titled = test_mfg_compile("@version \"1.2\"\n" COPY "@title \"Über\"");
    g_autoptr(KlFilterRef) unlisted = test_mfg_compile("@title $TITLE_OLD_FILM @version $V " COPY);

    g_assert_true(g_str_has_prefix(untitled->title, "test"));
    g_assert_cmpstr(titled->title, ==, "Über");
    g_assert_cmpstr(unlisted->title, ==, "Old Film");
}

static void test_strings(void)
{
    static const char json[] =
        "\xef\xbb\xbf{ \"tlh\": { \"NAME\": \"?\" }, \"ja\": { \"NAME\": \"霧\", \"SIZE\": \"幅\" "
        "},\r\n"
        "\"en\": { \"NAME\": \"Mist\", \"SIZE\": \"Size\" }, \"pt\": { \"NAME\": \"Névoa\" },\r\n"
        "\"zh_Hans\": { \"NAME\": \"雾\" }, \"zh_Hant\": { \"NAME\": \"霧氣\" } }";
    static const char *const cases[][3] = {
        { "ja_JP.UTF-8", "霧", "幅" }, { "pt_BR", "Névoa", "Size" }, { "fi", "Mist", "Size" },
        { "zh_CN", "雾", "Size" },     { "zh_TW", "霧氣", "Size" },  { "fi:ja", "霧", "幅" },
        { "C", "Mist", "Size" },
    };
    g_autoptr(KlFilterSource) source = kl_filter_source_new(
        "mist.mfg", "@title $NAME\n@param_i32 a(DROPDOWN, label=$SIZE, items=[$NAME])\n" COPY);

    source->packaged = TRUE;
    g_hash_table_insert(source->files, g_strdup("strings.json"), g_bytes_new(json, strlen(json)));
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("LANGUAGE", cases[i][0], TRUE);

        g_autoptr(KlFilterRef) filter = test_mfg_compile_source(source);

        g_assert_cmpstr(filter->title, ==, cases[i][1]);
        g_assert_cmpstr(filter->params[0].label, ==, cases[i][2]);
        g_assert_cmpstr(filter->params[0].choices[0].label, ==, cases[i][1]);
    }
}

/* Blue and red change places, and the opaque formats gain transparency. */
static void check_depths(KlDevice *device, int read_bits, int result_bits)
{
    g_autofree char *text =
        g_strdup_printf("def result_u%d |x, y| { u%d(i32(input_u%d(x, y).zyxy) * 3 + 1) }",
                        result_bits, result_bits, read_bits);
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);

    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
        int bits = kl_format_depth(format);
        g_autoptr(KlImage) image = test_random_image((KlSize){ 7, 3 }, format);
        g_autoptr(KlImage) expected = kl_image_new(7, 3, kl_format_for(bits, FALSE), NULL);
        g_autoptr(KlImage) result = test_mfg_apply(device, filter, image, NULL);

        for (int i = 0; i < 7 * 3; i++) {
            int rgba[4];

            for (int c = 0; c < 4; c++) {
                int v = test_channel(image, i % 7, i / 7, c == 3 ? 1 : 2 - c);

                v = read_bits > bits ? v * 257 : v >> (bits - read_bits);
                v = (v * 3 + 1) % (1 << result_bits);
                rgba[c] = bits > result_bits ? v * 257 : v >> (result_bits - bits);
            }
            test_set_pixel(expected, i % 7, i / 7, rgba);
        }
        g_assert_false(kl_format_is_opaque(result->pixels.format));
        test_mfg_assert_same(result, expected, text);
    }
}

static void test_depths(const TestBackend *backend, const void *data)
{
    for (int i = 0; i < 4; i++)
        check_depths(test_device(backend), i & 1 ? 16 : 8, i & 2 ? 16 : 8);
}

static const char two_pass_blur[] =
    "@title \"二段ぼかし\"\n"
    "@param_i32 W(SLIDER, label=\"ぼかし幅\", min=2, max=100, init=5)\n"
    "let source = sampler<input_u8>(address=.ClampToEdge)\n"
    "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
    "def across |x, y| {\n"
    "  rsum(0..<W*2+1) |i| { i32(source(x + i - W, y)) }\n"
    "}\n"
    "let rows = sampler<across>(address=.ClampToEdge)\n"
    "def result_u8 |x, y| {\n"
    "  let sum = rsum(0..<W*2+1) |j| { rows(x, y + j - W) }\n"
    "  u8(sum / (W*2+1)^2)\n"
    "}\n";

static KlImage *mean_of_squares(const KlImage *image, int reach)
{
    KlSize size = kl_image_size(image);
    KlImage *means = kl_image_new(size.width, size.height, KL_FORMAT_ALPHA8, NULL);
    int side = 2 * reach + 1;

    for (int i = 0; i < size.width * size.height; i++) {
        int x = i % size.width, y = i / size.width, rgba[4] = { 0 };

        for (int tap = 0; tap < side * side; tap++) {
            const guint8 *pixel =
                kl_pixels_nearest(&image->pixels, x - reach + tap % side, y - reach + tap / side);

            for (int c = 0; c < 4; c++)
                rgba[c] += pixel[c];
        }
        for (int c = 0; c < 4; c++)
            rgba[c] /= side * side;
        test_set_pixel(means, x, y, rgba);
    }
    return means;
}

static void test_two_pass_blur(const TestBackend *backend, const void *data)
{
    static const int reaches[] = { 2, 5, 100 };
    g_autoptr(KlFilterRef) filter = test_mfg_compile(two_pass_blur);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 37, 19 }, KL_FORMAT_ALPHA8);

    g_assert_cmpstr(filter->title, ==, "二段ぼかし");
    g_assert_cmpstr(filter->params[0].label, ==, "ぼかし幅");
    for (guint i = 0; i < G_N_ELEMENTS(reaches); i++) {
        g_autofree char *setting = g_strdup_printf("W=%d", reaches[i]);
        g_autoptr(KlImage) result = test_mfg_apply(test_device(backend), filter, image, setting);
        g_autoptr(KlImage) expected = mean_of_squares(image, reaches[i]);

        test_mfg_assert_same(result, expected, setting);
    }
}

/* Each channel is a draw: two of one element, one of another tensor, and one in a loop. */
static const char noise[] = "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
                            "def earlier |_, _| { rand() }\n"
                            "fn draw || { rand() }\n"
                            "def result_u16 |x, y| {\n"
                            "  let last = reduce(init=0.0, 0..<3) |_, _| { draw() }\n"
                            "  u16([rand(), rand(), earlier(x, y), last] * 65536.0)\n"
                            "}\n";

enum {
    NOISE_SIDE = 128,
    NOISE_PIXELS = NOISE_SIDE * NOISE_SIDE
};

/* Pearson's chi-squared for the pairs of a channel of @a, and a channel of @b @shift pixels on, in
 * 8 x 8 bins. Independent, even draws give 63 on average, and over 150 once in 10^8 times. */
static double unevenness(const KlImage *a, int a_channel, const KlImage *b, int b_channel,
                         int shift)
{
    const guint16 *first = (guint16 *)a->pixels.data, *second = (guint16 *)b->pixels.data;
    double bins[64] = { 0 }, sum = 0, expected = NOISE_PIXELS / 64.0;

    for (int i = 0; i < NOISE_PIXELS; i++) {
        int j = (i + shift) % NOISE_PIXELS;

        bins[(first[4 * i + a_channel] >> 13) * 8 + (second[4 * j + b_channel] >> 13)]++;
    }
    for (int i = 0; i < 64; i++)
        sum += pow(bins[i] - expected, 2) / expected;
    return sum;
}

static void test_rand(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(noise);
    g_autoptr(KlImage) image =
        test_random_image((KlSize){ NOISE_SIDE, NOISE_SIDE }, KL_FORMAT_ALPHA16);
    g_autoptr(KlImage) result = test_mfg_apply(test_device(backend), filter, image, "seed=7");
    g_autoptr(KlImage) reseeded = test_mfg_apply(test_device(backend), filter, image, "seed=8");
    g_autoptr(KlImage) reference = test_mfg_run(test_reference(), noise, image, "seed=7");

    g_assert_cmpint(filter->n_params, ==, 1);
    g_assert_cmpstr(filter->params[0].label, ==, "Seed");
    g_assert_cmpint(filter->params[0].type, ==, KL_PARAM_INTEGER);
    test_mfg_assert_same(result, reference, "the same seed");
    for (int i = 0; i < 16; i++) {
        int a = i / 4, b = i % 4;

        if (a != b)
            g_assert_cmpfloat(unevenness(result, a, result, b, 0), <, 150);
        g_assert_cmpfloat(unevenness(result, a, result, b, 1), <, 150);
        g_assert_cmpfloat(unevenness(result, a, result, b, NOISE_SIDE), <, 150);
        g_assert_cmpfloat(unevenness(result, a, reseeded, b, 0), <, 150);
        g_assert_cmpfloat(unevenness(result, a, reseeded, b, 1), <, 150);
    }
}

/* Coordinates, extents and draws are those of the whole image, however it is cut. */
static void test_tiles(const TestBackend *backend, const void *hint)
{
    static const char program[] =
        "@param_i32 reach(SLIDER, min=1, max=9, init=3)\n"
        "let source = sampler<input_u8>(address=.ClampToEdge)\n"
        "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
        "def across |x, y| { source(x - reach, y).x + source(x + reach, y).y + u8(rand() * 9.0) }\n"
        "let rows = sampler<across>(address=.ClampToBorderValue, border_value=u8(3))\n"
        "def result_u8 |x, y| {\n"
        "  u8[rows(x, y - reach) + rows(x, y + reach), rand() * 256.0,\n"
        "     to_ncoord([x, y]).y * 255.0, x + input_u8.extent(1)]\n"
        "}\n";
    g_autoptr(GError) error = NULL;
    g_autofree char *text = g_strconcat(hint, program, NULL);
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, NULL);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 211, 157 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) whole = test_mfg_apply(test_device(backend), filter, image, NULL);
    g_autoptr(KlDevice) small = test_limited_device(
        backend, (KlDeviceLimits){ .max_buffer_bytes = 100000, .launch_pixels = 3000 });
    g_autoptr(KlImage) tiled = test_mfg_apply(small, filter, image, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
    guint8 memory[39 * 21 * 4];
    KlPixels part = { memory, { 71, 53, 39, 21 }, KL_FORMAT_ALPHA8 };

    g_assert_false(test_outline(filter).reads_all);
    test_mfg_assert_same(tiled, whole, "in tiles");
    kl_pipeline_render(pipeline, recipe, &part, NULL, NULL, &error);
    g_assert_no_error(error);
    test_assert_close(&part, &whole->pixels, 0, "a part");
}

static void test_shown_tensor(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new(
        "test.mfg", "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
                    "def inverse |x, y| { u8[*255 - input_u8(x, y).xyz, 255] }\n"
                    "@bounds(4) def weights |i| { f32(i * i32(inverse(i, 0).x)) }\n"
                    "@print_expr(weights(0))\n"
                    "def result_u8 |x, y| { inverse(x, y) * i32(weights(0)) }\n");
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 5, 3 }, KL_FORMAT_OPAQUE8, (int[]){ 10, 20, 30, 255 });
    g_autoptr(KlImage) expected =
        test_flat_image((KlSize){ 5, 3 }, KL_FORMAT_OPAQUE8, (int[]){ 245, 235, 225, 255 });

    source->packaged = TRUE;

    g_autoptr(KlFilterRef) whole = test_mfg_compile_source(source);
    g_autoptr(KlFilterRef) filter = kl_script_show_tensor(whole, "inverse");
    g_autoptr(KlImage) shown = test_mfg_apply(test_device(backend), filter, image, NULL);

    g_assert_cmpstrv(kl_script_tensor_names(filter),
                     ((const char *[]){ "inverse", "weights", NULL }));
    test_mfg_assert_same(shown, expected, "inverse");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/describe/widgets", test_widgets);
    g_test_add_func("/describe/title", test_title);
    g_test_add_func("/describe/strings", test_strings);
    test_add_for_backends("tiny", "depths", TRUE, test_depths, NULL);
    test_add_for_backends("tiny", "shown-tensor", TRUE, test_shown_tensor, NULL);
    test_add_for_backends("run", "two-pass-blur", TRUE, test_two_pass_blur, NULL);
    test_add_for_backends("run", "rand", TRUE, test_rand, NULL);
    test_add_for_backends("tiles", "halo", TRUE, test_tiles, "# kernlens: halo=reach\n");
    test_add_for_backends("tiles", "no-hint", TRUE, test_tiles, "");
    return g_test_run();
}
