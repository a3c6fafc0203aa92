/* bench-mfg [BACKEND]: prints the tables of docs/performance.md on the MFG compiler. With an OpenCL
 * backend, that includes its kernels against ones written by hand. */
#include "base/clock.h"
#include "base/error.h"
#include "filters/script.h"
#include "image/generate.h"
#include "pipeline/chain.h"

#include <string.h>

enum {
    PROGRAM_LINES = 300,
    COMPILES = 51,
    MAX_RUNS = 21,
    TIME_FOR_RUNS_MS = 500
};

static const char program_start[] =
    "@title \"Many passes\"\n"
    "@param_i32 reach(SLIDER, label=\"Reach\", min=1, max=9, init=2)\n"
    "@param_f32 amount(SLIDER, label=\"Amount\", min=0.0, max=1.0, init=0.5)\n"
    "@param_pos center(POINTER, label=\"Center\")\n"
    "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
    "def pass0 |x, y| { to_lbgra(input_u8(x, y)) }\n";

/* One pass of a heavy filter. % stands for its number, and ~ for that of the pass before. */
static const char *const program_pass[] = {
    "let source% = sampler<pass~>(address=.ClampToEdge)",
    "def taps% by [[1, 2, 1], [2, 4, 2], [1, 2, 1]]",
    "fn weight% |a: f32v4, b: f32v4| {",
    "  let away = distance(a.xyz, b.xyz) / (amount + 0.01)",
    "  ifel(away < 0.1, 1.0, ...)",
    "  elif(away < 2.0, exp(-away * away), ...)",
    "  else(0.0)",
    "}",
    "@bounds(input_u8.extent(0), input_u8.extent(1))",
    "def pass% |x, y| {",
    "  let own = source%(x, y)",
    "  @bounds(9)",
    "  def near |k| { i32(source%(x + k - 4, y).y * 255.0) }",
    "  mut! trans<near>.sort!(dim=0)",
    "  let soft = taps%.sum |i, j, tap| { source%(x + i - 1, y + j - 1) * f32(tap) } / 16.0",
    "  let sum = rsum(-reach..<reach + 1, -reach..<reach + 1) |i, j| {",
    "    let other = source%(x + i, y + j)",
    "    [*other.xyz, 1.0] * weight%(own, other)",
    "  }",
    "  let fade = smoothstep(0.2, 0.8, length(to_ncoord([x, y]) - center))",
    "  let color = mix(sum.xyz / sum.w, soft.xyz, fade) + f32(near(4)) / 2550.0",
    "  [*color, own.w] |> saturate(...)",
    "}",
};

static const char blur_mfg[] =
    "@title \"二パスぼかし\"\n"
    "@param_i32 W(SLIDER, label=\"幅\", min=2, max=100, init=5)\n"
    "let source = sampler<input_u8>(address=.ClampToEdge)\n"
    "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
    "def rows |x, y| { rsum(0..<W*2+1) |i| { i32(source(x + i - W, y)) } }\n"
    "let row = sampler<rows>(address=.ClampToEdge)\n"
    "def result_u8 |x, y| {\n"
    "  let sum = rsum(0..<W*2+1) |j| { row(x, y + j - W) }\n"
    "  u8(sum / ((W*2+1) * (W*2+1)))\n"
    "}\n";

static const char blur_opencl[] =
    "kernel void rows(global const uchar4 *src, global int4 *dst, int width, int height, int w)\n"
    "{\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    int4 sum = 0;\n"
    "    if (x >= width || y >= height)\n"
    "        return;\n"
    "    for (int i = 0; i < w * 2 + 1; i++)\n"
    "        sum += convert_int4(src[y * width + clamp(x + i - w, 0, width - 1)]);\n"
    "    dst[y * width + x] = sum;\n"
    "}\n"
    "kernel void columns(global const int4 *src, global uchar4 *dst, int width, int height, int "
    "w)\n"
    "{\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    int4 sum = 0;\n"
    "    if (x >= width || y >= height)\n"
    "        return;\n"
    "    for (int j = 0; j < w * 2 + 1; j++)\n"
    "        sum += src[clamp(y + j - w, 0, height - 1) * width + x];\n"
    "    dst[y * width + x] = convert_uchar4(sum / ((w * 2 + 1) * (w * 2 + 1)));\n"
    "}\n";

static int count_lines(const char *text)
{
    int lines = 0;

    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

static char *long_program(void)
{
    GString *text = g_string_new(program_start);
    int passes = 0;

    while (count_lines(text->str) < PROGRAM_LINES) {
        g_autofree char *before = g_strdup_printf("%d", passes);
        g_autofree char *number = g_strdup_printf("%d", ++passes);

        for (guint i = 0; i < G_N_ELEMENTS(program_pass); i++)
            g_string_append_printf(text, "%s\n", program_pass[i]);
        g_string_replace(text, "~", before, 0);
        g_string_replace(text, "%", number, 0);
    }
    g_string_append_printf(text, "def result_u8 |x, y| { lbgra_to_u8color(pass%d(x, y)) }\n",
                           passes);
    return g_string_free(text, FALSE);
}

static gboolean print_front_end(GError **error)
{
    g_autofree char *text = long_program();
    g_autoptr(KlFilterSource) source = kl_filter_source_new("many-passes.mfg", text);
    double compile_ms[COMPILES];
    double emit_ms[COMPILES];

    for (int i = 0; i < COMPILES; i++) {
        double start_ms = kl_now_ms();
        g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, error);

        compile_ms[i] = kl_now_ms() - start_ms;
        if (!filter)
            return FALSE;
        g_free(kl_script_to_opencl(filter));
        emit_ms[i] = kl_now_ms() - start_ms - compile_ms[i];
    }
    g_print("| Lines of MFG | To the IR | From there to OpenCL C |\n"
            "|--:|--:|--:|\n"
            "| %d | %.2f | %.2f |\n",
            count_lines(text), kl_median(compile_ms, COMPILES), kl_median(emit_ms, COMPILES));
    return TRUE;
}

/* Two ways to the same result, on the same buffers. */
typedef struct {
    KlDevice *device;
    const KlFilter *filter;
    const KlBuffer *src, *dst;
    cl_mem rows;
    KlClProgram *by_hand;
    int width;
} Race;

typedef gboolean (*Runner)(const Race *race, GError **error);

/* As the pipeline runs it, with all that it does on the host. */
static gboolean run_mfg(const Race *race, GError **error)
{
    const KlPixels *pixels = &race->src->pixels;
    KlSize size = kl_rect_size(pixels->rect);
    KlStage stage = { .step = kl_step_new(race->filter),
                      .input = size,
                      .output = size,
                      .format = pixels->format,
                      .area = pixels->rect };

    stage.step.values[0] = race->width;
    return kl_stage_run(&stage, race->src, race->dst, NULL, error);
}

static gboolean run_by_hand(const Race *race, GError **error)
{
    KlCl *cl = kl_device_cl(race->device);
    KlSize size = kl_rect_size(race->src->pixels.rect);
    KlLaunch rows = { .kernel = "rows", .items = size, .built = race->by_hand };
    KlLaunch columns = { .kernel = "columns", .items = size, .built = race->by_hand };

    return kl_cl_run(cl, &rows, error, KL_ARG(race->src->memory), KL_ARG(race->rows),
                     KL_ARG(size.width), KL_ARG(size.height), KL_ARG(race->width)) &&
           kl_cl_run(cl, &columns, error, KL_ARG(race->rows), KL_ARG(race->dst->memory),
                     KL_ARG(size.width), KL_ARG(size.height), KL_ARG(race->width)) &&
           kl_cl_finish(cl, error);
}

/* The median after a warm-up, of fewer runs on a slow device. Leaves the pixels in @result. */
static gboolean time_runner(const Race *race, Runner run, KlImage *result, double *median_ms,
                            GError **error)
{
    double times_ms[MAX_RUNS];
    double total_ms = 0;
    int runs = 0;

    /* The copy wipes out the other runner's result. */
    if (!kl_buffer_copy(race->dst, race->src, error) || !run(race, error))
        return FALSE;
    while (runs < MAX_RUNS && total_ms < TIME_FOR_RUNS_MS) {
        double start_ms = kl_now_ms();

        if (!run(race, error))
            return FALSE;
        times_ms[runs] = kl_now_ms() - start_ms;
        total_ms += times_ms[runs++];
    }
    *median_ms = kl_median(times_ms, runs);
    return kl_buffer_download(race->dst, &result->pixels, error);
}

static gboolean print_race(Race *race, GError **error)
{
    const KlPixels *like = &race->src->pixels;
    g_autoptr(KlImage) ours =
        kl_image_new(like->rect.width, like->rect.height, like->format, error);
    g_autoptr(KlImage) theirs =
        ours ? kl_image_new(like->rect.width, like->rect.height, like->format, error) : NULL;
    double mfg_ms = 0;
    double hand_ms = 0;

    if (!theirs || !time_runner(race, run_mfg, ours, &mfg_ms, error))
        return FALSE;
    race->by_hand = kl_cl_build(kl_device_cl(race->device), blur_opencl, "", error);
    if (!race->by_hand || !time_runner(race, run_by_hand, theirs, &hand_ms, error))
        return FALSE;
    if (memcmp(ours->pixels.data, theirs->pixels.data, kl_pixels_size_bytes(like)) != 0)
        return kl_fail(error, KL_ERROR_DEVICE, "The two results differ at W = %d", race->width);
    g_print("| %s | %d | %.3f | %.3f | %.2f |\n", kl_device_info(race->device)->name, race->width,
            mfg_ms, hand_ms, mfg_ms / hand_ms);
    return TRUE;
}

static gboolean print_races(KlDevice *device, const KlFilter *filter, GError **error)
{
    static const int widths[] = { 2, 5, 25, 100 };
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 6000, 4000 }, error);

    if (!image)
        return FALSE;

    KlRect rect = image->pixels.rect;
    g_autoptr(KlBuffer) src = kl_buffer_upload(device, &image->pixels, rect, error);
    g_autoptr(KlBuffer) dst = src ? kl_buffer_new(device, rect, image->pixels.format, error) : NULL;
    gsize rows_bytes = kl_rect_pixels(rect) * sizeof(cl_int4);
    Race race = { device, filter, src, dst,
                  dst ? kl_cl_alloc(kl_device_cl(device), rows_bytes, error) : NULL };
    gboolean done = TRUE;

    if (!race.rows)
        return FALSE;
    g_print("\n| Device | W | MFG | By hand | Ratio |\n|---|--:|--:|--:|--:|\n");
    for (guint i = 0; done && i < G_N_ELEMENTS(widths); i++) {
        race.width = widths[i];
        done = print_race(&race, error);
    }
    clReleaseMemObject(race.rows);
    return done;
}

static gboolean print_tables(const char *name, GError **error)
{
    KlBackend backend;

    if (!kl_backend_parse(name, &backend, error) || !print_front_end(error))
        return FALSE;
    if (backend.kind != KL_BACKEND_OPENCL)
        return TRUE;

    g_autoptr(KlFilterSource) source = kl_filter_source_new("blur.mfg", blur_mfg);
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, error);
    g_autoptr(KlDevice) device = filter ? kl_device_new(backend, NULL, error) : NULL;

    return device && print_races(device, filter, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (print_tables(argc > 1 ? argv[1] : "cpu", &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
