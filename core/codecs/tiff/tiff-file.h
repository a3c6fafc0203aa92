/* libtiff, reading from memory, and with its complaints turned into errors. */
#pragma once

#include "codecs/metadata/ifd.h"

#include <tiffio.h>

typedef struct {
    TIFF *tiff;
    KlIfdFile bytes;
    guint64 position;
    char *complaint;        /* the first since kl_tiff_file_select() */
    gboolean invented_rows; /* libtiff only warns of that */
} KlTiffFile;

/* On the first page. Borrows the bytes. */
KlTiffFile *kl_tiff_file_open(const KlIfdFile *bytes, GError **error);
void kl_tiff_file_free(KlTiffFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlTiffFile, kl_tiff_file_free)

/* Goes to the page whose directory is at @offset. JPEG data is then read as RGB. */
gboolean kl_tiff_file_select(KlTiffFile *self, guint64 offset, GError **error);

/* A tag of 16 bits, or its default, or 0. */
int kl_tiff_file_short(const KlTiffFile *self, int tag);

/* Fails with what libtiff said. */
gboolean kl_tiff_file_fail(const KlTiffFile *self, GError **error);
