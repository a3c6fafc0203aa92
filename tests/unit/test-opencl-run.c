/* Plain OpenCL filters on each device, against the same sums written in C. */
#include "base/error.h"
#include "compute/cl-devices.h"
#include "scripts/script.h"
#include "support.h"

#include <glib/gstdio.h>
#include <math.h>

#define PACKED "global const unsigned char *s, global unsigned char *d, int w, int h"
#define BYTES "global const uchar4 *s, global uchar4 *d, int w, int h"
#define FLOATS "global const float4 *s, global float4 *d, int w, int h"
/* These invert alpha too, and mean it. */
#define TRANSPARENT "// bind d: destination transparent\n"
#define XY "int x = get_global_id(0), y = get_global_id(1), i = y * w + x;\n"

typedef struct {
    const char *name;
    const char *text;
    int (*expected)(const KlImage *image, int x, int y, int channel);
} Case;

static int white(const KlImage *image)
{
    return kl_format_max(image->pixels.format);
}

static int to_byte(const KlImage *image, int level)
{
    return (int)lround(level * 255.0 / white(image));
}

/* Pixel @index, counted along the rows, in 8 bits; zero outside the image. */
static int byte_at(const KlImage *image, int index, int channel)
{
    int width = image->pixels.rect.width;

    if (index < 0 || index >= kl_rect_pixels(image->pixels.rect))
        return 0;
    return to_byte(image, test_channel(image, index % width, index / width, channel));
}

static int expect_course(const KlImage *image, int x, int y, int channel)
{
    int width = image->pixels.rect.width;
    int i = y * width + x;
    int sum = byte_at(image, i - 3 * width - 1, channel) + byte_at(image, i + 3 * width, channel);

    return channel == 3 ? test_channel(image, x, y, 3) : sum / 2 * (white(image) / 255);
}

static int expect_position(const KlImage *image, int x, int y, int channel)
{
    KlSize size = kl_image_size(image);
    int below = byte_at(image, (y + 1) * size.width + x, 2);

    return ((int[]){ x, y + size.height, below, size.width }[channel] & 255) * (white(image) / 255);
}

static int expect_inverse(const KlImage *image, int x, int y, int channel)
{
    return white(image) - test_channel(image, x, y, channel);
}

static int expect_mixed(const KlImage *image, int x, int y, int channel)
{
    int level = byte_at(image, y * image->pixels.rect.width + x, channel);

    return (channel == 3 ? 255 - level : channel == 0 ? 7 : level ^ 9) * (white(image) / 255);
}

static int expect_mirror(const KlImage *image, int x, int y, int channel)
{
    KlSize size = kl_image_size(image);

    return test_channel(image, size.width - 1 - x, size.height - 1 - y, channel);
}

static int expect_group_corner(const KlImage *image, int x, int y, int channel)
{
    return test_channel(image, x / 8 * 8, y / 4 * 4, channel);
}

static const Case cases[] = {
    { "course",
      "// param r: int 0..9 = 3\n// kernlens: halo=r\n"
      "__kernel void blur(" PACKED ", int r) { int i = get_global_id(0) * 3;\n"
      "  for (int c = i; c < i + 3; c++) d[c] = (s[c - 3 * r * w - 3] + s[c + 3 * r * w]) / 2; }",
      expect_course },
    { "unguarded",
      "// kernlens: halo=1\n"
      "kernel void k(" BYTES ") {" XY "d[i] = (uchar4)(x, y + h, s[i + w].z, w); }",
      expect_position },
    { "floats-are-not-clamped-between-passes",
      TRANSPARENT "// param gain: float -8..8 = -4\n"
                  "kernel void a(" FLOATS ", float gain) {" XY "d[i] = s[i] * gain; }\n"
                  "kernel void b(" FLOATS ", float gain) {" XY "d[i] = 1.0f - s[i] / gain; }",
      expect_inverse },
    { "mixed-layouts",
      TRANSPARENT
      "// param red: int 0..255 = 7\n// param mask: int 0..255 = 9\n"
      "kernel void a(global const uchar4 *s, global float4 *d, int w, int h, uchar mask) {" XY
      "  d[i] = convert_float4(s[i] ^ (uchar4)(mask, mask, mask, 255)) / 255; }\n"
      "kernel void b(" PACKED ", long red) { d[3 * get_global_id(0)] = red; }\n"
      "kernel void c(" PACKED ") { if (get_global_id(0) == 0) d[-1] = 9; }\n"
      "kernel void e(" PACKED ") { d[3 * get_global_id(0)] += s[-1]; }",
      expect_mixed },
    { "global-size",
      "kernel void k(" FLOATS ") {\n"
      "  int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1);\n"
      "  d[y * w + x] = s[get_global_size(0) * get_global_size(1) - 1 - (y * w + x)]; }",
      expect_mirror },
    { "groups",
      "// kernlens: halo=8\n"
      "kernel __attribute__((reqd_work_group_size(8, 4, 1))) void k(" FLOATS ") {" XY
      "  local float4 tile[4][8];\n"
      "  tile[get_local_id(1)][get_local_id(0)] = s[i];\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  if (x < w) d[i] = tile[0][0]; }",
      expect_group_corner },
};

static const KlFilter *compile(const char *text)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("test.cl", text);
    g_autoptr(GError) error = NULL;
    const KlFilter *filter = kl_script_compile_or_fail(source, &error);

    g_assert_no_error(error);
    return filter;
}

/* Gives the filter only the input that it asks for. The result holds just job.area. */
static KlImage *run(KlJob job, const KlImage *image, GError **error)
{
    KlValue values[KL_MAX_PARAMS];
    int depth = kl_format_depth(image->pixels.format);
    KlFormat format =
        test_adds_alpha(job.filter) ? kl_format_for(depth, FALSE) : image->pixels.format;
    g_autoptr(KlImage) result = kl_image_new(job.area.width, job.area.height, format, NULL);

    for (int i = 0; i < job.filter->n_params; i++)
        values[i] = kl_param_initial(&job.filter->params[i]);
    job.values = values;
    job.format = image->pixels.format;
    job.input = job.output = kl_image_size(image);
    result->pixels.rect = job.area;

    KlRect input = kl_job_plan(&job).region;
    g_autoptr(KlBuffer) src = kl_buffer_upload(job.device, &image->pixels, input, NULL);
    g_autoptr(KlBuffer) dst = kl_buffer_new(job.device, job.area, format, NULL);

    job.src = src;
    job.dst = dst;
    if (!job.filter->run(&job, error) || !kl_buffer_download(dst, &result->pixels, error))
        return NULL;
    return g_steal_pointer(&result);
}

static void check(const Case *test, KlDevice *device, KlSize size, KlFormat format, KlRect area)
{
    g_autoptr(KlFilterRef) filter = compile(test->text);
    g_autoptr(KlImage) image = test_random_image(size, format);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlImage) result = run((KlJob){ filter, device, .area = area }, image, &error);

    g_assert_no_error(error);
    for (int y = area.y; y < kl_rect_bottom(area); y++) {
        for (int x = area.x; x < kl_rect_right(area); x++) {
            for (int c = 0; c < 4; c++)
                g_assert_cmpint(test_channel(result, x, y, c), ==, test->expected(image, x, y, c));
        }
    }
}

static void test_tiny(const TestBackend *backend, const void *data)
{
    check(data, test_device(backend), (KlSize){ 3, 5 }, KL_FORMAT_ALPHA16, (KlRect){ 0, 0, 3, 5 });
}

static void test_formats(const TestBackend *backend, const void *data)
{
    KlSize size = { 13, 11 };

    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++)
        check(data, test_device(backend), size, format, kl_rect_of(size));
    check(data, test_device(backend), size, KL_FORMAT_ALPHA8, (KlRect){ 2, 5, 9, 2 });
    check(data, test_device(backend), (KlSize){ 1, 1 }, KL_FORMAT_ALPHA8, (KlRect){ 0, 0, 1, 1 });
}

/* They work where the device has them, and are the filter's mistake elsewhere. */
static void test_doubles(const TestBackend *backend, const void *data)
{
    static const Case test = { "doubles",
                               TRANSPARENT
                               "// param gain: float -8..8 = -4\n"
                               "kernel void k(" FLOATS ", double gain) {" XY
                               "  d[i] = convert_float4(1.0 + convert_double4(s[i]) * 4 / gain); }",
                               expect_inverse };
    KlDevice *device = test_device(backend);
    int index = kl_device_info(device)->backend.index;
    cl_device_fp_config config = 0;

    clGetDeviceInfo(g_array_index(kl_cl_devices(), KlClDevice, index).id,
                    CL_DEVICE_DOUBLE_FP_CONFIG, sizeof config, &config, NULL);
    if (config) {
        test_formats(backend, &test);
        return;
    }

    g_autoptr(KlFilterRef) filter = compile(test.text);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 3, 5 }, KL_FORMAT_ALPHA8);
    g_autoptr(GError) error = NULL;

    g_assert_null(run((KlJob){ filter, device, .area = image->pixels.rect }, image, &error));
    test_assert_contains(error->message, "double");
}

static void test_slices(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device =
        test_limited_device(backend, (KlDeviceLimits){ .launch_pixels = 5000 });
    KlSize size = { 331, 97 };

    check(data, device, size, KL_FORMAT_ALPHA16, kl_rect_of(size));
    check(data, device, size, KL_FORMAT_OPAQUE8, (KlRect){ 100, 40, 150, 30 });
}

static void test_little_memory(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device =
        test_limited_device(backend, (KlDeviceLimits){ .max_buffer_bytes = 2000 });
    g_autoptr(KlImage) image = test_random_image((KlSize){ 50, 90 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) tall = test_random_image((KlSize){ 4, 400 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlFilterRef) whole = compile("kernel void k(" BYTES ") {}");
    g_autoptr(KlFilterRef) grouped = compile(cases[5].text);
    g_autoptr(GError) error = NULL;

    /* The second writes down its coordinates and the image's size. */
    check(&cases[0], device, (KlSize){ 50, 90 }, KL_FORMAT_ALPHA8, image->pixels.rect);
    check(&cases[1], device, (KlSize){ 50, 90 }, KL_FORMAT_ALPHA8, image->pixels.rect);
    g_assert_null(run((KlJob){ grouped, device, .area = tall->pixels.rect }, tall, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_TOO_LARGE);
    g_clear_error(&error);
    g_assert_null(run((KlJob){ whole, device, .area = image->pixels.rect }, image, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_TOO_LARGE);
}

static void test_tiles(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) small = test_limited_device(
        backend, (KlDeviceLimits){ .max_buffer_bytes = 8000, .launch_pixels = 500 });
    g_autoptr(KlImage) image = test_random_image((KlSize){ 70, 90 }, KL_FORMAT_ALPHA8);
    g_autofree char *path = NULL;

    g_close(g_file_open_tmp("kernlens-XXXXXX.cl", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, cases[0].text, -1, NULL));

    g_autoptr(KlImage) whole = test_apply(test_device(backend), image, path);
    g_autoptr(KlImage) tiled = test_apply(small, image, path);

    g_unlink(path);
    g_assert_cmpint(test_channel(whole, 0, 40, 1), ==, expect_course(image, 0, 40, 1));
    test_assert_close(&tiled->pixels, &whole->pixels, 0, "in tiles");
}

typedef struct {
    GString *calls;
    GCancellable *cancel;
} Watcher;

static void on_begin(const KlFilter *filter, const char *kernel, void *data)
{
    g_string_append_printf(((Watcher *)data)->calls, "(%s", kernel);
}

static void on_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
    Watcher *watcher = data;

    g_string_append(watcher->calls, ")");
    if (g_str_equal(kernel, "c"))
        g_cancellable_cancel(watcher->cancel);
}

static void test_watch_and_cancel(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device =
        test_limited_device(backend, (KlDeviceLimits){ .launch_pixels = 50 });
    g_autoptr(KlImage) image = test_random_image((KlSize){ 10, 10 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlFilterRef) filter = compile(cases[3].text);
    g_autoptr(GString) calls = g_string_new(NULL);
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    KlKernelWatch watch = { on_begin, on_end, &(Watcher){ calls, cancel } };
    KlJob job = { filter, device, .area = image->pixels.rect, .cancel = cancel, .watch = &watch };
    g_autoptr(KlImage) discarded = run(job, image, NULL);

    g_assert_nonnull(discarded);
    g_assert_cmpstr(calls->str, ==, "(a)(a)(b)(b)(c)");
}

static void test_refusals(const TestBackend *backend, const void *data)
{
    static const char *const mistakes[][2] = {
        { "#define A oops\nkernel void k(" BYTES ") {\n  d[0] = A; }", "test.cl:3:10: error: " },
        { "\nvoid f(void);\nkernel void k(" BYTES ") { f(); }", "test.cl:2:6: error: " },
        { "kernel __attribute__((reqd_work_group_size(256, 256, 1)))\nvoid k(" BYTES ") {}",
          "test.cl:2:6: error: “k” asks for groups of 256 × 256 items" },
        { "kernel __attribute__((reqd_work_group_size(4, 4, 2)))\nvoid k(" PACKED ") {}",
          "test.cl:2:6: error: The grid of “k” is 2-D" },
        { "#ifndef FLT_MAX\nkernel void k(" BYTES ") {}\n#endif\n",
          "test.cl:2:13: error: The driver does not find “k”" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(KlFilterRef) filter = compile(mistakes[i][0]);
        g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
        g_autoptr(GError) error = NULL;

        g_assert_false(kl_script_build(filter, test_device(backend), diagnostics, &error));
        g_assert_error(error, KL_ERROR, KL_ERROR_PROGRAM);
        g_assert_nonnull(kl_diagnostics_first_error(diagnostics));
        if (!g_str_has_prefix(error->message, mistakes[i][1]))
            g_test_fail_printf("%s", error->message);
    }
}

static void test_needs_opencl(void)
{
    g_autoptr(KlFilterRef) filter = compile(cases[0].text);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 2, 2 }, KL_FORMAT_ALPHA8);
    g_autoptr(GError) error = NULL;

    g_assert_null(
        run((KlJob){ filter, test_reference(), .area = image->pixels.rect }, image, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_USAGE);
    test_assert_contains(error->message, "test.cl");
    test_assert_contains(error->message, "“reference”");
}

static void test_program_cache(const TestBackend *backend, const void *data)
{
    KlCl *cl = kl_device_cl(test_device(backend));
    g_autofree char *copy = g_strdup(cases[0].text);
    KlClProgram *first = kl_cl_build(cl, cases[0].text, "", NULL);

    g_assert_nonnull(first);
    g_assert_true(kl_cl_build(cl, cases[1].text, "", NULL) != first);
    g_assert_true(kl_cl_build(cl, copy, "-DOTHER", NULL) != first);
    g_assert_true(kl_cl_build(cl, copy, "", NULL) == first);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        test_add_for_opencl("tiny", cases[i].name, test_tiny, &cases[i]);
        test_add_for_opencl("formats", cases[i].name, test_formats, &cases[i]);
        if (i < 2 || test_is_slow())
            test_add_for_opencl("slices", cases[i].name, test_slices, &cases[i]);
    }
    test_add_for_opencl("formats", "doubles", test_doubles, NULL);
    test_add_for_opencl("limits", "little-memory", test_little_memory, NULL);
    test_add_for_opencl("limits", "tiles", test_tiles, NULL);
    test_add_for_opencl("limits", "watch-and-cancel", test_watch_and_cancel, NULL);
    test_add_for_opencl("build", "refusals", test_refusals, NULL);
    test_add_for_opencl("build", "cache", test_program_cache, NULL);
    g_test_add_func("/build/needs-opencl", test_needs_opencl);
    return g_test_run();
}
