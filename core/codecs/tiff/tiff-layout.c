#include "codecs/tiff/tiff-layout.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

static int count_colours(const KlTiffLayout *self, const KlTiffFile *file)
{
    switch (self->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        return 3;
    case PHOTOMETRIC_YCBCR:
        return self->compression == COMPRESSION_JPEG && !self->planar ? 3 : 0;
    case PHOTOMETRIC_SEPARATED:
        return kl_tiff_file_short(file, TIFFTAG_INKSET) == INKSET_CMYK ? 4 : 0;
    default:
        return 0;
    }
}

/* An extra sample of no stated meaning, such as a saved selection, is not alpha. But some programs
 * write alpha and state nothing at all. */
static void find_alpha(KlTiffLayout *self, const KlIfd *tags)
{
    const KlIfdEntry *extras = kl_ifd_find(tags, TIFFTAG_EXTRASAMPLES);

    if (!extras && self->samples == self->colours + 1)
        self->alpha = self->colours;
    for (int sample = self->colours; sample < self->samples && !self->alpha; sample++) {
        double meaning = kl_ifd_entry_number(extras, sample - self->colours);

        self->premultiplied = meaning == EXTRASAMPLE_ASSOCALPHA;
        if (self->premultiplied || meaning == EXTRASAMPLE_UNASSALPHA)
            self->alpha = sample;
    }
}

static gboolean has_known_depth(const KlTiffLayout *self)
{
    if (self->photometric == PHOTOMETRIC_PALETTE)
        return !self->is_float && self->bits <= 16;
    if (self->is_float)
        return self->bits == 16 || self->bits == 32 || self->bits == 64;
    return self->bits <= 16 || self->bits == 32;
}

gboolean kl_tiff_layout_init(KlTiffLayout *self, const KlTiffFile *file, const KlIfd *tags,
                             GError **error)
{
    int format = kl_tiff_file_short(file, TIFFTAG_SAMPLEFORMAT);
    char reason[1024]; /* the size that libtiff asks for */

    *self = (KlTiffLayout){
        .photometric = kl_tiff_file_short(file, TIFFTAG_PHOTOMETRIC),
        .compression = kl_tiff_file_short(file, TIFFTAG_COMPRESSION),
        .bits = kl_tiff_file_short(file, TIFFTAG_BITSPERSAMPLE),
        .samples = kl_tiff_file_short(file, TIFFTAG_SAMPLESPERPIXEL),
        .is_float = format == SAMPLEFORMAT_IEEEFP,
        .planar = kl_tiff_file_short(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
    };
    self->colours = count_colours(self, file);
    if (!TIFFIsCODECConfigured(self->compression))
        return kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of TIFF (compression %d)"),
                       self->compression);
    if (self->compression == COMPRESSION_JPEG && self->bits != 8)
        return kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of TIFF (JPEG of %d bits)"),
                       self->bits);
    if (self->colours == 0)
        return TIFFRGBAImageOK(file->tiff, reason) ||
               kl_fail(error, KL_ERROR_FILE, _("Unsupported kind of TIFF (%s)"), reason);
    if (!self->is_float && format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return kl_fail(error, KL_ERROR_FILE,
                       _("Unsupported kind of TIFF (signed or complex numbers)"));
    if (self->bits < 1 || !has_known_depth(self) || self->samples < self->colours)
        return kl_fail(error, KL_ERROR_FILE,
                       _("Unsupported kind of TIFF (channels: %d, bits in each: %d)"),
                       self->samples, self->bits);
    find_alpha(self, tags);
    return TRUE;
}
