/* What the table of contents of a HEIF file means for the picture that we open. */
#pragma once

#include "codecs/heif/heif-items.h"
#include "image/image.h"
#include "image/orientation.h"

typedef struct {
    KlSize coded;
    KlRect shown; /* of that */
    KlOrientation orientation;
} KlHeifFraming;

/* Returns FALSE if the numbers make no sense. Even then, it sets the coded size if there is one. */
gboolean kl_heif_framing(const KlHeifItems *items, const KlHeifItem *picture,
                         KlHeifFraming *framing);

static inline KlSize kl_heif_upright_size(const KlHeifFraming *framing)
{
    return kl_orientation_output_size(framing->orientation, kl_rect_size(framing->shown));
}

/* A thumbnail of the primary picture with its proportions, and at least this @long_side; or NULL.
 */
const KlHeifItem *kl_heif_find_thumbnail(const KlHeifItems *items, int long_side);

typedef enum {
    KL_HEIF_NOT_GREY,
    KL_HEIF_FULL_GREY,
    KL_HEIF_NARROW_GREY, /* from 16 to 235, which libheif does not widen */
} KlHeifGrey;

/* Whether @picture is coded as a single plane. */
KlHeifGrey kl_heif_grey(const KlHeifItems *items, const KlHeifItem *picture);

/* Gives a new @image the colour space of @picture, and notes all else that the file holds, but for
 * the EXIF and XMP of the primary picture. */
void kl_heif_survey(const KlHeifItems *items, const KlHeifItem *picture, KlImage *image);
