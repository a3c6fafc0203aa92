/* libheif, which is loaded on first need. */
#pragma once

#include "codecs/library.h"

#include <libheif/heif.h>

/* clang-format off */
#define KL_HEIF_FUNCTIONS(F) \
    F(heif_, context_add_XMP_metadata) \
    F(heif_, context_add_exif_metadata) \
    F(heif_, context_alloc) \
    F(heif_, context_encode_image) \
    F(heif_, context_free) \
    F(heif_, context_get_encoder_for_format) \
    F(heif_, context_get_primary_image_handle) \
    F(heif_, context_read_from_memory_without_copy) \
    F(heif_, context_set_max_decoding_threads) \
    F(heif_, context_write) \
    F(heif_, decode_image) \
    F(heif_, encoder_release) \
    F(heif_, encoder_set_lossless) \
    F(heif_, encoder_set_lossy_quality) \
    F(heif_, encoder_set_parameter_boolean) \
    F(heif_, encoder_set_parameter_integer) \
    F(heif_, encoder_set_parameter_string) \
    F(heif_, encoding_options_alloc) \
    F(heif_, encoding_options_free) \
    F(heif_, image_add_plane) \
    F(heif_, image_create) \
    F(heif_, image_get_bits_per_pixel_range) \
    F(heif_, image_get_height) \
    F(heif_, image_get_plane) \
    F(heif_, image_get_width) \
    F(heif_, image_handle_get_luma_bits_per_pixel) \
    F(heif_, image_handle_get_metadata) \
    F(heif_, image_handle_get_metadata_size) \
    F(heif_, image_handle_get_thumbnail) \
    F(heif_, image_handle_has_alpha_channel) \
    F(heif_, image_handle_is_premultiplied_alpha) \
    F(heif_, image_handle_release) \
    F(heif_, image_release) \
    F(heif_, image_set_nclx_color_profile) \
    F(heif_, image_set_raw_color_profile) \
    F(heif_, init)
/* clang-format on */

typedef struct {
    KL_HEIF_FUNCTIONS(KL_LIBRARY_POINTER)
} KlHeifFunctions;

extern KlHeifFunctions kl_heif;

gboolean kl_heif_load(const char *format_name, GError **error);

/* Fails if @status is one of libheif's errors. */
gboolean kl_heif_check(struct heif_error status, const char *format_name, GError **error);
