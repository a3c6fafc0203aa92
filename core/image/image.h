/* A whole picture in host memory, with what its file said about it. */
#pragma once

#include "image/pixels.h"

#define KL_IMAGE_MAX_SIDE 65535
#define KL_IMAGE_MAX_MEGAPIXELS 1000

/* Pixels per inch, or zero if unknown. */
typedef struct {
    double x, y;
    gboolean is_ratio; /* they have no unit, and only give the shape of a pixel */
} KlResolution;

/* What only an export needs to know of the file that a picture came from. */
typedef struct {
    GBytes *exif;       /* a TIFF structure, as in PNG's eXIf chunk, or NULL */
    GBytes *profile;    /* as it was in the file, so perhaps grey; or NULL */
    GBytes *png_colour; /* whole gAMA, cHRM, sRGB and cICP chunks, or NULL */
    KlResolution resolution;
    gboolean was_grey, was_lossy;
    gboolean had_more; /* frames or pages, which were not read */
} KlMetadata;

/* Reference counted. Once shared, an image is not changed, so any thread may read it. */
typedef struct {
    KlPixels pixels;
    GBytes *icc_profile; /* a sound RGB profile that describes the pixels, or NULL for sRGB */
    KlMetadata metadata;
    char *notice; /* what the user should know of how the file was read, or NULL */
} KlImage;

/* Fails with KL_ERROR_TOO_LARGE beyond the limits above. */
gboolean kl_image_check_size(gint64 width, gint64 height, GError **error);

/* The pixels are uninitialised. */
KlImage *kl_image_new(gint64 width, gint64 height, KlFormat format, GError **error);
KlImage *kl_image_ref(KlImage *self);
void kl_image_unref(KlImage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlImage, kl_image_unref)

static inline KlSize kl_image_size(const KlImage *self)
{
    return kl_rect_size(self->pixels.rect);
}

/* Gives a new image the profile and metadata of @original. */
void kl_image_inherit_metadata(KlImage *self, const KlImage *original);

/* Adds a translated sentence, with no full stop, to the notice of a new image. */
void kl_image_add_notice(KlImage *self, const char *sentence);

/* Switches a new image to the faster opaque format if no pixel is transparent. */
void kl_image_detect_opaque(KlImage *self);
