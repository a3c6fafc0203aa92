/* Views of pictures that have a profile, against lcms2's own transform. */
#include "builtins/colour-table.h"
#include "jobs/thumbnails.h"
#include "support.h"

#include <lcms2.h>
#include <math.h>

static const cmsCIExyY d65 = { 0.3127, 0.3290, 1 };
static const cmsCIExyY d50 = { 0.3457, 0.3585, 1 };
static const cmsCIExyYTRIPLE srgb = { { 0.64, 0.33, 1 }, { 0.3, 0.6, 1 }, { 0.15, 0.06, 1 } };
static const cmsCIExyYTRIPLE p3 = { { 0.68, 0.32, 1 }, { 0.265, 0.69, 1 }, { 0.15, 0.06, 1 } };
static const cmsCIExyYTRIPLE prophoto = { { 0.7347, 0.2653, 1 },
                                          { 0.1596, 0.8404, 1 },
                                          { 0.0366, 0.0001, 1 } };

#define SRGB_CURVE 0

typedef struct {
    const char *name;
    const cmsCIExyY *white;
    const cmsCIExyYTRIPLE *primaries;
    double gamma;
    gboolean has_lut;
} Space;

static const Space spaces[] = {
    { "display-p3", &d65, &p3, SRGB_CURVE },
    { "prophoto", &d50, &prophoto, 1.8 },
    { "linear", &d65, &srgb, 1 },
    { "lut", &d65, &p3, 2.2, TRUE },
};

/* The channels are turned, so that the profile's matrix would give quite other colours. */
static int sample_lab(const guint16 rgb[], guint16 lab[], void *transform)
{
    cmsDoTransform(transform, (guint16[]){ rgb[1], rgb[2], rgb[0] }, lab, 1);
    return TRUE;
}

static void add_lut(cmsHPROFILE profile)
{
    cmsHPROFILE lab = cmsCreateLab4Profile(NULL);
    cmsHTRANSFORM transform =
        cmsCreateTransform(profile, TYPE_RGB_16, lab, TYPE_Lab_16, INTENT_RELATIVE_COLORIMETRIC, 0);
    cmsPipeline *lut = cmsPipelineAlloc(NULL, 3, 3);
    cmsStage *grid = cmsStageAllocCLut16bit(NULL, 17, 3, 3, NULL);

    cmsStageSampleCLut16bit(grid, sample_lab, transform, 0);
    cmsPipelineInsertStage(lut, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, NULL));
    cmsPipelineInsertStage(lut, cmsAT_END, grid);
    cmsPipelineInsertStage(lut, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, NULL));
    cmsSetPCS(profile, cmsSigLabData);
    g_assert_true(cmsWriteTag(profile, cmsSigAToB0Tag, lut));
    cmsPipelineFree(lut);
    cmsDeleteTransform(transform);
    cmsCloseProfile(lab);
}

static GBytes *make_profile(const Space *space)
{
    static const double srgb_curve[] = { 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045 };
    cmsToneCurve *curve = space->gamma == SRGB_CURVE
                              ? cmsBuildParametricToneCurve(NULL, 4, srgb_curve)
                              : cmsBuildGamma(NULL, space->gamma);
    cmsHPROFILE profile = cmsCreateRGBProfile(space->white, space->primaries,
                                              (cmsToneCurve *[]){ curve, curve, curve });
    cmsUInt32Number size_bytes = 0;

    if (space->has_lut)
        add_lut(profile);
    cmsSaveProfileToMem(profile, NULL, &size_bytes);

    void *bytes = g_malloc(size_bytes);

    g_assert_true(cmsSaveProfileToMem(profile, bytes, &size_bytes));
    cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    return g_bytes_new_take(bytes, size_bytes);
}

/* In floats, where lcms2 takes no short cuts. The result has no profile. */
static KlImage *convert_by_lcms(const KlImage *image)
{
    KlSize size = kl_image_size(image);
    KlImage *result = kl_image_new(size.width, size.height, KL_FORMAT_ALPHA16, NULL);
    float max = (float)kl_format_max(image->pixels.format);
    cmsHPROFILE from = cmsOpenProfileFromMem(g_bytes_get_data(image->icc_profile, NULL),
                                             g_bytes_get_size(image->icc_profile));
    cmsHPROFILE to = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(from, TYPE_RGB_FLT, to, TYPE_RGB_FLT, INTENT_PERCEPTUAL, 0);

    for (int i = 0; i < size.width * size.height; i++) {
        float colour[4];
        int rgba[4];

        for (int c = 0; c < 4; c++)
            colour[c] = (float)test_channel(image, i % size.width, i / size.width, c) / max;
        cmsDoTransform(transform, colour, colour, 1);
        for (int c = 0; c < 4; c++)
            rgba[c] = (int)lroundf(CLAMP(colour[c], 0, 1) * 65535);
        test_set_pixel(result, i % size.width, i / size.width, rgba);
    }
    cmsDeleteTransform(transform);
    cmsCloseProfile(from);
    cmsCloseProfile(to);
    return result;
}

static KlImage *show(KlPipeline *pipeline, const char *filters, KlView view, KlRenderMode mode)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    KlImage *shown =
        kl_image_new(view.viewport.width, view.viewport.height, KL_FORMAT_DISPLAY, NULL);
    KlFrameInfo frame;

    kl_pipeline_render_view(pipeline, recipe, &view, mode, shown->pixels.data, NULL, &frame,
                            &error);
    g_assert_no_error(error);
    g_assert_cmpint(frame.draft, ==, mode == KL_RENDER_DRAFT);
    shown->pixels.rect = frame.layout.visible;
    return shown;
}

static void assert_looks_like(const KlImage *shown, KlImage *converted, KlView view,
                              double tolerance)
{
    g_autoptr(KlPipeline) plain = kl_pipeline_new(test_reference(), converted);
    g_autoptr(KlImage) expected = show(plain, "", view, KL_RENDER_EXACT);

    g_test_message("%g levels off",
                   kl_pixels_difference(&shown->pixels, &expected->pixels, shown->pixels.rect));
    test_assert_close(&shown->pixels, &expected->pixels, tolerance, "the view");
}

/* Noise, much of it outside sRGB; then shadows, the corners of the cube, and grays. */
static KlImage *make_picture(const Space *space, KlSize size, KlFormat format)
{
    KlImage *image = test_random_image(size, format);
    int max = kl_format_max(format);

    for (int x = 0; x < size.width; x++) {
        int gray = x * max / (size.width - 1);

        for (int y = 0; y < size.height / 4; y++)
            test_set_pixel(image, x, y,
                           (int[]){ test_channel(image, x, y, 0) / 16,
                                    test_channel(image, x, y, 1) / 16,
                                    test_channel(image, x, y, 2) / 16, max });
        test_set_pixel(image, x, size.height - 2,
                       (int[]){ x % 2 * max, x / 2 % 2 * max, x / 4 % 2 * max, max });
        test_set_pixel(image, x, size.height - 1, (int[]){ gray, gray, gray, max });
    }
    image->icc_profile = make_profile(space);
    return image;
}

static void check_picture(KlDevice *device, const Space *space, KlSize size, KlFormat format)
{
    g_autoptr(KlImage) image = make_picture(space, size, format);
    g_autoptr(KlImage) converted = convert_by_lcms(image);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);

    for (int zoom = 1; zoom <= 32; zoom *= 32) {
        KlView view = { size, zoom, 0.4, 0.6 };
        g_autoptr(KlImage) shown = show(pipeline, "", view, KL_RENDER_EXACT);

        assert_looks_like(shown, converted, view, space->has_lut ? 2 : 1);
    }
}

static void test_matches_lcms(const TestBackend *backend, const void *data)
{
    const Space *space = data;
    KlSize size = { 259, test_is_slow() ? 400 : 40 };

    /* A grid takes a while to bake. */
    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16;
         format += space->has_lut && !test_is_slow() ? 3 : 1)
        check_picture(test_device(backend), space, size, format);
}

static void test_tiny(const TestBackend *backend, const void *space)
{
    check_picture(test_device(backend), space, (KlSize){ 11, 5 }, KL_FORMAT_ALPHA16);
}

static KlImage *make_orange(void)
{
    KlImage *image =
        test_flat_image((KlSize){ 333, 201 }, KL_FORMAT_OPAQUE8, (int[]){ 200, 120, 60, 255 });

    image->icc_profile = make_profile(&spaces[0]);
    return image;
}

/* Display P3's (200, 120, 60), by the matrix in CSS Color 4, is sRGB's (213, 115, 42). */
static void assert_is_orange(const KlImage *shown)
{
    KlRect rect = shown->pixels.rect;

    for (int i = 0; i < rect.width * rect.height; i++) {
        for (int c = 0; c < 3; c++)
            g_assert_cmpfloat_with_epsilon(
                test_channel(shown, rect.x + i % rect.width, rect.y + i / rect.width, 2 - c),
                ((int[]){ 213, 115, 42 })[c], 1.5);
    }
}

/* A draft scales twice, and must convert once. */
static void test_drafts_and_tiles(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) small =
        test_limited_device(backend, (KlDeviceLimits){ .max_buffer_bytes = 150000 });
    g_autoptr(KlImage) image = make_orange();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(small, image);

    for (KlRenderMode mode = KL_RENDER_EXACT; mode <= KL_RENDER_DRAFT; mode += KL_RENDER_DRAFT) {
        g_autoptr(KlImage) shown = show(pipeline, "flip", (KlView){ { 90, 70 } }, mode);

        assert_is_orange(shown);
    }

    g_autoptr(KlRecipe) recipe = test_recipe("flip");
    g_autoptr(KlImage) export = test_render(pipeline, image, recipe, NULL, NULL);

    test_assert_close(&export->pixels, &image->pixels, 0, "the export");
}

static void test_thumbnails(void)
{
    g_autoptr(KlImage) image = make_orange();
    g_autoptr(KlImage) plain = kl_thumbnail_plain(image, (KlSize){ 16, 16 }, NULL);
    g_autoptr(KlRecipe) no_steps = kl_recipe_new();
    g_autoptr(GPtrArray) no_looks = kl_recipe_list_new();
    g_autoptr(GPtrArray) each =
        kl_thumbnails_render(image, no_steps, no_looks, (KlSize){ 16, 16 }, NULL);

    assert_is_orange(plain);
    assert_is_orange(each->pdata[0]); /* a blur */
}

static void test_srgb_needs_no_table(void)
{
    g_autoptr(GBytes) same = make_profile(&(Space){ "srgb", &d65, &srgb, SRGB_CURVE });
    g_autoptr(GBytes) near = make_profile(&(Space){ "gamma", &d65, &srgb, 2.2 });
    g_autoptr(GBytes) damaged = g_bytes_new_from_bytes(near, 0, 200);
    KlValue table = kl_colour_table_value(near);

    g_assert_null(kl_colour_table_value(NULL).data);
    g_assert_null(kl_colour_table_value(same).data);
    g_assert_null(kl_colour_table_value(damaged).data);
    g_assert_nonnull(table.data); /* its shadows differ */
    kl_data_unref(table.data);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (guint i = 0; i < G_N_ELEMENTS(spaces); i++) {
        test_add_for_backends("lcms", spaces[i].name, TRUE, test_matches_lcms, &spaces[i]);
        test_add_for_opencl("tiny", spaces[i].name, test_tiny, &spaces[i]);
    }
    test_add_for_backends("views", "drafts-and-tiles", TRUE, test_drafts_and_tiles, NULL);
    g_test_add_func("/views/thumbnails", test_thumbnails);
    g_test_add_func("/table/srgb-needs-none", test_srgb_needs_no_table);
    return g_test_run();
}
