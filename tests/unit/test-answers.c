/* Answers worked out by hand, and the known traps. Every backend must give them, the reference too.
 * tests/cli/test_accuracy.py checks whole images against formulas written apart from our code. */
#include "support.h"

static const char *const blurs[] = { "box-blur", "gaussian-blur" };

static KlImage *gray_image(KlSize size, const int *values)
{
    KlImage *image = kl_image_new(size.width, size.height, KL_FORMAT_OPAQUE8, NULL);

    for (int i = 0; i < size.width * size.height; i++)
        test_set_pixel(image, i % size.width, i / size.width,
                       (int[]){ values[i], values[i], values[i], 255 });
    return image;
}

static const struct {
    const char *filters;
    KlSize from, to;
    int input[8], output[8];
} by_hand[] = {
    /* (0+0+90)/3, (0+90+30)/3, (90+30+30)/3 */
    { "box-blur:width=1", { 3, 1 }, { 3, 1 }, { 0, 90, 30 }, { 30, 40, 50 } },
    /* Of nine pixels, the corner is repeated 4, 2, 2 and 1 times. */
    { "box-blur:width=1", { 2, 2 }, { 2, 2 }, { 180 }, { 80, 40, 40, 20 } },
    /* Sigma 1: 0.0044, 0.0540, 0.2420, 0.3989 of 200. */
    { "gaussian-blur:width=3", { 7, 1 }, { 7, 1 }, { 0, 0, 0, 200 }, { 1, 11, 48, 80, 48, 11, 1 } },
    /* 100 - 0.5 * 50 * (0.0044, 0.0540, 0.2420), and 150 + 0.5 * 50 * (1 - 0.3989). */
    { "sharpen:width=3,amount=0.5",
      { 7, 1 },
      { 7, 1 },
      { 100, 100, 100, 150, 100, 100, 100 },
      { 100, 99, 94, 165, 94, 99, 100 } },
    { "sharpen:amount=0", { 3, 1 }, { 3, 1 }, { 1, 200, 3 }, { 1, 200, 3 } },
    { "rotate", { 3, 2 }, { 2, 3 }, { 1, 2, 3, 4, 5, 6 }, { 4, 1, 5, 2, 6, 3 } },
    { "rotate:angle=180", { 3, 2 }, { 3, 2 }, { 1, 2, 3, 4, 5, 6 }, { 6, 5, 4, 3, 2, 1 } },
    { "rotate:angle=270", { 3, 2 }, { 2, 3 }, { 1, 2, 3, 4, 5, 6 }, { 3, 6, 2, 5, 1, 4 } },
    { "flip", { 3, 2 }, { 3, 2 }, { 1, 2, 3, 4, 5, 6 }, { 3, 2, 1, 6, 5, 4 } },
    { "flip:axis=vertical", { 3, 2 }, { 3, 2 }, { 1, 2, 3, 4, 5, 6 }, { 4, 5, 6, 1, 2, 3 } },
    { "flip:opacity=0.25", { 2, 1 }, { 2, 1 }, { 0, 200 }, { 50, 150 } },
    /* 3 x 50% rounds up to 2: (0 + 90/2) / 1.5, (90/2 + 30) / 1.5. */
    { "resize:method=area", { 3, 1 }, { 2, 1 }, { 0, 90, 30 }, { 30, 50 } },
    { "resize:percent=1", { 2, 2 }, { 1, 1 }, { 10, 20, 30, 60 }, { 30 } },
    /* A quarter off centre, Catmull-Rom weighs -9, 111, 29, -3 in 128ths. */
    { "resize:percent=200,method=area",
      { 2, 1 },
      { 4, 2 },
      { 64, 192 },
      { 55, 90, 166, 201, 55, 90, 166, 201 } },
    /* Halved, Lanczos weighs 0.4464, 0.1355, -0.0666 and -0.0340 on each side, and more beyond.
     */
    { "resize",
      { 8, 1 },
      { 4, 1 },
      { 100, 100, 100, 200, 100, 100, 100, 100 },
      { 93, 145, 114, 97 } },
    { "resize:width=2,method=nearest", { 6, 1 }, { 2, 1 }, { 1, 2, 3, 4, 5, 6 }, { 2, 5 } },
    { "resize:long-side=9", { 2, 1 }, { 2, 1 }, { 1, 2 }, { 1, 2 } },
    { "resize:height=2,width=9,enlarge=on,method=nearest",
      { 2, 1 },
      { 4, 2 },
      { 1, 2 },
      { 1, 1, 2, 2, 1, 1, 2, 2 } },
    /* Half of white's light is 0.7354 of its value. */
    { "resize:linear=on,method=area", { 2, 1 }, { 1, 1 }, { 0, 255 }, { 188 } },
    { "median:radius=1", { 6, 1 }, { 6, 1 }, { 9, 0, 7, 200, 8, 8 }, { 9, 7, 7, 8, 8, 8 } },
    { "median:radius=3", { 5, 1 }, { 5, 1 }, { 1, 50, 40, 30, 99 }, { 1, 30, 40, 50, 99 } },
    /* The aperture is a cross: 200 x the root of 3/5 and of 1/5, and then their roots. */
    { "lens-blur:radius=1,glow=off", { 3, 1 }, { 3, 1 }, { 0, 200 }, { 89, 155, 89 } },
    { "lens-blur:radius=1", { 3, 1 }, { 3, 1 }, { 0, 200 }, { 134, 176, 134 } },
    /* A length of 4 takes half of each end. */
    { "motion-blur:size=4", { 7, 1 }, { 7, 1 }, { 0, 0, 0, 80 }, { 0, 10, 20, 20, 20, 10 } },
    { "motion-blur:size=3,angle=1.5708", { 1, 3 }, { 1, 3 }, { 0, 90 }, { 30, 30, 30 } },
    /* Pixel n has itself and (n + 1/2) / 2 before it: 210 x (1 / 2.25, 1 / 2.75, 1 / 3.25, 0.75
       / 3.75, 0.25 / 4.25). */
    { "zoom-blur:amount=50,center=0x0",
      { 7, 1 },
      { 7, 1 },
      { 0, 0, 210 },
      { 0, 0, 93, 76, 65, 42, 12 } },
    { "crop:from=1x1,to=0.3x0.5", { 3, 2 }, { 2, 1 }, { 1, 2, 3, 4, 5, 6 }, { 5, 6 } },
    { "crop:ratio=1x1", { 4, 2 }, { 2, 2 }, { 1, 2, 3, 4, 5, 6, 7, 8 }, { 2, 3, 6, 7 } },
    /* Two points make a line, and it is level beyond them. */
    { "curves:points=0.2x1/0.6x0.2", { 3, 1 }, { 3, 1 }, { 0, 102, 200 }, { 255, 153, 51 } },
};

static void test_by_hand(const TestBackend *backend, const void *data)
{
    for (guint i = 0; i < G_N_ELEMENTS(by_hand); i++) {
        g_autoptr(KlImage) input = gray_image(by_hand[i].from, by_hand[i].input);
        g_autoptr(KlImage) expected = gray_image(by_hand[i].to, by_hand[i].output);
        g_autoptr(KlImage) result = test_apply(test_device(backend), input, by_hand[i].filters);

        g_assert_true(kl_size_equal(kl_image_size(result), by_hand[i].to));
        test_assert_close(&result->pixels, &expected->pixels, 0, by_hand[i].filters);
    }
}

static void test_grayscale_weights(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = kl_image_new(3, 1, KL_FORMAT_ALPHA16, NULL);

    test_set_pixel(image, 0, 0, (int[]){ 10000, 0, 0, 7 });
    test_set_pixel(image, 1, 0, (int[]){ 0, 10000, 0, 65535 });
    test_set_pixel(image, 2, 0, (int[]){ 0, 0, 10000, 300 });

    g_autoptr(KlImage) gray = test_apply(test_device(backend), image, "grayscale");

    g_assert_cmpint(test_channel(gray, 0, 0, 1), ==, 2126);
    g_assert_cmpint(test_channel(gray, 1, 0, 2), ==, 7152);
    g_assert_cmpint(test_channel(gray, 2, 0, 0), ==, 722);
    g_assert_cmpint(test_channel(gray, 2, 0, 3), ==, 300);
}

static void assert_stays_flat(const TestBackend *backend, const char *filters)
{
    static const struct {
        KlFormat format;
        int rgba[4];
    } flats[] = {
        { KL_FORMAT_OPAQUE8, { 128, 128, 128, 255 } },
        { KL_FORMAT_OPAQUE8, { 255, 1, 254, 255 } },
        { KL_FORMAT_ALPHA8, { 255, 127, 1, 1 } },
        { KL_FORMAT_OPAQUE16, { 65535, 32768, 65534, 65535 } },
        { KL_FORMAT_ALPHA16, { 65534, 12345, 1, 65533 } },
        { KL_FORMAT_ALPHA16, { 65534, 12345, 1, 1 } },
    };

    for (guint i = 0; i < G_N_ELEMENTS(flats); i++) {
        g_autoptr(KlImage) image =
            test_flat_image((KlSize){ 21, 2 }, flats[i].format, flats[i].rgba);
        g_autoptr(KlImage) result = test_apply(test_device(backend), image, filters);
        g_autoptr(KlImage) flat =
            test_flat_image(kl_image_size(result), flats[i].format, flats[i].rgba);

        test_assert_close(&result->pixels, &flat->pixels, 0, filters);
    }
}

static void test_flat_stays_flat(const TestBackend *backend, const void *data)
{
    static const char *const others[] = {
        "median",
        "lens-blur",
        "lens-blur:radius=70,glow=off",
        "motion-blur:angle=0.4",
        "zoom-blur:amount=37",
        "denoise",
        "straighten:degrees=3",
        "resize:percent=61,linear=on",
    };
    /* The reference takes too long at the far end, where it does nothing new. */
    int last = backend->backend.kind == KL_BACKEND_REFERENCE ? 100 : 1000;

    for (int width = 1; width <= last; width += width < 100 || test_is_slow() ? 1 : 100) {
        for (int b = 0; b < 3; b++) {
            g_autofree char *filter = g_strdup_printf(
                "%s%swidth=%d", b < 2 ? blurs[b] : "sharpen:amount=5", b < 2 ? ":" : ",", width);

            assert_stays_flat(backend, filter);
        }
    }
    assert_stays_flat(backend, "box-blur:width=127"); /* the last whose sums fit 32 bits */
    assert_stays_flat(backend, "box-blur:width=128");
    assert_stays_flat(backend, "sharpen:amount=5,width=623");
    assert_stays_flat(backend, "resize:percent=37");
    assert_stays_flat(backend, "resize:percent=313");
    assert_stays_flat(backend, "box-blur:opacity=0.3");
    for (guint i = 0; i < G_N_ELEMENTS(others); i++)
        assert_stays_flat(backend, others[i]);
}

static void test_dot_is_symmetric(const TestBackend *backend, const void *data)
{
    static const char *const mirrors[] = { "flip", "flip:axis=vertical", "rotate" };
    static const int widths[] = { 2, 5, 9, 10, 17, 25, 40 };

    for (guint i = 0; i < 2 * G_N_ELEMENTS(widths); i++) {
        g_autoptr(KlImage) image =
            test_flat_image((KlSize){ 103, 103 }, KL_FORMAT_OPAQUE16, (int[]){ 0, 0, 0, 65535 });
        g_autofree char *filter = g_strdup_printf("%s:width=%d", blurs[i % 2], widths[i / 2]);

        test_set_pixel(image, 51, 51, (int[]){ 65535, 65535, 65535, 65535 });

        g_autoptr(KlImage) blurred = test_apply(test_device(backend), image, filter);

        g_assert_cmpint(test_channel(blurred, 52, 51, 0), >, 0);
        for (guint m = 0; m < G_N_ELEMENTS(mirrors); m++) {
            g_autoptr(KlImage) mirrored = test_apply(test_reference(), blurred, mirrors[m]);

            /* A 257th of an 8-bit level, for rounding; a shift by one pixel would be many. */
            test_assert_close(&blurred->pixels, &mirrored->pixels, 1, filter);
        }
    }
}

static void assert_only_white(const KlImage *image)
{
    int max = kl_format_max(image->pixels.format);
    int visible = 0;

    for (int y = 0; y < image->pixels.rect.height; y++) {
        for (int x = 0; x < image->pixels.rect.width; x++) {
            if (test_channel(image, x, y, 3) == 0)
                continue;
            visible++;
            for (int c = 0; c < 3; c++)
                g_assert_cmpint(test_channel(image, x, y, c), >=, max - max / 255 / 2);
        }
    }
    g_assert_cmpint(visible, >, 0);
}

static void test_no_fringe(const TestBackend *backend, const void *data)
{
    static const char *const filters[] = {
        "box-blur:width=7",  "gaussian-blur:width=6", "gaussian-blur:width=25", "sharpen",
        "resize:percent=37", "resize:percent=250",    "box-blur:opacity=0.5",
    };

    for (guint i = 0; i < 2 * G_N_ELEMENTS(filters); i++) {
        KlFormat format = i % 2 ? KL_FORMAT_ALPHA16 : KL_FORMAT_ALPHA8;
        int max = kl_format_max(format);
        g_autoptr(KlImage) image =
            test_flat_image((KlSize){ 90, 70 }, format, (int[]){ max, 0, 0, 0 });

        for (int p = 0; p < 20 * 20; p++)
            test_set_pixel(image, 33 + p % 20, 25 + p / 20, (int[]){ max, max, max, max });

        g_autoptr(KlImage) result = test_apply(test_device(backend), image, filters[i / 2]);

        assert_only_white(result);
    }
}

static void test_four_turns(const TestBackend *backend, const void *data)
{
    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 301, 45 }, format);
        g_autoptr(KlImage) turned =
            test_apply(test_device(backend), image, "rotate rotate rotate rotate");

        g_assert_cmpmem(turned->pixels.data, kl_pixels_size_bytes(&turned->pixels),
                        image->pixels.data, kl_pixels_size_bytes(&image->pixels));
    }
}

/* Bars whose period is near the shrinking factor are the worst case for the wide Gaussian. */
static void test_bars_do_not_alias(const TestBackend *backend, const void *data)
{
    for (int period = 2; period < 40; period++) {
        g_autoptr(KlImage) image = kl_image_new(400, 1, KL_FORMAT_OPAQUE16, NULL);

        for (int x = 0; x < 400; x++) {
            int value = x % period < period / 2 ? 65535 : 0;

            test_set_pixel(image, x, 0, (int[]){ value, value, value, 65535 });
        }
        for (int width = 10; width <= 100; width += 45) {
            g_autofree char *filter = g_strdup_printf("gaussian-blur:width=%d", width);
            g_autoptr(KlImage) result = test_apply(test_device(backend), image, filter);
            g_autoptr(KlImage) expected = test_apply(test_reference(), image, filter);

            test_assert_close(&result->pixels, &expected->pixels, 128, filter);
        }
    }
}

/* Black and white, as bars in red, a checkerboard in green, and one corner in blue. */
static KlImage *harsh_image(int cell)
{
    KlImage *image = kl_image_new(53, 41, KL_FORMAT_OPAQUE8, NULL);

    for (int y = 0; y < 41; y++) {
        for (int x = 0; x < 53; x++)
            test_set_pixel(image, x, y,
                           (int[]){ x / cell % 2 * 255, (x / cell + y / cell) % 2 * 255,
                                    x > 2 * cell && y > cell ? 255 : 0, 255 });
    }
    return image;
}

/* Narrow Gaussians of opaque bytes may round every tap, and such images add those errors up. */
static void test_harsh_patterns(const TestBackend *backend, const void *data)
{
    static const int cells[] = { 1, 2, 3, 7, 19 };

    for (guint i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autoptr(KlImage) image = harsh_image(cells[i]);

        for (int width = 1; width <= 20; width++) {
            g_autofree char *filter = g_strdup_printf("gaussian-blur:width=%d", width);
            g_autoptr(KlImage) result = test_apply(test_device(backend), image, filter);
            g_autoptr(KlImage) expected = test_apply(test_reference(), image, filter);

            test_assert_close(&result->pixels, &expected->pixels, 1, filter);
        }
    }
}

static void test_every_level_stays_flat(const TestBackend *backend, const void *data)
{
    for (int level = 0; level < 256; level += 3) {
        int rgba[] = { level, MIN(level + 1, 255), MIN(level + 2, 255), 255 };
        g_autoptr(KlImage) image = test_flat_image((KlSize){ 19, 2 }, KL_FORMAT_OPAQUE8, rgba);

        for (int width = 1; width <= 10; width++) {
            g_autofree char *filter = g_strdup_printf("gaussian-blur:width=%d", width);
            g_autoptr(KlImage) result = test_apply(test_device(backend), image, filter);

            test_assert_close(&result->pixels, &image->pixels, 0, filter);
        }
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("answers", "by-hand", TRUE, test_by_hand, NULL);
    test_add_for_backends("answers", "grayscale", TRUE, test_grayscale_weights, NULL);
    test_add_for_backends("traps", "flat-stays-flat", TRUE, test_flat_stays_flat, NULL);
    test_add_for_backends("traps", "dot-is-symmetric", TRUE, test_dot_is_symmetric, NULL);
    test_add_for_backends("traps", "no-fringe", TRUE, test_no_fringe, NULL);
    test_add_for_backends("traps", "four-turns", TRUE, test_four_turns, NULL);
    test_add_for_backends("traps", "bars-do-not-alias", FALSE, test_bars_do_not_alias, NULL);
    test_add_for_backends("traps", "harsh-patterns", FALSE, test_harsh_patterns, NULL);
    test_add_for_backends("traps", "every-level-stays-flat", FALSE, test_every_level_stays_flat,
                          NULL);
    return g_test_run();
}
