/* What the samples of a TIFF file's pixels mean. */
#pragma once

#include "codecs/tiff/tiff-file.h"

typedef struct {
    int photometric, compression; /* as in tiff.h */
    int bits, samples;
    int colours; /* the first samples; 0 for a kind that only libtiff turns into RGB */
    int alpha;   /* its sample, or 0 for none */
    gboolean is_float, premultiplied, planar;
} KlTiffLayout;

/* Of the selected page, whose directory is @tags. Fails with the name of a kind we do not read. */
gboolean kl_tiff_layout_init(KlTiffLayout *self, const KlTiffFile *file, const KlIfd *tags,
                             GError **error);
