/* Where a recipe puts a point, against where a dot really goes; what a step's input holds;
 * and how a step starts in the window. These are what the window's tools stand on. */
#include "jobs/probe.h"
#include "recipe/geometry.h"
#include "support.h"

#include <math.h>

static const KlSize size = { 150, 100 };

static KlImage *new_dot(KlPoint at)
{
    KlImage *image = test_flat_image(size, KL_FORMAT_OPAQUE16, (int[]){ 0, 0, 0, 65535 });

    for (int i = 0; i < 16; i++)
        test_set_pixel(image, (int)(at.x * size.width) - 2 + i % 4,
                       (int)(at.y * size.height) - 2 + i / 4, (int[]){ 40000, 20000, 0, 65535 });
    return image;
}

/* In pixels. */
static KlPoint find_dot(const KlImage *image)
{
    KlPoint sum = { 0 };
    double total = 0;

    for (int y = 0; y < image->pixels.rect.height; y++) {
        for (int x = 0; x < image->pixels.rect.width; x++) {
            double red = test_channel(image, x, y, 0);

            sum = (KlPoint){ sum.x + (x + 0.5) * red, sum.y + (y + 0.5) * red };
            total += red;
        }
    }
    return (KlPoint){ sum.x / total, sum.y / total };
}

static void test_points_follow(void)
{
    static const char *const stacks[] = {
        "invert invert",
        "crop:from=0.1x0.2,to=0.9x0.7,ratio=3x2",
        "straighten:degrees=12",
        "rotate flip:axis=vertical resize:width=40%",
        "perspective:vertical=80,horizontal=-30",
        "lens-distortion:amount=100",
        "rotate:angle=270 lens-distortion:amount=-80 straighten:degrees=-5 crop:from=0.1x0.1",
    };
    KlPoint dot = { 0.34, 0.38 };
    g_autoptr(KlImage) image = new_dot(dot);

    for (guint i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autoptr(KlRecipe) recipe = test_recipe(stacks[i]);
        g_autoptr(KlImage) result = test_apply(test_reference(), image, stacks[i]);
        KlSize shown = kl_recipe_input_size(recipe, recipe->len, size);
        KlPoint there = kl_recipe_destination(recipe, 0, size, dot);
        KlPoint back = kl_recipe_origin(recipe, 0, size, there);

        g_assert_true(kl_size_equal(shown, kl_image_size(result)));
        g_assert_cmpfloat_with_epsilon(there.x * shown.width, find_dot(result).x, 0.2);
        g_assert_cmpfloat_with_epsilon(there.y * shown.height, find_dot(result).y, 0.2);
        g_assert_cmpfloat(hypot(back.x - dot.x, back.y - dot.y), <, 1e-3);
    }
}

static void test_probes(void)
{
    g_autoptr(KlImage) image = new_dot((KlPoint){ 0.2, 0.5 });
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);
    g_autoptr(KlRecipe) recipe = test_recipe("flip invert");
    KlProbe probe;

    g_assert_true(kl_probe_run(pipeline, image, recipe,
                               (KlProbeQuestion){ KL_PROBE_COLOUR, { 0.8, 0.5 } }, NULL, &probe,
                               NULL));
    g_assert_cmpfloat_with_epsilon(probe.colour[0], 25535 / 65535.0, 1e-9);
    g_assert_cmpfloat_with_epsilon(probe.colour[2], 1, 1e-9);

    g_assert_true(kl_probe_run(pipeline, image, recipe, (KlProbeQuestion){ KL_PROBE_HISTOGRAM },
                               NULL, &probe, NULL));
    g_assert_cmpfloat_with_epsilon(probe.histogram[1][45535 >> 8] / probe.histogram[2][255],
                                   16 / 15000.0, 1e-6);
}

/* Each setting must parse, or it and those after it would be dropped in silence. */
static void test_start_values(void)
{
    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        for (int i = 0; i < 2; i++) {
            const char *settings = i ? (*filter)->sample : (*filter)->start;
            g_autofree char *text = g_strconcat((*filter)->id, ":", settings, NULL);
            g_auto(KlStep) step = { 0 };

            g_assert_true(!settings || kl_step_parse(text, NULL, &step, NULL));
        }
    }

    const KlFilter *blur = kl_filter_find("gaussian-blur", NULL);
    g_auto(KlStep) small = kl_step_new_with(blur, blur->start, (KlSize){ 480, 640 });
    g_auto(KlStep) large = kl_step_new_with(blur, blur->start, (KlSize){ 6000, 4000 });

    g_assert_cmpfloat(*kl_step_value(&small, 0), ==, 6);
    g_assert_cmpfloat(*kl_step_value(&large, 0), ==, 60);
    g_assert_false(large.values[0].is_relative);
}

static void test_corrections_start_neutral(void)
{
    static const char *const ids[] = { "levels",         "white-balance",
                                       "hue-saturation", "brightness-contrast",
                                       "exposure",       "curves",
                                       "vibrance",       "clarity",
                                       "dehaze",         "shadows-highlights",
                                       "crop",           "straighten",
                                       "perspective",    "lens-distortion" };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 23, 17 }, KL_FORMAT_OPAQUE16);

    for (guint i = 0; i < G_N_ELEMENTS(ids); i++) {
        const KlFilter *filter = kl_filter_find(ids[i], NULL);
        g_auto(KlStep) step = kl_step_new_with(filter, filter->start, kl_image_size(image));
        g_autofree char *text = kl_step_format(&step);
        g_autoptr(KlImage) result = test_apply(test_reference(), image, text);

        test_assert_close(&result->pixels, &image->pixels, 0, text);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/geometry/points-follow", test_points_follow);
    g_test_add_func("/inputs/probes", test_probes);
    g_test_add_func("/start/values", test_start_values);
    g_test_add_func("/start/corrections-are-neutral", test_corrections_start_neutral);
    return g_test_run();
}
