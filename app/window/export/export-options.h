/* The rows for the format, the quality, the size and the metadata, which both export dialogs have.
 * Emits "changed" when the format does. */
#pragma once

#include "window/export/size-row.h"

#define KL_TYPE_EXPORT_OPTIONS (kl_export_options_get_type())
G_DECLARE_FINAL_TYPE(KlExportOptions, kl_export_options, KL, EXPORT_OPTIONS, AdwBin)

/* What is known of the one image that is to be exported. */
typedef struct {
    KlPixels result;   /* with no data */
    KlMetadata origin; /* see kl_preview_origin() */
    gboolean unfiltered;
} KlExportFacts;

/* Shows the choices of the last export; before the first, the format of @original, which may be
 * NULL. @facts is NULL for several photos. */
void kl_export_options_recall(KlExportOptions *self, GFile *original, const KlExportFacts *facts);
KlSizeRow *kl_export_options_get_size_row(KlExportOptions *self);
void kl_export_options_remember(KlExportOptions *self);

const KlCodec *kl_export_options_get_codec(KlExportOptions *self);
KlEncodeOptions kl_export_options_get_encoding(KlExportOptions *self);

/* Where the result of @original is to go at first: beside it, but not among Kernlens's own files.
 * NULL for NULL. */
GFile *kl_export_folder(GFile *original);

/* What is added to a result's name: "-filtered", translated. Free with g_free(). */
char *kl_export_suffix(void);

/* Makes a @dialog that has these options no wider than its parent. */
void kl_export_fit_dialog(GtkWindow *dialog);

/* Such as "photo-filtered.png". Free with g_free(). */
char *kl_export_name(GFile *original, const KlCodec *codec);
