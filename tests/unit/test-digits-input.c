/* Strokes and pictures to the image that a digit model sees. */
#include "digits/draw.h"
#include "digits/painter.h"
#include "digits/pen-file.h"
#include "digits/row-search.h"
#include "support.h"

#include <math.h>

#define CROSSED_SEVEN "0.15,0 0.85,0 0.4,1; 0.35,0.55 0.85,0.55"
#define UNTOUCHED 12345.0f

static KlStrokes *strokes_of(const char *line)
{
    g_autoptr(GBytes) text = g_bytes_new(line, strlen(line));
    g_autoptr(KlPenFile) file = kl_pen_file_parse(text, NULL);

    return kl_strokes_copy(file->drawings->pdata[0]);
}

static KlDigitImage drawn(const char *line)
{
    g_autoptr(KlStrokes) strokes = strokes_of(line);
    KlDigitImage image;

    kl_strokes_draw(strokes, &image);
    return image;
}

static KlStrokes *random_strokes(int count)
{
    KlStrokes *strokes = kl_strokes_new();

    for (int i = 0; i < count; i++)
        kl_strokes_add(strokes, g_test_rand_double_range(-50, 300),
                       g_test_rand_double_range(0, 400), g_test_rand_int_range(0, 5) == 0);
    return strokes;
}

static void assert_pixel(const KlDigitImage *image, int x, int y, double expected)
{
    g_assert_cmpfloat_with_epsilon(image->values[y * KL_DIGIT_SIDE + x], expected, 1e-4);
}

static void assert_same(const KlDigitImage *a, const KlDigitImage *b)
{
    for (int i = 0; i < KL_DIGIT_PIXELS; i++)
        g_assert_cmpfloat_with_epsilon(a->values[i], b->values[i], 1e-4);
}

/* A line's middle runs through pixel centres, from 14.5 - 8.75 to 14.5 + 8.75. Ink is 1.75 less
 * the distance to it, so the pixels beside it get 0.75, and those at its ends 1 and 0.5. */
static void test_line(void)
{
    KlDigitImage upright = drawn("3,10 3,50");
    KlDigitImage flat = drawn("-1,0 0,0 1,0");

    for (int y = 6; y <= 22; y++)
        for (int x = 0; x < KL_DIGIT_SIDE; x++)
            assert_pixel(&upright, x, y, x == 14 ? 1 : abs(x - 14) == 1 ? 0.75 : 0);
    assert_pixel(&upright, 14, 3, 0);
    assert_pixel(&upright, 14, 4, 0.5);
    assert_pixel(&upright, 14, 5, 1);
    assert_pixel(&upright, 14, 24, 0.5);
    assert_pixel(&upright, 13, 4, 1.75 - hypot(1, 1.25));
    for (int y = 0; y < KL_DIGIT_SIDE; y++)
        for (int x = 0; x < KL_DIGIT_SIDE; x++)
            assert_pixel(&flat, x, y, upright.values[x * KL_DIGIT_SIDE + y]);
}

static void test_dots_and_blank(void)
{
    KlDigitImage dot = drawn("7,9");
    KlDigitImage resting = drawn("1e9,3 1e9,3 1e9,3");
    KlDigitImage colon = drawn("0,0; 0,1");
    KlDigitImage blank = drawn(";");

    assert_pixel(&dot, 14, 14, 1);
    assert_pixel(&dot, 15, 14, 0.75);
    assert_pixel(&dot, 15, 15, 1.75 - G_SQRT2);
    assert_same(&dot, &resting);
    assert_pixel(&colon, 14, 5, 1);
    assert_pixel(&colon, 14, 14, 0);
    assert_same(&blank, &(KlDigitImage){ 0 });
}

static void assert_centred(const KlDigitImage *image)
{
    double mass = 0, x = 0, y = 0;

    for (int i = 0; i < KL_DIGIT_PIXELS; i++) {
        div_t at = div(i, KL_DIGIT_SIDE);

        mass += image->values[i];
        x += image->values[i] * at.rem;
        y += image->values[i] * at.quot;
    }
    g_assert_cmpfloat_with_epsilon(x / mass, 14, 0.1);
    g_assert_cmpfloat_with_epsilon(y / mass, 14, 0.1);
}

static void test_only_the_shape_matters(void)
{
    KlDigitImage seven = drawn(CROSSED_SEVEN);
    KlDigitImage far_and_large = drawn("-985,500 -915,500 -960,600; -965,555 -915,555");
    KlDigitImage retraced = drawn("0.85,0.55 0.35,0.55; 0.4,1 0.85,0 0.15,0 0.5,0 0.85,0");

    assert_centred(&seven);
    assert_same(&seven, &far_and_large);
    assert_same(&seven, &retraced);
}

/* Centring this by mass would push the dot out of the image. It stops 1.25 from the edge. */
static void test_ink_stays_inside(void)
{
    KlDigitImage image = drawn("-1,0 1,0; 0,2");

    assert_pixel(&image, 14, 26, 1);
    assert_pixel(&image, 14, 27, 1);
    assert_pixel(&image, 14, 25, 0.5);
}

static void test_editing(void)
{
    g_autoptr(KlStrokes) strokes = strokes_of("1,2 3,4; 5,6; 7,8 9,10");
    g_autoptr(KlStrokes) copy = kl_strokes_copy(strokes);
    g_autoptr(KlStrokes) full = kl_strokes_new();

    g_assert_false(kl_strokes_add(copy, NAN, 0, FALSE));
    g_assert_false(kl_strokes_add(copy, 0, -INFINITY, FALSE));
    g_assert_cmpint(copy->count, ==, 5);
    while (kl_strokes_add(full, 1, 1, FALSE))
        continue;
    g_assert_cmpint(full->count, ==, KL_STROKES_MAX_POINTS);
    g_assert_true(full->points[0].starts_stroke);
}

static void assert_repacks_as(const char *given, const char *expected)
{
    const GVariantType *type = G_VARIANT_TYPE(KL_STROKES_VARIANT_TYPE);
    g_autoptr(GVariant) variant = g_variant_parse(type, given, NULL, NULL, NULL);
    g_autoptr(KlStrokes) strokes = kl_strokes_from_variant(variant);
    g_autoptr(GVariant) again = g_variant_ref_sink(kl_strokes_to_variant(strokes));
    g_autofree char *text = g_variant_print(again, FALSE);

    g_assert_cmpstr(text, ==, expected);
}

static void test_variant(void)
{
    assert_repacks_as("[]", "[]");
    assert_repacks_as("[[1, 2, 3, 4.5], [5, 6]]", "[[1.0, 2.0, 3.0, 4.5], [5.0, 6.0]]");
    assert_repacks_as("[[1, 2, 3], [], [nan, 0, 5, 6]]", "[[1.0, 2.0], [5.0, 6.0]]");
}

/* A picture of CROSSED_SEVEN. Colours are from 0 to 1. */
typedef struct {
    const char *name;
    KlSize size;
    double left, top, height; /* of the middles of the lines */
    double line_width;        /* 0 for no digit */
    double paper[4], ink[4];
    double slope, vignette, shadow; /* the share of the light that each takes away at most */
    double noise;
    int clear_margin; /* a transparent frame around the paper */
    gboolean specks;
} Scene;

#define WHITE                                                                                      \
    {                                                                                              \
        1, 1, 1, 1                                                                                 \
    }
#define BLACK                                                                                      \
    {                                                                                              \
        0, 0, 0, 1                                                                                 \
    }
#define GREY(level)                                                                                \
    {                                                                                              \
        level, level, level, 1                                                                     \
    }
#define USUAL { 300, 240 }, 70, 30, 160

static const Scene scenes[] = {
    { "dark-on-light", USUAL, 12, WHITE, BLACK },
    { "light-on-dark", USUAL, 12, GREY(0.1), WHITE },
    { "hairline", USUAL, 1, WHITE, BLACK },
    { "yellow-on-white", USUAL, 8, WHITE, { 1, 1, 0, 1 } },
    { "black-on-clear", USUAL, 6, { 0, 0, 0, 0 }, BLACK },
    { "white-on-clear", USUAL, 6, { 1, 1, 1, 0 }, WHITE },
    { "translucent-on-clear", USUAL, 6, { 0, 1, 0, 0 }, { 1, 0, 0, 0.3 } },
    { "sheet-on-clear", USUAL, 8, WHITE, BLACK, .clear_margin = 12 },
    { "pencil-on-grey", USUAL, 4, GREY(0.6), GREY(0.42), .noise = 0.04 },
    { "uneven-light", USUAL, 5, GREY(0.9), GREY(0.4), .slope = 0.6, .noise = 0.03 },
    { "vignette", USUAL, 5, GREY(0.8), GREY(0.4), .vignette = 0.5, .noise = 0.02 },
    { "shadow", USUAL, 5, GREY(0.9), GREY(0.2), .shadow = 0.5, .noise = 0.02 },
    { "chalk", USUAL, 7, GREY(0.3), GREY(0.8), .slope = 0.4, .noise = 0.05 },
    { "specks", USUAL, 6, WHITE, GREY(0.5), .specks = TRUE },
    { "tight-crop", { 80, 110 }, -10, 5, 100, 10, WHITE, BLACK },
    { "tight-crop-light", { 80, 110 }, -10, 5, 100, 10, BLACK, WHITE },
    { "small", { 32, 32 }, 4, 4.5, 24, 1.5, WHITE, BLACK },
    { "in-a-corner", { 2100, 900 }, 2020, 830, 48, 2, GREY(0.8), BLACK, .vignette = 0.3 },
    { "large-and-thin", { 1300, 1600 }, 100, 200, 1200, 2, WHITE, GREY(0.3) },
};

static double distance_to_seven(const Scene *scene, double x, double y)
{
    static const double lines[][4] = { { 0.15, 0, 0.7, 0 },
                                       { 0.85, 0, -0.45, 1 },
                                       { 0.35, 0.55, 0.5, 0 } };
    double nearest = INFINITY;

    for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
        double u = (x - scene->left) / scene->height - lines[i][0];
        double v = (y - scene->top) / scene->height - lines[i][1];
        double du = lines[i][2], dv = lines[i][3];
        double along = CLAMP((u * du + v * dv) / (du * du + dv * dv), 0, 1);

        nearest = MIN(nearest, pow(u - along * du, 2) + pow(v - along * dv, 2));
    }
    return sqrt(nearest) * scene->height;
}

static void paint_pixel(KlImage *image, const Scene *scene, GRand *grain, int x, int y)
{
    double distance = distance_to_seven(scene, x + 0.5, y + 0.5);
    double ink = scene->line_width ? CLAMP(scene->line_width / 2 + 0.5 - distance, 0, 1) : 0;
    double u = (double)x / scene->size.width, v = (double)y / scene->size.height;
    double light = (1 - scene->slope * (u + v) / 2) * (1 - scene->shadow * (u > 0.55)) *
                   (1 - scene->vignette * 2 * (pow(u - 0.5, 2) + pow(v - 0.5, 2)));
    double noise = scene->noise * 2 * (g_rand_double(grain) + g_rand_double(grain) - 1);
    KlRect sheet = kl_rect_grow(image->pixels.rect, -scene->clear_margin);
    int rgba[4];

    for (int c = 0; c < 4; c++) {
        double value = scene->paper[c] + (scene->ink[c] - scene->paper[c]) * ink;

        if (c < 3)
            value = scene->specks && x % 90 < 3 && y % 70 < 3 ? 0 : value * light + noise;
        else if (!kl_rect_contains(sheet, (KlRect){ x, y, 1, 1 }))
            value = 0;
        rgba[c] = (int)lround(CLAMP(value, 0, 1) * kl_format_max(image->pixels.format));
    }
    test_set_pixel(image, x, y, rgba);
}

static KlInk *find_ink(const KlImage *picture)
{
    g_autoptr(KlRow) row = kl_row_find(picture);
    g_autoptr(KlPlane) coverage = row ? kl_row_cut_out(row, row->kept) : NULL;

    return row ? kl_ink_new(coverage) : NULL;
}

static KlInk *ink_of(const Scene *scene, int depth_bits)
{
    g_autoptr(KlImage) image =
        kl_image_new(scene->size.width, scene->size.height, kl_format_for(depth_bits, FALSE), NULL);
    g_autoptr(GRand) grain = g_rand_new_with_seed(depth_bits);

    for (int y = 0; y < scene->size.height; y++)
        for (int x = 0; x < scene->size.width; x++)
            paint_pixel(image, scene, grain, x, y);
    test_detect_opaque(image);
    return find_ink(image);
}

/* The ink that two images share, as a part of the ink in either. */
static double likeness(const KlDigitImage *a, const KlDigitImage *b)
{
    double both = 0, either = 0;

    for (int i = 0; i < KL_DIGIT_PIXELS; i++) {
        both += MIN(a->values[i], b->values[i]);
        either += MAX(a->values[i], b->values[i]);
    }
    return both / either;
}

static void test_picture_looks_like_strokes(const void *data)
{
    const Scene *scene = data;
    KlDigitImage expected = drawn(CROSSED_SEVEN);
    /* A digit of few pixels has its edges placed less exactly. */
    double enough = scene->height < KL_DIGIT_SIDE ? 0.7 : 0.85;

    for (int depth_bits = 8; depth_bits <= 16; depth_bits += 8) {
        g_autoptr(KlInk) ink = ink_of(scene, depth_bits);
        KlDigitImage image;

        g_assert_nonnull(ink);
        kl_ink_draw(ink, &image);
        g_assert_cmpfloat(likeness(&image, &expected), >, enough);
        assert_centred(&image);
    }
}

static void test_bare_paper_is_blank(const void *data)
{
    Scene scene = *(const Scene *)data;

    scene.line_width = 0;

    g_autoptr(KlInk) ink = ink_of(&scene, 8);

    g_assert_null(ink);
}

/* A bar of 15 x 60 is 5 x 20 pixels when scaled, and too thick to be widened. Around 14.5, it
 * covers columns 12 to 16, and reaches from the middle of row 4 to the middle of row 24. */
static void test_bar(void)
{
    g_autoptr(KlImage) picture =
        test_flat_image((KlSize){ 90, 80 }, KL_FORMAT_OPAQUE8, (int[]){ 200, 200, 200, 255 });
    KlDigitImage image;

    for (int y = 7; y < 67; y++)
        for (int x = 50; x < 65; x++)
            test_set_pixel(picture, x, y, (int[]){ 20, 30, 90, 255 });

    g_autoptr(KlInk) ink = find_ink(picture);

    kl_ink_draw(ink, &image);
    for (int y = 0; y < KL_DIGIT_SIDE; y++)
        for (int x = 0; x < KL_DIGIT_SIDE; x++)
            assert_pixel(&image, x, y, (abs(x - 14) <= 2) * CLAMP(10.5 - abs(y - 14), 0, 1));
}

static void test_odd_pictures(void)
{
    static const KlSize sizes[] = { { 1, 1 }, { 2, 9 }, { 17, 3 }, { 3000, 1 }, { 1, 700 } };

    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
        for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
            int max = kl_format_max(format);
            g_autoptr(KlImage) flat = test_flat_image(sizes[i], format, (int[]){ 9, 9, 9, max });
            g_autoptr(KlImage) noise = test_random_image(sizes[i], format);
            g_autoptr(KlInk) ink = find_ink(noise);
            KlDigitImage image;

            g_assert_null(find_ink(flat));
            kl_ink_draw(ink, &image);
            for (int p = 0; p < KL_DIGIT_PIXELS; p++)
                g_assert_true(image.values[p] >= 0 && image.values[p] <= 1);
        }
    }
}

/* Room for @count images, between two that must stay as they are. */
static KlPaintTarget new_target(KlCl *cl, int count)
{
    int floats = (count + 2) * KL_DIGIT_PIXELS;
    g_autofree float *values = g_new(float, floats);
    cl_mem memory = kl_cl_alloc(cl, floats * sizeof *values, NULL);

    for (int i = 0; i < floats; i++)
        values[i] = UNTOUCHED;
    g_assert_true(kl_cl_write_bytes(cl, memory, 0, floats * sizeof *values, values, NULL));
    return (KlPaintTarget){ memory, .index = 1, .scale = 3.25f, .offset = -0.5f };
}

static void check_and_free_target(KlCl *cl, KlPaintTarget target, const KlDigitImage *expected,
                                  int count)
{
    g_autofree KlDigitImage *images = g_new(KlDigitImage, count + 2);

    g_assert_true(
        kl_cl_read_bytes(cl, target.memory, 0, (count + 2) * sizeof *images, images, NULL));
    clReleaseMemObject(target.memory);
    for (int p = 0; p < KL_DIGIT_PIXELS; p++) {
        g_assert_cmpfloat(images[0].values[p], ==, UNTOUCHED);
        g_assert_cmpfloat(images[count + 1].values[p], ==, UNTOUCHED);
        for (int i = 0; i < count; i++)
            g_assert_cmpfloat_with_epsilon(images[i + 1].values[p],
                                           expected[i].values[p] * 3.25 - 0.5, 1e-3);
    }
}

/* @data is the number of random drawings, which have more and more points. */
static void test_device_draws_strokes(const TestBackend *backend, const void *data)
{
    KlCl *cl = kl_device_cl(test_device(backend));
    g_autoptr(GPtrArray) drawings = g_ptr_array_new_with_free_func((GDestroyNotify)kl_strokes_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlPainter) painter = kl_painter_new(cl, &error);

    g_assert_no_error(error);
    g_ptr_array_add(drawings, strokes_of(CROSSED_SEVEN));
    g_ptr_array_add(drawings, strokes_of("-1,0 1,0; 0,2"));
    for (int i = 0; i < GPOINTER_TO_INT(data); i++)
        g_ptr_array_add(drawings, random_strokes(i));

    int count = (int)drawings->len;
    g_autofree KlDigitImage *expected = g_new(KlDigitImage, count);
    KlPaintTarget target = new_target(cl, count);

    for (int i = 0; i < count; i++)
        kl_strokes_draw(drawings->pdata[i], &expected[i]);
    kl_painter_draw_strokes(painter, (const KlStrokes *const *)drawings->pdata, count, target,
                            &error);
    g_assert_no_error(error);
    check_and_free_target(cl, target, expected, count);
}

static void test_device_draws_ink(const TestBackend *backend, const void *data)
{
    static const Scene sources[] = {
        { "enlarged", { 16, 16 }, 2, 2, 11, 1.5, WHITE, BLACK },
        { "blank", { 16, 16 }, 2, 2, 11, 0, WHITE, BLACK },
        { "reduced", USUAL, 3, BLACK, WHITE },
    };
    KlCl *cl = kl_device_cl(test_device(backend));
    g_autoptr(KlPainter) painter = kl_painter_new(cl, NULL);
    KlDigitImage expected[G_N_ELEMENTS(sources)];
    KlPaintTarget target = new_target(cl, G_N_ELEMENTS(sources));

    for (guint i = 0; i < G_N_ELEMENTS(sources); i++, target.index++) {
        g_autoptr(KlInk) ink = ink_of(&sources[i], 8);
        g_autoptr(GError) error = NULL;

        g_assert_cmpint(ink != NULL, ==, sources[i].line_width > 0);
        kl_ink_draw(ink, &expected[i]);
        kl_painter_draw_ink(painter, ink, target, &error);
        g_assert_no_error(error);
    }
    check_and_free_target(cl, target, expected, G_N_ELEMENTS(sources));
}

static void test_device_draws_levels(const TestBackend *backend, const void *data)
{
    KlCl *cl = kl_device_cl(test_device(backend));
    g_autoptr(KlPainter) painter = kl_painter_new(cl, NULL);
    g_autoptr(GError) error = NULL;
    KlDigitLevels levels[3];
    KlDigitImage expected[G_N_ELEMENTS(levels)];
    KlPaintTarget target = new_target(cl, G_N_ELEMENTS(levels));

    for (guint i = 0; i < G_N_ELEMENTS(levels); i++) {
        for (int p = 0; p < KL_DIGIT_PIXELS; p++)
            levels[i].values[p] = (guint8)g_test_rand_int();
        kl_levels_draw(&levels[i], &expected[i]);
    }
    kl_painter_draw_levels(painter, levels, G_N_ELEMENTS(levels), target, &error);
    g_assert_no_error(error);
    check_and_free_target(cl, target, expected, G_N_ELEMENTS(levels));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/strokes/line", test_line);
    g_test_add_func("/strokes/dots-and-blank", test_dots_and_blank);
    g_test_add_func("/strokes/only-the-shape-matters", test_only_the_shape_matters);
    g_test_add_func("/strokes/ink-stays-inside", test_ink_stays_inside);
    g_test_add_func("/strokes/editing", test_editing);
    g_test_add_func("/strokes/variant", test_variant);
    g_test_add_func("/picture/bar", test_bar);
    g_test_add_func("/picture/odd", test_odd_pictures);
    for (guint i = 0; i < G_N_ELEMENTS(scenes); i++) {
        g_autofree char *with_digit = g_strconcat("/picture/", scenes[i].name, NULL);
        g_autofree char *without = g_strconcat("/blank/", scenes[i].name, NULL);

        g_test_add_data_func(with_digit, &scenes[i], test_picture_looks_like_strokes);
        g_test_add_data_func(without, &scenes[i], test_bare_paper_is_blank);
    }
    test_add_for_opencl("tiny", "strokes", test_device_draws_strokes, GINT_TO_POINTER(4));
    test_add_for_opencl("tiny", "ink", test_device_draws_ink, NULL);
    test_add_for_opencl("tiny", "levels", test_device_draws_levels, NULL);
    /* Enough points for two launches. */
    test_add_for_opencl("batch", "strokes", test_device_draws_strokes, GINT_TO_POINTER(400));
    return g_test_run();
}
