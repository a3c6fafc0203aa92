/* Reading and writing image files. All of it may run on any thread. */
#pragma once

#include "base/progress.h"
#include "image/image.h"

#include <stdio.h>

#define KL_DEFAULT_QUALITY 92
#define KL_BEST_QUALITY 100

typedef struct {
    /* 1 to KL_BEST_QUALITY, for a lossy format. 0 means KL_DEFAULT_QUALITY; or no loss, if the
     * format can do that and the image did not come from a lossy file. */
    int quality;
    /* Leave out EXIF and the resolution. The profile stays, as the colours depend on it. */
    gboolean strip_metadata;
} KlEncodeOptions;

typedef struct KlEncoding KlEncoding;

typedef struct {
    const char *name;
    const char *mime_type;
    const char *extensions[3]; /* the usual one first; ends with NULL */
    gboolean lossy;            /* it has a quality */
    gboolean best_is_lossless; /* though lossy, it keeps every pixel at KL_BEST_QUALITY */
    gboolean holds_alpha, holds_exif, holds_grey;
    int max_depth;
    int max_side;            /* in pixels; 0 for no limit of its own */
    gsize max_profile_bytes; /* beyond this, the pixels are converted to sRGB instead */
    KlPixels (*measure)(const guint8 *data, gsize size_bytes); /* see kl_image_measure() */
    KlImage *(*decode)(const guint8 *data, gsize size_bytes, GError **error);
    gboolean (*encode)(const KlEncoding *encoding, GError **error);
} KlCodec;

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

gboolean kl_image_encode(const KlImage *image, const KlCodec *codec, FILE *stream,
                         KlEncodeOptions options, const KlProgress *progress, GError **error);

/* In the format that the extension names. On any failure an existing file stays as it was. */
gboolean kl_image_save(const KlImage *image, const char *path, KlEncodeOptions options,
                       const KlProgress *progress, GError **error);
