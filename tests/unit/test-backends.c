/* The harness: every filter in the registry, on every backend, against the reference. */
#include "builtins/srgb.h"
#include "support.h"

#include <math.h>

enum {
    GUARD_BYTES = 256,
    GUARD_VALUE = 0xa5,
    RANDOM_SETTINGS = 3
};

static const KlFormat formats[] = { KL_FORMAT_OPAQUE8, KL_FORMAT_ALPHA8, KL_FORMAT_OPAQUE16,
                                    KL_FORMAT_ALPHA16 };

static gboolean is_one_of(const KlStep *step, const char *const *ids)
{
    return g_strv_contains(ids, step->filter->id);
}

#define IS(step, ...) is_one_of(step, (const char *const[]){ __VA_ARGS__, NULL })

/* The accuracy that docs/filters.md promises. */
static double tolerance_of(const KlStep *step, KlFormat format)
{
    double fading = step->opacity < 1 ? 1 : 0;
    double levels = kl_format_depth(format) == 8           ? 1
                    : IS(step, "gaussian-blur", "sharpen") ? 128
                                                           : 2;

    if (IS(step, "rotate", "flip", "invert", "threshold", "median"))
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

static gboolean is_whole_number(const KlParam *param)
{
    return param->type == KL_PARAM_INTEGER || param->type == KL_PARAM_SWITCH ||
           param->type == KL_PARAM_CHOICE;
}

static KlRange range_to_drag(const KlParam *param)
{
    int choices = 0;

    while (param->choices && param->choices[choices].id)
        choices++;
    if (choices > 0)
        return (KlRange){ 0, choices - 1 };
    return param->type == KL_PARAM_INTEGER || param->type == KL_PARAM_NUMBER ? param->slider
                                                                             : param->valid;
}

static KlStep random_step(const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        KlRange range = range_to_drag(param);

        for (int i = 0; i < kl_param_count_values(param); i++) {
            double value = g_test_rand_double_range(range.min, range.max);

            kl_step_value(&step, p)[i] = is_whole_number(param) ? round(value) : value;
        }
    }
    return step;
}

/* Adds the defaults with parameter @index at @value, unless @steps has that already. */
static void add_setting(KlRecipe *steps, const KlFilter *filter, int index, double value)
{
    KlStep step = kl_step_new(filter);

    for (int i = 0; i < kl_param_count_values(&filter->params[index]); i++)
        kl_step_value(&step, index)[i] = value;
    for (guint i = 0; i < steps->len; i++) {
        if (kl_step_equal(kl_recipe_step(steps, i), &step))
            return;
    }
    kl_recipe_append(steps, &step);
}

/* The defaults; each parameter at every choice, or at its extremes; and random mixtures. */
static KlRecipe *settings_to_try(const KlFilter *filter)
{
    KlRecipe *steps = kl_recipe_new();
    KlStep step = kl_step_new(filter);

    kl_recipe_append(steps, &step);
    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        KlRange dragged = range_to_drag(param);
        double extremes[] = { param->valid.min, param->valid.max, dragged.min, dragged.max };

        for (guint i = 0; param->choices ? i <= dragged.max : i < G_N_ELEMENTS(extremes); i++)
            add_setting(steps, filter, p, param->choices ? i : extremes[i]);
    }
    for (int i = 0; i < RANDOM_SETTINGS; i++) {
        step = random_step(filter);
        if (i == 0 && !kl_step_reshapes(&step))
            step.opacity = g_test_rand_double_range(0.1, 0.9);
        kl_recipe_append(steps, &step);
    }
    return steps;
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
    KlPixels out = { .rect = rect, .format = image->pixels.format };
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

/* The lens blur rounds the device's sines to whole pixels, so a last bit can move a sample. The
 * result is then the right one for a radius that is a hair's breadth away. Every other threshold in
 * the library is decided by integers, or by arithmetic that all backends round alike. */
static KlImage *reference_result(KlDevice *device, KlImage *image, const KlStep *step)
{
    static const double factors[] = { 1, 1 - 2e-6, 1 + 2e-6 };
    g_autoptr(KlImage) actual = IS(step, "lens-blur") ? apply_step(device, image, step) : NULL;

    for (guint i = 0; actual && i < G_N_ELEMENTS(factors); i++) {
        KlStep near = *step;

        *kl_step_value(&near, 0) =
            MIN(*kl_step_value(step, 0) * factors[i], step->filter->params[0].valid.max);

        g_autoptr(KlImage) expected = apply_step(test_reference(), image, &near);

        if (kl_pixels_difference(&actual->pixels, &expected->pixels, actual->pixels.rect) <=
            tolerance_of(step, image->pixels.format))
            return g_steal_pointer(&expected);
    }
    return apply_step(test_reference(), image, step);
}

static void check_step(KlDevice *device, const KlStep *step, KlSize size, KlFormat format)
{
    g_autofree char *text = kl_step_format(step);

    /* Linear light is compiled apart too, and has test-linear.c. */
    if (!worth_trying(device, step->filter, format) ||
        (strstr(text, "linear=true") && !can_compile_much(device)))
        return;

    g_autoptr(KlImage) image = test_random_image(size, format);
    g_autoptr(KlImage) expected = reference_result(device, image, step);

    check_rect(device, image, text, expected->pixels.rect, expected, tolerance_of(step, format));
}

/* The reference takes every tap, so the widest blurs get only the small images. */
static gboolean affordable(const KlStep *step, KlSize size)
{
    double reach = step->filter->n_params && step->filter->params[0].unit == KL_UNIT_PIXELS
                       ? 4 * *kl_step_value(step, 0)
                       : 1;

    return size.height * (size.width + reach) * reach < 5e7 * (test_is_slow() ? 10 : 1) / 4 ||
           size.height == 1;
}

static void test_matches_reference(const TestBackend *backend, const void *filter)
{
    static const KlSize sizes[] = { { 1, 1 }, { 17, 3 }, { 1, 40 }, { 64, 64 }, { 283, 131 } };
    g_autoptr(KlRecipe) steps = settings_to_try(filter);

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
    g_autoptr(KlRecipe) steps = settings_to_try(filter);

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
    KlStep step = kl_step_new(filter);
    KlSize size = { 2 * KL_STRIP_WIDTH + 19, step.filter->source && !test_is_slow() ? 2 : 23 };

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++)
        check_step(test_device(backend), &step, size, formats[f]);
}

/* The slow widths, and the faults, lie where one method hands over to the next. */
static void test_every_width(const TestBackend *backend, const void *filter)
{
    KlStep step = kl_step_new(filter);

    for (int width = 1; width <= 170; width++) {
        *kl_step_value(&step, 0) = width;
        check_step(test_device(backend), &step, (KlSize){ 45, 7 }, formats[width % 4]);
    }
}

/* Narrow blurs have a loop for each width and format, and cut tiles into strips of their own. */
static void test_narrow_widths(const TestBackend *backend, const void *filter)
{
    static const KlRect part = { 501, 1, 277, 3 };
    KlStep step = kl_step_new(filter);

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
        KlStep step = kl_step_new(filter);

        if (step.filter->n_params > 0 && step.filter->params[0].choices)
            *kl_step_value(&step, 0) = f % 2;
        else if (step.filter->n_params > 0)
            *kl_step_value(&step, 0) = kl_step_reshapes(&step) ? 37 + 45 * f : 3 + 9 * f;
        /* Blended with its input, a corner of a half turn spans the whole image. */
        if (f == 1 && !kl_step_reshapes(&step) && !IS(&step, "rotate"))
            step.opacity = 0.5;

        g_autofree char *text = kl_step_format(&step);
        g_autofree char *chain = g_strconcat("flip flip ", text, NULL);
        g_autoptr(KlImage) image = test_random_image(size, formats[f]);
        g_autoptr(KlImage) whole = test_apply(test_device(backend), image, text);
        KlRect part = kl_rect_intersect((KlRect){ 71, 53, 39, 21 }, whole->pixels.rect);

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
        KlStep step = random_step(filter);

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
        KlStep step = kl_step_new(filter);

        check_step(test_device(backend), &step, (KlSize){ 131, 18 }, formats[f]);
        if (step.filter->n_params > 0)
            *kl_step_value(&step, 0) = step.filter->params[0].choices ? 1
                                       : kl_step_reshapes(&step)      ? 130
                                                                      : 17;
        step.opacity = kl_step_reshapes(&step) ? 1 : 0.5;
        check_step(test_device(backend), &step, (KlSize){ 17, 3 }, formats[f]);
    }
}

static void test_tiny_bundled(const TestBackend *backend, const void *filter)
{
    KlStep step = kl_step_new(filter);

    check_step(test_device(backend), &step, (KlSize){ 17, 5 }, KL_FORMAT_ALPHA16);
    check_step(test_device(backend), &step, (KlSize){ 3, 2 }, KL_FORMAT_OPAQUE8);
}

static void add_built_in_tests(const KlFilter *filter)
{
    test_add_for_backends("tiny", filter->id, FALSE, test_tiny, filter);
    test_add_for_backends("reference", filter->id, FALSE, test_matches_reference, filter);
    test_add_for_backends("tiles", filter->id, TRUE, test_tiled_equals_untiled, filter);
    if (filter->n_params > 0 && filter->params[0].unit == KL_UNIT_PIXELS) {
        test_add_for_backends("widths", filter->id, FALSE, test_every_width, filter);
        test_add_for_backends("narrow", filter->id, FALSE, test_narrow_widths, filter);
    }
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
