/* An MFG filter on the reference, against the .cl filter that is made from it. */
#include "base/error.h"
#include "mfg-generate.h"
#include "mfg-support.h"
#include "recipe/registry.h"
#include "scripts/mfg/mfg-to-cl.h"
#include "settings.h"

#define RESULT(body) "def result_u8 |x, y| {\n" body "\n}\n"

/* Of the bundled filters, the quick tests run one in so many. */
#define SAMPLED 10

/* With no warning: nothing in it is left to a guess. */
static const KlFilter *convert(const KlFilter *filter)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_mfg_to_cl(filter, &error);
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

    if (!source)
        g_error("%s\n%s", filter->source->text, error->message);

    const KlFilter *converted = kl_script_compile(source, diagnostics);

    if (diagnostics->len > 0)
        g_error("%s\n%s", source->text, kl_diagnostics_format(diagnostics, "", source->text));
    return converted;
}

static KlImage *render(KlDevice *device, const KlStep *step, KlImage *image)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(GError) error = NULL;
    KlImage *result = kl_image_new(image->pixels.rect.width, image->pixels.rect.height,
                                   image->pixels.format, NULL);

    kl_recipe_append(recipe, step);
    if (!kl_pipeline_render(pipeline, recipe, &result->pixels, NULL, NULL, &error))
        g_error("%s\n%s", step->filter->source->text, error->message);
    return result;
}

/* The parameters are in the same order, though some may have had to take another name. */
static void compare(const TestBackend *backend, const KlStep *step, KlFormat format, int levels)
{
    g_autoptr(KlFilterRef) converted = convert(step->filter);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 53, 38 }, format);
    g_autofree char *settings = kl_step_format(step);
    g_autofree char *context =
        g_strconcat(step->filter->source->text, converted->source->text, settings, NULL);
    KlStep twin = kl_step_new(converted);

    memcpy(twin.values, step->values, step->filter->n_params * sizeof(KlValue));

    g_autoptr(KlImage) expected = render(test_reference(), step, image);
    g_autoptr(KlImage) actual = render(test_device(backend), &twin, image);

    test_assert_close(&actual->pixels, &expected->pixels, levels, context);
}

static gboolean is_mfg(const KlFilter *filter)
{
    return filter->source && filter->source->language == KL_LANGUAGE_MFG;
}

static void test_bundled_params(void)
{
    int count = 0;

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        g_autoptr(KlFilterRef) converted = is_mfg(*filter) ? convert(*filter) : NULL;

        for (int p = 0; converted && p < (*filter)->n_params; p++) {
            const KlParam *old = &(*filter)->params[p];
            const KlParam *new = &converted->params[p];

            g_assert_cmpstr(new->id, ==, old->id);
            g_assert_cmpstr(new->label, ==, old->label);
            g_assert_cmpint(new->type, ==, old->type);
            g_assert_cmpint(new->unit == KL_UNIT_PIXELS, ==, old->unit == KL_UNIT_PIXELS);
            g_assert_cmpmem(&new->valid, sizeof new->valid, &old->valid, sizeof old->valid);
            g_assert_cmpmem(new->initial, sizeof new->initial, old->initial, sizeof old->initial);
        }
        count += converted != NULL;
    }
    g_assert_cmpint(count, >, 30);
}

static void test_bundled(const TestBackend *backend, const void *data)
{
    int turn = g_test_rand_int_range(0, SAMPLED);

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        if (!is_mfg(*filter) || (turn++ % SAMPLED != 0 && !test_is_slow()))
            continue;

        KlStep usual = test_usual_step(*filter);
        KlStep random = test_random_step(*filter);

        compare(backend, &usual, KL_FORMAT_ALPHA8, 1);
        compare(backend, &random, KL_FORMAT_ALPHA8, 1);
        if (!strstr((*filter)->source->text, "_u8"))
            compare(backend, &random, KL_FORMAT_ALPHA16, 257);
    }
}

static void test_random(const TestBackend *backend, const void *data)
{
    for (int i = 0; i < (test_is_slow() ? 90 : 3); i++) {
        g_autofree char *text = test_mfg_generate(i % 3);
        g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
        KlStep step = test_random_step(filter);
        gboolean is_exact = i % 3 != TEST_MFG_ROUNDED_FLOATS && !strstr(text, "result_u16");

        compare(backend, &step, KL_FORMAT_ALPHA8, !is_exact);
    }
}

/* Names that C has taken, or that the text itself would use; and texts that could end a comment. */
static const char awkward[] =
    "@title \"a\\\\\"\n"
    "@param_i32 width(SLIDER, label=\"?\?/\", min=1, max=9, init=2)\n"
    "@param_i32 half(SLIDER, min=1, max=9, init=3)\n"
    "@param_i32 W(SLIDER, min=4, max=4)\n"
    "@param_f32 w(SLIDER, min=-2.0, max=2.0, init=0.5)\n"
    "@param_i32 x(DROPDOWN, items=[\"a|b c\", \"縦\", \"縦\", \"=\"])\n"
    "@param_i32 one(DROPDOWN, items=[\"Only\"])\n"
    "@param_i32 M_PI(CHECKBOX, init=1)\n"
    "@param_f32 unused(DIRECTION, init=4.0)\n"
    "def constant by [[1, -2], [3, 4]]\n"
    "@bounds(input_u8.extent(0) / width + half, x + 1)\n"
    "def input |i, j| { [input_u8(i, j).x, f32(i) * w, i - j] }\n"
    "@bounds(W) def result |i| { [i, 2, 3, 4, f32(i), i * i] }\n"
    "let [kernel, float4] = input.sum |i, j, e| { [i32(e.x) & 3, f32(e.z)] }\n"
    "@print_expr(kernel)\n"
    "def result_u8 |a, b| {\n"
    "  let [pixel, t, int] = input(a, b)\n"
    "  let [r0, r1, r2, r3, r4, r5] = result(a & 7)\n"
    "  let nearest = constant(a & 1, b & 1) * M_PI + one\n"
    "  u8[i32(pixel) + nearest, i32(t) + int + r5, kernel + i32(float4 + r4), 255 - r0]\n"
    "}\n";

/* Sizes that no bind line can say exactly. */
static const char sizes[] =
    "@param_f32 cell(SLIDER, min=0.7, max=9.0, init=2.5)\n"
    "@param_i32 big(CHECKBOX)\n"
    "let grid = i32(ceil(input_u8.extentf() / cell))\n"
    "@bounds(grid.x, ifel(big, grid.y, 3)) def cells |i, j| { input_u8(i, j).xy }\n"
    "@bounds(i32(input_u8(1, 1).x) + 1) def ramp |i| { i * 7 }\n"
    "@bounds(i32(input_u8.extentf(0) * 0.3) - 2, input_u8.extent(1) >> 1) def part |i, j| { i + j "
    "}\n"
    "let edge = sampler<cells>(address=.ClampToEdge)\n" RESULT(
        "u8[*edge(x * 2, y * 2), ramp(x * y) + part(x, y) + part.extent(0), 255]");

static const char layers[] = RESULT("let below = f32(input_u8[-1](x + 1, y))\n"
                                    "let above = f32(input_u16[2](x, y)) / 257.0\n"
                                    "u8(below * fore_color() * 0.5 + above * back_color() * 0.5)");

/* A .cl filter that says nothing of its result is opaque if it leaves alpha at zero. */
static const char nothing[] = RESULT("u8[0, 0, 0, 0]");

static void test_program(const TestBackend *backend, const void *text)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    KlStep steps[] = { kl_step_new(filter), test_random_step(filter), test_random_step(filter) };

    for (guint i = 0; i < G_N_ELEMENTS(steps); i++)
        compare(backend, &steps[i], KL_FORMAT_ALPHA8, text == layers);
}

static void test_loaded(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) tile = test_random_image((KlSize){ 7, 5 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlFilterSource) source = kl_filter_source_new(
        "test.mfg",
        "def tile by load(\"a tile.png\")\n"
        "@bounds(tile.extent(0) * 2, tile.extent(1)) def wide |i, j| { tile(i / 2, j) }\n" RESULT(
            "wide(x % wide.extent(0), y % tile.extent(1))"));

    source->packaged = TRUE;
    g_hash_table_insert(source->files, g_strdup("a tile.png"), test_encode(tile, &kl_codec_png));

    g_autoptr(KlFilterRef) filter = test_mfg_compile_source(source);
    KlStep step = kl_step_new(filter);

    compare(backend, &step, KL_FORMAT_ALPHA8, 0);
}

static void assert_refused(const char *text, const char *words)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    g_autoptr(GError) error = NULL;

    g_assert_null(kl_mfg_to_cl(filter, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_PROGRAM);
    test_assert_contains(error->message, words);
}

static void test_refusals(void)
{
    g_autoptr(GString) chain = g_string_new("@bounds(4) def t0 |i| { i }\n");

    for (int i = 1; i <= 70; i++)
        g_string_append_printf(chain, "@bounds(4) def t%d |i| { t%d(i) + 1 }\n", i, i - 1);
    assert_refused(g_string_append(chain, RESULT("u8(vec4(t70(x)))"))->str, "64");
    assert_refused("let n = input_u8.sum |x, y, c| { i32(c.x) }\n"
                   "@bounds(n) def wild |i| { i }\n" RESULT("u8(vec4(wild(x)))"),
                   "“wild” cannot be foreseen");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/to-cl/params", test_bundled_params);
    g_test_add_func("/to-cl/refusals", test_refusals);
    test_add_for_opencl("to-cl", "awkward", test_program, awkward);
    test_add_for_opencl("to-cl", "sizes", test_program, sizes);
    test_add_for_opencl("to-cl", "layers", test_program, layers);
    test_add_for_opencl("to-cl", "nothing", test_program, nothing);
    test_add_for_opencl("to-cl", "loaded", test_loaded, NULL);
    test_add_for_opencl("to-cl", "bundled", test_bundled, NULL);
    test_add_for_opencl("to-cl", "random", test_random, NULL);
    return g_test_run();
}
