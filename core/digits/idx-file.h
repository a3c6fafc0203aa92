/* Labelled digit images in IDX, the format of MNIST. */
#pragma once

#include "digits/digit-image.h"

#include <glib.h>

typedef struct {
    int count; /* at least 1 */
    const KlDigitLevels *images;
    const guint8 *labels;              /* from 0 to 9 */
    GBytes *image_bytes, *label_bytes; /* own the above */
} KlIdxFile;

/* Each file is plain or gzipped. An error names the one at fault. */
KlIdxFile *kl_idx_file_load(const char *images_path, const char *labels_path, GError **error);
void kl_idx_file_free(KlIdxFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlIdxFile, kl_idx_file_free)
