/* Reading and writing image files. All of it may run on any thread. */
#pragma once

#include "base/progress.h"
#include "image/image.h"

#include <stdio.h>

#define KL_DEFAULT_QUALITY 92
#define KL_BEST_QUALITY 100

typedef struct {
    /* 1 to KL_BEST_QUALITY, for a lossy format. With 0 it is kl_codec_usual_quality(); and pixels
     * that no filter has touched are copied, if the format stays. */
    int quality;
    KlKeep keep;
    /* The export takes the place of the file that the picture came from. It then has that file's
     * format and, unless it is to keep nothing, all its metadata; and fails rather than lack any
     * part but a preview. */
    gboolean replaces_source;
} KlEncodeOptions;

typedef struct KlEncoding KlEncoding;

struct KlCodec {
    const char *name;
    const char *mime_type;
    const char *extensions[5]; /* the usual one first; ends with NULL */
    gboolean lossy;            /* it has a quality */
    gboolean best_is_lossless; /* though lossy, it keeps every pixel at KL_BEST_QUALITY */
    gboolean holds_alpha, holds_grey, holds_palette, holds_palette_alpha;
    gboolean holds_exif; /* and XMP */
    gboolean holds_iptc, holds_resolution;
    int max_depth;
    int max_side;            /* in pixels; 0 for no limit of its own */
    gsize max_profile_bytes; /* beyond this, the pixels are converted to sRGB instead */
    gsize max_xmp_bytes;     /* 0 for no limit */
    KlPixels (*measure)(const guint8 *data, gsize size_bytes); /* see kl_image_measure() */
    KlImage *(*decode)(const guint8 *data, gsize size_bytes, GError **error);
    gboolean (*encode)(const KlEncoding *encoding, GError **error);
    /* Only a lossy format has it: the same, with the compressed pixels of the image's own file. */
    gboolean (*copy)(const KlEncoding *encoding, GError **error);
};

extern const KlCodec kl_codec_png, kl_codec_jpeg, kl_codec_webp, kl_codec_tiff, kl_codec_bmp;

/* Ends with NULL. */
extern const KlCodec *const kl_codecs[];

/* By the extension of @path, in any letter case. Fails with KL_ERROR_USAGE. */
const KlCodec *kl_codec_for_path(const char *path, GError **error);

/* Fails with KL_ERROR_TOO_LARGE if the format cannot hold so many pixels. */
gboolean kl_codec_check_size(const KlCodec *codec, KlSize size, GError **error);

/* Recognises the format by content, and turns the picture upright. */
KlImage *kl_image_decode(GBytes *bytes, GError **error);

/* The size and depth that a file's header promises, before any turning, and with no data. Empty if
 * decoding would stop at the header. */
KlPixels kl_image_measure(GBytes *bytes);

/* kl_image_decode() from a file. An error names the file. */
KlImage *kl_image_load(const char *path, GError **error);

/* KL_DEFAULT_QUALITY; or more, if a file with this @metadata would lose detail by that. */
int kl_codec_usual_quality(const KlCodec *codec, const KlMetadata *metadata);

/* Adds what the export lacks of the image and its file to the optional @left_out, except for what
 * KL_KEEP_NOTHING asked to be rid of. */
gboolean kl_image_encode(const KlImage *image, const KlCodec *codec, FILE *stream,
                         KlEncodeOptions options, const KlProgress *progress, KlParts *left_out,
                         GError **error);

/* In the format that the extension names, or else in that of the image's own file. On any failure
 * an existing file stays as it was, and the error names it. */
gboolean kl_image_save(const KlImage *image, const char *path, KlEncodeOptions options,
                       const KlProgress *progress, KlParts *left_out, GError **error);

/* Fails as saving a result of @size would, as far as its @source tells before any filtering. */
gboolean kl_image_check_save(const KlImage *source, KlSize size, const char *path,
                             KlEncodeOptions options, GError **error);
