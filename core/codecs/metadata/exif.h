/* Camera data: reading and writing its directories, and what they say about the pixels. */
#pragma once

#include "codecs/metadata/ifd.h"
#include "image/image.h"
#include "image/orientation.h"

/* What stands before the TIFF structure in a JPEG file. */
#define KL_EXIF_PREFIX "Exif\0\0"
#define KL_EXIF_PREFIX_BYTES 6

#define KL_EXIF_TAG_INTEROP_INDEX 1

/* The main directory and its children, without the tags that lead to those. They borrow from the
 * bytes that they came from. */
typedef struct {
    KlIfd *main, *photo, *gps, *interop;
    gboolean big_endian;     /* to be kept, as a comment's text may depend on it */
    guint32 fractions[2][2]; /* this and the next are for kl_exif_set_resolution() */
    guint16 unit;
} KlExif;

/* From the directory at @offset, and those that it points to. */
KlExif *kl_exif_read(const KlIfdFile *file, guint64 offset);

/* Has no tags for NULL or nonsense. */
KlExif *kl_exif_parse(GBytes *bytes);

void kl_exif_free(KlExif *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlExif, kl_exif_free)

/* A camera that is set to Adobe RGB embeds no profile, and only says this. */
gboolean kl_exif_says_adobe_rgb(const KlExif *self);

/* Does nothing if @resolution is unknown. */
void kl_exif_set_resolution(KlExif *self, KlResolution resolution);

/* A TIFF structure, or NULL if there are no tags. @wide makes it BigTIFF. */
GBytes *kl_exif_write(KlExif *self, gboolean wide);

/* For decoders: keeps a file's first EXIF block, which may have the prefix. */
void kl_exif_keep(KlImage *image, const guint8 *data, gsize size_bytes);

/* The same for HEIF and JPEG XL, where the block starts with the offset of its TIFF structure. */
void kl_exif_keep_boxed(KlImage *image, const guint8 *data, gsize size_bytes);

/* Puts the orientation in the metadata of a new image, unless its decoder has: a format with a
 * field of its own for that overrules EXIF. */
void kl_exif_read_orientation(KlImage *image);

/* What that number means, and the reverse. */
KlOrientation kl_exif_orientation(const KlImage *image);
int kl_exif_orientation_tag(KlOrientation orientation);

/* Completes the resolution and the profile of a new image from its EXIF data. */
void kl_exif_apply(KlImage *image);
