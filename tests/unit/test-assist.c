/* Completion, help and indentation. In each text, "»" is the cursor. */
#include "assist/glossary.h"
#include "mfg/lower/lower.h"

#define MFG KL_LANGUAGE_MFG
#define CL KL_LANGUAGE_OPENCL
#define KERNEL "kernel void blur(global const uchar4 *pixels, int reach, float rate)\n"

typedef struct {
    KlLanguage language;
    const char *text, *expected;
} Case;

static char *without_cursor(const char *marked, int *cursor)
{
    GString *text = g_string_new(marked);

    *cursor = (int)(strstr(marked, "»") - marked);
    g_string_replace(text, "»", "", 1);
    return g_string_free(text, FALSE);
}

static void check_cases(const Case *cases, guint count, char *(*ask)(KlLanguage, const char *, int))
{
    for (const Case *each = cases; each < cases + count; each++) {
        int cursor = 0;
        g_autofree char *text = without_cursor(each->text, &cursor);
        g_autofree char *answer = ask(each->language, text, cursor);

        if (!g_str_equal(answer, each->expected)) {
            g_test_message("%s\ngave “%s”, not “%s”", each->text, answer, each->expected);
            g_test_fail();
        }
    }
}

static char *complete(KlLanguage language, const char *text, int cursor)
{
    int start = 0;
    g_autoptr(GPtrArray) meanings = kl_assist_complete(language, text, cursor, &start);
    GString *names = g_string_new(NULL);

    for (guint i = 0; i < meanings->len; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "",
                               ((KlMeaning *)meanings->pdata[i])->name);
    return g_string_free(names, FALSE);
}

static void test_completion(void)
{
    static const Case cases[] = {
        { MFG, "let a = smo»", "smoothstep" },
        { MFG, "let a = inp»", "input_u16 input_u8" },
        { MFG, "@param_i32 a(sli»", "SLIDER" },
        { MFG, "@b»", "bounds" },
        { MFG, "let a = input_u8.ex»", "extent extentf" },
        { MFG, "let s = sampler<t>(address=.Cl»", "ClampToBorderValue ClampToEdge" },
        { MFG, "let sq»", "" },
        { MFG, "@title \"é sq»\"", "" },
        { MFG, "# the sq»", "" },
        { MFG, "let a = 1»", "" },
        { MFG, "# kern»", "kernlens" },
        { MFG, "# kernlens: halo=all p»", "pixels points" },
        { MFG, "# kernlens: pixels=g»\n@param_i32 gap(SLIDER)\nlet gain = 1", "gap" },
        { MFG,
          "@param_i32 q1(SLIDER)\nfn q2 |q3: f32| { let q4 = 1 q4 }\ndef q5 by [1]\n"
          "def t |q6, _| { let [q7, q8] = a | q9 | b\n q» }\nlet q10 = 1",
          "q8 q7 q6 q5 q2 q1" },
        { MFG, "let sqrt = 1\nlet square = 2\nlet a = sq»", "square sqrt" },

        { CL, "int x = get_global_i»", "get_global_id" },
        { CL, "ucha»", "uchar uchar16 uchar2 uchar3 uchar4 uchar8 UCHAR_MAX" },
        { CL, "convert_uchar4»", "convert_uchar4 convert_uchar4_sat convert_uchar4_sat_rte" },
        { CL, "#def»", "define" },
        { CL, "/* get_global_i» */", "" },
        { CL, "v.x»", "" },
        { CL,
          "#define Q1 3\nint q2(int q3) { int q4; }\nkernel void q5(global float *q6) {\n"
          "float q7 = f(a, q8) * q9, *q10; for (int q11 = 0;;) { } return q12; q» }",
          "q10 q7 q6 q5 q2 Q1" },
        { CL, "// pa»", "param" },
        { CL, "// param r»\n" KERNEL "{ int rest; }", "rate reach" },
        { CL, "// param reach: c»", "choice color" },
        { CL, "// param reach: int 1..5 = 2 \"c»", "" },
        { CL, "// bind b»\n" KERNEL, "blur" },
        { CL, "// bind blur.p»\n" KERNEL, "pixels" },
        { CL, "// bind pixels: s»", "scratch source" },
        { CL, "// bind pixels: in-p»", "in-place" },
        { CL, "// bind pixels: scratch width * rea»\n" KERNEL, "reach" },
        { CL, "// kernlens: ha»", "halo" },
    };

    check_cases(cases, G_N_ELEMENTS(cases), complete);
}

static char *explain(KlLanguage language, const char *text, int place)
{
    g_autoptr(KlMeaning) meaning = kl_assist_explain(language, text, place);

    return meaning ? g_strdup_printf("%s; %s", meaning->usage, meaning->description) : g_strdup("");
}

static void test_help(void)
{
    static const Case cases[] = {
        { MFG, "let a = sq»rt(2.0)", "sqrt(v); The square root" },
        { MFG, "let a = sqrt»(2.0)", "" },
        { MFG, "let a = »sq(2.0)", "" },
        { MFG, "# a »sqrt", "" },
        { MFG, "\n  let sqrt = 2\nlet a = »sqrt", "let sqrt = 2; Defined on line 2" },
        { MFG, "@»bounds(3)", "@bounds(width, height); The size of the tensor that follows" },
        { CL, "»fabs(v)", "float fabs(float v); The value without its sign" },
        { CL, "int f(int v)\n{ return »v; }", "int f(int v); Defined on line 1" },
        { CL, "// param a: »angle", "// param turn: angle = 0; An angle, in radians" },
    };

    check_cases(cases, G_N_ELEMENTS(cases), explain);
}

static char *indent(KlLanguage language, const char *text, int line_start)
{
    return kl_assist_indent(language, text, line_start, 2);
}

static void test_indent(void)
{
    static const Case cases[] = {
        { MFG, "»", "" },
        { MFG, "def t |i| {\n»", "  " },
        { MFG, "def t |i| { # note\n»", "  " },
        { MFG, "def t |i| {\n   let a = 1\n\n»", "   " },
        { MFG, "def t |i| {\n  rsum(0..<2) |k| {\n    k\n»    }", "  " },
        { MFG, "def t |i| {\n  rsum(0..<2) |k| { k }\n»  }", "" },
        { MFG, " let a = 1 # {\n»", " " },
        { MFG, "@title \"{\"\n»", "" },
        { MFG, "def t by [\n  1, 2]\n»", "" },
        { MFG, "}}\n»}", "" },
        { CL, "kernel void f(int a,\n              int b) {\n»", "  " },
        { CL, "{\n\tif (a) {\n»", "\t\t" },
        { CL, "{\n  if (a) {\n    b;\n  } else {\n»", "    " },
        { CL, "{\n  c = '{'; /* {\n      */\n»}", "" },
    };

    check_cases(cases, G_N_ELEMENTS(cases), indent);
}

static void test_builtins_are_listed(void)
{
    const KlBuiltin *tables[] = { kl_math_builtins, kl_color_builtins };

    for (guint i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const KlBuiltin *builtin = tables[i]; builtin->name; builtin++) {
            g_autofree char *help = explain(MFG, builtin->name, 0);

            if (!*help)
                g_test_fail_printf("The glossary lacks %s", builtin->name);
        }
    }
}

/* Each word that is shown as a call is known to the compiler, and takes that many arguments. */
static void test_listed_are_builtins(void)
{
    const GArray *entries = kl_glossary_entries(MFG);
    int checked = 0;

    for (guint i = 0; i < entries->len; i++) {
        const KlGlossaryEntry *entry = &g_array_index(entries, KlGlossaryEntry, i);
        const char *usage = entry->family->usage;

        if (!g_str_has_prefix(usage, "$(") || strchr(usage, '|'))
            continue;

        g_autoptr(GString) text = g_string_new("let v = ");
        g_autoptr(KlArena) arena = kl_arena_new();
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

        g_string_append_printf(text, "%s(%s", entry->name, usage[2] == ')' ? "" : "1");
        for (const char *c = usage; usage[2] != '[' && (c = strchr(c + 1, ','));)
            g_string_append(text, ", 1");
        g_string_append(text, ")");
        kl_mfg_compile(text->str, &(KlMfgOptions){ 0 }, arena, diagnostics);

        const char *message = kl_diagnostics_first_error(diagnostics)->message;

        if (!strstr(message, "no result") && !strstr(message, " must be ")) {
            g_test_message("%s: %s", text->str, message);
            g_test_fail();
        }
        checked++;
    }
    g_assert_cmpint(checked, >, 50);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/completion", test_completion);
    g_test_add_func("/help", test_help);
    g_test_add_func("/indent", test_indent);
    g_test_add_func("/builtins-are-listed", test_builtins_are_listed);
    g_test_add_func("/listed-are-builtins", test_listed_are_builtins);
    return g_test_run();
}
