/* What masks mean for the graph and for a stack that is edited: what runs, drafts, and places. */
#include "image/generate.h"
#include "jobs/probe.h"
#include "nn-support.h"
#include "recipe/mask-places.h"
#include "recipe/presets.h"
#include "render/graph.h"
#include "scripts/onnx/model-file.h"
#include "scripts/script.h"

static KlDevice *new_cpu(void)
{
    return kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
}

/* ---- What runs ---- */

static gint64 spied_pixels;

static gboolean run_spy(const KlJob *job, GError **error)
{
    spied_pixels += kl_rect_pixels(job->area);
    kl_pixels_copy(&job->dst->pixels, &job->src->pixels, job->area);
    return TRUE;
}

static void test_only_what_shows_is_computed(void)
{
    static const KlFilter spy = { .id = "spy", .run = run_spy };
    static const struct {
        const char *masks;
        int pixels; /* of the box around what is not zero */
    } cases[] = {
        { "rectangle:from=0.4x0.4,to=0.5x0.5", 100 * 50 },
        { "ellipse:from=0.4x0.4,to=0.5x0.5,feather=10", 120 * 70 },
        { "gradient:from=0x0.5,to=0.1x0.5", 100 * 500 },
        { "brush:strokes=paint/0.05x0/0.5x0.5/0.6x0.5", 150 * 50 },
        { "tones --mask=rectangle:to=0.1x0.1,combine=intersect", 100 * 50 },
        { "rectangle:to=0.1x0.1 --mask=ellipse:combine=subtract", 100 * 50 },
        { "brush", 0 },
    };
    g_autoptr(KlDevice) cpu = new_cpu();
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 1000, 500 }, NULL);

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *stack = g_strconcat("grayscale --mask=", cases[i].masks, NULL);
        g_autoptr(KlRecipe) recipe = test_recipe(stack);

        kl_recipe_step(recipe, 0)->filter = &spy;
        spied_pixels = 0;
        kl_image_unref(test_apply_recipe(cpu, image, recipe));
        g_assert_cmpint(spied_pixels, >=, cases[i].pixels);
        g_assert_cmpint(spied_pixels, <=, cases[i].pixels * 9 / 8);
    }
}

static KlImage *show(KlPipeline *pipeline, const KlRecipe *recipe, KlView view, KlRenderMode mode)
{
    KlImage *shown =
        kl_image_new(view.viewport.width, view.viewport.height, KL_FORMAT_DISPLAY, NULL);
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(pipeline, recipe, &view, mode, shown->pixels.data, NULL,
                                          &frame, NULL));
    g_assert_cmpint(frame.draft, ==, mode == KL_RENDER_DRAFT);
    return shown;
}

static void ignore_piece(const KlFilter *filter, const char *kernel, void *data)
{
}

static void count_runs(const KlFilter *filter, const char *kernel, double ms, void *count)
{
    *(int *)count += g_str_equal(kernel, "overview");
}

/* The sliders of its step, of a later one, and of the mask itself; and a pan. */
static void test_model_runs_once(void)
{
    g_autoptr(GBytes) bytes =
        test_onnx("in x [1,3,9,16]; random a [1,3,3,3]; p = Conv x a pads=[1,1,1,1];"
                  "r = GlobalAveragePool p; t = Add p r; y = Sigmoid t; out y");
    g_autoptr(KlFilterSource) source = kl_model_filter_source_new("subject.onnx", bytes, NULL);
    g_autoptr(KlFilterRef) model = kl_script_compile_or_fail(source, NULL);
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 800, 400 }, NULL);
    g_autoptr(KlDevice) cpu = new_cpu();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlRecipe) recipe = test_recipe("levels gaussian-blur sepia");
    g_auto(KlStep) mask = kl_mask_start(model, NULL, kl_image_size(image));
    int runs = 0;
    KlWatch watch = { { ignore_piece, count_runs, &runs } };

    g_assert_true(kl_filter_finds_subject(model));
    kl_pipeline_set_watch(pipeline, &watch);
    for (int turn = 0; turn < 9; turn++) {
        KlView view = { { 200, 100 }, turn < 7 ? KL_ZOOM_FIT : 1, turn % 2, 0.5 };
        double *sliders[] = { kl_step_value(kl_recipe_step(recipe, 1), 0),
                              kl_step_value(kl_recipe_step(recipe, 2), 0),
                              mask.settings[KL_MASK_SNAP].numbers };

        *sliders[turn % 3] -= 1;
        kl_step_set_mask(kl_recipe_step(recipe, 1), 0, &mask);
        if (turn > 0 && turn < 7)
            kl_image_unref(show(pipeline, recipe, view, KL_RENDER_DRAFT));
        kl_image_unref(show(pipeline, recipe, view, KL_RENDER_EXACT));
        g_assert_cmpint(runs, <=, turn == 0 ? 1 : 2); /* for the picture, and for its draft */
    }
    g_assert_cmpint(runs, >, 0);
}

/* Otherwise one would free the cached pixels that the other has found. */
static void test_twins_are_cached_apart(void)
{
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 80, 40 }, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe("gaussian-blur --mask=gradient --mask=gradient "
                                             "invert --mask=gradient --mask=invert");
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, &(KlGraphOptions){ 0 }, NULL);

    g_assert_cmpint(graph->result->index, >, 8);
    for (int a = 0; a <= graph->result->index; a++) {
        for (int b = 0; b < a; b++)
            g_assert_cmpuint(kl_graph_node(graph, a)->key, !=, kl_graph_node(graph, b)->key);
    }
}

/* Lengths shrink with a draft, or its fades would be eight times as wide. */
static void test_drafts(void)
{
    static const char *const stacks[] = {
        "invert --mask=ellipse:from=0.2x0.2,to=0.7x0.8,feather=60",
        "invert --mask=brush:strokes=paint/0.2x0/0.3x0.5/0.7x0.5,feather=4%",
    };
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 800, 400 }, KL_FORMAT_OPAQUE8, (int[]){ 0, 0, 0, 255 });
    g_autoptr(KlDevice) cpu = new_cpu();

    for (guint i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
        g_autoptr(KlRecipe) recipe = test_recipe(stacks[i]);
        g_autoptr(KlImage) draft =
            show(pipeline, recipe, (KlView){ { 200, 100 } }, KL_RENDER_DRAFT);
        g_autoptr(KlImage) exact =
            show(pipeline, recipe, (KlView){ { 200, 100 } }, KL_RENDER_EXACT);

        g_assert_cmpint(test_channel(exact, 90, 50, 0), ==, 255);
        g_assert_cmpfloat(test_mean_difference(draft, exact), <, 1);
    }
}

static void test_probe(void)
{
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 1200, 600 }, NULL);
    g_autoptr(KlDevice) cpu = new_cpu();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlRecipe) recipe =
        test_recipe("rotate invert --mask=rectangle:to=1x0.25,opacity=0.6");
    KlProbe probe;

    g_assert_true(kl_probe_run(pipeline, image, recipe, (KlProbeQuestion){ KL_PROBE_MASK }, NULL,
                               &probe, NULL));
    g_assert_cmpint(probe.mask_size.height, ==, 2 * probe.mask_size.width);
    for (int y = 0; y < probe.mask_size.height; y += 5)
        g_assert_cmpint(probe.mask[y * probe.mask_size.width + 3], ==,
                        y < probe.mask_size.height / 4 ? 153 : 0);
}

/* ---- Places ---- */

/* Masking and then cutting must give what cutting and then the carried masks give. */
static void check_stays_in_place(const char *geometry, const char *masks)
{
    static const KlSize size = { 300, 200 };
    g_autoptr(KlDevice) cpu = new_cpu();
    g_autoptr(KlImage) image = test_flat_image(size, KL_FORMAT_OPAQUE8, (int[]){ 0, 0, 0, 255 });
    g_autofree char *masked = g_strconcat("invert --mask=", masks, NULL);
    g_autofree char *then_cut = g_strconcat(masked, " ", geometry, NULL);
    g_autoptr(KlImage) expected = test_apply(cpu, image, then_cut);
    g_autoptr(KlRecipe) plain = test_recipe(masked);
    g_autoptr(KlRecipe) cut = test_recipe(geometry);

    kl_recipe_append(cut, kl_recipe_step(plain, 0));
    kl_recipe_keep_masks_in_place(cut, plain, size);

    g_autoptr(KlImage) actual = test_apply_recipe(cpu, image, cut);
    g_autoptr(KlRecipe) back = kl_recipe_copy(cut);

    if (test_mean_difference(actual, expected) > 0.5)
        g_error("%s has moved under %s", masks, geometry);
    g_array_remove_range(back, 0, back->len - 1);
    kl_recipe_keep_masks_in_place(back, cut, size);

    g_autoptr(KlImage) at_first = test_apply_recipe(cpu, image, plain);
    g_autoptr(KlImage) at_last = test_apply_recipe(cpu, image, back);

    g_assert_cmpfloat(test_mean_difference(at_first, image), >, 10);
    g_assert_cmpfloat(test_mean_difference(at_last, at_first), <, 0.01);
}

static void test_stay_in_place(void)
{
    static const char *const geometries[] = {
        "crop:from=0.3x0.1,to=0.8x0.9",
        "rotate",
        "flip",
        "straighten:degrees=17",
        ("rotate:angle=270 straighten:degrees=-8 crop:ratio=1x1 flip:axis=vertical "
         "resize:percent=150"),
    };
    static const char *const masks[] = {
        "rectangle:from=0.1x0.3,to=0.6x0.5,angle=0.3,feather=3",
        "ellipse:from=0.2x0.3,to=0.7x0.6,feather=4%",
        "gradient:from=0.3x0.3,to=0.6x0.5",
        "brush:strokes=paint/0.2x0.5/0.2x0.3/0.6x0.5x0.6/erase/0.05x0.5/0.4x0.4",
    };

    for (guint g = 0; g < G_N_ELEMENTS(geometries); g++) {
        for (guint m = 0; m < G_N_ELEMENTS(masks); m++)
            check_stays_in_place(geometries[g], masks[m]);
    }
}

/* ---- Starting ---- */

static void assert_settings_parse(const char *step, const char *settings, const char *mask,
                                  const char *more)
{
    g_autofree char *stack =
        g_strdup_printf("%s:%s --mask=%s:%s", step, settings, mask, more ? more : "");

    g_array_unref(test_recipe(stack));
}

/* A setting that did not parse would be dropped in silence, with those after it. */
static void test_start_values(void)
{
    for (const KlFilter *const *mask = kl_masks(); *mask; mask++) {
        if (!kl_filter_takes(*mask, KL_PARAM_FILE))
            assert_settings_parse("invert", "", (*mask)->id, (*mask)->start);
    }
    for (const KlFilter *const *offer = kl_offers(); *offer; offer++) {
        const KlPreset *preset = kl_preset_of(*offer);

        if (preset)
            assert_settings_parse(preset->filter, preset->settings, preset->mask,
                                  preset->mask_settings);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/runs/only-what-shows", test_only_what_shows_is_computed);
    g_test_add_func("/runs/model-once", test_model_runs_once);
    g_test_add_func("/runs/twins", test_twins_are_cached_apart);
    g_test_add_func("/view/drafts", test_drafts);
    g_test_add_func("/view/probe", test_probe);
    g_test_add_func("/places/stay", test_stay_in_place);
    g_test_add_func("/start/values", test_start_values);
    return g_test_run();
}
