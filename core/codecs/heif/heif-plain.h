/* The copy of a file that libheif is given, which every version reads in the same way.
 *
 * - No picture is turned, mirrored or cropped. We do that, as for other formats.
 * - A thumbnail, an auxiliary picture or metadata has one owner. Since iOS 18, Apple's photos have
 * a second item for their HDR rendering, which shares those, and libheif before 1.18 refuses that.
 */
#pragma once

#include "codecs/heif/heif-items.h"

/* NULL for a file of 2 GiB or more. */
GBytes *kl_heif_plain_copy(const KlHeifItems *items);
