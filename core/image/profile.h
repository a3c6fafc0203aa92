/* ICC profiles: judging those in files, and making others for what files say in other ways. */
#pragma once

#include "image/rows.h"

/* The CIE x and y of each. */
typedef struct {
    double white[2], red[2], green[2], blue[2];
} KlPrimaries;

extern const KlPrimaries kl_primaries_srgb;

/* From a stored value to light, both from 0 to 1. */
typedef double (*KlToneFunc)(double value, const void *data);

/* These two give an RGB profile, or NULL if the numbers make no colour space. @name is ASCII. */
GBytes *kl_profile_new_gamma(const char *name, const KlPrimaries *primaries, double gamma);
GBytes *kl_profile_new_curve(const char *name, const KlPrimaries *primaries, KlToneFunc tone,
                             const void *data);

GBytes *kl_profile_new_adobe_rgb(void);

/* The grey profile in which a value looks as equal channels do in the sound @rgb one. */
GBytes *kl_profile_new_grey(GBytes *rgb);

/* FALSE for NULL. */
gboolean kl_profile_is_grey(GBytes *profile);

/* Lets the profile in the metadata of new @rows describe them. One that is damaged, or is for
 * other channels than these, counts as unread. */
void kl_profile_adopt(KlRows *rows);

/* Cameras and editors embed many RGB profiles that are sRGB but for their rounding. */
gboolean kl_profile_is_srgb(GBytes *profile);

/* For @rows that have a profile: the same colours, as far as sRGB has them. */
KlRows *kl_rows_to_srgb(KlRows *rows);

/* In place, from the colours of one profile to those of another. NULL is sRGB. If lcms2 has no way
 * into @to, as for some cameras' profiles, the pixels stay as they are. */
void kl_pixels_convert(const KlPixels *self, GBytes *from, GBytes *to);

/* ---- For decoders: CMYK and Lab, which become sRGB as they are read ---- */

typedef struct KlConverter KlConverter;

/* Takes the profile out of the image's metadata. With none, each ink simply absorbs its share. */
KlConverter *kl_converter_new_cmyk(KlImage *image);
KlConverter *kl_converter_new_lab(KlImage *image);
void kl_converter_free(KlConverter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlConverter, kl_converter_free)

/* In place, on any thread. Pixels have four numbers: the amounts of ink, or Lab as ICC encodes it.
 * Red, green and blue replace the first three. */
void kl_converter_run(const KlConverter *self, guint16 *pixels, int count);

/* ---- For decoders that give light ---- */

/* From linear sRGB, which may go beyond 0 to 1, to the values of an RGB or grey @profile. NULL if
 * there is no way into that. */
KlConverter *kl_converter_new_from_light(GBytes *profile);

/* For such a converter: RGBA, in place, on any thread. */
void kl_converter_run_floats(const KlConverter *self, float *pixels, int count);
