#include "builtins/colour-table.h"

#include "builtins/backends.h"
#include "builtins/srgb.h"
#include "image/profile.h"

#include <lcms2.h>

/* From @profile to linear sRGB. In floats, lcms2 keeps the values below 0 and above 1. */
static cmsHTRANSFORM open_transform(cmsHPROFILE profile)
{
    cmsHPROFILE linear = cmsCreate_sRGBProfile();
    cmsToneCurve *straight = cmsBuildGamma(NULL, 1);

    cmsWriteTag(linear, cmsSigRedTRCTag, straight);
    cmsWriteTag(linear, cmsSigGreenTRCTag, straight);
    cmsWriteTag(linear, cmsSigBlueTRCTag, straight);

    cmsHTRANSFORM transform =
        cmsCreateTransform(profile, TYPE_RGB_FLT, linear, TYPE_RGB_FLT, INTENT_PERCEPTUAL, 0);

    cmsFreeToneCurve(straight);
    cmsCloseProfile(linear);
    return transform;
}

/* A damaged profile may give anything, but the table holds only modest numbers. */
static float tame(float value)
{
    return fminf(fmaxf(value, -64), 64);
}

/* @point counts from 0 to @points - 1 on each axis. */
static void sample(cmsHTRANSFORM transform, const int point[3], int points, float linear[3])
{
    float stored[3];

    for (int c = 0; c < 3; c++)
        stored[c] = (float)point[c] / (float)(points - 1);
    cmsDoTransform(transform, stored, linear, 1);
    for (int c = 0; c < 3; c++)
        linear[c] = tame(linear[c]);
}

/* What one channel adds to black at @level. */
static void sample_channel(cmsHTRANSFORM transform, const KlColourCurves *table, int channel,
                           int level, float added[3])
{
    int point[3] = { 0 };

    point[channel] = level;
    sample(transform, point, KL_CURVE_POINTS, added);
    for (int c = 0; c < 3; c++)
        added[c] -= table->black[c];
}

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Measuring the transform, rather than reading the tags, leaves all that they mean to lcms2. */
static KlColourCurves *bake_curves(cmsHTRANSFORM transform)
{
    KlColourCurves *table = g_new0(KlColourCurves, 1);

    sample(transform, (int[]){ 0, 0, 0 }, KL_CURVE_POINTS, table->black);
    for (int c = 0; c < 3; c++) {
        float *primary = table->primaries[c];

        sample_channel(transform, table, c, KL_CURVE_POINTS - 1, primary);
        for (int level = 0; level < KL_CURVE_POINTS; level++) {
            float added[3];

            sample_channel(transform, table, c, level, added);
            table->curves[c][level] = tame(dot(added, primary) / dot(primary, primary));
        }
    }
    return table;
}

static KlColourGrid *bake_grid(cmsHTRANSFORM transform)
{
    KlColourGrid *table = g_new0(KlColourGrid, 1);

    for (int r = 0; r < KL_GRID_POINTS; r++) {
        for (int g = 0; g < KL_GRID_POINTS; g++) {
            for (int b = 0; b < KL_GRID_POINTS; b++)
                sample(transform, (int[]){ r, g, b }, KL_GRID_POINTS, table->colours[r][g][b]);
        }
    }
    return table;
}

static cmsHPROFILE open_profile(GBytes *profile)
{
    return cmsOpenProfileFromMem(g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
}

/* Its number says whether the table is a grid. */
KlValue kl_colour_table_value(GBytes *profile)
{
    cmsHPROFILE opened = profile && !kl_profile_is_srgb(profile) ? open_profile(profile) : NULL;
    cmsHTRANSFORM transform = opened ? open_transform(opened) : NULL;
    KlValue value = { 0 };

    /* A profile may have both kinds of tag, and then lcms2 prefers these. */
    if (transform)
        value = (KlValue){ { cmsIsTag(opened, cmsSigAToB0Tag) || cmsIsTag(opened, cmsSigDToB0Tag) },
                           kl_data_new(profile, NULL) };
    g_clear_pointer(&transform, cmsDeleteTransform);
    g_clear_pointer(&opened, cmsCloseProfile);
    return value;
}

G_STATIC_ASSERT(sizeof(KlColourCurves) % sizeof(KlFloat4) == 0);

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    plan->size = kl_job_number(job, 0) ? (KlSize){ KL_GRID_POINTS * KL_GRID_POINTS, KL_GRID_POINTS }
                                       : (KlSize){ sizeof(KlColourCurves) / sizeof(KlFloat4), 1 };
    plan->format = KL_FORMAT_FLOAT;
    plan->reads_all = TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    cmsHPROFILE profile = open_profile(job->values[0].data->bytes);
    cmsHTRANSFORM transform = open_transform(profile);
    g_autofree void *table =
        kl_job_number(job, 0) ? (void *)bake_grid(transform) : (void *)bake_curves(transform);

    cmsDeleteTransform(transform);
    cmsCloseProfile(profile);
    return kl_job_fill(job, table, error);
}

const KlFilter kl_filter_colour_table = {
    .id = "colour-table",
    KL_PARAMS({ .id = "profile" }),
    .plan = plan,
    .run = run,
};

static double look_up_curves(const KlColourCurves *table, const double rgb[3], int channel)
{
    double linear = table->black[channel];

    for (int c = 0; c < 3; c++)
        linear +=
            table->primaries[c][channel] * table->curves[c][lround(rgb[c] * (KL_CURVE_POINTS - 1))];
    return linear;
}

/* Between the eight corners of a cell. */
static double look_up_grid(const KlColourGrid *table, const double rgb[3], int channel)
{
    double linear = 0;

    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int point[3];

        for (int c = 0; c < 3; c++) {
            double place = rgb[c] * (KL_GRID_POINTS - 1);

            point[c] = MIN((int)place, KL_GRID_POINTS - 2) + (corner >> c & 1);
            weight *= 1 - fabs(place - point[c]);
        }
        linear += weight * table->colours[point[0]][point[1]][point[2]][channel];
    }
    return linear;
}

void kl_colour_table_convert(const KlColourTable *self, double rgb[3])
{
    double stored[] = { CLAMP(rgb[0], 0, 1), CLAMP(rgb[1], 0, 1), CLAMP(rgb[2], 0, 1) };

    for (int c = 0; c < 3; c++) {
        double linear = self->grid ? look_up_grid(self->grid, stored, c)
                                   : look_up_curves(self->curves, stored, c);

        rgb[c] = kl_srgb_from_linear(CLAMP(linear, 0, 1));
    }
}
