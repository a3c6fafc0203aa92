/* Optimised programs at work: in tiles and rings, within little memory, natively, and from frame to
 * frame. */
#include "mfg-support.h"

#include "mfg/backends/bundle.h"
#include "render/graph.h"

#define HEAD                                                                                       \
    "@param_i32 r(SLIDER, min=0, max=100, init=4)\n"                                               \
    "@param_f32 gain(SLIDER, min=0.0, max=2.0, init=1.0)\n"                                        \
    "let s = sampler<input_u8>(address=.ClampToEdge)\n"                                            \
    "let [W, H] = input_u8.extent()\n"
#define TWO_PASSES(across, down)                                                                   \
    HEAD "@bounds(W, H) def rows |x, y| { " across " }\n"                                          \
         "let row = sampler<rows>(address=.ClampToEdge)\n"                                         \
         "def result_u8 |x, y| { " down " }"

static const char *const windows[] = {
    TWO_PASSES("rsum(-r..<r + 1) |i| { i32(s(x + i, y)) }",
               "u8(rsum(-r..<r + 1) |j| { row(x, y + j) } / (2 * r + 1) ^ 2)"),
    TWO_PASSES("reduce(init=vec4(0), 0..<r) |i, a| { max(a, i32(s(x - i, y))) }",
               "u8(reduce(init=vec4(300), -r..<1) |j, a| { min(a, row(x, y + j) - x % 7) })"),
    /* Sums of such floats are exact in any order. A NaN must stay within its own windows. */
    TWO_PASSES(
        "rsum(-r..<r) |i| { f32(s(x + i, y)) + ifel(x + i == 300 && y == 20, sqrt(-gain), 0.0) }",
        "u8(i32(rsum(0..<r) |j| { row(x, y - j) }))"),
    TWO_PASSES("rsum(-r..<r) |i| { i32(s(x + i, y)) * i }",
               "u8(rsum(-r..<r) |j| { row(x, y + j) * j })"),
};

/* Large enough for several tiles, strips and segments, and for every ring to come round. */
static void test_wide_windows(const TestBackend *backend, const void *data)
{
    static const char *const widths[] = { "r=0", "r=3", "r=37" };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 700, 230 }, KL_FORMAT_ALPHA8);

    for (guint i = 0; i < G_N_ELEMENTS(windows) * G_N_ELEMENTS(widths); i++) {
        g_autoptr(KlFilterRef) filter = test_mfg_compile(windows[i / G_N_ELEMENTS(widths)]);
        const char *width = widths[i % G_N_ELEMENTS(widths)];
        g_autoptr(KlImage) expected = test_mfg_apply(test_reference(), filter, image, width);
        g_autoptr(KlImage) result = test_mfg_apply(test_device(backend), filter, image, width);

        test_mfg_assert_same(result, expected, filter->source->text);
    }
}

/* Each would leave its buffer, or take for ever, if a pass trusted too much; or trips a driver. */
static void test_extremes(const TestBackend *backend, const void *data)
{
    static const char *const programs[] = {
        TWO_PASSES("i32(s(x, y)) + x",
                   "let d = r * 1013904223 + 2013904223\n"
                   "u8(row(x + d, y) + row(x, clamp(y + d + d, y - 3, y + 3)))"),
        HEAD "def result_u8 |x, y| { s(abs(x - r), abs(y - r)) }",
        HEAD "def result_u8 |x, y| {\nlet c = i32(s(x, y)) - 128\n"
             "u8[max(-c.x, c.y, c.z), min(c.y * -1, c.z, c.w), max(c.z / -1, c.w, c.x), 255] }",
        HEAD "def result_u8 |x, y| { u8(rsum(4..<r) |i| { i32(s(x + i + 500000000 - i, y)) }) }",
        HEAD "let far = r * 600\n"
             "def result_u8 |x, y| { u8(rsum(max(x - far, 0)..<min(x + far, W), max(y - far, "
             "0)..<min(y + far, H))"
             " |i, j| { i32(s(i, j)) }) }",
        HEAD "fn costly |v: i32| { reduce(init=v, 0..<2000, 0..<r * 25) |i, _, a| { a * a + i } }\n"
             "def result_u8 |x, y| { u8(vec4(ifel(x + y == 0, rsum(0..<6) |i| { costly(i32(s(x + "
             "i, y).x)) }, 9))) }",
    };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 64, 20 }, KL_FORMAT_ALPHA8);

    for (guint i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(KlImage) expected = test_mfg_run(test_reference(), programs[i], image, NULL);
        g_autoptr(KlImage) result = test_mfg_run(test_device(backend), programs[i], image, NULL);

        test_mfg_assert_same(result, expected, programs[i]);
    }
}

/* Its intermediate is read from afar, and would take ten times what a buffer may. */
static void test_little_memory(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) filter =
        test_mfg_compile(TWO_PASSES("[*f32(s(x, y)), *f32(s(x + 1, y)), *f32(s(x + 2, y))]",
                                    "let c = row(W - 1 - x, y + 1)\nu8[c.0 + c.4, c.1 + c.5, c.2 + "
                                    "c.6 + c.8, c.3 + c.7 + c.9]"));
    g_autoptr(KlImage) image = test_random_image((KlSize){ 100, 100 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlDevice) small =
        test_limited_device(backend, (KlDeviceLimits){ .max_buffer_bytes = 40000 });
    g_autoptr(KlImage) expected = test_mfg_apply(test_reference(), filter, image, NULL);
    g_autoptr(KlImage) result = test_mfg_apply(small, filter, image, NULL);

    test_mfg_assert_same(result, expected, "in pieces");
}

/* With its parts, each tensor takes more of OpenCL's arguments than the language's limit counts. */
static void test_many_tensors(const TestBackend *backend, const void *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) sum = g_string_new("0");
    g_autoptr(KlImage) image = test_random_image((KlSize){ 40, 3 }, KL_FORMAT_ALPHA8);

    for (int i = 0; i < 44; i++) {
        g_string_append_printf(text, "@bounds(3, 2) def t%d |i, j| { i * %d + j }\n", i, i);
        g_string_append_printf(sum, " + t%d(x %% 3, y)", i);
    }
    g_string_append_printf(text, "def result_u8 |x, y| { u8(vec4(%s)) }", sum->str);

    g_autoptr(KlImage) expected = test_mfg_run(test_reference(), text->str, image, NULL);
    g_autoptr(KlImage) result = test_mfg_run(test_device(backend), text->str, image, NULL);

    test_mfg_assert_same(result, expected, "many tensors");
}

static void note_kernel(const KlFilter *filter, const char *kernel, void *names)
{
    if (!strstr(((GString *)names)->str, kernel))
        g_string_append_printf(names, "%s ", kernel);
}

static void ignore_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *names)
{
}

static KlFrameInfo render_view(KlPipeline *pipeline, const KlFilter *filter, const char *settings,
                               guint32 pixels[64 * 48])
{
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, settings);
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(pipeline, recipe, &(KlView){ { 64, 48 } },
                                          KL_RENDER_EXACT, pixels, NULL, &frame, NULL));
    return frame;
}

/* Each step is the settings, and a kernel that must run or, after "!", must not. */
static void check_drag(KlDevice *device, const char *text, const char *const *steps)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 64, 48 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(GString) names = g_string_new(NULL);
    KlWatch watch = { { note_kernel, ignore_end, names } };
    guint32 pixels[64 * 48], fresh_pixels[64 * 48];

    kl_pipeline_set_watch(pipeline, &watch);
    for (; *steps; steps += 2) {
        g_autoptr(KlPipeline) fresh = kl_pipeline_new(device, image);
        gboolean spared = *steps[1] == '!';

        g_string_truncate(names, 0);
        render_view(pipeline, filter, steps[0], pixels);
        render_view(fresh, filter, steps[0], fresh_pixels);
        g_assert_cmpmem(pixels, sizeof pixels, fresh_pixels, sizeof fresh_pixels);
        if ((strstr(names->str, steps[1] + spared) == NULL) != spared)
            g_test_fail_printf("With %s, %s: these ran: %s", steps[0], steps[1], names->str);
    }
}

static void test_slider_reruns_little(const TestBackend *backend, const void *data)
{
    check_drag(
        test_device(backend),
        HEAD
        "@bounds(256, H) def counts |v, y| { rsum(0..<W) |x| { i32(s(x, y).y) <= v + r } }\n"
        "@bounds(256) def curve |v| { rsum(0..<H) |y| { counts(v, y) } }\n"
        "let most = curve(255)\n"
        "def result_u8 |x, y| { u8[0, f32(curve(s(x, y).y)) / f32(most) * 99.0 * gain, 0, 255] }",
        (const char *[]){ "gain=1", "counts", "gain=2", "!cu", "gain=0.5", "!counts",
                          "gain=0.5 r=9", "counts", "gain=1 r=9", "!counts", NULL });
    /* A ring cannot be kept. So the first move stores the blur, and the next ones have it. */
    check_drag(test_device(backend),
               TWO_PASSES("rsum(-r..<r + 1, -r..<r + 1) |i, j| { f32(s(x + i, y + j)) } / 99.0",
                          "u8(row(x, y) * gain)"),
               (const char *[]){ "gain=1", "rows result", "gain=2", "result", "gain=0.5", "!rows",
                                 "gain=0.7", "!rows", "gain=0.7 r=2", "rows", NULL });
}

static gboolean is_interpreted(KlDevice *device, const KlFilter *filter, KlFormat format)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 90, 4 }, format);
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(KlImage) out =
        kl_image_new(90, 4, test_adds_alpha(filter) ? kl_format_with_alpha(format) : format, NULL);
    KlCost cost;

    g_assert_true(kl_pipeline_render(pipeline, recipe, &out->pixels, NULL, &cost, NULL));
    return cost.interpreted;
}

/* A scrap of work does not repay compiling; but the bundled filters need none, and nor do their
 * copies. */
static void test_when_native(const TestBackend *backend, const void *data)
{
    g_autofree char *text =
        g_strdup_printf("def result_u8 |x, y| { input_u8(x, y) + %d }", (int)strlen(backend->name));
    g_autoptr(KlFilterRef) own = test_mfg_compile(text);
    KlDevice *device = test_device(backend);

    if (kl_n_bundled_kernels == 0) {
        test_skip("built without LLVM");
        return;
    }
    g_unsetenv("KERNLENS_NATIVE");
    g_assert_cmpint(is_interpreted(device, own, KL_FORMAT_ALPHA8), ==,
                    backend->backend.kind == KL_BACKEND_CPU);
    for (const KlBundledFilter *bundled = kl_bundled_filters; !kl_device_cl(device) && bundled->id;
         bundled++) {
        g_autoptr(KlFilterRef) copy = test_mfg_compile(bundled->text);

        for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++)
            g_assert_false(is_interpreted(device, kl_filter_bundled(bundled->id), format));
        g_assert_false(is_interpreted(device, copy, KL_FORMAT_OPAQUE8));
    }
    g_setenv("KERNLENS_NATIVE", "1", TRUE);
    g_assert_false(is_interpreted(device, own, KL_FORMAT_ALPHA8));
}

/* A preview does not wait for the compiler, and its picture is the same before and after. */
static void test_native_takes_over(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlFilterRef) filter =
        test_mfg_compile(HEAD "def result_u8 |x, y| { u8(rsum(0..<r) |i| { sin(f32(s(x + i, y)) + "
                              "f32(x)) * f32(i) } * 7777.0 % 255.0) }");
    g_autoptr(KlImage) image = test_random_image((KlSize){ 64, 48 }, KL_FORMAT_OPAQUE8);
    guint32 first[64 * 48], later[64 * 48];

    if (kl_n_bundled_kernels == 0) {
        test_skip("built without LLVM");
        return;
    }
    g_unsetenv("KERNLENS_NATIVE");
    for (int frame = 0, interpreted = TRUE; interpreted; frame++) {
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

        interpreted = render_view(pipeline, filter, NULL, frame ? later : first).cost.interpreted ||
                      frame == 0;
        g_usleep(1000);
    }
    g_setenv("KERNLENS_NATIVE", "1", TRUE);
    g_assert_cmpmem(first, sizeof first, later, sizeof later);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("run", "wide-windows", FALSE, test_wide_windows, NULL);
    test_add_for_backends("run", "extremes", FALSE, test_extremes, NULL);
    test_add_for_backends("run", "little-memory", FALSE, test_little_memory, NULL);
    test_add_for_backends("run", "many-tensors", FALSE, test_many_tensors, NULL);
    test_add_for_backends("run", "slider", FALSE, test_slider_reruns_little, NULL);
    test_add_for_backends("run", "when-native", TRUE, test_when_native, NULL);
    g_test_add_func("/native-takes-over", test_native_takes_over);
    return g_test_run();
}
