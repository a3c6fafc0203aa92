/* How the arguments of kernels are understood. tests/kernels runs many more. */
#include "scripts/opencl/readings.h"
#include "support.h"

#define XY "int x = get_global_id(0), y = get_global_id(1);"
#define I "int i = get_global_id(0);"
#define BYTES "global const uchar *s, global uchar *d"
#define FLOATS "global const float *s, global float *d"
#define IMAGES "read_only image2d_t a, write_only image2d_t b"
#define RGBA "global const uchar4 *s, global uchar4 *d"
#define CLASSIC "grid width x height|source rgba|destination rgba|width|height"
#define K(arguments, body) "kernel void k(" arguments ") {" body "}\n"

/* The text; its grids and roles, with bars between them; and part of its one warning. */
static const char *const cases[][3] = {
    /* Sizes go by their use, whatever their names and places. */
    { K(BYTES ", int b, int a", XY "if (x < a && y < b) d[y * a + x] = s[y * a + x];"),
      "grid width x height|source gray|destination gray|height|width" },
    { K(BYTES ", int rows, int cols", XY "d[x * cols + y] = s[x * cols + y];"),
      "grid height x width|source gray|destination gray|height|width" },
    { K("global uchar4 *p, int a, int b", I "if (i < a * b) p[i].x = 255 - p[i].x;"),
      "grid width * height|in-place rgba|width|height" },
    { K(BYTES ", int step, int rows", XY "d[y * step + 3 * x] = s[y * step + 3 * x + 2];"),
      "grid width x height|source rgb|destination rgb|3 * width|height" },
    { K(FLOATS ", global const int *size",
        XY "d[y * size[0] + x] = s[(size[1] - 1 - y) * size[0] + x];"),
      "grid width x height|source gray 0..1|destination gray 0..1|width, height" },
    { K(FLOATS, XY "d[y * IMAGE_W + x] = s[y * IMAGE_W + x];"),
      "grid width x height|source gray 0..1|destination gray 0..1|width" },
    { K(BYTES ", int width, int radius", XY "d[y * width + x] = s[y * width + x + radius];"),
      "grid width x height|source gray|destination gray|width|parameter" },

    { K("global float *p, int max", I "if (i < max) p[i] *= 2;"),
      "grid width * height|in-place gray 0..1|width * height" },
    { K(IMAGES ", int size", XY "for (int k = -size; k < size; k++) if (0 <= x + k) "
                                "write_imagef(b, (int2)(x, y), read_imagef(a, (int2)(x + k, y)));"),
      "grid width x height|source rgba 0..1|destination rgba 0..1|parameter" },
    { K(IMAGES, XY "write_imagef(b, 3 * (int2)(x, y), read_imagef(a, (int2)(x, y)));"),
      "grid width x height|source rgba 0..1|destination rgba 0..1 3 * width x 3 * height" },
    { K("global int *inRch, global int *inGch, global int *inBch, global uchar *d",
        I "d[i] = (inRch[i] + inGch[i] + inBch[i]) / 3;"),
      "grid width * height|source red 0..255|source green 0..255|source blue 0..255|destination "
      "gray" },

    /* The first form of a pass keeps its meaning. */
    { K(BYTES ", int a, int b", I "d[3 * i] = a + b;"),
      "grid width * height|source rgb|destination rgb|width|height" },
    { K("global float4 *s, global float4 *d, int w, int h",
        XY "d[y * w + x] = min(s[y * w + x], 255.0f);"),
      "grid width x height|source rgba 0..1|destination rgba 0..1|width|height" },

    { K(RGBA ", int maxX, int maxY", XY "d[y * maxX + x] = s[(maxY - 1 - y) * maxX + x];"),
      CLASSIC },
    { K(RGBA ", int pixelsX, int pixelsY", XY "d[y * pixelsX + x] = s[y * pixelsX + x];"),
      CLASSIC },
    { K(RGBA ", int width, int tall", XY "if (y < tall) d[y * width + x] = s[y * width + x];"),
      CLASSIC },
    { K(RGBA ", int w, int h", XY "d[y * w + (x + 2 * y) % w] = s[y * w + x];"), CLASSIC },
    { K(RGBA ", int w, int h",
        XY "d[(y < h / 2 ? 2 * y : 2 * (y - h / 2) + 1) * w + x] = s[y * w + x];"),
      CLASSIC },
    { K(RGBA ", int w, int h", XY
        "uchar r = s[y * w + x].z, b = s[y * w + x].x; d[y * w + x] = (uchar4)(r, 0, b / 2, 255);"),
      CLASSIC },
    { K(BYTES ", int n, int m",
        I "if (i < n * m) d[3 * i] = s[3 * ((m - 1 - (i / n + 20) % m) * n + i % n)];"),
      "grid width * height|source rgb|destination rgb|width|height" },
    { K(RGBA ", int w, int h",
        "local uchar4 t[32][32];" XY
        "t[get_local_id(1)][get_local_id(0)] = s[y * w + x]; if (x < w) d[y * w + x] = t[0][0];"),
      "grid width x height, group 16 x 16|source rgba|destination rgba|width|height", "16 × 16" },

    /* Layouts. */
    { K(BYTES ", int rows, int cols", XY "d[y * cols + x] = s[(y + rows - 1) % rows * cols + x];"),
      "grid width x height|source gray|destination gray|height|width" },
    { K(FLOATS ", int C, int H, int W",
        XY "for (int c = 0; c < C; c++) d[(c * H + y) * W + x] = s[(c * H + y) * W + x];"),
      "grid width x height|source planar 0..1|destination planar 0..1|3|height|width" },
    { K("global uchar *p, int step", XY "*(global float *)(p + y * step + 4 * x) *= 2;"),
      "grid width x height|in-place gray 0..1|4 * width" },
    { K(IMAGES, XY
        "uint4 p = read_imageui(a, (int2)(x, y)); p.x = ~p.x; write_imageui(b, (int2)(x, y), p);"),
      "grid width x height|source gray 0..255|destination gray 0..255", "// bind a: source rgba" },

    /* Grids. */
    { K(BYTES ", int w, int h",
        I "d[i] = 0; for (int y = 1; y < h; y++) d[y * w + i] = s[y * w + i];"),
      "grid width|source gray|destination gray|width|height" },
    { K(BYTES, I "d[i] = i < get_global_size(0) / 3 ? s[i] : 0;"),
      "grid 3 * width * height|source planar|destination planar" },
    { K(BYTES ", int w, int h", XY "d[y * (w / 4) + x] = s[16 * (y * w + x) + 2];"),
      "grid width / 4 x height / 4|source rgba|destination gray width / 4 x height / "
      "4|width|height" },
    { K(FLOATS ", int w", "local float t[8][8]; int a = get_local_id(0), b = get_local_id(1);" XY
                          "t[b][a] = s[y * w + x]; barrier(0); d[y * w + x] = t[7 - b][a];"),
      "grid width x height, group 8 x 8|source gray 0..1|destination gray 0..1|width" },

    /* Other memory. */
    { K("global uchar *img, global uint *h, int n", I "if (i < n) atomic_inc(&h[img[i] >> 2]);"),
      "grid width * height|source gray|scratch 64|width * height", "No kernel writes a picture" },
    { K(FLOATS ", constant float *m, int r",
        I "d[i] = 0; for (int k = -r; k <= r; k++) d[i] += m[k + r] * s[i + k];"),
      "grid width * height|source gray 0..1|destination gray 0..1|values 2 * r + 1|parameter" },
    { K(IMAGES ", sampler_t p",
        XY "write_imagef(b, (int2)(x, y), read_imagef(a, p, (float2)(x * 0.9f, y)));"),
      "grid width x height|source rgba 0..1|destination rgba 0..1|sampler linear" },

    /* What is ambiguous names the line to add. */
    { K(BYTES, I "d[i] = 255 - s[i];"), "grid 3 * width * height|source rgb|destination rgb",
      "// bind s: source gray" },
    { K(FLOATS ", float t", I "d[i] = s[i] > t;"),
      "grid width * height|source gray 0..1|destination gray 0..1|parameter",
      "// bind s: source 0..255" },
    { K("global float *s, global float *a, global float *b", I "a[i] = s[i]; b[i] = -s[i];"),
      "grid width * height|source gray 0..1|destination gray 0..1|scratch width x height",
      "// bind b: destination" },
    { K(BYTES ", int width, int foo", XY "d[y * width + x] = s[y * width + x] + foo;"),
      "grid width x height|source gray|destination gray|width|height", "// bind foo: parameter" },
    { K(FLOATS ", int w, int edge", XY "if (x < edge) d[y * w + x] = s[y * w + x];"),
      "grid width x height|source gray 0..1|destination gray 0..1|width|parameter",
      "used like a size" },
    { K(FLOATS, I "d[i] = s[i] * GAIN;"),
      "grid width * height|source gray 0..1|destination gray 0..1|parameter", "#define GAIN" },
    { K(FLOATS, I "d[i] = s[7 * i];"), "grid width * height|source gray 0..1|destination gray 0..1",
      "cover 700%" },

    /* And the line settles it, however it is typed. */
    { "//BIND\u00a0s : Source\u00a0 GREY\r\n" K(BYTES, I "d[i] = 255 - s[i];"),
      "grid width * height|source gray|destination gray" },
    { "// bind k: grid 2x3 group 2×1\n// bind k.n: max(width,height)/2\n// bind t: local 4*r\n" K(
          FLOATS ", int n, local int *t, int r", ""),
      "grid 2 x 3, group 2 x 1|source gray 0..1|destination gray 0..1|(max(width, height)) / "
      "2|local 4 * r|parameter" },
};

static const KlFilter *compile(const char *text, KlDiagnostics *diagnostics)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("test.cl", text);

    return kl_script_compile(source, diagnostics);
}

static char *join_roles(const KlFilter *filter)
{
    g_autoptr(GArray) readings = kl_cl_filter_readings(filter, 0);
    GString *roles = g_string_new(NULL);

    for (guint i = 0; i < readings->len; i++)
        g_string_append_printf(roles, "%s%s", i ? "|" : "",
                               g_array_index(readings, KlClReading, i).role);
    return g_string_free(roles, FALSE);
}

static void test_readings(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) filter = compile(cases[i][0], diagnostics);
        g_autofree char *report = kl_diagnostics_format(diagnostics, "", "");
        g_autofree char *roles = filter ? join_roles(filter) : NULL;

        if (g_strcmp0(roles, cases[i][1]) != 0 || diagnostics->len != (cases[i][2] != NULL) ||
            (cases[i][2] && !strstr(report, cases[i][2])))
            g_error("%s gave %s\n%s", cases[i][0], roles, report);
    }
}

static char *with_line(const char *text, const KlClReading *reading, const char *role)
{
    g_autofree char *subject = g_strjoin(".", reading->kernel, reading->name, NULL);

    return kl_cl_text_bind(text, subject, role);
}

/* All that is shown or offered can be written as a bind line, and what is shown then stays. */
static void test_lines(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) filter = compile(cases[i][0], diagnostics);
        g_autoptr(GArray) readings = kl_cl_filter_readings(filter, 0);
        g_autofree char *text = g_strdup(cases[i][0]);

        for (guint j = 0; j < readings->len; j++) {
            const KlClReading *reading = &g_array_index(readings, KlClReading, j);
            g_autofree char *before = text;

            for (char **role = reading->choices; *role; role++) {
                g_autofree char *changed = with_line(cases[i][0], reading, *role);
                g_autoptr(KlFilterRef) other = compile(changed, diagnostics);

                if (!other)
                    g_error("%s: %s", changed, kl_diagnostics_first_error(diagnostics)->message);
            }
            text = with_line(before, reading, reading->role);
        }

        g_autoptr(KlFilterRef) stated = compile(text, diagnostics);
        g_autofree char *roles = join_roles(stated);

        g_assert_cmpstr(roles, ==, cases[i][1]);
    }
}

static void test_rewriting(void)
{
    g_autofree char *added = kl_cl_text_bind("// Sum\nint a;\n", "k.n", " width\nint b;\\");
    g_autofree char *replaced = kl_cl_text_bind(added, "k.n", "height");
    g_autofree char *removed = kl_cl_text_bind(replaced, "k.n", "");

    g_assert_cmpstr(added, ==, "// Sum\n// bind k.n: width int b;\nint a;\n");
    g_assert_cmpstr(replaced, ==, "// Sum\n// bind k.n: height\nint a;\n");
    g_assert_cmpstr(removed, ==, "// Sum\nint a;\n");
}

static void test_limits(void)
{
    g_autofree char *brackets = g_strnfill(100000, '(');
    const char *bodies[] = {
        brackets, "f();",
        "for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)"
        "for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;)for(;;);"
    };

    for (gsize i = 0; i < G_N_ELEMENTS(bodies); i++) {
        g_autofree char *text =
            g_strdup_printf("void f() { f(); f(); }\n" K(FLOATS, "%s"), bodies[i]);
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(KlFilterRef) filter = compile(text, diagnostics);

        g_assert_nonnull(filter);
        test_assert_contains(g_array_index(diagnostics, KlDiagnostic, 0).message,
                             "too long to follow");
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/readings", test_readings);
    g_test_add_func("/lines", test_lines);
    g_test_add_func("/rewriting", test_rewriting);
    g_test_add_func("/limits", test_limits);
    return g_test_run();
}
