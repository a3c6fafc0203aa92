/* What a user is told about a wrong MFG program. */
#include "mfg-support.h"

#include "mfg/limits.h"

#define RESULT "\ndef result_u8 |x, y| { input_u8(x, y) }"
#define BODY(statements) "def result_u8 |x, y| {\n  " statements "\n  input_u8(x, y)\n}"
#define VALUE(expression) BODY("let v = " expression)
#define LINE "@bounds(3) def t |i| { i }\n"
#define GRID "@bounds(3, 2) def t |i, j| { i }\n"

/* "»" marks the line and column. The message must hold the phrase. */
typedef struct {
    const char *program, *phrase;
} Mistake;

static const Mistake errors[] = {
    /* Tokens */
    { VALUE("1»;"), "semicolon" },
    { VALUE("1 »? 2 : 3"), "ifel" },
    { "@title \"ぼかし\" »あ" RESULT, "あ" },
    { "@title »\"open" RESULT, "quot" },
    { VALUE("»007"), "zero" },
    { VALUE("»1e5"), "exponent" },
    { VALUE("».5"), "0.5" },
    { VALUE("»5. + 1"), "both sides" },
    { VALUE("»0x"), "number" },
    { VALUE("»1.0f"), "number" },
    { VALUE("»\"text\""), "a value" },
    { "»// note" RESULT, "#" },

    /* Grammar */
    { "»", "result_u8" },
    { "def result_u8 |x, y| { input_u8(x, y)»", "}" },
    { VALUE("(1 + 2 »]"), ")" },
    { VALUE("1\n  »+ 2"), "line" },
    { VALUE("[1, 2]\n  ».x"), "line" },
    { VALUE("[»]"), "a value" },
    { VALUE("min(1, »)"), "a value" },
    { BODY("let »fn = 1"), "fn" },
    { BODY("let v »== 1"), "=" },
    { BODY("let v = 1\n  v »= 2"), "let" },
    { BODY("»fn f || { 1 }"), "top level" },
    { BODY("»@title \"A\""), "top level" },
    { "def result_u8 |x, y| { let v = 1 »}", "value" },
    { VALUE("1 »|> abs(2)"), "..." },
    { VALUE("min(»..., 1) 2"), "last" },
    { VALUE("abs(»0..<3)"), "range" },
    { VALUE("abs(»by_name=3)"), "by_name" },
    { VALUE("»[[1, 2], 3]"), "*" },

    /* Habits from C, GLSL and Python */
    { VALUE("»if(x > 1, 2, 3)"), "ifel(condition, a, b)" },
    { VALUE("»if x > 1 { 2 } else { 3 }"), "ifel(" },
    { VALUE("2 »if x > 1 else 3"), "ifel(" },
    { BODY("»if (x > 1) {\n    let a = 1\n  }\n  else {\n    let a = 2\n  }"), "ifel(" },
    { BODY("»if x > 1:\n    a = 1\n  else:\n    a = 2"), "ifel(" },
    { BODY("»for (int i = 0; i < 3; i++) {\n    s += i\n  }"), "rsum(0..<n)" },
    { BODY("»for i in range(3):\n    s += i"), "rsum(0..<n)" },
    { BODY("»while x > 0 { x }"), "reduce(" },
    { "def result_u8 |x, y| { »return input_u8(x, y) }", "last expression" },
    { "def result_u8 |x, y| { »return (input_u8(x, y)) }", "last expression" },
    { VALUE("»atan(1.0)"), "atan2(y, x)" },
    { VALUE("»acos(1.0)"), "atan2(sqrt" },
    { VALUE("»pow(1.0, 2.0)"), "a ^ b" },
    { VALUE("2 *»* 3"), "a ^ b" },
    { VALUE("»lerp(1.0, 2.0, 0.5)"), "mix(" },
    { VALUE("»fabs(1.0)"), "“abs”" },
    { VALUE("»input(x, y)"), "input_u8(x, y)" },
    { VALUE("»texture(x, y)"), "input_u8(x, y)" },
    { VALUE("x / »width"), "input_u8.extent(0)" },
    { "let Width = 3\n" VALUE("x / »width"), "“Width”" },
    { VALUE("input_u8.»width"), "extent(0)" },
    { VALUE("input_u8.»height()"), "extent(1)" },
    { VALUE("rsum(0»:3) |i| { i }"), "0..<3" },
    { VALUE("rsum(-x»:x) |i| { i }"), "0..<3" },
    { VALUE("rsum(0.».3) |i| { i }"), "0..<3" },
    { VALUE("rsum(0»...3) |i| { i }"), "0..<3" },
    { VALUE("rsum(»range(3)) |i| { i }"), "0..<n" },
    { VALUE("x > 1 »and y > 1"), "&&" },
    { VALUE("0»:3"), "0..<3" },
    { VALUE("rsum(i »in 0..<3) { i }"), "|i|" },
    { VALUE("ifel(x > 1) »{ 1 } else { 2 }"), "ifel(condition" },
    { "def result_u8 |x, y| { »to_ncolor(input_u8(x, y)) }", "to_u8color" },
    { VALUE("»not x"), "!a" },
    { VALUE("»true"), "1" },
    { VALUE("»M_PI"), "3.14" },
    { VALUE("»math.sin(1.0)"), "sin(v)" },
    { VALUE("»math.pi"), "modules" },
    { "»import math" RESULT, "modules" },
    { VALUE("[1.0, 2.0].»length()"), "length(v)" },
    { VALUE("»float(x)"), "f32(v)" },
    { VALUE("(»float)x"), "f32(v)" },
    { VALUE("»vec3(1.0, 2.0, 3.0)"), "[a, b]" },
    { VALUE("»(1, 2)"), "[1, 2]" },
    { VALUE("»{1, 2}"), "[1, 2]" },
    { VALUE("ifel(»x = 1, 2, 3)"), "==" },
    { VALUE("abs(x »// 2)"), "divides" },
    { VALUE("»~x"), "xor" },
    { VALUE("1 »/* one\n  more */ + 2"), "#" },
    { "@title »'Glow'" RESULT, "double quotes" },
    { BODY("»float a = 1.0;"), "let a =" },
    { BODY("»const int a = 1"), "let a =" },
    { BODY("»a = 1\n  let b = a"), "let a =" },
    { "»gain = 2.0\n" VALUE("gain"), "let gain =" },
    { BODY("let a = 1\n  a +»= 1"), "cannot be changed" },
    { BODY("let »mut a = 1"), "cannot be changed" },
    { BODY("let a»: f32 = 1.0"), "f32(v)" },
    { "»float twice(float a) { a * 2.0 }\n" VALUE("twice(1.0)"), "fn name |" },
    { "def twice»(a):\n  return a * 2\n" VALUE("twice(1.0)"), "fn name |" },
    { "fn twice»(a: f32) { a * 2.0 }\n" VALUE("twice(1.0)"), "fn name |" },
    { "fn twice |a: f32| »-> f32 { a * 2.0 }" RESULT, "fn name |" },
    { "»uniform float gain;\n" VALUE("gain"), "@param_f32" },

    /* Names */
    { VALUE("»nothing"), "nothing" },
    { VALUE("»sine(1.0)"), "sine" },
    { "let a = »b\nlet b = 1" RESULT, "b" },
    { "fn f |a: i32| { »f(a) }" RESULT, "f" },
    { "@bounds(2) def t |i| { »t(0) }" RESULT, "t" },
    { BODY("let v = rsum(0..<2) |i| { i }\n  let w = »i"), "i" },
    { BODY("let v = 1\n  let »v = 2"), "already" },
    { BODY("let »x = 1"), "already" },
    { "fn f |a: i32, »a: i32| { a }" RESULT, "already" },
    { "let a = 1\nlet »a = 2" RESULT, "already" },
    { LINE "def »t by [1]" RESULT, "already" },
    { VALUE("»_"), "_" },
    { VALUE("»input_u8"), "input_u8" },
    { VALUE("»x(1)"), "x" },
    { "def »result |x, y| { input_u8(x, y) }", "result_u8" },
    { RESULT "\ndef »result_u16 |x, y| { input_u16(x, y) }", "one" },
    { RESULT "\nlet v = »result_u8(0, 0)", "read" },
    { VALUE("input_u8(x, y).»a"), "w" },
    { VALUE("»i8(1)"), "i32" },
    { "fn f |a: »i16| { a }" RESULT, "i32" },
    { "fn f |a: »f32v5| { a }" RESULT, "f32v5" },

    /* Types */
    { VALUE("1 »+ 1u"), "u32" },
    { VALUE("[1, 2] »+ [1, 2, 3]"), "i32v3" },
    { VALUE("1.0 »& 1"), "integer" },
    { VALUE("1 »<< 1.0"), "integer" },
    { VALUE("[1, 2].»z"), "2" },
    { VALUE("[1, 2].»2"), "2" },
    { VALUE("x.»y"), "i32" },
    { BODY("let »[a, b] = [1, 2, 3]"), "3" },
    { VALUE("ifel(»1.0, 1, 2)"), "integer" },
    { VALUE("»ifel(x, 1, 2.0)"), "f32" },
    { VALUE("ifel(»[1, 0], 1, 2)"), "length" },
    { VALUE("»ifel(x, 1)"), "3" },
    { "fn f |a: f32| { a }\n" VALUE("f(»1)"), "f32" },
    { "fn f |a: f32| { a }\n" VALUE("»f(1.0, 2.0)"), "1" },
    { VALUE("sin(»1)"), "f32" },
    { VALUE("min(1, »2.0)"), "f32" },
    { VALUE("»min(1)"), "2 arguments" },
    { VALUE("clamp(1.0, »0, 1)"), "f32" },
    { VALUE("length(»1.0)"), "vector" },
    { VALUE("cross(»[1.0, 2.0], [1.0, 2.0])"), "f32v3" },
    { VALUE("all(»1.0)"), "integer" },
    { VALUE("xor(1, »1u)"), "u32" },
    { VALUE("»vec2(1, 2)"), "1" },
    { VALUE("to_ncolor(»input_u16(x, y))"), "u8v4" },
    { "def result_u8 |x, y| { »[0, 0, 0, 255] }", "u8v4" },
    { "def result_u16 |x, y| { »input_u8(x, y) }", "u16v4" },
    { VALUE("reduce(init=0, 0..<3) |i, acc| { »0.5 }"), "f32" },
    { VALUE("»reduce(0..<3) |i, acc| { acc }"), "init" },
    { VALUE("rsum(»3) |i| { i }"), "range" },
    { VALUE("rsum(0..<»3.0) |i| { i }"), "integer" },
    { VALUE("rsum(0..<3) »|i, j| { i }"), "1" },

    /* Tensors and samplers */
    { "def »t |x, y| { 1 }" RESULT, "@bounds" },
    { "»@bounds(2, 2) def result_u8 |x, y| { input_u8(x, y) }", "@bounds" },
    { "@bounds(2) def t »|x, y| { 1 }" RESULT, "1" },
    { "»@bounds(2, 2, 2) def t |x, y, z| { 1 }" RESULT, "one or two" },
    { "»@bounds(2.0) def t |x| { 1 }" RESULT, "integer" },
    { "def t by [1, »2.0]" RESULT, "type" },
    { "def t by [[1, 2], »[3]]" RESULT, "row" },
    { "def t by load(»\"absent.png\")" RESULT, "absent.png" },
    { "def t by load(»\"../other.png\")" RESULT, "other.png" },
    { VALUE("»input_u8(x)"), "2" },
    { VALUE("input_u8(»0.5, y)"), "integer" },
    { VALUE("input_u8[»x](x, y)"), "number" },
    { VALUE("input_u8.extent(»2)"), "axis" },
    { VALUE("input_u8.extent(»x)"), "axis" },
    { "let v = »to_ncoord([1, 2])" RESULT, "tensor" },
    { "fn f || { »to_ncoord([1, 2]) }\n" VALUE("f()"), "tensor" },
    { "let s = sampler<input_u8>(address=.»ClampToBorderValue)" RESULT, "border_value" },
    { "let s = sampler<input_u8>(address=.ClampToBorderValue, border_value=»0)" RESULT, "u8v4" },
    { "let s = sampler<input_u8>(address=.»Repeat)" RESULT, "ClampToEdge" },
    { "let s = sampler<input_u8>(»filter=.Pixel)" RESULT, "coord" },
    { "let s = sampler<input_u8>(coord=.NormalizedLinear)\n" VALUE("s(»x, y)"), "f32" },
    { BODY(LINE "let s = sampler<»t>()"), "top" },

    /* Local tensors */
    { BODY("@bounds(»x) def t |i| { i }"), "literal" },
    { "fn f || { @bounds(3) def »t |i| { i }\n1 }" RESULT, "function" },
    { LINE BODY("mut! »t(0) += 1"), "local" },
    { LINE VALUE("reduce<»t>.find_first_index(dim=0) |i, e| { e }"), "local" },
    { BODY(LINE "mut! t(0) += »0.5"), "i32" },
    { BODY(LINE "mut! t(0) »= 1"), "+=" },
    { BODY(LINE "mut! trans<t>.»reverse!(dim=0)"), "cumsum" },
    { BODY(LINE "mut! trans<t>.cumsum!(dim=»1)"), "axis" },
    { BODY(GRID "mut! trans<t>.»sort!(dim=0)"), "1-D" },
    { BODY(LINE "t.for_each |i, e| { »e }"), "for_each" },
    { BODY(GRID "let v = reduce<»t>.find_first_index(dim=0) |i, j, e| { e }"), "def" },
    { BODY(LINE "let v = reduce<t>.find_first_index(dim=0) |i, e| { »0.5 }"), "integer" },

    /* Attributes */
    { "@»author \"Me\"" RESULT, "author" },
    { "@param_i32 a(»POINTER)" RESULT, "SLIDER" },
    { "@param_i32 a(SLIDER, »step=2)" RESULT, "step" },
    { "@param_f32 a(DIRECTION, »label=\"A\")" RESULT, "label" },
    { "@param_i32 a(SLIDER, min=»0.5)" RESULT, "whole number" },
    { "@param_i32 a(SLIDER, label=»3)" RESULT, "quotes" },
    { "@param_i32 a(SLIDER, min=»x)" RESULT, "a number" },
    { "@param_i32 »a(SLIDER, min=5, max=2)" RESULT, "min" },
    { "@param_i32 a(DROPDOWN, items=»[])" RESULT, "items" },
    { "@param_f32v4 a(COLOR_PICKER, init=»[1.0, 0.0])" RESULT, "[blue, green, red, alpha]" },
    { "@param_i32 a(SLIDER)\n@param_f32 »a(SLIDER)" RESULT, "already" },
    { "@print_expr(»[1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7])" RESULT, "at most 16" },
};

static const Mistake warnings[] = {
    { "let a = 1\ndef t by [1]\nlet »a = 2" RESULT, "a" },
};

static void check_mistake(const Mistake *mistake, KlSeverity severity, gboolean as_on_windows)
{
    g_autoptr(GString) text = g_string_new(mistake->program);
    g_autofree char *before = g_strndup(text->str, strstr(text->str, "»") - text->str);
    const char *line_start = strrchr(before, '\n') ? strrchr(before, '\n') + 1 : before;
    int line = 1, column = g_utf8_strlen(line_start, -1) + 1;

    for (const char *c = before; *c; c++)
        line += *c == '\n';
    g_string_replace(text, "»", "", 1);
    if (as_on_windows) {
        g_string_replace(text, "\n", "\r\n", 0);
        g_string_prepend(text, "\xef\xbb\xbf");
    }

    g_autoptr(KlFilterSource) source = kl_filter_source_new("wrong.mfg", text->str);
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

    source->packaged = TRUE;

    g_autoptr(KlFilterRef) filter = kl_script_compile(source, diagnostics);
    g_autofree char *said = kl_diagnostics_format(diagnostics, source->path, source->text);
    const KlDiagnostic *first = (KlDiagnostic *)diagnostics->data;

    if (diagnostics->len != 1 || !filter != (severity == KL_SEVERITY_ERROR) ||
        first->severity != severity || first->line != line || first->column != column ||
        !strstr(first->message, mistake->phrase)) {
        g_test_message("Expected “%s” at %d:%d of\n%s\nbut got\n%s", mistake->phrase, line, column,
                       mistake->program, said);
        g_test_fail();
    }
}

static void test_messages(const void *as_on_windows)
{
    for (guint i = 0; i < G_N_ELEMENTS(errors); i++)
        check_mistake(&errors[i], KL_SEVERITY_ERROR, as_on_windows != NULL);
    for (guint i = 0; i < G_N_ELEMENTS(warnings); i++)
        check_mistake(&warnings[i], KL_SEVERITY_WARNING, as_on_windows != NULL);
}

/* Each "»" is the place of an error, and there are no others. */
static const char *const several[] = {
    /* Of every stage, in the order of the text. */
    "let a = »nothing\nlet b = 1 + »)\nlet c = »007\nlet d = sin(»1)" RESULT,
    "@param_i32 a(»KNOB)\nfn f |v: »real| { v }\ndef t by [1, »2.0]\n" VALUE("»oops"),
    BODY("let a = »atan(1.0)\n  let b = (1 + 2\n  »let c = 1 »+ 1u\n  let d = »input(x, y)"),
    BODY("let a = 1»;\n  let b = a »& 1.0»;\n  »// note\n  let c = a.»y"),
    "def result_u8 |x, y| {\n  let a = 1 + »* 2\n  u8[»blue, 0,\n    »red, 255]\n}",
    VALUE("»one + ifel(»two, »three, 1) * min(»four, »five)"),
    VALUE("rsum(0..<3) |i| {\n    let a = i.»y\n    let b = »]\n    i »+ 1u\n  }\n  let w = »i2"),
    VALUE("ifel(x, rsum(0..<3) |i| { »one }, 2)\n  let w = rsum(0..<3) |i| { »two }"),
    "»import math\n»radius = 3\n" BODY("let a = »atan(1.0)\n  let b = »atan(2.0) + radius"),

    /* What depends on a mistake is not another. */
    BODY("let a = »nothing\n  let b = sin(a)\n  let [c, d] = b\n  let e = c.z + d(1) + »other"),
    BODY("let a = x > 1 »? 1.0 : 2.0\n  let b = sin(a)"),
    BODY("let a = 1\n  »+ 2.0\n  let b = sin(a)"),
    BODY("let a = 1\n  a »= 2.0\n  let b = sin(a)"),
    "let a = 1\n" BODY("let a = 2.0 * »)\n  let b = sin(a)"),
    BODY("let a = »radius\n  let b = radius + 1\n  let c = radius"),
    "fn f |v: f32| { let a = v »& 1\n v }\n" VALUE("f(1.0) + f(2.0) + f(»3)"),
    "fn f |v: f32| { »oops }\n" VALUE("f(1.0).z"),
    "@bounds(3 +»)\ndef t |i| { i }\n" VALUE("t(0, 0)"),
    "@»bound(3)\ndef t |i| { i }\n" VALUE("t(0)"),
    "@bounds(3)\n»// note\ndef t |i| { i }\n" VALUE("t(0)"),
    "@param_i32 n(SLIDER »min=1)\nlet s = sampler<»inptu>()\n" VALUE("s(n, n)"),
    "def result_u8 |x, y| {\n  ifel(x »y, 1, ...)\n  elif(y, 2, ...)\n  else(3)\n}",

    /* Braces that do not pair up leave nothing to go by. */
    "@bounds(3) def t |i| {\n  i\n»def result_u8 |x, y| { u8(vec4(t(x))) }",
    "def result_u8 |x, y| {\n  let a = 1 }\n  let b = x\n  »input_u8(x, y)\n}",
};

static KlDiagnostics *diagnose(const char *text)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("wrong.mfg", text);
    KlDiagnostics *diagnostics = kl_diagnostics_new();

    g_assert_null(kl_script_compile(source, diagnostics));
    return diagnostics;
}

static void test_several(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(several); i++) {
        g_autoptr(GString) text = g_string_new(several[i]);

        g_string_replace(text, "»", "", 0);

        g_autoptr(KlDiagnostics) diagnostics = diagnose(text->str);
        g_autofree char *said = kl_diagnostics_format(diagnostics, "wrong.mfg", text->str);

        for (guint k = diagnostics->len; k-- > 0;) {
            const KlDiagnostic *error = &g_array_index(diagnostics, KlDiagnostic, k);
            const char *line = text->str;

            for (int n = 1; n < error->line; n++)
                line = strchr(line, '\n') + 1;
            g_string_insert(text, line - text->str + error->column - 1, "»");
        }
        if (!g_str_equal(text->str, several[i])) {
            g_test_message("Expected\n%s\nbut got\n%s", several[i], said);
            g_test_fail();
        }
    }
}

static void test_too_many(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < 3 * KL_MFG_MAX_ERRORS; i++)
        g_string_append_printf(text, "let v%d = sin(1)\n", i);

    g_autoptr(KlDiagnostics) diagnostics = diagnose(text->str);

    g_assert_cmpuint(diagnostics->len, ==, KL_MFG_MAX_ERRORS);
}

static void test_foreign_words_are_free(void)
{
    g_autoptr(KlFilterRef) filter =
        test_mfg_compile("fn atan |if: f32| { atan2(if, 1.0) }\nlet input = sampler<input_u8>()\n"
                         "def result_u8 |for, return| { let and = atan(1.0) input(for, return) }");

    g_assert_nonnull(filter);
}

static void test_windows_text_runs(void)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 3, 2 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) expected =
        test_flat_image((KlSize){ 3, 2 }, KL_FORMAT_ALPHA8, (int[]){ 252, 4, 4, 9 });
    g_autoptr(KlImage) result = test_mfg_run(
        test_reference(),
        "\xef\xbb\xbf# note\r\nlet a = 5 \\\r\n- 1\r\n"
        "def result_u8 |x, y| {\r\n  let b = a\r\n  [a, b, -b, 9]\r\n  |> u8(...)\r\n}\r\n",
        image, NULL);

    test_mfg_assert_same(result, expected, "CR LF");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/messages/plain", NULL, test_messages);
    g_test_add_data_func("/messages/windows", "CR LF", test_messages);
    g_test_add_func("/several", test_several);
    g_test_add_func("/too-many", test_too_many);
    g_test_add_func("/foreign-words-are-free", test_foreign_words_are_free);
    g_test_add_func("/windows-text-runs", test_windows_text_runs);
    return g_test_run();
}
