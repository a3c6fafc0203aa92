/* The blurs in linear light. test-backends.c has them among its settings, too. */
#include "support.h"

/* Each format is compiled apart, which is slow on a processor that plays the GPU. That gets only
 * the one with the fewest bits to spare, unless there is time. */
static gboolean skip_to_format(const TestBackend *backend, KlFormat *format)
{
    KlDevice *device = test_device(backend);

    if (!kl_device_cl(device) || kl_device_info(device)->is_gpu || test_is_slow())
        return *format <= KL_FORMAT_ALPHA16;
    *format = MAX(*format, KL_FORMAT_ALPHA8);
    return *format == KL_FORMAT_ALPHA8;
}

static KlImage *blur(KlDevice *device, KlImage *image, const char *id, int width)
{
    /* The flips make the blur read from a buffer that holds just what it asked for. */
    g_autofree char *text = g_strdup_printf("flip flip %s:width=%d,linear=true", id, width);

    return test_apply(device, image, text);
}

/* Half of white's light is 0.73536 in sRGB. */
static void test_checker(const TestBackend *backend, const void *id)
{
    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        int max = kl_format_max(format);
        int alpha = kl_format_is_opaque(format) ? max : max / 3;
        g_autoptr(KlImage) image = kl_image_new(71, 71, format, NULL);

        for (int i = 0; i < 71 * 71; i++)
            test_set_pixel(image, i % 71, i / 71, (int[]){ i % 2 * max, i % 2 * max, 0, alpha });
        for (int width = 9; width <= 20; width += 11) {
            g_autofree char *text = g_strdup_printf("%s:width=%d", (const char *)id, width);
            g_autoptr(KlImage) plain = test_apply(test_device(backend), image, text);
            g_autoptr(KlImage) linear = blur(test_device(backend), image, id, width);

            g_assert_cmpfloat_with_epsilon(test_channel(plain, 35, 35, 0) * 255.0 / max, 127.5,
                                           0.6);
            g_assert_cmpfloat_with_epsilon(test_channel(linear, 35, 35, 1) * 255.0 / max, 187.5,
                                           0.6);
            g_assert_cmpint(test_channel(linear, 35, 35, 2), ==, 0);
            g_assert_cmpint(test_channel(linear, 35, 35, 3), ==, alpha);
        }
    }
}

static void test_transparent_lends_no_colour(const TestBackend *backend, const void *id)
{
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 9, 9 }, KL_FORMAT_ALPHA8, (int[]){ 255, 0, 255, 0 });

    test_set_pixel(image, 4, 4, (int[]){ 3, 200, 60, 255 });

    g_autoptr(KlImage) result = blur(test_device(backend), image, id, 3);

    g_assert_cmpint(test_channel(result, 5, 5, 0), ==, 3);
    g_assert_cmpint(test_channel(result, 5, 5, 1), ==, 200);
    g_assert_cmpint(test_channel(result, 5, 5, 2), ==, 60);
    g_assert_cmpint(test_channel(result, 5, 5, 3), <, 20);
}

/* Every level of every format, in stripes that are wider than the blur, and as faint as can be. */
static void test_every_level_stays(const TestBackend *backend, const void *id)
{
    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        int max = kl_format_max(format);
        int stripes = max / 3 + 1;
        g_autoptr(KlImage) image = kl_image_new(3 * (gint64)stripes / 2, 6, format, NULL);
        int across = stripes / 2;

        for (int y = 0; y < 6; y++) {
            for (int x = 0; x < 3 * across; x++) {
                int level = 3 * (y / 3 * across + x / 3);

                test_set_pixel(image, x, y,
                               (int[]){ level, MIN(level + 1, max), MIN(level + 2, max),
                                        kl_format_is_opaque(format) ? max : 1 });
            }
        }

        g_autoptr(KlImage) result = blur(test_device(backend), image, id, 1);

        for (int i = 0; i < stripes * 4; i++) {
            int x = i / 4 % across * 3 + 1;
            int y = i / 4 / across * 3 + 1;

            g_assert_cmpint(test_channel(result, x, y, i % 4), ==,
                            test_channel(image, x, y, i % 4));
        }
    }
}

static void test_flat_at_any_width(const TestBackend *backend, const void *id)
{
    static const int widths[] = { 2, 9, 10, 37, 128, 999, 1000 };

    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        for (guint i = 0; i < G_N_ELEMENTS(widths) * 2; i++) {
            int max = kl_format_max(format);
            int alpha = i % 2 ? 1 : g_test_rand_int_range(1, max);
            int rgba[] = { 1, max - (int)i % 3, g_test_rand_int_range(0, max),
                           kl_format_is_opaque(format) ? max : alpha };
            g_autoptr(KlImage) image = test_flat_image((KlSize){ 11, 3 }, format, rgba);
            g_autoptr(KlImage) result = blur(test_device(backend), image, id, widths[i / 2]);
            gsize size_bytes = kl_pixels_size_bytes(&image->pixels);

            g_assert_cmpmem(result->pixels.data, size_bytes, image->pixels.data, size_bytes);
        }
    }
}

/* A level of linear light is 13 stored ones here, so this asks for more than is promised. */
static void test_shadows(const TestBackend *backend, const void *id)
{
    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 37, 11 }, format);

        for (int i = 0; i < 37 * 11; i++) {
            void *pixel = kl_pixels_at(&image->pixels, i % 37, i / 37);

            for (int c = 0; c < 3; c++)
                kl_pixel_set_channel(pixel, format, c, kl_pixel_channel(pixel, format, c) / 8);
        }
        for (int width = 2; width < 200; width = width * 2 + 1) {
            g_autoptr(KlImage) actual = blur(test_device(backend), image, id, width);
            g_autoptr(KlImage) expected = blur(test_reference(), image, id, width);
            double deep = g_str_equal(id, "box-blur") ? 2 : 128;

            test_assert_close(&actual->pixels, &expected->pixels,
                              kl_format_depth(format) == 8 ? 1 : deep, id);
        }
    }
}

static void test_tiled_equals_whole(const TestBackend *backend, const void *id)
{
    g_autoptr(KlDevice) small = test_limited_device(
        backend, (KlDeviceLimits){ .max_buffer_bytes = 150000, .launch_pixels = 9000 });

    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 283, 171 }, format);

        for (int width = 4; width <= 16; width += 12) {
            g_autoptr(KlImage) whole = blur(test_device(backend), image, id, width);
            g_autoptr(KlImage) tiled = blur(small, image, id, width);
            gsize size_bytes = kl_pixels_size_bytes(&image->pixels);

            g_assert_cmpmem(tiled->pixels.data, size_bytes, whole->pixels.data, size_bytes);
        }
    }
}

/* Few enough pixels for oclgrind. */
static void test_tiny(const TestBackend *backend, const void *id)
{
    for (KlFormat format = 0; skip_to_format(backend, &format); format++) {
        g_autoptr(KlImage) image = test_flat_image((KlSize){ 17, 3 }, format,
                                                   (int[]){ 9, 99, 199, kl_format_max(format) });

        for (int width = 3; width <= 17; width += 14) {
            g_autoptr(KlImage) result = blur(test_device(backend), image, id, width);

            test_assert_close(&result->pixels, &image->pixels, 0, id);
        }
    }
}

static void test_is_written(void)
{
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur gaussian-blur:linear=true");
    g_autofree char *off = kl_step_format(kl_recipe_step(recipe, 0));
    g_autofree char *on = kl_step_format(kl_recipe_step(recipe, 1));
    g_autofree char *json = kl_recipe_to_json(recipe, NULL);

    g_assert_cmpstr(off, ==, "box-blur:width=5,linear=false");
    g_assert_cmpstr(on, ==, "gaussian-blur:width=5,linear=true");
    test_assert_contains(json, "\"box-blur\", \"params\": {\"width\": 5, \"linear\": false}");
    test_assert_contains(json, "{\"width\": 5, \"linear\": true}");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (const char *const *id = (const char *const[]){ "box-blur", "gaussian-blur", NULL }; *id;
         id++) {
        test_add_for_backends("checker", *id, TRUE, test_checker, *id);
        test_add_for_backends("fringe", *id, TRUE, test_transparent_lends_no_colour, *id);
        test_add_for_backends("levels", *id, FALSE, test_every_level_stays, *id);
        test_add_for_backends("flat", *id, FALSE, test_flat_at_any_width, *id);
        test_add_for_backends("shadows", *id, FALSE, test_shadows, *id);
        test_add_for_backends("tiles", *id, FALSE, test_tiled_equals_whole, *id);
        test_add_for_backends("tiny", *id, FALSE, test_tiny, *id);
    }
    g_test_add_func("/recipes/is-written", test_is_written);
    return g_test_run();
}
