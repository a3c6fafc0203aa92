/* The readers of pen strokes and of IDX images. */
#include "base/error.h"
#include "digits/data-file.h"
#include "digits/idx-file.h"
#include "digits/pen-file.h"
#include "support.h"

#include <glib/gstdio.h>

#define PEN_TEXT "7; 0.5,0.25 1,-2; 3,4\n1,2 3e2,4\n5;\n"
#define PEN_MEANING "7|0.5,0.25 1,-2|3,4\n-1|1,2 300,4\n5\n"

static char *first_path, *second_path;

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new(text, strlen(text));
}

static GBytes *gzip(GBytes *plain)
{
    g_autoptr(GZlibCompressor) packer = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    gsize room = g_bytes_get_size(plain) + 100, taken = 0, made = 0;
    void *packed = g_malloc(room);

    g_assert_cmpint(g_converter_convert(G_CONVERTER(packer), g_bytes_get_data(plain, NULL),
                                        g_bytes_get_size(plain), packed, room,
                                        G_CONVERTER_INPUT_AT_END, &taken, &made, NULL),
                    ==, G_CONVERTER_FINISHED);
    return g_bytes_new_take(packed, made);
}

/* @mode is that of fopen(). */
static void save(const char *path, const char *mode, GBytes *bytes)
{
    FILE *stream = fopen(path, mode);
    gsize size = g_bytes_get_size(bytes);

    if (size > 0)
        g_assert_cmpuint(fwrite(g_bytes_get_data(bytes, NULL), 1, size, stream), ==, size);
    g_assert_cmpint(fclose(stream), ==, 0);
}

static void assert_error_says(const GError *error, const char *path, const char *cause)
{
    g_assert_nonnull(error);
    g_assert_cmpuint(error->domain, ==, KL_ERROR);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    if (!g_str_has_prefix(error->message, path) || !strstr(error->message, cause))
        g_test_fail_printf("Expected %s and “%s” in: %s", path, cause, error->message);
}

static void assert_pen_file_means(const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlPenFile) file = kl_pen_file_load(first_path, &error);
    g_autoptr(GString) text = g_string_new(NULL);

    g_assert_no_error(error);
    for (guint d = 0; d < file->drawings->len; d++) {
        const KlStrokes *strokes = file->drawings->pdata[d];

        g_string_append(text, file->labels->pdata[d] ? file->labels->pdata[d] : "-1");
        for (int i = 0; i < strokes->count; i++)
            g_string_append_printf(text, "%c%g,%g", strokes->points[i].starts_stroke ? '|' : ' ',
                                   strokes->points[i].x, strokes->points[i].y);
        g_string_append_c(text, '\n');
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_pen_spellings(void)
{
    static const char *const spellings[] = {
        PEN_TEXT,
        "\357\273\2777; 0.5,0.25 1,-2; 3,4\r\n1,2 3e2,4\r\n5;\r\n", /* a byte-order mark first */
        "\n \t\n  7 ;.5 , 0.25\t+1, -2 ;; 3,4 ; \n\n; 1,2   300,4\n 5",
        "7;0.5,0.25 1,-2;3,4\r1,2 3e2,4\r5\r",
    };

    for (guint i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GBytes) plain = bytes_of(spellings[i]);
        g_autoptr(GBytes) packed = gzip(plain);

        save(first_path, "wb", plain);
        assert_pen_file_means(PEN_MEANING);
        save(first_path, "wb", packed);
        assert_pen_file_means(PEN_MEANING);
    }
}

static void test_pen_errors(void)
{
    static const char *const cases[][2] = {
        { "", "no drawings" },
        { " \r\n\n", "no drawings" },
        { "1; 1,2\r\n\r\n1o; 1,2", "Line 3: “1o” is not a label" },
        { "\xff; 1,2", "Line 1: “\xef\xbf\xbd” is not a label" },
        { "1 2 3 4", "“1 2 3 4” is not a label" },
        { "1; 1,2\n2; 1,2 3", "Line 2: “3” is not a point" },
        { "1; 1,2,3", "“1,2,3” is not a point" },
        { "1; 1,2-3,4", "“1,2-3,4” is not a point" },
        { "1; 1,; 2,3", "“1,” is not a point" },
        { "1; nan,2", "“nan,2” is not a point" },
        { "1; 1,1e999", "“1,1e999” is not a point" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) text = bytes_of(cases[i][0]);
        g_autoptr(GError) error = NULL;

        save(first_path, "wb", text);
        g_assert_null(kl_pen_file_load(first_path, &error));
        assert_error_says(error, first_path, cases[i][1]);
    }
}

static void test_pen_too_many_points(void)
{
    GString *line = g_string_new("1;");
    g_autoptr(GError) error = NULL;

    for (int i = 0; i <= KL_STROKES_MAX_POINTS; i++)
        g_string_append(line, " 1,2");

    g_autoptr(GBytes) text = g_string_free_to_bytes(line);

    g_assert_null(kl_pen_file_parse(text, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_TOO_LARGE);
}

static void test_joined_gzip(void)
{
    g_autoptr(GBytes) plain = bytes_of(PEN_TEXT);
    g_autoptr(GBytes) packed = gzip(plain);

    save(first_path, "wb", packed);
    save(first_path, "ab", packed);
    assert_pen_file_means(PEN_MEANING PEN_MEANING);
}

static void assert_read_fails(const char *path, gsize max_bytes, const char *cause)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(kl_data_file_read(path, max_bytes, &error));
    assert_error_says(error, path, cause);
}

static void test_data_file_errors(void)
{
    g_autoptr(GBytes) zeros = g_bytes_new_take(g_malloc0(200000), 200000);
    g_autoptr(GBytes) packed = gzip(zeros);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(packed, 0, g_bytes_get_size(packed) - 3);
    g_autofree char *folder = g_path_get_dirname(first_path);

    save(first_path, "wb", zeros);
    assert_read_fails(first_path, 199999, "larger than the limit");
    save(first_path, "wb", packed);
    assert_read_fails(first_path, 199999, "holds more than");

    g_autoptr(GBytes) unpacked = kl_data_file_read(first_path, 200000, NULL);

    g_assert_true(g_bytes_equal(unpacked, zeros));
    save(first_path, "wb", cut);
    assert_read_fails(first_path, 200000, "cut short");
    g_remove(first_path);
    assert_read_fails(first_path, 1, "No such file");
    assert_read_fails(folder, 1, "Is a directory");
}

/* Two images, whose bytes count up from 0. */
static GBytes *idx_images(void)
{
    guint8 data[16 + 2 * 784] = { 0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 28, 0, 0, 0, 28 };

    for (int i = 0; i < 2 * 784; i++)
        data[16 + i] = i % 256;
    return g_bytes_new(data, sizeof data);
}

static GBytes *idx_labels(void)
{
    return g_bytes_new((guint8[]){ 0, 0, 8, 1, 0, 0, 0, 2, 9, 4 }, 10);
}

static void test_idx(void)
{
    g_autoptr(GBytes) images = idx_images();
    g_autoptr(GBytes) packed = gzip(images);
    g_autoptr(GBytes) labels = idx_labels();
    KlDigitImage image;

    save(first_path, "wb", packed);
    save(second_path, "wb", labels);

    g_autoptr(KlIdxFile) file = kl_idx_file_load(first_path, second_path, NULL);

    g_assert_cmpint(file->count, ==, 2);
    g_assert_cmpmem(file->labels, 2, "\x09\x04", 2);
    kl_levels_draw(&file->images[1], &image);
    g_assert_cmpfloat_with_epsilon(image.values[35], 0.2, 1e-6); /* 784 + 35 = 3 * 256 + 51 */
    g_assert_cmpfloat(image.values[239], ==, 1);
}

static void test_idx_errors(void)
{
    static const struct {
        int file, at, value;
        const char *cause;
    } cases[] = {
        { 0, 3, 1, "Not an IDX file of 8-bit images" },
        { 0, 15, 32, "32 × 28 pixels" },
        { 0, 7, 0, "no images" },
        { 0, 4, 255, "shorter than" },
        { 0, 7, 1, "longer than" },
        { 1, 3, 3, "Not an IDX file of labels" },
        { 1, 7, 3, "labels is 3, but the number of images is 2" },
        { 1, 9, 10, "Label 2 is 10" },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *paths[] = { first_path, second_path };
        g_autoptr(GError) error = NULL;

        for (int file = 0; file < 2; file++) {
            GByteArray *data = g_bytes_unref_to_array(file ? idx_labels() : idx_images());

            if (file == cases[i].file)
                data->data[cases[i].at] = cases[i].value;

            g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(data);

            save(paths[file], "wb", bytes);
        }
        g_assert_null(kl_idx_file_load(first_path, second_path, &error));
        assert_error_says(error, paths[cases[i].file], cases[i].cause);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);

    g_autofree char *folder = g_dir_make_tmp("kernlens-digits-XXXXXX", NULL);

    first_path = g_build_filename(folder, "first", NULL);
    second_path = g_build_filename(folder, "second", NULL);
    g_test_add_func("/pen/spellings", test_pen_spellings);
    g_test_add_func("/pen/errors", test_pen_errors);
    g_test_add_func("/pen/too-many-points", test_pen_too_many_points);
    g_test_add_func("/data-file/joined-gzip", test_joined_gzip);
    g_test_add_func("/data-file/errors", test_data_file_errors);
    g_test_add_func("/idx/values", test_idx);
    g_test_add_func("/idx/errors", test_idx_errors);

    int status = g_test_run();

    g_remove(first_path);
    g_remove(second_path);
    g_rmdir(folder);
    return status;
}
