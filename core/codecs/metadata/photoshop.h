/* Photoshop's image resources, where JPEG files keep IPTC data, beside paths, guides and
 * previews. */
#pragma once

#include "image/metadata.h"

/* For readers: keeps the first such block of a file, and the IPTC data in it. */
void kl_photoshop_keep(KlMetadata *metadata, const guint8 *data, gsize size_bytes);

/* The resources for an export, or NULL: @iptc, which may be NULL, and with KL_KEEP_ALL those of the
 * file. Adds what it leaves out to @left_out. */
GBytes *kl_photoshop_for_export(const KlMetadata *metadata, GBytes *iptc, KlKeep keep,
                                KlParts *left_out);
