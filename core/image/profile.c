#include "image/profile.h"

#include "base/parallel.h"

#include <lcms2.h>
#include <math.h>
#include <string.h>

enum {
    CURVE_POINTS = 4096,
    GREY_CURVE_POINTS = 4 * 255 + 1,
    PROBE_POINTS = 18, /* along each axis, when we ask whether a profile is sRGB */

    /* In a profile's header. */
    AT_COLOUR_SPACE = 16,
    AT_DATE = 24,
    HEADER_BYTES = 128,
};

typedef void Profile;
typedef void Transform;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, cmsCloseProfile)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transform, cmsDeleteTransform)

const KlPrimaries kl_primaries_srgb = {
    { 0.3127, 0.3290 }, { 0.64, 0.33 }, { 0.30, 0.60 }, { 0.15, 0.06 }
};

/* ---- Making profiles ---- */

static GBytes *save(Profile *profile, const char *name)
{
    /* 2000-01-01 in place of the present, so that an export is the same every time. */
    static const guint8 date[12] = { 2000 >> 8, 2000 & 0xff, 0, 1, 0, 1 };
    cmsMLU *description = cmsMLUalloc(NULL, 1);
    cmsUInt32Number size_bytes = 0;

    cmsMLUsetASCII(description, "en", "US", name);
    cmsWriteTag(profile, cmsSigProfileDescriptionTag, description);
    cmsMLUfree(description);
    if (!cmsSaveProfileToMem(profile, NULL, &size_bytes))
        return NULL;

    guint8 *data = g_malloc0(size_bytes);

    cmsSaveProfileToMem(profile, data, &size_bytes);
    memcpy(data + AT_DATE, date, sizeof date);
    return g_bytes_new_take(data, size_bytes);
}

static Profile *open_bytes(GBytes *bytes)
{
    if (!bytes || g_bytes_get_size(bytes) < HEADER_BYTES)
        return NULL;
    return cmsOpenProfileFromMem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* NULL if @bytes is damaged, or is not for the colour space of @from. */
static Transform *transform_to_srgb(GBytes *bytes, cmsUInt32Number from, cmsUInt32Number to,
                                    cmsUInt32Number flags)
{
    g_autoptr(Profile) profile = open_bytes(bytes);
    g_autoptr(Profile) srgb = cmsCreate_sRGBProfile();

    return profile ? cmsCreateTransform(profile, from, srgb, to, INTENT_PERCEPTUAL, flags) : NULL;
}

static gboolean is_sound_rgb(GBytes *bytes)
{
    g_autoptr(Transform) trial =
        transform_to_srgb(bytes, TYPE_RGB_16, TYPE_RGB_16, cmsFLAGS_NOOPTIMIZE);

    return trial != NULL;
}

static cmsCIExyY point(const double *xy)
{
    return (cmsCIExyY){ xy[0], xy[1], 1 };
}

/* Frees @curve. */
static GBytes *new_rgb(const char *name, const KlPrimaries *primaries, cmsToneCurve *curve)
{
    cmsCIExyY white = point(primaries->white);
    cmsCIExyYTRIPLE corners = { point(primaries->red), point(primaries->green),
                                point(primaries->blue) };
    g_autoptr(Profile) profile =
        cmsCreateRGBProfile(&white, &corners, (cmsToneCurve *[]){ curve, curve, curve });
    g_autoptr(GBytes) bytes = profile ? save(profile, name) : NULL;

    cmsFreeToneCurve(curve);
    return is_sound_rgb(bytes) ? g_steal_pointer(&bytes) : NULL;
}

GBytes *kl_profile_new_gamma(const char *name, const KlPrimaries *primaries, double gamma)
{
    return new_rgb(name, primaries, cmsBuildGamma(NULL, gamma));
}

GBytes *kl_profile_new_curve(const char *name, const KlPrimaries *primaries, KlToneFunc tone,
                             const void *data)
{
    guint16 table[CURVE_POINTS];

    for (int i = 0; i < CURVE_POINTS; i++) {
        double light = tone(i / (CURVE_POINTS - 1.0), data);

        table[i] = light > 0 ? lround(MIN(light, 1) * G_MAXUINT16) : 0;
    }
    return new_rgb(name, primaries, cmsBuildTabulatedToneCurve16(NULL, CURVE_POINTS, table));
}

GBytes *kl_profile_new_adobe_rgb(void)
{
    static const KlPrimaries primaries = {
        { 0.3127, 0.3290 }, { 0.64, 0.33 }, { 0.21, 0.71 }, { 0.15, 0.06 }
    };

    return kl_profile_new_gamma("Compatible with Adobe RGB", &primaries, 563 / 256.0);
}

static double grey_tone(double value, const void *transform)
{
    cmsCIEXYZ light;

    cmsDoTransform((Transform *)transform, &value, &light, 1);
    return light.Y;
}

/* The RGB profile in which equal channels look as that value does in the grey one. */
static GBytes *rgb_from_grey(GBytes *bytes)
{
    g_autoptr(Profile) grey = open_bytes(bytes);
    g_autoptr(Profile) xyz = cmsCreateXYZProfile();
    g_autoptr(Transform) transform =
        grey ? cmsCreateTransform(grey, TYPE_GRAY_DBL, xyz, TYPE_XYZ_DBL,
                                  INTENT_RELATIVE_COLORIMETRIC, 0)
             : NULL;

    if (!transform)
        return NULL;
    return kl_profile_new_curve("RGB with a gray profile's tones", &kl_primaries_srgb, grey_tone,
                                transform);
}

GBytes *kl_profile_new_grey(GBytes *rgb)
{
    g_autoptr(Profile) source = open_bytes(rgb);
    g_autoptr(Profile) xyz = cmsCreateXYZProfile();
    g_autoptr(Transform) transform = cmsCreateTransform(source, TYPE_RGB_DBL, xyz, TYPE_XYZ_DBL,
                                                        INTENT_RELATIVE_COLORIMETRIC, 0);
    guint16 table[GREY_CURVE_POINTS];

    if (!transform)
        return NULL;
    for (int i = 0; i < GREY_CURVE_POINTS; i++) {
        double value = i / (GREY_CURVE_POINTS - 1.0);
        cmsCIEXYZ light;

        cmsDoTransform(transform, (double[]){ value, value, value }, &light, 1);
        table[i] = light.Y > 0 ? lround(MIN(light.Y, 1) * G_MAXUINT16) : 0;
    }

    cmsToneCurve *curve = cmsBuildTabulatedToneCurve16(NULL, GREY_CURVE_POINTS, table);
    g_autoptr(Profile) grey = cmsCreateGrayProfile(cmsD50_xyY(), curve);

    cmsFreeToneCurve(curve);
    return save(grey, "Gray with an RGB profile's tones");
}

/* ---- The profiles of files ---- */

gboolean kl_profile_is_grey(GBytes *profile)
{
    const char *header = profile ? g_bytes_get_region(profile, 1, 0, HEADER_BYTES) : NULL;

    return header && memcmp(header + AT_COLOUR_SPACE, "GRAY", 4) == 0;
}

static void ignore_profile(KlImage *image)
{
    g_clear_pointer(&image->metadata.profile, g_bytes_unref);
    image->metadata.unread.kinds |= KL_PART_BAD_PROFILE;
}

static gboolean is_grey(const KlPixels *part, void *unused)
{
    return kl_pixels_are_grey(part);
}

void kl_profile_adopt(KlRows *rows)
{
    KlImage *image = kl_rows_header(rows);
    GBytes *stored = image->metadata.profile;
    GBytes *rgb = NULL;

    if (!stored)
        return;
    if (!kl_profile_is_grey(stored))
        rgb = is_sound_rgb(stored) ? g_bytes_ref(stored) : NULL;
    else if (image->metadata.was_grey || kl_rows_all(rows, is_grey, NULL))
        rgb = rgb_from_grey(stored);
    if (!rgb) {
        ignore_profile(image);
        return;
    }
    image->metadata.was_grey = kl_profile_is_grey(stored);
    if (image->metadata.profile_overruled) {
        g_bytes_unref(rgb);
        return;
    }
    g_bytes_unref(image->icc_profile);
    image->icc_profile = rgb;
}

static gboolean leaves_alone(Transform *transform, int red, int green, int blue)
{
    guint8 stored[] = { red, green, blue }, shown[3];

    cmsDoTransform(transform, stored, shown, 1);
    return abs(shown[0] - red) <= 1 && abs(shown[1] - green) <= 1 && abs(shown[2] - blue) <= 1;
}

gboolean kl_profile_is_srgb(GBytes *profile)
{
    g_autoptr(Transform) transform =
        transform_to_srgb(profile, TYPE_RGB_8, TYPE_RGB_8, cmsFLAGS_NOOPTIMIZE);
    int step = 255 / (PROBE_POINTS - 1);
    gboolean same = transform != NULL;

    for (int i = 0; same && i < PROBE_POINTS * PROBE_POINTS * PROBE_POINTS; i++)
        same = leaves_alone(transform, i / PROBE_POINTS / PROBE_POINTS * step,
                            i / PROBE_POINTS % PROBE_POINTS * step, i % PROBE_POINTS * step);
    for (int grey = 0; same && grey < 256; grey++)
        same = leaves_alone(transform, grey, grey, grey);
    return same;
}

typedef struct {
    Transform *transform;
    KlRows *source;
    KlPixels from;
    const KlPixels *to;
} Conversion;

static void convert_row(int index, void *data)
{
    const Conversion *self = data;
    int y = self->to->rect.y + index;

    cmsDoTransform(self->transform, kl_pixels_at(&self->from, 0, y), kl_pixels_at(self->to, 0, y),
                   self->to->rect.width);
}

static gboolean convert_rows(const KlPixels *rows, void *data, GError **error)
{
    Conversion *self = data;

    self->to = rows;
    if (!kl_rows_get(self->source, rows->rect.y, kl_rect_bottom(rows->rect), &self->from, error))
        return FALSE;
    kl_parallel_for(rows->rect.height, convert_row, self);
    return TRUE;
}

static void free_conversion(void *data)
{
    Conversion *self = data;

    cmsDeleteTransform(self->transform);
    kl_rows_unref(self->source);
    g_free(self);
}

KlRows *kl_rows_to_srgb(KlRows *rows)
{
    const KlImage *image = kl_rows_header(rows);
    KlSize size = kl_image_size(image);
    g_autoptr(KlImage) result =
        kl_image_new_header(size.width, size.height, image->pixels.format, NULL);
    cmsUInt32Number type = kl_format_depth(image->pixels.format) == 16 ? TYPE_RGBA_16 : TYPE_RGBA_8;
    Conversion conversion = { transform_to_srgb(image->icc_profile, type, type,
                                                cmsFLAGS_COPY_ALPHA | cmsFLAGS_NOOPTIMIZE),
                              kl_rows_ref(rows) };

    kl_image_inherit_metadata(result, image);
    g_clear_pointer(&result->icc_profile, g_bytes_unref);
    g_clear_pointer(&result->metadata.profile, g_bytes_unref);
    g_clear_pointer(&result->metadata.png_colour, g_bytes_unref);
    g_clear_pointer(&result->metadata.palette, g_bytes_unref);
    result->metadata.cicp = (KlCicp){ 0 };
    result->metadata.unread.kinds |= KL_PART_PROFILE;
    return kl_rows_new(result,
                       (KlRowMaker){ convert_rows, g_memdup2(&conversion, sizeof conversion),
                                     free_conversion, kl_rows_usual_step(result) });
}

void kl_pixels_convert(const KlPixels *self, GBytes *from, GBytes *to)
{
    if (from && to ? g_bytes_equal(from, to) : from == to)
        return;

    cmsUInt32Number type = kl_format_depth(self->format) == 16 ? TYPE_RGBA_16 : TYPE_RGBA_8;
    g_autoptr(Profile) source = from ? open_bytes(from) : cmsCreate_sRGBProfile();
    g_autoptr(Profile) target = to ? open_bytes(to) : cmsCreate_sRGBProfile();
    g_autoptr(Transform) transform =
        cmsCreateTransform(source, type, target, type, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);

    if (transform)
        kl_parallel_for(self->rect.height, convert_row,
                        &(Conversion){ transform, NULL, *self, self });
}

/* ---- CMYK, Lab and light ---- */

struct KlConverter {
    Transform *transform; /* NULL for plain inks */
};

KlConverter *kl_converter_new_cmyk(KlImage *image)
{
    KlConverter *self = g_new(KlConverter, 1);

    self->transform =
        transform_to_srgb(image->metadata.profile, TYPE_CMYK_16, TYPE_RGBA_16,
                          cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE);
    if (image->metadata.profile && !self->transform)
        ignore_profile(image);
    g_clear_pointer(&image->metadata.profile, g_bytes_unref);
    image->metadata.unread.kinds |= KL_PART_INKS;
    return self;
}

KlConverter *kl_converter_new_lab(KlImage *image)
{
    KlConverter *self = g_new(KlConverter, 1);
    g_autoptr(Profile) lab = cmsCreateLab4Profile(NULL);
    g_autoptr(Profile) srgb = cmsCreate_sRGBProfile();

    self->transform =
        cmsCreateTransform(lab, TYPE_Lab_16 | EXTRA_SH(1), srgb, TYPE_RGBA_16,
                           INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE);
    g_clear_pointer(&image->metadata.profile, g_bytes_unref);
    image->metadata.unread.kinds |= KL_PART_LAB;
    return self;
}

KlConverter *kl_converter_new_from_light(GBytes *profile)
{
    g_autoptr(GBytes) linear = kl_profile_new_gamma("Linear", &kl_primaries_srgb, 1);
    g_autoptr(GBytes) rgb =
        kl_profile_is_grey(profile) ? rgb_from_grey(profile) : g_bytes_ref(profile);
    g_autoptr(Profile) source = open_bytes(linear);
    g_autoptr(Profile) target = open_bytes(rgb);
    KlConverter self = { target ? cmsCreateTransform(source, TYPE_RGBA_FLT, target, TYPE_RGBA_FLT,
                                                     INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOCACHE)
                                : NULL };

    return self.transform ? g_memdup2(&self, sizeof self) : NULL;
}

void kl_converter_run_floats(const KlConverter *self, float *pixels, int count)
{
    cmsDoTransform(self->transform, pixels, pixels, count);
}

void kl_converter_free(KlConverter *self)
{
    g_clear_pointer(&self->transform, cmsDeleteTransform);
    g_free(self);
}

void kl_converter_run(const KlConverter *self, guint16 *pixels, int count)
{
    if (self->transform) {
        cmsDoTransform(self->transform, pixels, pixels, count);
        return;
    }
    for (int x = 0; x < count; x++, pixels += 4) {
        guint32 past_black = G_MAXUINT16 - pixels[3];

        for (int c = 0; c < 3; c++)
            pixels[c] = ((G_MAXUINT16 - pixels[c]) * past_black + G_MAXUINT16 / 2) / G_MAXUINT16;
    }
}
