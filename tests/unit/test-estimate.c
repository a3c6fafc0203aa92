/* The size that the export dialog foretells, against that of the file. */
#include "jobs/estimate.h"
#include "support.h"

typedef struct {
    const char *name, *photo, *filters;
    const KlCodec *codec;
    double tolerance; /* as a share */
} Case;

static const Case cases[] = {
    { "small-is-exact", "photos/coffee.png", "invert", &kl_codec_jpeg, 0 },
    { "jpeg", "photos/sunset-pier.jpg", "levels:gamma=1.2", &kl_codec_jpeg, 0.15 },
    { "png-at-2048", "photos/sunset-pier.jpg", "resize:long-side=2048", &kl_codec_png, 0.15 },
    { "bmp", "photos/sunset-pier.jpg", "crop:ratio=4x5", &kl_codec_bmp, 0.01 },
};

static void test_estimate(const void *data)
{
    const Case *self = data;
    g_autofree char *path = test_data_file(self->photo);

    if (!path)
        return;

    g_autoptr(KlImage) photo = kl_image_load(path, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe(self->filters);
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, photo);
    g_autoptr(KlProcessor) processor = kl_processor_new((KlBackend){ KL_BACKEND_CPU }, NULL);
    g_autoptr(KlImage) result = test_process(processor, photo, recipe, NULL, NULL);
    g_autoptr(GBytes) file = test_encode(result, self->codec);
    KlSpecimen specimen = { 0 };
    guint64 size_bytes = 0;

    g_assert_true(kl_specimen_take(&specimen, photo, recipe, pipeline, NULL, NULL));
    g_assert_true(
        kl_specimen_weigh(&specimen, self->codec, (KlEncodeOptions){ 0 }, NULL, &size_bytes, NULL));
    kl_image_unref(specimen.patches);

    double ratio = (double)size_bytes / (double)g_bytes_get_size(file);

    g_test_message("%.3f times the file", ratio);
    g_assert_cmpfloat(ABS(ratio - 1), <=, self->tolerance);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/estimate/", cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test_estimate);
    }
    return g_test_run();
}
