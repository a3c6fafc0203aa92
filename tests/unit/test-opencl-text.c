/* What is read from the text of a .cl filter with no driver: passes, sliders, hints and errors. */
#include "base/error.h"
#include "scripts/opencl/cl-script.h"
#include "support.h"

#define ARGS "global const uchar4 *s, global uchar4 *d, int w, int h"
#define KERNEL(name) "kernel void " name "(" ARGS ") {}\n"
#define WITH_RADIUS "// param r: int 1..50 = 5\nkernel void k(" ARGS ", int r) {}\n"

static const KlFilter *compile(const char *text, KlDiagnostics *diagnostics)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("folder/My.Filter.CL", text);

    return kl_script_compile(source, diagnostics);
}

static const KlFilter *compile_cleanly(const char *text)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    const KlFilter *filter = compile(text, diagnostics);
    g_autofree char *report = kl_diagnostics_format(diagnostics, "", text);

    g_assert_cmpstr(report, ==, "");
    return filter;
}

/* Such as "blur:11 invert:00": for the source and the destination, 0 is packed RGB, 1 is RGBA in
 * bytes, and 3 is floats. */
static char *describe_passes(const KlFilter *filter)
{
    const KlClChain *chain = ((const KlClScript *)filter)->chains;
    GString *text = g_string_new(NULL);

    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        g_string_append_printf(text, "%s%s:", text->len ? " " : "", pass->kernel->name);
        for (int i = 0; i < 2; i++) {
            KlClLayout layout = pass->bindings[i].layout;

            g_string_append_c(text, layout.scalar == KL_CL_FLOAT    ? '3'
                                    : layout.channels == KL_CL_RGBA ? '1'
                                                                    : '0');
        }
    }
    return g_string_free(text, FALSE);
}

static const char *const spellings[][2] = {
    { KERNEL("b") KERNEL("a"), "b:11 a:11" },
    { "\xef\xbb\xbf// x\r\n__kernel\r\nvoid k(__global unsigned char*a,\r unsigned char __global*b,"
      "const unsigned int w,unsigned h)\r\n{}",
      "k:00" },
    { "kernel void k(const constant float4 *restrict s, volatile global uchar4 d[], uint w, "
      "long int h) {}",
      "k:31" },
    { "__attribute__((reqd_work_group_size(8, 8, 1))) kernel void a(" ARGS ") {}\n"
      "kernel __attribute__((vec_type_hint(int))) void b(" ARGS ") {}\n"
      "kernel void __attribute__((x(1))) c(" ARGS ") __attribute__((y)) {}",
      "a:11 b:11 c:11" },
    { "/* " KERNEL("a") "*/ // \\\n" KERNEL(
          "b") "constant char t[] = \"\\\" kernel\", q = '\"';\n"
               "kernel void late(" ARGS ");\nint my_kernel(int x) { return x; }\n" KERNEL("c")
                   KERNEL("late"),
      "c:11 late:11" },
    { "#if 0\nit's\n#if 1\n" KERNEL("a") "#else\n" KERNEL("b") "#endif\n#elif 2 > 1\n" KERNEL(
          "c") "#else\n" KERNEL("d") "#endif\n",
      "c:11" },
    { "#define N 3\n#if defined(N) && !defined M && N * 2 + 1 == 7 && -1 < 0 && (N << 1) % 4 == "
      "2\n" KERNEL("a") "#endif\n#undef N\n#ifndef N\n" KERNEL(
          "b") "#endif\n"
               "#if 1 ? 0 : 1 / 0\n" KERNEL("c") "#endif\n#ifdef cl_khr_fp64\n" KERNEL(
                   "d") "#endif",
      "a:11 b:11 d:11" },
    { "#define PIXEL float4\ntypedef PIXEL pixel;\ntypedef global unsigned char *bytes;\n"
      "kernel void a(global pixel *s, global PIXEL *d, int w, int h) {}\n"
      "kernel void b(bytes s, bytes d, int w, int h) {}",
      "a:33 b:00" },
    { "#define JOIN(a, b) a##b\n#define NAME(a) JOIN(blur_, a)\n#define Y y\n#define w w\n"
      "#define PASS(n, T, ...) \\\n kernel void NAME(n)(global T##4 *s, global T##4 *d, "
      "__VA_ARGS__) {}\n"
      "PASS(x, uchar, int w, int h)\nPASS(Y, float, int w, int h)",
      "blur_x:11 blur_y:33" },
};

static void test_spellings(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(KlFilterRef) filter = compile_cleanly(spellings[i][0]);
        g_autofree char *passes = describe_passes(filter);

        g_assert_cmpstr(passes, ==, spellings[i][1]);
    }
}

static void test_params(void)
{
    g_autoptr(KlFilterRef) filter =
        compile_cleanly("//param blur_radius:int -3..50=5\n"
                        "/*****\n * Softens. */\n"
                        "// param s: the picture\n"
                        "#if 0\n// param old: int 0..1 = 0\n#endif\n"
                        "kernel void a(" ARGS ", float blur_radius,\n"
                        "    double mix) //  PARAM mix  Float 0. .. 1.5e1f = .25  \"強さ\" \n{}");
    const KlParam *params = filter->params;

    g_assert_cmpstr(filter->id, ==, "folder/My.Filter.CL");
    g_assert_cmpstr(filter->title, ==, "My.Filter");
    g_assert_cmpstr(filter->summary, ==, "Softens.");
    g_assert_true(test_outline(filter).needs_opencl && test_adds_alpha(filter) &&
                  !test_has_drafts(filter));
    g_assert_cmpint(filter->n_params, ==, 2);
    g_assert_cmpstr(params[0].label, ==, "Blur radius");
    g_assert_cmpint(params[0].type, ==, KL_PARAM_INTEGER);
    g_assert_true(params[0].valid.min == -3 && params[0].slider.max == 50);
    g_assert_cmpfloat(params[0].initial[0], ==, 5);
    g_assert_cmpstr(params[1].label, ==, "強さ");
    g_assert_cmpint(params[1].type, ==, KL_PARAM_NUMBER);
    g_assert_true(params[1].valid.min == 0 && params[1].valid.max == 15);
    g_assert_cmpfloat(params[1].initial[0], ==, 0.25);
}

static const struct {
    const char *text, *place, *message;
} mistakes[] = {
    { "", "1:1: error", "no kernel" },
    { "kernel void k(void) {}", "1:13: warning", "No kernel writes a picture" },
    { "kernel k(" ARGS " {}", "1:65: error", "Expected" },
    { "typedef struct { int a; float b; } S;\nkernel void k(" ARGS ",\nS s) {}", "3:3: error",
      "Nothing can be given" },
    { "kernel void k(image3d_t volume) {}", "1:25: error", "Nothing can be given" },
    { "// param c: color = #ff0000\nkernel void k(" ARGS ",\nfloat c) {}", "3:7: error",
      "another kind" },
    { "// param c: color = reddish\n", "1:20: error", "reddish" },
    { "// param m: choice = a\n", "1:1: error", "lists its names" },
    { "// bind s: source pink\n" KERNEL("k"), "1:1: error", "“pink” makes no sense" },
    { "// bind s: width\n" KERNEL("k"), "1:1: error", "does not fit" },
    { "// bind w: width +\n" KERNEL("k"), "1:1: error", "Expected a formula" },
    { "// bind w: depth\n" KERNEL("k"), "1:1: error", "no parameter “depth”" },
    { "// bind k: group width\n" KERNEL("k"), "1:1: error", "whole numbers" },
    { "// bind k: fast\n" KERNEL("k"), "1:1: error", "“grid” or “group”" },
    { "// bind kernel: other\n" KERNEL("k"), "1:1: error", "name of a kernel" },
    { "// bind q: width\n" KERNEL("k"), "1:1: warning", "No kernel has" },
    { "// param r: float 0..1 = 1\nkernel void k(" ARGS ",\nint r) {}", "3:5: error", "float" },
    { "// param r: int -1..1 = 1\nkernel void k(" ARGS ",\nuint r) {}", "3:6: error", "fit" },
    { "// param r: int 1..5\n", "1:1: error", "a range and a default" },
    { "// param r: 1..5 = 2\n", "1:1: error", "needs a type" },
    { "// param r: int 1..5 = 6\n", "1:24: error", "outside the range" },
    { "// param r: int 5..1 = 3\n", "1:20: error", "above its start" },
    { "// param r: int 1..5 = 1.5\n", "1:24: error", "whole" },
    { "// param r: float 1..1e999 = 2\n", "1:22: error", "too large" },
    { "// param R: int 1..5 = 1\n" WITH_RADIUS, "2:10: error", "already" },
    { "// param r: int 1..5 = 1\n" KERNEL("k"), "1:10: warning", "No kernel has" },
    { "kernel void k(" ARGS ") { local int t[4]; get_global_id(1); }", "1:13: warning", "16 × 16" },
    { "\n #include \"other.h\"\n", "2:3: error", "#include" },
    { "#define A(x) x x x x x x x x x x\nA(A(A(A(A(A(A(A(A(1)))))))))", "2:", "too large" },
    { "\n// \xff\n", "2:4: error", "UTF-8" },
    { WITH_RADIUS "// kernlens: halo=2*q", "3:21: error", "no parameter “q”" },
    { WITH_RADIUS "// kernlens: halo=(r + 1", "3:25: error", "“)”" },
    { WITH_RADIUS "// kernlens: halo=r *", "3:22: error", "Expected a number" },
    { WITH_RADIUS "// kernlens: halo=1 halo=2", "3:26: error", "twice" },
    { WITH_RADIUS "// kernlens: hallo=1", "3:14: error", "Expected a hint" },
    { WITH_RADIUS "// kernlens: words=glow", "3:20: error", "words in quotes" },
    { WITH_RADIUS "// kernlens: colors=r:#ff0000", "3:30: error", "2 to 16 colors" },
    { WITH_RADIUS "// kernlens: colors=r:#ff0000,#ff", "3:32: error", "2 to 16 colors" },
    { WITH_RADIUS "// kernlens: alpha=no", "3:20: error", "kept" },
    { WITH_RADIUS "// kernlens: pixels=r", "3:21: warning", "halo=all" },
};

static void test_mistakes(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) filter = compile(mistakes[i].text, diagnostics);
        g_autofree char *report = kl_diagnostics_format(diagnostics, "f", "");

        if (!g_str_has_prefix(report + 2, mistakes[i].place) ||
            !strstr(report, mistakes[i].message))
            g_test_fail_printf("%s\ngave %s", mistakes[i].text, report);
        g_assert_cmpint(filter != NULL, ==, strstr(mistakes[i].place, "warning") != NULL);
    }
}

static void test_size_limit(void)
{
    g_autofree char *text = g_strnfill(KL_MAX_SOURCE_BYTES + 1, ' ');
    g_autoptr(KlFilterSource) source = kl_filter_source_new("a.cl", text);
    g_autoptr(GError) error = NULL;

    g_assert_null(kl_script_compile_or_fail(source, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_PROGRAM);
    test_assert_contains(error->message, "256 KiB");
}

static void test_halo(void)
{
    static const struct {
        const char *formula;
        double value;
        int rows; /* the halo, and one more */
    } cases[] = {
        { "0", 5, 0 },   { "1 + r * 2", 5, 12 },      { "(r+2)/2 - -1", 5, 6 },  { "r", 2.4, 3 },
        { "r", 0.2, 2 }, { "1e300 * 1e300", 5, 301 }, { "0 / (r - 5)", 5, 301 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf(WITH_RADIUS "//Kernlens:  halo = %s pixels=r\n// kernlens: alpha=kept",
                            cases[i].formula);
        g_autoptr(KlFilterRef) filter = compile_cleanly(text);
        KlJob job = {
            filter, NULL, &(KlValue){ { cases[i].value } }, { 300, 200 }, .area = { 10, 100, 20, 1 }
        };
        KlRect rect = kl_cl_script_input_rect(&job);

        g_assert_false(test_adds_alpha(filter) || !test_has_drafts(filter) ||
                       test_outline(filter).reads_all);
        g_assert_cmpint(filter->params[0].unit, ==, KL_UNIT_PIXELS);
        g_assert_cmpint(rect.y, ==, 100 - cases[i].rows);
        g_assert_cmpint(rect.height, ==, 1 + 2 * cases[i].rows);
        g_assert_true(rect.x == 0 && rect.width == 300);
    }
}

static void test_logs(void)
{
    static const char text[] = "void f(void);\n// 2\n  /*é*/ oops;\n";
    static const char *const logs[][2] = {
        { "error: /tmp/a b/t_1.cl:3:10: no oops\nDevice x failed", "3:9: error: no oops" },
        { "error: /t.cl:3:10 <Spelling=/t.cl:1:2>: no oops", "3:9: error: no oops" },
        { "<kernel>:1:1: warning: hm\n<kernel>:3:10: error: no oops\n  oops;\n  ^\n"
          "<kernel>:1:6: note: here\n",
          "3:9: error: no oops" },
        { "/tmp/comgr-1/input/CompileSource:3:10: fatal error: no oops\r\n",
          "3:9: error: no oops" },
        { "1:3:10: error: no oops", "3:9: error: no oops" },
        { "\"/tmp/OCL1.cl\", line 3: error: no oops", "3:3: error: no oops" },
        { "input.cl:99:99: error: ends", "3:14: error: ends" },
        { "opencl-c.h:3:1: error: clash", "1:1: error: clash" },
        { "ptxas fatal   : Unresolved extern function 'f'",
          "1:6: error: ptxas fatal   : Unresolved extern function 'f'" },
        { "Function k is a kernel\nUnresolved extern function 'f'",
          "1:6: error: Function k is a kernel Unresolved extern function 'f'" },
        { "It\nbroke", "1:1: error: It broke" },
        { "", "1:1: error: The driver refused this, and gave no reason" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

        kl_cl_log_to_diagnostics(logs[i][0], text, diagnostics);

        g_autofree char *report = kl_diagnostics_format(diagnostics, "f", "");

        g_assert_cmpstr(report + 2, ==, logs[i][1]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/spellings", test_spellings);
    g_test_add_func("/params", test_params);
    g_test_add_func("/mistakes", test_mistakes);
    g_test_add_func("/size-limit", test_size_limit);
    g_test_add_func("/halo", test_halo);
    g_test_add_func("/logs", test_logs);
    return g_test_run();
}
