/* Reading and writing image files. All of it may run on any thread. */
#pragma once

#include "base/progress.h"
#include "image/rows.h"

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

typedef struct KlDecoder KlDecoder;
typedef struct KlEncoding KlEncoding;

struct KlCodec {
    const char *name;
    const char *mime_type;
    const char *extensions[24]; /* the usual one first; ends with NULL */
    gboolean lossy;             /* it has a quality */
    gboolean best_is_lossless;  /* though lossy, it keeps every pixel at KL_BEST_QUALITY */
    gboolean holds_alpha, holds_grey, holds_palette, holds_palette_alpha;
    gboolean holds_exif; /* and XMP */
    gboolean holds_iptc, holds_resolution;
    int max_depth;
    int max_stored_bits;     /* of those 16, if it keeps fewer; or 0 */
    int max_side;            /* in pixels; 0 for no limit of its own */
    gsize max_profile_bytes; /* beyond this, the pixels are converted to sRGB instead */
    gsize max_xmp_bytes;     /* 0 for no limit */

    /* Or NULL. What is written instead, where a result would have this format because its input
     * has. A format that is only read must name one. */
    const KlCodec *stand_in;

    /* Reading; see KlDecoder. */
    gsize decoder_bytes;
    gboolean (*open)(KlDecoder *decoder, GError **error);
    gboolean (*read)(KlDecoder *decoder, const KlPixels *rows, GError **error);
    void (*close)(KlDecoder *decoder); /* optional; also after a failure */

    /* The memory that reading and writing take in all, if that is far more than the picture's. */
    int read_bytes_per_pixel, write_bytes_per_pixel;

    double write_ms_per_pixel;                                      /* roughly */
    gboolean (*encode)(const KlEncoding *encoding, GError **error); /* NULL if it is only read */
    /* Only a lossy format may have it: the same, with the compressed pixels of the image's own
     * file. */
    gboolean (*copy)(const KlEncoding *encoding, GError **error);
};

extern const KlCodec kl_codec_png, kl_codec_jpeg, kl_codec_webp, kl_codec_tiff, kl_codec_bmp;
extern const KlCodec kl_codec_avif, kl_codec_jxl;
extern const KlCodec kl_codec_heic, kl_codec_gif, kl_codec_raw;
extern const KlCodec kl_codec_ppm, kl_codec_pgm, kl_codec_pbm, kl_codec_pam, kl_codec_pnm;

/* The formats to offer for an export, where PPM stands for all of Netpbm; and all that this build
 * reads. Both end with NULL. */
extern const KlCodec *const kl_codecs[];
extern const KlCodec *const kl_readable_codecs[];

/* Whether the extension of @path, in any letter case, is that of a format that this build reads. */
gboolean kl_codec_reads_path(const char *path);

/* The format that it names, or NULL. */
const KlCodec *kl_codec_read_from(const char *path);

/* Fails with KL_ERROR_USAGE if the format is only read. */
gboolean kl_codec_check_writable(const KlCodec *codec, GError **error);

/* The format of a result that is to be like an input in this one: itself, or its stand-in. */
const KlCodec *kl_codec_following(const KlCodec *codec);

/* A format to write, by the extension of @path, in any letter case. Fails with KL_ERROR_USAGE. */
const KlCodec *kl_codec_for_path(const char *path, GError **error);

/* The same by its name or an extension, in any letter case. Fails with KL_ERROR_USAGE. */
const KlCodec *kl_codec_find(const char *name, GError **error);

/* Fails with KL_ERROR_TOO_LARGE if the format cannot hold so many pixels. */
gboolean kl_codec_check_size(const KlCodec *codec, KlSize size, GError **error);

/* Fails with KL_ERROR_USAGE if it cannot hold so many bits a channel. */
gboolean kl_codec_check_depth(const KlCodec *codec, int depth_bits, GError **error);

/* A file of which only the header has been read. */
typedef struct KlReader KlReader;

/* Recognises the format by content. */
KlReader *kl_reader_new(GBytes *file, GError **error);
void kl_reader_free(KlReader *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlReader, kl_reader_free)

/* As it is stored, so perhaps on its side; and with alpha if it may have any. Borrowed. */
const KlImage *kl_reader_header(const KlReader *self);

/* The same upright, with no data. */
KlPixels kl_reader_shape(const KlReader *self);

/* Takes @self, and gives the picture upright. To say whether it is opaque, this may have to read
 * the file once already; with @keeps_all, it then holds on to all rows. It borrows @progress, which
 * may be NULL, for as long as they last. */
KlRows *kl_reader_start(KlReader *self, gboolean keeps_all, const KlProgress *progress,
                        GError **error);

/* All of it at once. */
KlImage *kl_image_decode(GBytes *file, GError **error);

/* The shape that it will have; empty if decoding would stop at the header. */
KlPixels kl_image_measure(GBytes *file);

/* kl_image_decode() from a file. An error names the file. */
KlImage *kl_image_load(const char *path, GError **error);

/* The same for a thumbnail. Where the format has a quicker way to a smaller picture, the result may
 * be as small as @long_side. Sets @full_size to that of the real picture, upright. */
KlImage *kl_image_load_small(const char *path, int long_side, KlSize *full_size, GError **error);

/* KL_DEFAULT_QUALITY; or more, if a file with this @metadata would lose detail by that. */
int kl_codec_usual_quality(const KlCodec *codec, const KlMetadata *metadata);

/* Writes to an empty @stream that can seek. Adds what the export lacks of the image and its file to
 * the optional @left_out, except for what KL_KEEP_NOTHING asked to be rid of. */
gboolean kl_rows_encode(KlRows *rows, const KlCodec *codec, FILE *stream, KlEncodeOptions options,
                        const KlProgress *progress, KlParts *left_out, GError **error);

/* The same for a file. On any failure, an existing one stays as it was. */
gboolean kl_rows_save(KlRows *rows, const KlCodec *codec, const char *path, KlEncodeOptions options,
                      const KlProgress *progress, KlParts *left_out, GError **error);

/* The format that the extension of @path names, or else the one that follows the file that @source
 * is from. It fails to replace a file whose format is only read. */
const KlCodec *kl_codec_for_export(const KlImage *source, const char *path, KlEncodeOptions options,
                                   GError **error);

/* Fails as encoding a filtered result of @size would, as far as the header of its @source tells. */
gboolean kl_codec_check_export(const KlCodec *codec, const KlImage *source, KlSize size,
                               KlEncodeOptions options, GError **error);
