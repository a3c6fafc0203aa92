/* Image files, with their metadata, in and out again. */
#include "codecs/codec.h"
#include "codecs/heif/heif-plain.h"
#include "codecs/heif/heif-survey.h"
#include "codecs/jxl/jxl-boxes.h"
#include "codecs/netpbm/netpbm-header.h"
#include "codecs/raw/raw-tags.h"
#include "codecs/signature.h"
#include "fuzz.h"

#ifdef KL_HAVE_JXL
#include "codecs/jxl/jxl-library.h"
#endif

#include <stdlib.h>
#include <zlib.h>

enum {
    MAX_PIXELS = 1 << 13, /* a larger picture may be valid, but is slow */
    PNG_SIGNATURE_BYTES = 8,
    PNG_CHUNK_FRAME_BYTES = 12, /* the length, the type and the checksum */
};

static KlImage *decode(GBytes *file)
{
    g_autoptr(GError) error = NULL;

    if (kl_rect_pixels(kl_image_measure(file).rect) > MAX_PIXELS)
        return NULL;

    KlImage *image = kl_image_decode(file, &error);

    fuzz_check(image != NULL, error);
    return image;
}

/* Whatever was read can be written, unless the format says why not, and then read again. */
static KlImage *round_trip(KlImage *image, const KlCodec *codec, KlEncodeOptions options,
                           KlParts *left_out)
{
    char *data = NULL;
    size_t size_bytes = 0;
    FILE *stream = open_memstream(&data, &size_bytes);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRows) rows = kl_rows_of_image(image);
    gboolean written = kl_rows_encode(rows, codec, stream, options, NULL, left_out, &error);

    fclose(stream);

    g_autoptr(GBytes) file = g_bytes_new_take(data, size_bytes);

    if (!fuzz_check(written, error))
        return NULL;

    KlImage *again = kl_image_decode(file, &error);

    g_assert_no_error(error);
    g_assert_true(kl_size_equal(kl_image_size(again), kl_image_size(image)));
    return again;
}

void fuzz_bmp(GBytes *input)
{
    if (g_bytes_get_size(input) < 2 || memcmp(g_bytes_get_data(input, NULL), "BM", 2) != 0)
        return;

    KlParts left_out = { 0 };
    g_autoptr(KlImage) image = decode(input);
    g_autoptr(KlImage) again =
        image ? round_trip(image, &kl_codec_bmp, (KlEncodeOptions){ 0 }, &left_out) : NULL;

    if (again && !image->icc_profile && !(left_out.kinds & KL_PART_ALPHA))
        g_assert_cmpmem(again->pixels.data, kl_pixels_size_bytes(&again->pixels),
                        image->pixels.data, kl_pixels_size_bytes(&image->pixels));
}

void fuzz_netpbm(GBytes *input)
{
    if (!kl_netpbm_codec_of(g_bytes_get_data(input, NULL), g_bytes_get_size(input)))
        return;

    g_autoptr(KlImage) image = decode(input);

    for (int i = 0; image && i < 2; i++) {
        g_autoptr(KlImage) again = round_trip(image, i ? &kl_codec_pam : image->metadata.codec,
                                              (KlEncodeOptions){ .keep = KL_KEEP_PRIVATE }, NULL);

        g_assert_nonnull(again);
        g_assert_cmpmem(again->pixels.data, kl_pixels_size_bytes(&again->pixels),
                        image->pixels.data, kl_pixels_size_bytes(&image->pixels));
    }
}

/* A crop lies within the picture, and the plain copy has nothing left to turn. */
static void read_heif(const guint8 *data, gsize size_bytes, KlImage *image)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlHeifItems) items = kl_heif_items_read(data, size_bytes, "HEIC", &error);
    KlHeifFraming framing;

    if (!fuzz_check(items != NULL, error))
        return;
    if (kl_heif_framing(items, items->primary, &framing))
        g_assert_true(
            kl_size_equal(kl_rect_size(kl_rect_intersect(framing.shown, kl_rect_of(framing.coded))),
                          kl_rect_size(framing.shown)));
    kl_heif_find_thumbnail(items, 1);
    kl_heif_grey(items, items->primary);
    kl_heif_survey(items, items->primary, image);

    g_autoptr(GBytes) plain = kl_heif_plain_copy(items);
    g_autoptr(KlHeifItems) again =
        kl_heif_items_read(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), "HEIC", NULL);

    /* A file with a second table of contents may now be read by that. */
    if (again && !(items->beside.kinds & KL_PART_UNKNOWN))
        g_assert_null(kl_heif_find_property(again, again->primary, "irot").start);
}

/* What we read ourselves of the files whose pixels are left to libheif, libjxl and LibRaw. */
void fuzz_containers(GBytes *input)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(input, &size_bytes);
    const KlCodec *codec = kl_signature_find_codec(data, size_bytes, NULL);
    g_autoptr(KlImage) image = kl_image_new_header(1, 1, KL_FORMAT_OPAQUE8, NULL);

    if (codec == &kl_codec_heic || codec == &kl_codec_avif)
        read_heif(data, size_bytes, image);
    else if (codec == &kl_codec_raw)
        kl_raw_read_tags(data, size_bytes, &image->metadata);
#ifdef KL_HAVE_JXL
    else if (codec == &kl_codec_jxl && kl_jxl_load(NULL))
        kl_jxl_boxes_read(data, size_bytes, image);
#endif

    g_autofree char *notice = kl_parts_say_left_out(&image->metadata.unread);

    fuzz_check_text(notice ? notice : "");
}

/* Otherwise libpng would refuse nearly every change. */
static void mend_png_checksums(guint8 *data, gsize size_bytes)
{
    for (gsize at = PNG_SIGNATURE_BYTES; at + PNG_CHUNK_FRAME_BYTES <= size_bytes;) {
        guint32 length = 0;

        memcpy(&length, data + at, sizeof length);
        length = GUINT32_FROM_BE(length);
        if (length > size_bytes - at - PNG_CHUNK_FRAME_BYTES)
            return;

        guint32 checksum = (guint32)crc32(0, data + at + 4, length + 4);

        checksum = GUINT32_TO_BE(checksum);
        at += length + PNG_CHUNK_FRAME_BYTES;
        memcpy(data + at - sizeof checksum, &checksum, sizeof checksum);
    }
}

/* The formats that libraries decode. Ours are the headers, and all that is beside the pixels. */
void fuzz_codecs(GBytes *input)
{
    gsize size_bytes = g_bytes_get_size(input);
    guint8 *data = g_memdup2(g_bytes_get_data(input, NULL), size_bytes);
    g_autoptr(GBytes) file = g_bytes_new_take(data, size_bytes);
    const KlCodec *codec = kl_signature_find_codec(data, size_bytes, NULL);
    gsize n_codecs = 1;

    if (codec == &kl_codec_heic || codec == &kl_codec_avif || codec == &kl_codec_jxl ||
        codec == &kl_codec_raw)
        return; /* see fuzz_containers() */
    if (size_bytes > PNG_SIGNATURE_BYTES && memcmp(data, "\x89PNG", 4) == 0)
        mend_png_checksums(data, size_bytes);
    while (kl_codecs[n_codecs])
        n_codecs++;

    g_autoptr(KlImage) image = decode(file);
    guint choice = g_bytes_hash(input);

    if (!image)
        return;

    KlEncodeOptions anew = { .keep = KL_KEEP_NOTHING + (int)(choice / n_codecs % 3) };
    KlEncodeOptions in_place = { .replaces_source = TRUE };
    G_GNUC_UNUSED g_autoptr(KlImage) other =
        round_trip(image, kl_codecs[choice % n_codecs], anew, NULL);
    g_autoptr(KlImage) same = codec->encode ? round_trip(image, codec, in_place, NULL) : NULL;

    if (same && (image->file || !image->metadata.was_lossy))
        g_assert_cmpmem(same->pixels.data, kl_pixels_size_bytes(&same->pixels), image->pixels.data,
                        kl_pixels_size_bytes(&image->pixels));
}
