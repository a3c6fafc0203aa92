/* cICP prevails over a profile, that over sRGB, and that over gAMA and cHRM. */
#include "codecs/png/png-colour.h"

#include "image/profile.h"

#include <math.h>
#include <png.h>

gboolean kl_png_colour_take(KlPngColour *self, const char *type, const guint8 *data,
                            gsize size_bytes)
{
    const struct {
        const char *type;
        gsize size_bytes;
        const guint8 **slot;
    } chunks[] = {
        { "cICP", 4, &self->cicp },
        { "sRGB", 1, &self->srgb },
        { "gAMA", 4, &self->gamma },
        { "cHRM", 32, &self->chromaticities },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(chunks); i++) {
        if (g_str_equal(type, chunks[i].type) && size_bytes == chunks[i].size_bytes &&
            !*chunks[i].slot) {
            *chunks[i].slot = data;
            return TRUE;
        }
    }
    return FALSE;
}

static double fixed_at(const guint8 *data, gsize index)
{
    return png_get_uint_32(data + 4 * index) / 100000.0;
}

/* Returns FALSE if they are sRGB's, or nonsense. */
static gboolean read_primaries(const guint8 *data, KlPrimaries *primaries)
{
    double *points[] = { primaries->white, primaries->red, primaries->green, primaries->blue };
    gboolean differs = FALSE;

    for (gsize i = 0; i < 8; i++) {
        if (fixed_at(data, i) > 1 || fixed_at(data, 1) == 0)
            return FALSE;
    }
    for (gsize i = 0; i < 8; i++) {
        differs |= fabs(points[i / 2][i % 2] - fixed_at(data, i)) > 0.001;
        points[i / 2][i % 2] = fixed_at(data, i);
    }
    return differs;
}

static GBytes *profile_from_gamma(const KlPngColour *self)
{
    KlPrimaries primaries = kl_primaries_srgb;
    gboolean own_primaries =
        self->chromaticities && read_primaries(self->chromaticities, &primaries);
    double encoding = self->gamma ? fixed_at(self->gamma, 0) : 0;

    if (encoding < 0.05 || encoding > 20)
        return own_primaries
                   ? kl_profile_new_curve("PNG cHRM", &primaries, kl_cicp_tone, &KL_CICP_SRGB)
                   : NULL;
    /* This is how programs that do not write the sRGB chunk mean sRGB. */
    if (!own_primaries && fabs(encoding - 1 / 2.2) < 0.005)
        return NULL;
    return kl_profile_new_gamma("PNG gAMA and cHRM", &primaries, 1 / encoding);
}

void kl_png_colour_apply(const KlPngColour *self, KlImage *image)
{
    const guint8 *codes = self->cicp; /* primaries, transfer, matrix, full range */

    if (codes && codes[2] == 0 &&
        kl_image_set_cicp(image, (KlCicp){ codes[0], codes[1], !codes[3] }))
        image->metadata.profile_overruled = TRUE;
    else if (!self->srgb)
        image->icc_profile = profile_from_gamma(self);
}
