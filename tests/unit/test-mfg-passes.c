/* That each pass does its work. That it does no harm is for test-mfg-random.c. */
#include "mfg-support.h"

#include "scripts/mfg/mfg-filter.h"

#define HEAD                                                                                       \
    "@param_i32 r(SLIDER, min=1, max=100, init=4)\n"                                               \
    "let s = sampler<input_u8>(address=.ClampToEdge)\n"                                            \
    "let [W, H] = input_u8.extent()\n"                                                             \
    "fn at |p: i32v2| { i32(s(*p).y) }\n"                                                          \
    "def weights by [1, 2, 3, 2, 1]\n"

/* The program whose result has the green @formula, as text, after the pass @last. */
static char *print_after(const char *items, const char *formula, const char *last, KlTarget target)
{
    g_autofree char *text =
        g_strdup_printf(HEAD "%s\ndef result_u8 |x, y| { u8[0, %s, 0, 255] }", items, formula);
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    g_autoptr(KlArena) arena = kl_arena_new();
    KlPassOptions options = { target, 8, TRUE, TRUE, .last_pass = last, .unfinished = TRUE };

    return kl_program_print(kl_mfg_optimise(kl_mfg_filter_program(filter), &options, arena));
}

static int count(const char *text, const char *words)
{
    int found = 0;

    for (const char *at = text; (at = strstr(at, words)); at++)
        found++;
    return found;
}

static void test_windows(void)
{
    static const struct {
        const char *formula;
        int slides, loops;
    } cases[] = {
        { "rsum(0..<2 * r + 1) |i| { at([x + i - r, y]) }", 1, 0 },
        { "rsum(-r..<r) |i| { at([x, r + y - i]) }", 1, 0 },
        { "rsum(0..<r) |i| { at([2 * (x + i) - x - i, y]) }", 1, 0 },
        { "rsum(0..<r) |i| { at([(x + i) / 2, y]) }", 1, 0 },
        { "rsum(0..<r) |i| { at([y, x + i]) }", 1, 0 },
        { "rsum(0..<31) |i| { at([x + i, y]) }", 1, 0 },
        { "rsum(x - r..<x + r + 1) |i| { at([i, y]) }", 1, 0 },
        { "rsum(max(x - r, 0)..<min(x + r + 1, W)) |i| { at([i, y]) }", 1, 0 },
        { "rsum(clamp(y - r, 0, H - 1)..<clamp(y + r, 0, H - 1) + 1) |j| { at([x, j]) }", 1, 0 },
        { "rsum(-r..<r) |i| { i32(input_u8(clamp(x + i, 0, W - 1), y).x) }", 1, 0 },
        { "rsum(-r..<r) |i| { ifel(input_u8.is_inside(x + i, y), sin(f32(at([x + i, y]))), 0.0) }",
          1, 0 },
        { "rsum(-r..<r, -r..<r) |i, j| { at([x, y] + [i, j]) }", 2, 0 },
        { "rsum(-r..<r) |i| { rsum(-r..<r) |j| { at([x + i, y + j]) } / r }", 2, 0 },
        { "reduce(init=0, -r..<r, -r..<r) |i, j, a| { max(at([x + i, y + j]), a) }", 2, 0 },
        { "reduce(init=9.0, -r..<r) |i, a| { let v = f32(at([x + i, y]))\n ifel(v < a, v, a) }", 1,
          0 },
        { "reduce(init=x, 0..<r) |i, a| { ifel(x + i < W, a + at([x + i, y]) - 1, a) }", 1, 0 },
        { "dot(f32(reduce(init=[0, 0], 0..<r) |i, a| { [a.x + at([x + i, y]), max(a.y, at([x + i, "
          "y]))] }),"
          " [1.0, 1.0])",
          2, 0 },
        { "reduce(init=0, -r..<r) |j, a| { reduce(init=a, -r..<r) |i, b| { b + at([x + i, y + j]) "
          "} }",
          2, 0 },
        { "reduce(init=0, -r..<r) |i, a| { a || at([x + i, y]) > 9 }", 1, 0 },
        { "reduce(init=0, -r..<r) |i, a| { ifel(at([x + i, y]) > 9, 255, a) }", 1, 0 },
        { "reduce(init=0u, -r..<r) |i, a| { max(a, u32(at([x + i, y]))) }", 1, 0 },
        { "rsum(0..<r) |i| { at([x - i, y]) + at([x, y + i]) }", 2, 0 },
        { "rsum(0..<r, 0..<r) |i, j| { (at([x, y]) - at([x + i, y + j])) * y }", 2, 0 },
        { "rsum(0..<r) |i| { ifel(r & 1, at([x + i, y]), at([x, y + i])) }", 2, 0 },
        { "rsum(0..<r) |i| { at([i32(f32(x) + f32(i)), y]) }", 1, 0 },
        { "reduce(init=999, 0..<2) |q, a| { min(a, rsum(0..<r) |i| { at([x + i - q * r, y]) }) }",
          2, 0 },
        { "rsum(0..<r) |i| { at([x + i, y]) * r / (x + 1) }", 0, 1 },
        { "rsum(0..<r) |i| { at([x + i, y]) * i }", 0, 1 },
        { "ifel(x == 5, rsum(0..<r) |i| { reduce(init=at([x + i, y]), 0..<999) |_, a| { a * a } }, "
          "0)",
          0, 2 },
        { "rsum(0..<r) |i| { abs(at([x + i, y]) - at([x, y])) }", 0, 1 },
        { "rsum(0..<r) |i| { at([x + 2 * i, y]) }", 0, 1 },
        { "rsum(0..<r) |i| { at([x + i, y + i]) }", 0, 1 },
        { "reduce(init=0, 0..<r) |i, a| { a / 2 + at([x + i, y]) }", 0, 1 },
        { "rsum(0..<r, 0..<r) |i, j| { at([x + i, y + j]) * weights(i + j) }", 0, 2 },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = print_after("", cases[i].formula, "windows", KL_TARGET_HOST);

        if (count(text, "  slide ") != cases[i].slides ||
            count(text, "= loop ") != cases[i].loops) {
            g_test_message("%s\n%s", cases[i].formula, text);
            g_test_fail();
        }
    }
}

static void test_each_pass(void)
{
    static const struct {
        const char *pass, *items, *formula;
        const char *words;
        int before, after; /* how often they are in the text */
    } cases[] = {
        { "pixels", "", "input_u16(x, y).w", "input(", 1, 0 },
        { "reductions", "", "reduce(init=0, 0..<r) |i, a| { min(a, at([i, y])) }", "by min", 0, 1 },
        { "ranges", "", "min(at([x, y]), 300)", "min", 1, 0 },
        { "ranges", "", "input_u8(clamp(x + 1, 0, W - 1), y).x", "running on", 1, 0 },
        { "loops", "", "rsum(x..<x + r) |i| { at([i, y]) * i }", "loop 0..<$r", 0, 1 },
        { "invariants", "", "rsum(0..<r) |i| { at([x, y]) }", "loop", 1, 0 },
        { "invariants", "", "rsum(0..<r) |i| { i * i } + x", "setup", 0, 1 },
        { "taps", "", "rsum(0..<r) |i| { f32(at([x + i, y])) * f32(i) }", "endless", 0, 1 },
        { "unroll", "", "weights.sum |i, w| { at([x + i, y]) * w }", "weights(", 1, 0 },
        { "tables", "", "to_lbgra(s(x, y)).y * 255.0", "_table3, 256", 0, 1 },
        { "tables", "", "rsum(0..<r) |i| { exp(f32(-i)) * f32(at([x + i, y])) }",
          "tensor result_u8_table", 0, 1 },
        { "unused", "@bounds(W, H) def t |x, y| { [x, y * y] }", "t(x, y).x", "mul", 1, 0 },
        { "storage", "@bounds(W, H) def t |x, y| { rsum(0..<r) |i| { at([x + i, y]) } / r }",
          "t(x, y)", "$height: i32:8", 0, 1 },
        { "storage", "@bounds(W, H) def t |x, y| { at([x, y]) - at([y, x]) }", "t(x, y)", "i32:16",
          0, 1 },
        { "arithmetic", "", "at([x, y]) / r", "= div ", 1, 0 },
        { "uniforms", "", "f32(x) * sin(f32(r))", "setup", 0, 1 },
        { "fusion", "", "rsum(0..<r) |i| { at([x + i, y]) }", "fused", 0, 2 },
        { "addresses", "", "at([x + 1, y])", "interior", 0, 1 },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        KlTarget target = g_str_equal(cases[i].pass, "fusion") ? KL_TARGET_OPENCL : KL_TARGET_HOST;
        int pass = 0;

        while (!g_str_equal(kl_pass_name(pass), cases[i].pass))
            pass++;

        g_autofree char *before =
            print_after(cases[i].items, cases[i].formula, kl_pass_name(pass - 1), target);
        g_autofree char *after =
            print_after(cases[i].items, cases[i].formula, cases[i].pass, target);

        if (count(before, cases[i].words) != cases[i].before ||
            count(after, cases[i].words) != cases[i].after) {
            g_test_message("%s, for “%s”:\n%s\nbecame\n%s", cases[i].pass, cases[i].words, before,
                           after);
            g_test_fail();
        }
    }
}

/* Sorting nine takes 26 comparisons, each a min and a max. The least alone needs eight of the
 * former. */
static void test_sort_becomes_network(void)
{
    g_autofree char *text = print_after("@bounds(W, H) def t |x, y| {\n"
                                        "  @bounds(9) def near |k| { at([x + k % 3, y + k / 3]) }\n"
                                        "  mut! trans<near>.sort!(dim=0)\n"
                                        "  near(0) }",
                                        "t(x, y)", "unroll", KL_TARGET_HOST);

    g_assert_cmpint(count(text, "array") + count(text, "loop") + count(text, "= max "), ==, 0);
    g_assert_cmpint(count(text, "= min "), ==, 8);
}

static void test_report(void)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(
        HEAD "@bounds(W, H) def rows |x, y| { rsum(-r..<r + 1) |rx| { at([x + rx, y]) } }\n"
             "@bounds(W, H) def idle |x, y| { x }\n"
             "def result_u8 |x, y| { u8(vec4(rsum(-r..<r + 1) |ry| { rows(x, clamp(y + ry, 0, H - "
             "1)) * ry })) }");
    g_autofree char *report = kl_script_explain(filter);

    test_assert_contains(report, "\nrows\n    The sum over rx slides");
    test_assert_contains(report, "kept in a ring of 16 rows");
    test_assert_contains(report, "\nidle\n    Nothing needs");
    test_assert_contains(report,
                         "The loop over ry cannot slide: a term depends on the counter itself");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/windows", test_windows);
    g_test_add_func("/each-pass", test_each_pass);
    g_test_add_func("/sort", test_sort_becomes_network);
    g_test_add_func("/report", test_report);
    return g_test_run();
}
