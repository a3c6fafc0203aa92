/* A whole picture in host memory, with what its file said about it. */
#pragma once

#include "image/pixels.h"

#define KL_IMAGE_MAX_SIDE 65535
#define KL_IMAGE_MAX_MEGAPIXELS 1000

/* Reference counted. Once shared, an image is not changed, so any thread may read it. */
typedef struct {
    KlPixels pixels;
    GBytes *icc_profile; /* of an RGB colour space, or NULL for sRGB */
    GBytes *exif;        /* a TIFF structure, as in PNG's eXIf chunk, or NULL */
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

/* Gives a new image the profile and EXIF data of @original. */
void kl_image_inherit_metadata(KlImage *self, const KlImage *original);

/* Switches a new image to the faster opaque format if no pixel is transparent. */
void kl_image_detect_opaque(KlImage *self);
