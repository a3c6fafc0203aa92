/* Tensor files, the equations of Einsum, and ONNX models. */
#include "fuzz.h"
#include "nn/npy.h"
#include "nn/ops/equation.h"
#include "nn/plan.h"
#include "nn/tensor-file.h"
#include "scripts/onnx/model-file.h"

enum {
    /* A larger plan is made but not run: a convolution can take the square of its size in steps. */
    MAX_RUN_BYTES = 1 << 15,
    OPEN_DIM = 2, /* stands in for a dimension that the model leaves open */
    MAX_SHAPE_VALUES = 64,
};

void fuzz_tensor(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlTensor) tensor = kl_tensor_decode(input, &error);

    if (!fuzz_check(tensor != NULL, error))
        return;
    g_assert_cmpuint(kl_shape_elements(tensor->shape), <=, g_bytes_get_size(input));

    g_autoptr(GBytes) file = kl_npy_encode(tensor);
    g_autoptr(KlTensor) again = kl_tensor_decode(file, &error);

    g_assert_no_error(error);
    g_assert_true(again->data_type == tensor->data_type &&
                  kl_shape_equal(again->shape, tensor->shape));
    g_assert_cmpmem(again->data, kl_tensor_size_bytes(again), tensor->data,
                    kl_tensor_size_bytes(tensor));
}

static void append_term(GString *text, const char *before, const KlTerm *term)
{
    g_string_append(text, before);
    for (const char *label = term->labels; *label; label++)
        g_string_append(text, *label == KL_ELLIPSIS ? "..." : (char[]){ *label, 0 });
}

void fuzz_equation(GBytes *input)
{
    g_autofree char *bytes = fuzz_text(input, NULL);
    g_autofree char *text = g_utf8_make_valid(bytes, -1); /* as the loader does */
    g_autoptr(GString) written = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    KlEquation equation, again;
    gboolean parsed = kl_equation_parse(&equation, text, &error);

    if (!fuzz_check(parsed, error))
        return;
    for (int i = 0; i < equation.n_inputs; i++)
        append_term(written, i > 0 ? "," : "", &equation.inputs[i]);
    append_term(written, "->", &equation.output);
    g_assert_true(kl_equation_parse(&again, written->str, NULL));
    g_assert_cmpmem(&again, sizeof again, &equation, sizeof equation);
}

/* Small numbers of both signs, which make sense as sizes, axes and indices too. */
static KlTensor *make_values(KlDataType type, KlShape shape, guint salt)
{
    static const int numbers[] = { 1, 2, 0, -1, 3, 1, 4 };
    KlTensor *tensor = kl_tensor_new_stored(type, shape, NULL, G_BYTE_ORDER, NULL);

    for (int i = 0; i < kl_shape_elements(shape); i++) {
        int number = numbers[(salt + i) % G_N_ELEMENTS(numbers)];

        if (kl_data_type_info(type)->kind != 'f')
            kl_data_type_set_bits(type, tensor->data, i, number);
        else
            ((float *)tensor->data)[i] = (float)number;
    }
    return tensor;
}

static void run_plan(KlPlan *plan, const KlModel *model, guint salt)
{
    g_autoptr(GError) error = NULL;

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        KlTensor *input = kl_plan_input(plan, i);
        g_autoptr(KlTensor) values =
            make_values(kl_model_input(model, i)->data_type, input->shape, salt + i);

        g_assert_true(kl_tensor_write(input, values->data, kl_shape_elements(input->shape), NULL));
    }

    gboolean ran = kl_plan_run(plan, &error);

    if (!fuzz_check(ran, error))
        return;
    for (int i = 0; i < kl_model_n_outputs(model); i++)
        kl_tensor_unref(kl_tensor_download(kl_plan_output(plan, i), NULL));
}

static void plan_model(KlModel *model, guint salt)
{
    g_autofree KlPlanInput *inputs = g_new0(KlPlanInput, kl_model_n_inputs(model));
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);
    g_autoptr(GError) error = NULL;

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *port = kl_model_input(model, i);
        KlShape shape = port->has_shape ? port->shape : KL_SHAPE(1, 3, 4, 4);

        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] == KL_DIM_UNKNOWN ? OPEN_DIM : shape.dims[axis];
        if (!kl_shape_check(shape, NULL) ||
            (port->carries_shape && kl_shape_elements(shape) > MAX_SHAPE_VALUES))
            return;
        g_ptr_array_add(values,
                        port->carries_shape ? make_values(port->data_type, shape, salt + i) : NULL);
        inputs[i] = (KlPlanInput){ shape, values->pdata[i] };
    }

    KlPlanOptions options = { .batch = salt % 5 == 0 ? 2 : 1, .feature_maps = (int)(salt % 2) };
    g_autoptr(KlPlan) plan = kl_plan_new(model, fuzz_device(), inputs, &options, &error);

    if (fuzz_check(plan != NULL, error) && kl_plan_size_bytes(plan) <= MAX_RUN_BYTES)
        run_plan(plan, model, salt);
}

void fuzz_onnx(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlModel) model = kl_model_new(input, NULL, &error);

    if (!fuzz_check(model != NULL, error))
        return;
    for (int i = 0; i < kl_model_n_inputs(model); i++)
        fuzz_check_text(kl_model_input(model, i)->name);
    for (int i = 0; i < kl_model_n_outputs(model); i++)
        fuzz_check_text(kl_model_output(model, i)->name);
    plan_model(model, g_bytes_hash(input));

    g_autoptr(KlFilterSource) as_filter = kl_model_filter_source_new("none/a.onnx", input, &error);

    fuzz_check(as_filter != NULL, error);
}
