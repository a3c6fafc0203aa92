/* bench-mfg: prints the table of docs/performance.md on the MFG compiler's front end.
 *
 * bench-mfg BACKEND WIDTH HEIGHT FILE KEYSTROKES: edits the program in FILE as the editor would,
 * with a picture of that size in a 1080p view. Each keystroke gets a line of milliseconds: to the
 * first frame, and to the end of the first that was not interpreted, or -1 if none came. */
#include "base/clock.h"
#include "base/error.h"
#include "image/generate.h"
#include "render/pipeline.h"
#include "scripts/script.h"

#include <stdio.h>

enum {
    PROGRAM_LINES = 300,
    COMPILES = 51,
    PATIENCE_MS = 5000,
    PAUSE_US = 1000
};

/* ---- The front end ---- */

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

/* ---- Keystrokes ---- */

/* The text in the program after which digits are typed. */
static const char cursor[] = "let white = 1.25";

static const KlView view = { { 1920, 1080 }, KL_ZOOM_FIT };

static int number(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

/* The digits are random, so that not even a driver's cache on the disk has seen the program. */
static KlFilterSource *type_into(const KlFilterSource *original, GError **error)
{
    g_autoptr(GString) text = g_string_new(original->text);
    g_autofree char *typed = g_strdup_printf("%s%05d", cursor, g_random_int_range(0, 100000));

    if (g_string_replace(text, cursor, typed, 1) == 0) {
        g_set_error(error, KL_ERROR, KL_ERROR_USAGE, "%s has no “%s”", original->path, cursor);
        return NULL;
    }
    return kl_filter_source_new(original->path, text->str);
}

static gboolean time_keystroke(KlPipeline *pipeline, const KlFilterSource *source, void *screen,
                               GError **error)
{
    double start_ms = kl_now_ms();
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, error);
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    KlFrameInfo frame;

    if (!filter)
        return FALSE;

    KlStep step = kl_step_new(filter);

    kl_recipe_append(recipe, &step);
    if (!kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_QUICK, screen, NULL, &frame,
                                 error))
        return FALSE;

    double first_ms = kl_now_ms() - start_ms;

    while (frame.cost.interpreted && kl_now_ms() - start_ms < first_ms + PATIENCE_MS) {
        g_usleep(PAUSE_US);
        /* The first slider moves a little, or the frame would come from the cache. */
        *kl_step_value(kl_recipe_step(recipe, 0), 0) += 1e-5;
        if (!kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_QUICK, screen, NULL, &frame,
                                     error))
            return FALSE;
    }
    printf("%f %f\n", first_ms, frame.cost.interpreted ? -1 : kl_now_ms() - start_ms);
    return TRUE;
}

static gboolean print_keystrokes(char **args, GError **error)
{
    KlBackend backend;

    if (g_strv_length(args) != 5)
        return kl_fail(error, KL_ERROR_USAGE,
                       "Usage: bench-mfg [BACKEND WIDTH HEIGHT FILE KEYSTROKES]");
    if (!kl_backend_parse(args[0], &backend, error))
        return FALSE;

    KlSize size = { number(args[1]), number(args[2]) };
    g_autoptr(KlFilterSource) original = kl_filter_source_load(args[3], error);
    g_autoptr(KlDevice) device = original ? kl_device_new(backend, NULL, error) : NULL;
    g_autoptr(KlImage) image = device ? kl_generate_test_pattern(size, error) : NULL;
    g_autoptr(KlImage) screen =
        image ? kl_image_new(view.viewport.width, view.viewport.height, KL_FORMAT_DISPLAY, error)
              : NULL;

    if (!screen)
        return FALSE;

    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);

    for (int i = 0; i < number(args[4]); i++) {
        g_autoptr(KlFilterSource) source = type_into(original, error);

        if (!source || !time_keystroke(pipeline, source, screen->pixels.data, error))
            return FALSE;
    }
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc > 1 ? print_keystrokes(argv + 1, &error) : print_front_end(&error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
