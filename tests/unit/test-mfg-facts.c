/* What the compiler works out of a filter that has no hints, and what it makes of those that it
 * has. */
#include "mfg-support.h"

#include "mfg/backends/bundle.h"
#include "render/graph.h"

#define HEAD                                                                                       \
    "@param_i32 r(SLIDER, min=1, max=50, init=4)\n"                                                \
    "@param_f32 gain(SLIDER, min=0.0, max=2.0, init=1.0)\n"                                        \
    "let s = sampler<input_u8>(address=.ClampToEdge)\n"                                            \
    "let [W, H] = input_u8.extent()\n"
#define RESULT(formula) "def result_u8 |x, y| { " formula " }\n"
#define MEAN "u8(rsum(-r..<r + 1) |i| { i32(s(x + i, y)) } / (2 * r + 1))"

static const KlFilter *compile(const char *text, KlDiagnostics *diagnostics)
{
    g_autofree char *whole = g_strconcat(HEAD, text, NULL);
    g_autoptr(KlFilterSource) source = kl_filter_source_new("test.mfg", whole);
    g_autoptr(KlDiagnostics) ignored = kl_diagnostics_new();
    const KlFilter *filter = kl_script_compile(source, diagnostics ? diagnostics : ignored);

    if (!filter)
        g_error("%s", text);
    return filter;
}

static void assert_needs(const char *text, KlRect area, KlRect expected)
{
    g_autoptr(KlFilterRef) filter = compile(text, NULL);
    KlStep step = kl_step_new(filter);
    KlJob job = { filter, NULL, step.values, { 1000, 800 }, { 1000, 800 }, .area = area };
    KlRect rect = kl_job_plan(&job).region;

    if (memcmp(&rect, &expected, sizeof rect) != 0)
        g_test_fail_printf("%s needs %d x %d at (%d, %d)", text, rect.width, rect.height, rect.x,
                           rect.y);
}

static void test_regions(void)
{
    static const KlRect area = { 100, 200, 10, 20 };
    static const struct {
        const char *text;
        KlRect needed;
    } cases[] = {
        { RESULT("input_u8(x, y)"), { 100, 200, 10, 20 } },
        { RESULT(MEAN), { 96, 200, 18, 20 } },
        { RESULT("s(x + 7, H - 1 - y)"), { 107, 580, 10, 20 } },
        { RESULT("s(x / 2, y * 2)"), { 50, 400, 5, 39 } },
        { RESULT("s(x + i32(s(x, y).x) / 16, y)"), { 100, 200, 25, 20 } },
        { "def d by [-3, 0, 9]\n" RESULT("u8(d.sum |_, o| { i32(s(x, y + o)) })"),
          { 100, 197, 10, 32 } },
        { "@bounds(W, H) def t |x, y| { " MEAN " }\n" RESULT("t(x, y - r) + t(x, y + r)"),
          { 96, 196, 18, 28 } },
        { RESULT("ifel(r > 10, u8(rsum(0..<W) |i| { i32(s(i, y)) }), s(x, y))"),
          { 100, 200, 10, 20 } },
        { "let unused = input_u8.sum |_, _, c| { i32(c.x) }\n" RESULT("s(x, y)"),
          { 100, 200, 10, 20 } },
        { "let all = input_u8.sum |_, _, c| { i32(c) }\n" RESULT("u8(all)"), { 0, 0, 1000, 800 } },
        /* Past the start of a row lies the end of the one before. */
        { RESULT("input_u8(x - 105, y)"), { 0, 199, 1000, 21 } },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_needs(cases[i].text, area, cases[i].needed);
}

static void test_alpha(void)
{
    static const struct {
        const char *text;
        gboolean kept;
    } cases[] = {
        { RESULT("u8[1, 2, 3, 255]"), TRUE },
        { RESULT("to_ncolor(s(x, y)) * [gain, gain, gain, 1.0] |> to_u8color(...)"), TRUE },
        { RESULT(MEAN), TRUE },
        { RESULT("reduce(init=u8(vec4(0)), -r..<r + 1) |i, most| { max(most, s(x, y + i)) }"),
          TRUE },
        { RESULT("to_u8color(rsum(0..<r) |i| { to_ncolor(s(x + i, y)) } / f32(r))"), TRUE },
        { RESULT("u8(rsum(-r..<r + 1) |i| { i32(s(x + i, y)) } / (2 * r + 1 + (r == 37)))"),
          FALSE },
        { RESULT("to_u8color(to_ncolor(s(x, y)) * gain)"), FALSE },
        { "let n = i32(gain * 40.0) + 1\n" RESULT("u8(rsum(0..<n) |i| { i32(s(x + i, y)) } / n)"),
          TRUE },
        { RESULT("s(x, y).xyzx"), FALSE },
        { "let b = sampler<input_u8>(address=.ClampToBorderValue, "
          "border_value=u8(vec4(0)))\n" RESULT("b(x + 1, y)"),
          FALSE },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlFilterRef) filter = compile(cases[i].text, NULL);

        if (test_adds_alpha(filter) == cases[i].kept)
            g_test_fail_printf("%s", cases[i].text);
    }
}

static void test_lengths(void)
{
    static const struct {
        const char *text;
        gboolean drafts, r_is_length;
    } cases[] = {
        { RESULT(MEAN), TRUE, TRUE },
        { RESULT("u8(f32(" MEAN ") * gain)"), TRUE, TRUE },
        { RESULT("s(x - r, y)"), TRUE, TRUE },
        { RESULT("u8((rsum(x - r..<x + r + 1) |i| { i32(s(i, y)) } + r) / (2 * r + 1))"), TRUE,
          TRUE },
        { RESULT("u8(f32(s(x, y)) * to_ncoord([x, y]).x)"), TRUE, FALSE },
        { RESULT("s(x, y) + r"), TRUE, FALSE },
        { RESULT("s(x - r, y) + r"), FALSE, FALSE },
        { RESULT("s(x - r * r, y)"), FALSE, FALSE },
        { RESULT("s(x - W * r / 1000, y)"), TRUE, FALSE },
        { RESULT("ifel(r == 0, s(x, y), " MEAN ")"), TRUE, TRUE },
        { RESULT("ifel(x > W / 2, " MEAN ", s(x, y))"), TRUE, TRUE },
        { "@param_i32 on(CHECKBOX)\n" RESULT("ifel(on, " MEAN ", s(x, y))"), TRUE, TRUE },
        { "@param_i32 down(SLIDER, max=99, init=70)\n" RESULT("s(x + r, y + down)"), TRUE, TRUE },
        { RESULT("u8(rsum(-r..<r) |i| { f32(s(x + i, y)) * 0.02 })"), FALSE, FALSE },
        { RESULT("s(x + i32(f32(r) * sin(f32(y) / 9.0)), y)"), FALSE, FALSE },
        { RESULT("s(x - 60, y)"), FALSE, FALSE },
        { RESULT("s(x - r, y) * (y / 3 % 2)"), FALSE, FALSE },
        { "# kernlens: pixels=r\n" RESULT("s(x, y) * (y / r % 2)"), TRUE, TRUE },
        { "# kernlens: halo=all\n" RESULT("s(x, y) * (x % 2)"), TRUE, FALSE },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlFilterRef) filter = compile(cases[i].text, NULL);

        if (test_has_drafts(filter) != cases[i].drafts || filter->params[1].unit != KL_UNIT_NONE ||
            (filter->params[0].unit == KL_UNIT_PIXELS) != cases[i].r_is_length)
            g_test_fail_printf("%s", cases[i].text);
    }
}

/* An offset that nothing bounds: only the author can know it. */
#define UNKNOWABLE RESULT("s(x + i32(tan(f32(s(x, y).x))), y)")

static void test_hints(void)
{
    static const struct {
        const char *text, *warning;
    } cases[] = {
        { "# kernlens: halo=r alpha=kept\n" RESULT(MEAN), NULL },
        { "# kernlens: halo=3\n" UNKNOWABLE, NULL },
        { "# kernlens: halo=4\n" RESULT(MEAN), "reads farther" },
        { "# kernlens: halo=0\n" RESULT("input_u8(x, H - 1 - y)"), "reads farther" },
        { "# kernlens: alpha=kept\n" RESULT("s(x, y).xyzx"), "transparent" },
        { "# kernlens: alpha=kept\n" RESULT("ifel(x < W / 3, u8(vec4(0)), s(x, y))"),
          "transparent" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) filter = compile(cases[i].text, diagnostics);

        g_assert_cmpint(diagnostics->len, ==, cases[i].warning != NULL);
        if (!cases[i].warning)
            continue;
        test_assert_contains(g_array_index(diagnostics, KlDiagnostic, 0).message, cases[i].warning);
        g_assert_cmpint(test_adds_alpha(filter), ==, *cases[i].warning == 't');
    }
    assert_needs("# kernlens: halo=3\n" UNKNOWABLE, (KlRect){ 50, 9, 1, 1 },
                 (KlRect){ 47, 9, 7, 1 });
    assert_needs(UNKNOWABLE, (KlRect){ 50, 9, 1, 1 }, (KlRect){ 0, 9, 1000, 1 });
    assert_needs("# kernlens: halo=99\n" RESULT(MEAN), (KlRect){ 50, 9, 1, 1 },
                 (KlRect){ 46, 9, 9, 1 });
}

/* A user's copy is weighed in full, where the bundled one relies on the build. */
static void test_bundled(void)
{
    static const char *const adding_alpha[] = { "color-to-alpha", "erase", "fill", "snap", NULL };

    for (const KlBundledFilter *bundled = kl_bundled_filters; bundled->id; bundled++) {
        const KlFilter *ours = kl_filter_bundled(bundled->id);
        g_autoptr(KlFilterSource) source = kl_filter_source_new("copy.mfg", bundled->text);
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) copy = kl_script_compile(source, diagnostics);

        g_assert_cmpint(diagnostics->len, ==, 0);
        g_assert_true(test_has_drafts(ours) && test_has_drafts(copy));
        g_assert_cmpint(test_adds_alpha(ours), ==, g_strv_contains(adding_alpha, bundled->id));
        g_assert_cmpint(test_adds_alpha(copy), ==, test_adds_alpha(ours));
        g_assert_cmpint(test_outline(ours).reads_all, ==, test_outline(copy).reads_all);
        for (int p = 0; p < ours->n_params; p++)
            g_assert_cmpint(ours->params[p].unit, ==, copy->params[p].unit);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/regions", test_regions);
    g_test_add_func("/alpha", test_alpha);
    g_test_add_func("/lengths", test_lengths);
    g_test_add_func("/hints", test_hints);
    g_test_add_func("/bundled", test_bundled);
    return g_test_run();
}
