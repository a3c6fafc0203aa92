#include "digits/digit-model.h"

#include "base/error.h"
#include "digits/digit-image.h"
#include "model-resources.h"

#include <glib/gi18n-lib.h>

#define MNIST_MEAN 0.1307f
#define MNIST_DEVIATION 0.3081f

static const struct {
    const char *name;
    float scale, offset;
} ranges[] = {
    [KL_RANGE_UNIT] = { "1", 1, 0 },
    [KL_RANGE_BYTE] = { "255", 255, 0 },
    [KL_RANGE_MNIST] = { "mnist", 1 / MNIST_DEVIATION, -MNIST_MEAN / MNIST_DEVIATION },
};

gboolean kl_input_range_parse(const char *text, KlInputRange *range, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (g_ascii_strcasecmp(text, ranges[i].name) == 0) {
            *range = i;
            return TRUE;
        }
    }
    return kl_fail(error, KL_ERROR_USAGE, _("There is no input range “%s”. Choose from: %s"), text,
                   "1, 255, mnist");
}

float kl_input_range_scale(KlInputRange range)
{
    return ranges[range].scale;
}

float kl_input_range_offset(KlInputRange range)
{
    return ranges[range].offset;
}

KlModel *kl_digit_model_bundled(GError **error)
{
    g_autoptr(GBytes) bytes = g_resource_lookup_data(kl_models_get_resource(),
                                                     "/org/kernlens/models/digits.onnx", 0, error);

    return bytes ? kl_model_new(bytes, NULL, error) : NULL;
}

/* Whether @declared is a batch, if @batched, of images with the axes of @image. */
static gboolean fit_shape(KlShape declared, gboolean batched, KlShape image, KlShape *shape)
{
    if (declared.rank != image.rank + batched || (batched && declared.dims[0] == 0))
        return FALSE;
    *shape = declared;
    for (int axis = 0; axis < declared.rank; axis++) {
        int wanted = axis < batched ? 1 : image.dims[axis - batched];

        if (declared.dims[axis] == KL_DIM_UNKNOWN)
            shape->dims[axis] = wanted;
        else if (axis >= batched && declared.dims[axis] != wanted)
            return FALSE;
    }
    return TRUE;
}

gboolean kl_digit_model_input_shape(const KlModel *model, KlShape *shape, GError **error)
{
    const KlShape images[] = {
        KL_SHAPE(1, KL_DIGIT_SIDE, KL_DIGIT_SIDE),
        KL_SHAPE(KL_DIGIT_SIDE, KL_DIGIT_SIDE, 1),
        KL_SHAPE(KL_DIGIT_SIDE, KL_DIGIT_SIDE),
        KL_SHAPE(KL_DIGIT_PIXELS),
        KL_SHAPE(1, KL_DIGIT_PIXELS),
    };

    if (kl_model_n_inputs(model) != 1)
        return kl_fail(error, KL_ERROR_FILE, _("Not a digit model: it has %d inputs, not one"),
                       kl_model_n_inputs(model));

    const KlPort *port = kl_model_input(model, 0);
    KlShape declared = port->has_shape ? port->shape : KL_SHAPE(1, 1, KL_DIGIT_SIDE, KL_DIGIT_SIDE);
    g_autofree char *text = kl_shape_to_string(declared);
    gboolean is_real = kl_data_types_alike(port->data_type, KL_DATA_FLOAT32);

    for (int batched = 1; batched >= 0 && is_real; batched--) {
        for (guint i = 0; i < G_N_ELEMENTS(images); i++) {
            if (fit_shape(declared, batched, images[i], shape))
                return kl_shape_check(*shape, error);
        }
    }
    return kl_fail(error, KL_ERROR_FILE,
                   _("Not a digit model: its input is %s %s, not float32 images of 28 × 28 pixels "
                     "in one channel"),
                   kl_data_type_name(port->data_type), text);
}
