#include "image/image.h"

#include "base/error.h"
#include "base/memory.h"

#include <glib/gi18n-lib.h>

gboolean kl_image_check_size(gint64 width, gint64 height, GError **error)
{
    if (width < 1 || height < 1)
        return kl_fail(error, KL_ERROR_FILE, _("The image has no pixels"));
    if (width > KL_IMAGE_MAX_SIDE || height > KL_IMAGE_MAX_SIDE ||
        width * height > (gint64)KL_IMAGE_MAX_MEGAPIXELS * 1000000)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("An image of %lld × %lld pixels is too large; the limits are %d pixels "
                         "a side and %d megapixels"),
                       (long long)width, (long long)height, KL_IMAGE_MAX_SIDE,
                       KL_IMAGE_MAX_MEGAPIXELS);
    return TRUE;
}

KlImage *kl_image_new_header(gint64 width, gint64 height, KlFormat format, GError **error)
{
    if (!kl_image_check_size(width, height, error))
        return NULL;

    KlImage *self = g_atomic_rc_box_new0(KlImage);

    self->pixels = (KlPixels){ NULL, { 0, 0, (int)width, (int)height }, format };
    return self;
}

KlImage *kl_image_new(gint64 width, gint64 height, KlFormat format, GError **error)
{
    g_autoptr(KlImage) self = kl_image_new_header(width, height, format, error);

    if (!self || !(self->pixels.data = kl_memory_new(kl_pixels_size_bytes(&self->pixels), error)))
        return NULL;
    return g_steal_pointer(&self);
}

KlImage *kl_image_ref(KlImage *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    KlImage *self = data;

    g_aligned_free(self->pixels.data);
    g_bytes_unref(self->icc_profile);
    g_bytes_unref(self->file);
    kl_metadata_clear(&self->metadata);
}

void kl_image_unref(KlImage *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

void kl_image_inherit_metadata(KlImage *self, const KlImage *original)
{
    self->icc_profile = kl_bytes_ref(original->icc_profile);
    kl_metadata_copy(&self->metadata, &original->metadata);
}

gboolean kl_image_set_cicp(KlImage *self, KlCicp cicp)
{
    if (!kl_cicp_is_known(cicp))
        return FALSE;
    self->icc_profile = kl_cicp_profile(cicp);
    if (self->icc_profile && !cicp.is_narrow)
        self->metadata.cicp = cicp;
    return TRUE;
}

char *kl_image_notice(const KlImage *self)
{
    static const struct {
        KlPart part;
        const char *sentence;
    } notices[] = {
        { KL_PART_PAGES, N_("Only the first of several pages was opened") },
        { KL_PART_FRAMES, N_("Only the first frame of the animation was opened") },
        { KL_PART_FLOATS,
          N_("Floating-point values from 0 to 1 became 16 bits, and any others were clipped") },
        { KL_PART_DEPTH, N_("The values were rounded to fewer bits") },
        { KL_PART_BAD_PROFILE,
          N_("The color profile is damaged or does not fit the image, and was ignored") },
    };
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(notices); i++) {
        if (self->metadata.unread.kinds & notices[i].part)
            g_string_append_printf(text, "%s%s", text->len ? ". " : "", _(notices[i].sentence));
    }
    return g_string_free(text, text->len == 0);
}
