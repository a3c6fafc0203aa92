/* The harness for blend modes and masks: every backend against the reference, however the image is
 * cut. tests/cli/test_masks.py checks the reference against answers worked out separately. */
#include "settings.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define STROKES                                                                                    \
    "paint/0.2x0.5/0.1x0.2/0.5x0.6x0.3/0.9x0.3/erase/0.05x0/0.5x0/0.4x1/paint/0.1x1/0.2x0.9"

/* %s is a picture's file. */
static const char *const masks[][2] = {
    { "rectangle", "rectangle:from=0.2x0.3,to=0.7x0.6,angle=0.4" },
    { "ellipse", "ellipse:from=0.1x0.3,to=1.2x0.6,angle=-1" },
    { "feathered", "ellipse:from=0.3x0.3,to=0.6x0.9,feather=9" },
    { "inverted", "rectangle:from=0.3x0.3,to=0.6x0.9,feather=3,invert=true,opacity=0.7" },
    { "gradient", "gradient:from=0.2x0.1,to=0.6x0.7" },
    { "brush", "brush:strokes=" STROKES },
    { "blurred", "brush:strokes=" STROKES ",feather=4" },
    { "tones", "tones:low=60,high=180,softness=30" },
    { "color", "color:color=#804020,tolerance=70" },
    { "picture", "%s:from=0.1x0,to=0.8x1.1,angle=0.2" },
    { "filter", "invert" },
    { "snapped", "ellipse:from=0.3x0.3,to=0.7x0.7,snap=5" },
    { "outside", "rectangle:from=2x2,to=3x3" },
    { "several",
      "ellipse:to=0.6x0.6,feather=2 --mask=gradient:combine=intersect "
      "--mask=rectangle:from=0.7x0.7 --mask=ellipse:from=0.2x0.2,to=0.3x0.9,combine=subtract" },
};

static char *picture_path;

static KlFormat format_at(int turn)
{
    return KL_FORMAT_OPAQUE8 + turn % 4;
}

static char *stack_with(const char *step, const char *mask)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s --mask=%s", step, mask);
    g_string_replace(text, "%s", picture_path, 0);
    return g_string_free(text, FALSE);
}

static void check_against_reference(KlDevice *device, const char *stack, KlSize size,
                                    KlFormat format, double deep_tolerance)
{
    g_autoptr(KlImage) image = test_random_image(size, format);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, stack);
    g_autoptr(KlImage) actual = test_apply(device, image, stack);

    test_assert_close(&actual->pixels, &expected->pixels,
                      kl_format_depth(format) == 8 ? 1 : deep_tolerance, stack);
}

/* Mirrored noise is a top that has nothing to do with its base, and is the same on every backend.
 */
static void test_modes(const TestBackend *backend, const void *data)
{
    for (int turn = 0; turn < 4 * KL_N_BLEND_MODES; turn++) {
        g_autofree char *stack = g_strdup_printf(
            "flip:opacity=%s --blend=%s%s", g_test_rand_bit() ? "1" : "0.6",
            kl_param_blend.choices[turn / 4].id, g_test_rand_bit() ? "" : " --mask=gradient");

        check_against_reference(test_device(backend), stack, (KlSize){ 70, 5 }, format_at(turn), 2);
    }
}

/* Where a float has the least to spare: next to black, white and gray. */
static void test_modes_at_the_limits(const TestBackend *backend, const void *data)
{
    static const int levels[] = { 0, 1, 2, 40000, 40001, 40003, 65533, 65534, 65535 };
    g_autoptr(KlImage) image = kl_image_new(200, 3, KL_FORMAT_OPAQUE16, NULL);

    for (int i = 0; i < 200 * 3; i++) {
        int rgba[4] = { [3] = G_MAXUINT16 };
        int first = 3 * g_test_rand_int_range(0, 3);

        for (int c = 0; c < 3; c++)
            rgba[c] =
                levels[i % 3 ? first + g_test_rand_int_range(0, 3) : g_test_rand_int_range(0, 9)];
        test_set_pixel(image, i % 200, i / 200, rgba);
    }
    for (int mode = 0; mode < KL_N_BLEND_MODES; mode++) {
        g_autofree char *stack =
            g_strconcat("flip --blend=", kl_param_blend.choices[mode].id, NULL);
        g_autoptr(KlImage) expected = test_apply(test_reference(), image, stack);
        g_autoptr(KlImage) actual = test_apply(test_device(backend), image, stack);

        test_assert_close(&actual->pixels, &expected->pixels, 2, stack);
    }
}

static void test_mask(const TestBackend *backend, const void *mask)
{
    static const KlSize sizes[] = { { 1, 1 }, { 17, 3 }, { 1, 20 }, { 71, 23 } };
    g_autofree char *stack = stack_with("flip", mask);
    /* These go through a Gaussian, or through sums of floats. */
    gboolean is_loose = strstr(mask, "snap") || g_str_has_suffix(mask, ",feather=4");

    for (int turn = 0; turn < 16; turn++) {
        if (test_is_slow() || turn / 4 == 3 || turn % 5 == 0)
            check_against_reference(test_device(backend), stack, sizes[turn / 4], format_at(turn),
                                    is_loose ? 256 : 4);
    }
}

static void test_mean(const TestBackend *backend, const void *step)
{
    g_autofree char *stack = stack_with(step, "ellipse:from=0.1x-0.3,to=0.8x0.9,feather=4");

    for (int turn = 0; turn < 4; turn++)
        check_against_reference(test_device(backend), stack, (KlSize){ 41, 13 }, format_at(turn),
                                256);
}

/* The flips make the step read from a buffer that holds just what it asked for. */
static void check_cuts(const TestBackend *backend, const char *stack, KlFormat format)
{
    KlDeviceLimits limits = { .max_buffer_bytes = 150000, .launch_pixels = 3000 };
    g_autoptr(KlDevice) small = test_limited_device(backend, limits);
    g_autofree char *chain = g_strconcat("flip flip ", stack, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe(chain);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 231, 167 }, format);
    g_autoptr(KlImage) whole = test_apply(test_device(backend), image, stack);
    g_autoptr(KlImage) tiled = test_apply_recipe(small, image, recipe);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
    g_autoptr(KlImage) part = kl_image_new(37, 21, format, NULL);

    test_assert_close(&tiled->pixels, &whole->pixels, 0, stack);
    for (int i = 0; i < 6; i++) {
        part->pixels.rect.x = g_test_rand_int_range(0, 231 - 37);
        part->pixels.rect.y = g_test_rand_int_range(0, 167 - 21);
        g_assert_true(kl_pipeline_render(pipeline, recipe, &part->pixels, NULL, NULL, NULL));
        test_assert_close(&part->pixels, &whole->pixels, 0, stack);
    }
}

static void test_cuts(const TestBackend *backend, const void *mask)
{
    static const char *const steps[] = { "grayscale --blend=overlay", "box-blur:width=3",
                                         "gaussian-blur:width=12,vary=true" };

    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *stack = stack_with(steps[i], mask);

        check_cuts(backend, stack, format_at(g_test_rand_int_range(0, 4)));
    }
}

/* To the bit, and also the colour of a pixel that is transparent. */
static void test_rest_is_unchanged(const TestBackend *backend, const void *data)
{
    static const KlRect inside = { 10, 5, 20, 10 };
    KlDevice *device = test_device(backend);

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        KlStep step = test_usual_step(*filter);
        g_autofree char *text = kl_step_format(&step);
        g_autofree char *stack = stack_with(text, "rectangle:from=0.25x0.25,to=0.75x0.75");
        g_autoptr(KlImage) image =
            test_random_image((KlSize){ 40, 20 }, format_at(g_test_rand_int_range(0, 4)));

        /* A processor that plays the GPU would spend minutes compiling the bundled ones. */
        if (kl_step_reshapes(&step) ||
            ((*filter)->source && kl_device_cl(device) && !kl_device_info(device)->is_gpu))
            continue;

        g_autoptr(KlImage) result = test_apply(device, image, stack);

        for (int i = 0; i < 40 * 20 * 4; i++) {
            int x = i / 4 % 40, y = i / 4 / 40;

            if (!kl_rect_contains(inside, (KlRect){ x, y, 1, 1 }) &&
                test_channel(result, x, y, i % 4) != test_channel(image, x, y, i % 4))
                g_error("%s changes pixel (%d, %d)", stack, x, y);
        }
    }
}

int main(int argc, char **argv)
{
    static const char *const means[][2] = { { "gaussian", "gaussian-blur:width=4" },
                                            { "varied",
                                              "lens-blur:radius=5,vary=true,opacity=0.9" } };

    test_init(&argc, &argv);
    test_add_for_backends("tiny", "modes", FALSE, test_modes, NULL);
    test_add_for_backends("tiny", "limits", FALSE, test_modes_at_the_limits, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(means); i++)
        test_add_for_backends("tiny", means[i][0], FALSE, test_mean, means[i][1]);
    for (guint i = 0; i < G_N_ELEMENTS(masks); i++) {
        test_add_for_backends("tiny", masks[i][0], FALSE, test_mask, masks[i][1]);
        test_add_for_backends("cuts", masks[i][0], FALSE, test_cuts, masks[i][1]);
    }
    test_add_for_backends("hard", "rest-is-unchanged", TRUE, test_rest_is_unchanged, NULL);

    g_autoptr(KlImage) picture = test_random_image((KlSize){ 9, 7 }, KL_FORMAT_OPAQUE8);

    close(g_file_open_tmp("XXXXXX.png", &picture_path, NULL));
    g_assert_true(test_save(picture, picture_path, NULL, NULL));

    int status = g_test_run();

    g_remove(picture_path);
    return status;
}
