/* The cpu backend converts for a model by rows, and the reference pixel by pixel. */
#include "nn-support.h"
#include "scripts/onnx/model-file.h"
#include "scripts/script.h"

#define SQUASH "y = Sigmoid s; out y"
#define TO_ONE "in x [1,3,?,?]; random w [1,3,1,1]; s = Conv x w;" SQUASH

typedef struct {
    const char *name, *model, *show, *order;
} Case;

static const Case cases[] = {
    { "colors", "in x [1,3,?,?]; random w [3,3,3,3]; s = Conv x w;" SQUASH, "color", "bgr" },
    { "channels-last", "in x [1,?,?,3]; random k [3]; s = Mul x k;" SQUASH, "color", "rgb" },
    { "gray", TO_ONE, "gray", "rgb" },
    { "alpha", TO_ONE, "alpha", "rgb" },
    { "enlarged-colors",
      "in x [1,3,?,?]; random w [12,3,1,1]; c = Conv x w; s = DepthToSpace c blocksize=2;" SQUASH,
      "color", "rgb" },
    { "enlarged-luma",
      "in x [1,1,?,?]; random w [9,1,1,1]; c = Conv x w; s = DepthToSpace c blocksize=3;" SQUASH,
      "luma", "rgb" },
};

/* Noise that is wider than a run of rows.c, with a gray patch. */
static KlImage *picture(KlFormat format)
{
    KlImage *image = test_random_image((KlSize){ 301, 9 }, format);

    for (int i = 0; i < 5 * 40; i++) {
        void *pixel = kl_pixels_at(&image->pixels, 110 + i % 40, 2 + i / 40);

        for (int c = 1; c < 3; c++)
            kl_pixel_set_channel(pixel, format, c, kl_pixel_channel(pixel, format, 0));
    }
    /* Only the rows without a wholly transparent pixel are fed by vectors. */
    for (int i = 0; i < 301 * 6 && !kl_format_is_opaque(format); i++) {
        void *pixel = kl_pixels_at(&image->pixels, i % 301, i / 301);

        kl_pixel_set_channel(pixel, format, 3, kl_pixel_channel(pixel, format, 3) | 1);
    }
    return image;
}

static void test_case(const TestBackend *backend, const void *data)
{
    const Case *self = data;
    g_autoptr(GBytes) bytes = test_onnx(self->model);
    g_autoptr(KlFilterSource) source = kl_model_filter_source_new("test.onnx", bytes, NULL);
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe("flip");
    KlStep step = kl_step_new(filter);

    g_assert_true(kl_step_set(&step, "show", self->show, NULL, NULL));
    g_assert_true(kl_step_set(&step, "order", self->order, NULL, NULL));
    g_assert_true(kl_step_set(&step, "range", "signed", NULL, NULL));
    kl_recipe_append(recipe, &step);
    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
        g_autoptr(KlImage) image = picture(format);
        g_autoptr(KlImage) expected = test_apply_recipe(test_reference(), image, recipe);
        g_autoptr(KlImage) actual = test_apply_recipe(test_device(backend), image, recipe);

        test_assert_close(&actual->pixels, &expected->pixels, 2, self->name);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        test_add_for_cpus("model-rows", cases[i].name, test_case, &cases[i]);
    return g_test_run();
}
