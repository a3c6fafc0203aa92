/* What the command line cannot show of cameras' files: quick small pictures, and the tags of raw
 * files that are not TIFFs. tests/cli/test_formats_*.py have the rest. */
#include "base/file.h"
#include "codecs/metadata/exif.h"
#include "codecs/raw/raw-tags.h"
#include "support.h"

#include <glib/gstdio.h>
#include <unistd.h>

static gboolean is_built(const char *name)
{
    if (!kl_codec_reads_path(name))
        test_skip("built without that format");
    return kl_codec_reads_path(name);
}

/* The mean of a quarter of the picture, from 0 to 1. */
static double quarter_mean(const KlImage *image, int quarter, int channel)
{
    KlSize half = { image->pixels.rect.width / 2, image->pixels.rect.height / 2 };
    double sum = 0;

    for (int y = 0; y < half.height; y++) {
        for (int x = 0; x < half.width; x++)
            sum += test_channel(image, x + quarter % 2 * half.width, y + quarter / 2 * half.height,
                                channel);
    }
    return sum / half.width / half.height / kl_format_max(image->pixels.format);
}

static void check_small(const char *path, int long_side, KlSize expected)
{
    KlSize told = { 0 };
    g_autoptr(KlImage) small = kl_image_load_small(path, long_side, &told, NULL);
    g_autoptr(KlImage) full = kl_image_load_small(
        path, 2 * MAX(expected.width, expected.height) + 1, &(KlSize){ 0 }, NULL);

    g_assert_true(kl_size_equal(kl_image_size(small), expected));
    g_assert_cmpint(told.width, >, expected.width);
    g_assert_true(kl_size_equal(kl_image_size(full), told));
    g_assert_true(!small->icc_profile == !full->icc_profile);
    for (int i = 0; i < 4 * 3; i++)
        g_assert_cmpfloat_with_epsilon(quarter_mean(small, i / 3, i % 3),
                                       quarter_mean(full, i / 3, i % 3), 0.02);
}

static void check_small_from_data(const char *name, int long_side, KlSize expected)
{
    g_autofree char *path = test_data_file(name);

    if (path && is_built(path))
        check_small(path, long_side, expected);
}

static void test_small_heic(void)
{
    check_small_from_data("formats/modern/iphone-13.HEIC", 200, (KlSize){ 240, 320 });
}

static void test_small_jpeg(void)
{
    check_small_from_data("formats/exif-orientation/Landscape_6.jpg", 400, (KlSize){ 450, 300 });
}

static GByteArray *new_tiff(const KlIfd *tags)
{
    KlIfdWriter writer = { g_byte_array_new(), G_BYTE_ORDER == G_BIG_ENDIAN };

    kl_ifd_writer_start(&writer);
    kl_ifd_writer_add(&writer, tags);
    return writer.bytes;
}

/* A ramp of 96 x 64 pixels, to be turned clockwise. */
static GByteArray *new_dng(void)
{
    enum {
        WIDTH = 96,
        HEIGHT = 64,
        AT_SAMPLES = 1024
    };
    static const guint16 numbers[][2] = {
        { TIFFTAG_IMAGEWIDTH, WIDTH },
        { TIFFTAG_IMAGELENGTH, HEIGHT },
        { TIFFTAG_BITSPERSAMPLE, 16 },
        { TIFFTAG_COMPRESSION, COMPRESSION_NONE },
        { TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_CFA },
        { TIFFTAG_STRIPOFFSETS, AT_SAMPLES },
        { TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP },
        { TIFFTAG_SAMPLESPERPIXEL, 1 },
        { TIFFTAG_STRIPBYTECOUNTS, 2 * WIDTH * HEIGHT },
    };
    g_autoptr(KlIfd) tags = kl_ifd_new();

    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        kl_ifd_set(tags, numbers[i][0], TIFF_SHORT, 1, &numbers[i][1]);
    kl_ifd_set(tags, TIFFTAG_MAKE, TIFF_ASCII, 5, "Test");
    kl_ifd_set(tags, TIFFTAG_CFAREPEATPATTERNDIM, TIFF_BYTE, 2, "\2\2");
    kl_ifd_set(tags, TIFFTAG_CFAPATTERN, TIFF_BYTE, 4, "\0\1\1\2");
    kl_ifd_set(tags, TIFFTAG_DNGVERSION, TIFF_BYTE, 4, "\1\4\0\0");

    GByteArray *file = new_tiff(tags);

    while (file->len < AT_SAMPLES)
        g_byte_array_append(file, (const guint8 *)"", 1);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        g_byte_array_append(file, (const guint8 *)&(guint16){ 1000 + 600 * (i % WIDTH) }, 2);
    return file;
}

static void test_small_raw(void)
{
    if (!is_built("a.dng"))
        return;

    g_autoptr(GByteArray) file = new_dng();
    g_autofree char *path = NULL;

    close(g_file_open_tmp(NULL, &path, NULL));
    g_assert_true(kl_file_write(path, file->data, file->len, NULL));
    check_small(path, 20, (KlSize){ 32, 48 });
    g_remove(path);
}

static void append_directory(GByteArray *file, const char *mark, gsize mark_bytes, int tag,
                             const char *text)
{
    g_autoptr(KlIfd) tags = kl_ifd_new();

    kl_ifd_set(tags, tag, TIFF_ASCII, strlen(text) + 1, text);

    g_autoptr(GByteArray) tiff = new_tiff(tags);

    g_byte_array_append(file, (const guint8 *)mark, mark_bytes);
    g_byte_array_append(file, tiff->data, tiff->len);
}

static void test_tags_outside_a_tiff(void)
{
    g_autoptr(GByteArray) canon = g_byte_array_new();
    g_autoptr(GByteArray) fujifilm = g_byte_array_new();
    KlMetadata metadata[2] = { 0 };

    append_directory(canon, "....CMT1", 8, TIFFTAG_MODEL, "Model");
    append_directory(canon, "....CMT2", 8, EXIFTAG_LENSMODEL, "Lens");
    append_directory(canon, "....CMT4", 8, GPSTAG_LATITUDEREF, "N");
    append_directory(fujifilm, "FUJIFILM" KL_EXIF_PREFIX, 14, TIFFTAG_MODEL, "Model");
    kl_raw_read_tags(canon->data, canon->len, &metadata[0]);
    kl_raw_read_tags(fujifilm->data, fujifilm->len, &metadata[1]);
    for (int i = 0; i < 2; i++) {
        g_autoptr(KlExif) exif = kl_exif_parse(metadata[i].exif);

        g_assert_cmpstr(kl_ifd_find(exif->main, TIFFTAG_MODEL)->values, ==, "Model");
        g_assert_cmpint(exif->photo->len + exif->gps->len, ==, i == 0 ? 2 : 0);
        kl_metadata_clear(&metadata[i]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/small/heic", test_small_heic);
    g_test_add_func("/small/jpeg", test_small_jpeg);
    g_test_add_func("/small/raw", test_small_raw);
    g_test_add_func("/raw/tags-outside-a-tiff", test_tags_outside_a_tiff);
    return g_test_run();
}
