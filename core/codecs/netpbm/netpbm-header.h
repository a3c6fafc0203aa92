/* The headers of PBM, PGM, PPM and PAM files, and the numbers of their plain kinds. Besides the
 * limits of any image, a value is at most 65,535, and a PAM has at most 16 channels. */
#pragma once

#include "codecs/boxes.h"
#include "codecs/codec-private.h"

typedef struct {
    gint64 width, height;
    guint max_value;
    int channels;       /* as stored */
    int colours;        /* the first one or three of them */
    gboolean has_alpha; /* as the next */
    gboolean is_bitmap; /* a PBM, where 1 is black */
    gboolean is_plain;  /* the samples are text */
} KlNetpbmHeader;

/* The kind that a file starts as, or NULL. */
const KlCodec *kl_netpbm_codec_of(const guint8 *data, gsize size_bytes);

/* Leaves @file at the first sample, and adds the comments to @metadata. */
gboolean kl_netpbm_read_header(KlCursor *file, KlNetpbmHeader *header, KlMetadata *metadata,
                               GError **error);

/* Passes white space and comments, which it adds to the optional @metadata. */
void kl_netpbm_skip_space(KlCursor *file, KlMetadata *metadata);

/* After those, a number of up to @max_digits. Negative if there is none. */
gint64 kl_netpbm_number(KlCursor *file, int max_digits, KlMetadata *metadata);

/* Of a file that is not plain. */
gsize kl_netpbm_row_bytes(const KlNetpbmHeader *header);

/* For something unexpected at @file, which may be its end. */
gboolean kl_netpbm_fail(const KlCursor *file, GError **error);
