/* The harness: every filter in the registry, on every backend, against the reference. */
#include "builtins/srgb.h"
#include "settings.h"

#include <math.h>

enum {
    GUARD_BYTES = 256,
    GUARD_VALUE = 0xa5,
};

static const KlFormat formats[] = { KL_FORMAT_OPAQUE8, KL_FORMAT_ALPHA8, KL_FORMAT_OPAQUE16,
                                    KL_FORMAT_ALPHA16 };

static gboolean is_one_of(const KlStep *step, const char *const *ids)
{
    return g_strv_contains(ids, step->filter->id);
}

#define IS(step, ...) is_one_of(step, (const char *const[]){ __VA_ARGS__, NULL })

static gboolean has_length(const KlFilter *filter)
{
    return filter->n_params > 0 && filter->params[0].unit == KL_UNIT_PIXELS;
}

/* Those that cost little more than a copy, and so have the most special cases. */
static gboolean is_classic(const KlFilter *filter)
{
    return IS(&(KlStep){ filter }, "gaussian-blur", "box-blur", "sharpen", "grayscale", "rotate",
              "flip");
}

/* The accuracy that docs/filters.md promises. */
static double tolerance_of(const KlStep *step, KlFormat format)
{
    double fading = step->opacity < 1 ? 1 : 0;
    double levels = kl_format_depth(format) == 8           ? 1
                    : IS(step, "gaussian-blur", "sharpen") ? 128
                                                           : 2;

    /* These add up hundreds of floats, in an order of the backend's; or a float is a place. */
    if (kl_format_depth(format) == 16 &&
        IS(step, "shadows-highlights", "clarity", "dehaze", "bloom", "drop-shadow", "oil-paint",
           "swirl", "perspective", "lens-distortion", "chromatic-aberration"))
        return 32 + fading;
    if (IS(step, "rotate", "flip", "invert", "threshold", "median", "crop", "curves", "dither",
           "erode", "dilate"))
        return fading;
    return levels * (IS(step, "sharpen") ? ceil(1 + *kl_step_value(step, 1)) : 1) + fading;
}

static gboolean can_compile_much(KlDevice *device)
{
    return !kl_device_cl(device) || kl_device_info(device)->is_gpu || test_is_slow();
}

/* A driver compiles a bundled filter once for each depth, and that is most of what its tests cost.
 * So a processor that plays the GPU gets only the stricter depth, unless there is time. */
static gboolean worth_trying(KlDevice *device, const KlFilter *filter, KlFormat format)
{
    return !filter->source || can_compile_much(device) || kl_format_depth(format) == 16;
}

/* In linear light, the tolerance is for the linear values. This puts right what is within it. */
static void forgive_in_linear_light(const KlPixels *actual, const KlImage *expected,
                                    double tolerance)
{
    double max = kl_format_max(actual->format);

    for (int y = actual->rect.y; y < kl_rect_bottom(actual->rect); y++) {
        for (int x = actual->rect.x; x < kl_rect_right(actual->rect); x++) {
            void *pixel = kl_pixels_at(actual, x, y);

            for (int c = 0; c < 3; c++) {
                int right = test_channel(expected, x, y, c);
                double light = kl_srgb_to_linear(kl_pixel_channel(pixel, actual->format, c) / max);

                if (fabs(light - kl_srgb_to_linear(right / max)) * test_channel(expected, x, y, 3) <
                    tolerance)
                    kl_pixel_set_channel(pixel, actual->format, c, right);
            }
        }
    }
}

/* Renders @rect of the result between guard bytes, and compares it with @expected. */
static void check_rect(KlDevice *device, KlImage *image, const char *filters, KlRect rect,
                       const KlImage *expected, double tolerance)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    KlPixels out = { .rect = rect, .format = expected->pixels.format };
    gsize size_bytes = kl_pixels_size_bytes(&out);
    g_autofree guint8 *memory = g_malloc(size_bytes + 2 * (gsize)GUARD_BYTES);

    memset(memory, GUARD_VALUE, size_bytes + 2 * (gsize)GUARD_BYTES);
    out.data = memory + GUARD_BYTES;
    kl_pipeline_render(pipeline, recipe, &out, NULL, NULL, &error);
    g_assert_no_error(error);
    for (int i = 0; i < GUARD_BYTES; i++) {
        g_assert_cmpint(memory[i], ==, GUARD_VALUE);
        g_assert_cmpint(out.data[size_bytes + i], ==, GUARD_VALUE);
    }
    if (strstr(filters, "linear=true"))
        forgive_in_linear_light(&out, expected, tolerance);
    test_assert_close(&out, &expected->pixels, tolerance, filters);
}

static KlImage *apply_step(KlDevice *device, KlImage *image, const KlStep *step)
{
    g_autofree char *text = kl_step_format(step);

    return test_apply(device, image, text);
}

static void check_step(KlDevice *device, const KlStep *step, KlSize size, KlFormat format)
{
    g_autofree char *text = kl_step_format(step);

    /* Linear light is compiled apart too, and has test-linear.c. */
    if (!worth_trying(device, step->filter, format) ||
        (strstr(text, "linear=true") && !can_compile_much(device)))
        return;

    g_autoptr(KlImage) image = test_random_image(size, format);
    g_autoptr(KlImage) expected = apply_step(test_reference(), image, step);

    check_rect(device, image, text, expected->pixels.rect, expected, tolerance_of(step, format));
}

/* The reference takes every tap, so the widest blurs get only the small images. */
static gboolean affordable(const KlStep *step, KlSize size)
{
    double reach = has_length(step->filter) ? 4 * *kl_step_value(step, 0) : 1;

    if (IS(step, "lens-blur", "median"))
        return size.width * size.height * reach * reach < 2e6 * (test_is_slow() ? 10 : 1) ||
               size.width * size.height < 60;
    return size.height * (size.width + reach) * reach < 5e7 * (test_is_slow() ? 10 : 1) / 4 ||
           size.height == 1;
}

static void test_matches_reference(const TestBackend *backend, const void *filter)
{
    static const KlSize sizes[] = { { 1, 1 }, { 17, 3 }, { 1, 40 }, { 64, 64 }, { 283, 131 } };
    g_autoptr(KlRecipe) steps = test_settings_to_try(filter);

    for (guint i = 0; i < steps->len; i++) {
        for (guint s = 0; s < G_N_ELEMENTS(sizes); s++) {
            for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
                gboolean has_turn = test_is_slow() || (i + s + f) % 2 == 0;

                if (has_turn && affordable(kl_recipe_step(steps, i), sizes[s]))
                    check_step(test_device(backend), kl_recipe_step(steps, i), sizes[s],
                               formats[f]);
            }
        }
    }
}

/* The interpreter is the reference here, and it is slow: the images are smaller, and the formats
 * take turns. */
static void test_matches_interpreter(const TestBackend *backend, const void *filter)
{
    static const KlSize sizes[] = { { 1, 1 }, { 17, 3 }, { 1, 40 }, { 43, 29 } };
    g_autoptr(KlRecipe) steps = test_settings_to_try(filter);

    for (guint i = 0; i < steps->len; i++) {
        for (guint s = 0; s < G_N_ELEMENTS(sizes); s++) {
            for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
                if (test_is_slow() || s == G_N_ELEMENTS(sizes) - 1 || (i + s) % 4 == f)
                    check_step(test_device(backend), kl_recipe_step(steps, i), sizes[s],
                               formats[f]);
            }
        }
    }
}

/* Wide enough for several strips, so that the joins between threads are checked too. */
static void test_across_strips(const TestBackend *backend, const void *filter)
{
    KlStep step = test_usual_step(filter);
    KlSize size = { 2 * KL_STRIP_WIDTH + 19, 23 };

    if (IS(&step, "lens-blur", "median") || (step.filter->source && !test_is_slow()))
        size.height = 2;
    for (guint f = 0; f < G_N_ELEMENTS(formats); f++)
        check_step(test_device(backend), &step, size, formats[f]);
}

/* The slow widths, and the faults, lie where one method hands over to the next. */
static void test_every_width(const TestBackend *backend, const void *filter)
{
    KlStep step = test_usual_step(filter);

    for (int width = 1; width <= fmin(170, step.filter->params[0].valid.max); width++) {
        gboolean is_dear = IS(&step, "lens-blur") && width > 20;

        step = IS(&step, "lens-blur", "motion-blur") ? test_random_step(filter) : step;
        *kl_step_value(&step, 0) = width;
        check_step(test_device(backend), &step, is_dear ? (KlSize){ 9, 3 } : (KlSize){ 45, 7 },
                   formats[width % 4]);
    }
}

/* Narrow blurs have a loop for each width and format, and cut tiles into strips of their own. */
static void test_narrow_widths(const TestBackend *backend, const void *filter)
{
    static const KlRect part = { 501, 1, 277, 3 };
    KlStep step = test_usual_step(filter);

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 811, 5 }, formats[f]);

        for (int width = 1; width <= 16; width++) {
            *kl_step_value(&step, 0) = width;

            g_autofree char *text = kl_step_format(&step);
            g_autofree char *chain = g_strconcat("flip flip ", text, NULL);
            g_autoptr(KlImage) whole = test_apply(test_device(backend), image, text);
            g_autoptr(KlImage) expected = test_apply(test_reference(), image, text);

            test_assert_close(&whole->pixels, &expected->pixels, tolerance_of(&step, formats[f]),
                              text);
            check_rect(test_device(backend), image, chain, part, whole, 0);
        }
    }
}

/* The flips change nothing, but make the filter read from a buffer that holds just what it asked
 * for, even on the host. */
static void test_tiled_equals_untiled(const TestBackend *backend, const void *filter)
{
    static const KlSize size = { 431, 307 };
    g_autoptr(KlDevice) small = test_limited_device(
        backend, (KlDeviceLimits){ .max_buffer_bytes = 400000, .launch_pixels = 9000 });

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        KlStep step = is_classic(filter) ? test_usual_step(filter) : test_random_step(filter);

        if (IS(&step, "rotate", "flip"))
            *kl_step_value(&step, 0) = f % 2;
        else if (IS(&step, "resize"))
            *kl_step_value(&step, 0) = 37 + 45 * f;
        else if (has_length(filter))
            *kl_step_value(&step, 0) = IS(&step, "lens-blur", "median") ? 1 + f : 3 + 9 * f;
        if (IS(&step, "zoom-blur")) /* or a corner would need more than the device holds */
            *kl_step_value(&step, 0) /= 2;
        /* So would one pixel of a result that has only a few. */
        for (int p = 0; p < step.filter->n_params; p++) {
            if (step.filter->params[p].is_optional && *kl_step_value(&step, p) > 0)
                *kl_step_value(&step, p) += 40;
        }
        /* Blended with its input, a corner of a half turn spans the whole image. */
        if (f == 1 && !kl_step_reshapes(&step) && !IS(&step, "rotate"))
            step.opacity = 0.5;

        g_autofree char *text = kl_step_format(&step);
        g_autofree char *chain = g_strconcat("flip flip ", text, NULL);
        g_autoptr(KlImage) image = test_random_image(size, formats[f]);
        g_autoptr(KlImage) whole = test_apply(test_device(backend), image, text);
        KlSize result = kl_image_size(whole);
        KlRect part = kl_rect_intersect((KlRect){ result.width / 6, result.height / 6, 39, 21 },
                                        whole->pixels.rect);

        check_rect(small, image, chain, whole->pixels.rect, whole, 0);
        check_rect(test_device(backend), image, chain, part, whole, 0);
    }
}

/* With random values, and lengths that leave most of the image outside the halo. A filter that has
 * none is still asked for a part of its result. */
static void test_halo_is_enough(const TestBackend *backend, const void *data)
{
    static const KlRect part = { 51, 43, 19, 11 };
    const KlFilter *filter = data;
    g_autoptr(KlDevice) small =
        test_limited_device(backend, (KlDeviceLimits){ .launch_pixels = 4000 });

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        KlStep step = test_random_step(filter);

        if (!worth_trying(small, filter, formats[f]))
            continue;
        for (int p = 0; p < filter->n_params; p++) {
            if (filter->params[p].unit == KL_UNIT_PIXELS)
                *kl_step_value(&step, p) =
                    fmin(g_test_rand_int_range(2, 20), filter->params[p].valid.max);
        }

        g_autofree char *text = kl_step_format(&step);
        g_autofree char *chain = g_strconcat("flip flip ", text, NULL);
        g_autoptr(KlImage) image = test_random_image((KlSize){ 113, 97 }, formats[f]);
        g_autoptr(KlImage) whole = test_apply(test_device(backend), image, text);

        check_rect(small, image, chain, whole->pixels.rect, whole, 0);
        check_rect(test_device(backend), image, chain, part, whole, 0);
    }
}

/* Few enough pixels for oclgrind, yet every kernel runs, in every format. */
static void test_tiny(const TestBackend *backend, const void *filter)
{
    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        KlStep step = test_usual_step(filter);

        check_step(test_device(backend), &step,
                   is_classic(filter) ? (KlSize){ 131, 18 } : (KlSize){ 35, 9 }, formats[f]);
        if (IS(&step, "rotate", "flip", "resize"))
            *kl_step_value(&step, 0) = IS(&step, "resize") ? 130 : 1;
        else if (has_length(filter))
            *kl_step_value(&step, 0) = IS(&step, "median") ? 1 + f / 2 : 17;
        step.opacity = kl_step_reshapes(&step) ? 1 : 0.5;
        check_step(test_device(backend), &step, (KlSize){ 17, 3 }, formats[f]);
    }
}

static void test_tiny_bundled(const TestBackend *backend, const void *filter)
{
    KlStep step = test_usual_step(filter);

    check_step(test_device(backend), &step, (KlSize){ 17, 5 }, KL_FORMAT_ALPHA16);
    check_step(test_device(backend), &step, (KlSize){ 3, 2 }, KL_FORMAT_OPAQUE8);
}

static void add_built_in_tests(const KlFilter *filter)
{
    test_add_for_backends("tiny", filter->id, FALSE, test_tiny, filter);
    test_add_for_backends("reference", filter->id, FALSE, test_matches_reference, filter);
    test_add_for_backends("tiles", filter->id, TRUE, test_tiled_equals_untiled, filter);
    if (has_length(filter))
        test_add_for_backends("widths", filter->id, FALSE, test_every_width, filter);
    if (has_length(filter) && is_classic(filter))
        test_add_for_backends("narrow", filter->id, FALSE, test_narrow_widths, filter);
}

static void add_bundled_tests(const KlFilter *filter)
{
    test_add_for_backends("tiny", filter->id, FALSE, test_tiny_bundled, filter);
    test_add_for_backends("interpreter", filter->id, FALSE, test_matches_interpreter, filter);
    test_add_for_backends("halo", filter->id, test_is_slow(), test_halo_is_enough, filter);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (const KlFilter *const *each = kl_filters(); *each; each++) {
        if (test_outline(*each).cost >=
            KL_DEAR_COST) /* too slow for these sizes; see test-models.c */
            continue;
        if ((*each)->source)
            add_bundled_tests(*each);
        else
            add_built_in_tests(*each);
        test_add_for_backends("strips", (*each)->id, FALSE, test_across_strips, *each);
    }
    return g_test_run();
}
