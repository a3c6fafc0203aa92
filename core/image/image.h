/* A whole picture in host memory, with what its file said about it. */
#pragma once

#include "image/metadata.h"
#include "image/pixels.h"

#define KL_IMAGE_MAX_SIDE 65535
#define KL_IMAGE_MAX_MEGAPIXELS 1000

/* Reference counted. Once shared, an image is not changed, so any thread may read it. */
typedef struct {
    KlPixels pixels;
    GBytes *icc_profile; /* a sound RGB profile that describes the pixels, or NULL for sRGB */
    KlMetadata metadata;
    GBytes *file; /* that holds just these pixels, if an export could copy them from it; or NULL */
} KlImage;

/* Fails with KL_ERROR_TOO_LARGE beyond the limits above. */
gboolean kl_image_check_size(gint64 width, gint64 height, GError **error);

/* With no pixels; see rows.h. */
KlImage *kl_image_new_header(gint64 width, gint64 height, KlFormat format, GError **error);

/* The pixels are uninitialised. */
KlImage *kl_image_new(gint64 width, gint64 height, KlFormat format, GError **error);

static inline KlImage *kl_image_new_like(KlPixels shape, GError **error)
{
    return kl_image_new(shape.rect.width, shape.rect.height, shape.format, error);
}

KlImage *kl_image_ref(KlImage *self);
void kl_image_unref(KlImage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlImage, kl_image_unref)

static inline KlSize kl_image_size(const KlImage *self)
{
    return kl_rect_size(self->pixels.rect);
}

/* Gives a new image the profile and metadata of @original. */
void kl_image_inherit_metadata(KlImage *self, const KlImage *original);

/* For readers: gives a new image the colour space of these numbers, if they are known. */
gboolean kl_image_set_cicp(KlImage *self, KlCicp cicp);

/* What the user should know of how the file was read, with no full stop; or NULL. Free with
 * g_free(). */
char *kl_image_notice(const KlImage *self);
