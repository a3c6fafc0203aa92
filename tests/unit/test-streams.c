/* Files that pass through in strips. tests/cli/test_streams.py has the formats and the memory. */
#include "base/error.h"
#include "base/forecast.h"
#include "base/mapping.h"
#include "jobs/export.h"
#include "support.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* Enough pixels for three or four strips. */
static const KlSize large = { 1400, 7000 };

static KlImage *export_and_read(KlExportJob job, const char *filters, GError **error)
{
    g_autoptr(KlProcessor) processor = kl_processor_new((KlBackend){ KL_BACKEND_CPU }, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "out.bmp", NULL);
    KlParts left_out = { 0 };

    job.recipe = recipe;
    job.path = path;

    gboolean done = kl_export_run(&job, processor, &left_out, error);
    KlImage *result = done ? kl_image_load(path, NULL) : NULL;

    g_assert_cmpint(g_remove(path) == 0, ==, done);
    g_assert_cmpint(g_rmdir(folder), ==, 0); /* so nothing else was left */
    return result;
}

static void check_strips(const char *filters, KlSize size)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = test_random_image(size, KL_FORMAT_OPAQUE8);
    g_autoptr(GBytes) file = test_encode(image, &kl_codec_bmp);
    g_autoptr(KlImage) whole = test_apply(cpu, image, filters);
    g_autoptr(KlImage) streamed = export_and_read((KlExportJob){ .file = file }, filters, NULL);

    g_assert_cmpmem(streamed->pixels.data, kl_pixels_size_bytes(&streamed->pixels),
                    whole->pixels.data, kl_pixels_size_bytes(&whole->pixels));
}

static void test_strips_are_the_whole(const void *filters)
{
    check_strips(filters, large);
}

/* @filters has %s for an MFG filter that reads anywhere, and may have a tensor before its result.
 */
static void check_legs(const char *filters, const char *tensor)
{
    g_autofree char *path = NULL;
    g_autofree char *text =
        g_strconcat(tensor,
                    "def result_u16 |x, y| {\n"
                    "  let c = i32(input_u8(x, y))\n"
                    "  input_u16(c.x * input_u8.extent(0) / 256, c.y * input_u8.extent(1) / 256)",
                    *tensor ? " / u16(2) + halves(x, y) }\n" : " }\n", NULL);
    g_autoptr(GString) stack = g_string_new(filters);

    close(g_file_open_tmp("XXXXXX.mfg", &path, NULL));
    g_file_set_contents(path, text, -1, NULL);
    g_string_replace(stack, "%s", path, 0);
    check_strips(stack->str, (KlSize){ 700, 7000 });
    g_remove(path);
}

static void test_legs(const void *filters)
{
    check_legs(filters, "");
    check_legs(filters, "@bounds(input_u8.extent(0), input_u8.extent(1))\n"
                        "def halves |x, y| { u16((i32(input_u16(x, y)) + 1) / 2) }\n");
}

static void note_fraction(double fraction, void *data)
{
    GArray *fractions = data;

    g_assert_cmpfloat(fraction, >=,
                      fractions->len ? g_array_index(fractions, double, fractions->len - 1) : 0);
    g_assert_cmpfloat(fraction, <=, 1);
    g_array_append_val(fractions, fraction);
}

static void test_progress_only_grows(void)
{
    g_autoptr(KlImage) image = test_random_image(large, KL_FORMAT_OPAQUE8);
    g_autoptr(GBytes) file = test_encode(image, &kl_codec_bmp);
    g_autoptr(GArray) fractions = g_array_new(FALSE, FALSE, sizeof(double));
    KlProgress progress = { NULL, note_fraction, fractions, 0, 1 };

    kl_image_unref(
        export_and_read((KlExportJob){ .file = file, .progress = &progress }, "box-blur", NULL));
    g_assert_cmpint(fractions->len, >, 20);
    g_assert_cmpfloat(g_array_index(fractions, double, fractions->len - 1), >, 0.999);
}

/* However wrong the guesses, a part that has ended leaves nothing of itself on the bar. */
static void check_forecast_ends(void)
{
    g_autoptr(GArray) fractions = g_array_new(FALSE, FALSE, sizeof(double));
    KlProgress progress = { NULL, note_fraction, fractions, 0, 1 };
    g_autoptr(KlForecast) forecast = kl_forecast_new(&progress, (double[]){ 1e9, 0, 1e9 }, 3);

    for (int part = 0; part < 3; part += 2) {
        g_assert_cmpfloat(part ? g_array_index(fractions, double, 0) : 0, <, 0.01);
        g_usleep(1);
        kl_progress_update(kl_forecast_part(forecast, part), 1, NULL);
    }
    g_assert_cmpfloat(g_array_index(fractions, double, 1), ==, 1);
}

/* The clock gives other times in each round, and they round differently. */
static void test_forecast_ends(void)
{
    for (int round = 0; round < 1000; round++)
        check_forecast_ends();
}

/* As when a card is pulled, or a program saves over the file. */
static void test_file_shrinks(const void *codec)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 2600, 2600 }, KL_FORMAT_OPAQUE8);
    g_autoptr(GBytes) bytes = test_encode(image, codec);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);

    g_assert_cmpint(write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)), >, 16 << 20);

    g_autoptr(GBytes) file = kl_mapping_open(path, NULL);
    KlReader *reader = kl_reader_new(file, NULL);

    g_assert_cmpint(ftruncate(fd, 9 << 20), ==, 0);
    g_assert_null(export_and_read((KlExportJob){ reader }, "invert", &error));
    test_assert_contains(error->message, "cut short or lost");
    close(fd);
    g_remove(path);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/strips/blur", "gaussian-blur:width=40", test_strips_are_the_whole);
    g_test_add_data_func("/strips/stack", "levels box-blur:opacity=0.5 resize:percent=77 vignette",
                         test_strips_are_the_whole);
    g_test_add_data_func("/strips/upside-down", "flip:axis=vertical box-blur",
                         test_strips_are_the_whole);
    g_test_add_data_func("/strips/turned", "rotate", test_strips_are_the_whole);
    g_test_add_data_func(
        "/strips/masks",
        "gaussian-blur:width=20 --mask=ellipse:feather=90 --mask=tones:high=40,feather=3 "
        "invert --blend=screen --mask=gradient:to=0.5x0.4",
        test_strips_are_the_whole);
    g_test_add_data_func("/legs/masked", "levels %s --mask=gradient invert --mask=%s", test_legs);
    g_test_add_data_func("/legs/alone", "%s", test_legs);
    g_test_add_data_func("/legs/first", "%s levels flip", test_legs);
    g_test_add_data_func("/legs/last", "levels %s:opacity=0.5", test_legs);
    g_test_add_data_func("/legs/twice", "flip %s box-blur %s", test_legs);
    g_test_add_func("/progress/only-grows", test_progress_only_grows);
    g_test_add_func("/progress/forecast-ends", test_forecast_ends);
    g_test_add_data_func("/shrinks/bmp", &kl_codec_bmp, test_file_shrinks);
    g_test_add_data_func("/shrinks/png", &kl_codec_png, test_file_shrinks);
    g_test_add_data_func("/shrinks/tiff", &kl_codec_tiff, test_file_shrinks);
    return g_test_run();
}
