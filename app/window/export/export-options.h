/* The rows for the format, the quality and the camera's data, which both export dialogs have. Emits
 * "changed" when the format does. */
#pragma once

#include "image/codec.h"

#include <adwaita.h>

#define KL_TYPE_EXPORT_OPTIONS (kl_export_options_get_type())
G_DECLARE_FINAL_TYPE(KlExportOptions, kl_export_options, KL, EXPORT_OPTIONS, AdwBin)

/* Shows the choices of the last export; before the first, the format of @original, which may be
 * NULL. @result says what the image has to lose, or is NULL if that is not known. */
void kl_export_options_recall(KlExportOptions *self, GFile *original, const KlPixels *result);
void kl_export_options_remember(KlExportOptions *self);

const KlCodec *kl_export_options_get_codec(KlExportOptions *self);
KlEncodeOptions kl_export_options_get_encoding(KlExportOptions *self);

/* What is added to a result's name: "-filtered", translated. Free with g_free(). */
char *kl_export_suffix(void);

/* Such as "photo-filtered.png"; with that usual @suffix for NULL. Free with g_free(). */
char *kl_export_name(GFile *original, const char *suffix, const KlCodec *codec);
