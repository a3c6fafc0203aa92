/* Reading and writing image files. All of it may run on any thread. */
#pragma once

#include "base/progress.h"
#include "image/image.h"

#include <stdio.h>

#define KL_DEFAULT_QUALITY 92

typedef struct {
    int quality;             /* 1 to 100 for a lossy format; 0 means KL_DEFAULT_QUALITY */
    gboolean strip_metadata; /* leave out EXIF; the profile stays, as the colours depend on it */
} KlEncodeOptions;

/* What a codec needs in order to write a file. */
typedef struct {
    const KlImage *image;
    GBytes *exif; /* or NULL */
    int quality;
    FILE *stream;
    const KlProgress *progress;
} KlEncoding;

typedef struct {
    const char *name;
    const char *mime_type;
    const char *extensions[3]; /* the usual one first; ends with NULL */
    const char *magic;         /* what its files start with */
    gboolean lossy;            /* and with no transparency */
    gboolean holds_exif;
    int max_depth;
    KlPixels (*measure)(const guint8 *data, gsize size_bytes); /* see kl_image_measure() */
    KlImage *(*decode)(const guint8 *data, gsize size_bytes, GError **error);
    gboolean (*encode)(const KlEncoding *encoding, GError **error);
} KlCodec;

extern const KlCodec kl_codec_png, kl_codec_jpeg, kl_codec_bmp;

/* Ends with NULL. */
extern const KlCodec *const kl_codecs[];

/* By the extension of @path, in any letter case. Fails with KL_ERROR_USAGE. */
const KlCodec *kl_codec_for_path(const char *path, GError **error);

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

/* For codecs: fails with the message for a file that is cut short. */
gboolean kl_codec_fail_truncated(GError **error);

/* For codecs: what measure() returns for such a header. */
KlPixels kl_codec_shape(gint64 width, gint64 height, int depth_bits);

/* For codecs: keeps a profile from a file if it describes RGB, as our pixels are. */
void kl_codec_keep_profile(KlImage *image, const guint8 *profile, gsize size_bytes);

/* For codecs of 8 bits: row @y as RGBA bytes, in the image itself or in @scratch. With @flatten,
 * transparent pixels are put on white. */
const guint8 *kl_codec_row8(const KlImage *image, int y, gboolean flatten, guint8 *scratch);
