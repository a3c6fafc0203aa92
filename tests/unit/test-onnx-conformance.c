/* ONNX's own test cases. Those of single operators are the current onnx package's, which ./dev
 * writes to $KERNLENS_ONNX_CASES. Only Debian's libonnx-testdata still has the others. */
#include "nn-support.h"
#include "nn/onnx-proto.h"
#include "nn/operator.h"
#include "nn/tensor-file.h"

#define DEBIAN_FOLDER "/usr/share/libonnx-testdata/data/"

typedef struct {
    const char *name;
    int cases; /* that apply to us; docs/onnx.md repeats these */
    const char *folder;
} Suite;

static const Suite suites[] = {
    { "node", 1211 },
    { "simple", 6, DEBIAN_FOLDER "simple" },
    { "pytorch-converted", 81, DEBIAN_FOLDER "pytorch-converted" },
    { "pytorch-operator", 30, DEBIAN_FOLDER "pytorch-operator" },
};

static gboolean has_our_types(Onnx__ValueInfoProto **ports, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        const Onnx__TypeProto *type = ports[i]->type;
        KlDataType ours;

        if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ||
            !kl_onnx_read_port_type(type->tensor_type->elem_type, &ours, NULL))
            return FALSE;
    }
    return TRUE;
}

/* Attention with a cache, a causal mask, a window or a cap. */
static gboolean is_for_language(const Onnx__NodeProto *node)
{
    if (!g_str_equal(node->op_type, "Attention"))
        return FALSE;
    for (gsize i = 0; i < node->n_attribute; i++) {
        if (g_regex_match_simple("is_causal|softcap|window", node->attribute[i]->name, 0, 0))
            return TRUE;
    }
    return node->n_input > 4 || node->n_output > 1;
}

/* Decided without the loader, so that a case it wrongly refuses fails. */
static gboolean applies(const char *model_path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(model_path, FALSE, NULL);

    if (!file)
        return FALSE;

    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autoptr(ProtobufCMessage) model = kl_onnx_unpack(&onnx__model_proto__descriptor, bytes);

    g_assert_nonnull(model);

    const Onnx__GraphProto *graph = ((Onnx__ModelProto *)model)->graph;

    for (gsize i = 0; i < graph->n_node; i++) {
        if (!kl_operator_find(graph->node[i]->op_type) || is_for_language(graph->node[i]))
            return FALSE;
    }
    return has_our_types(graph->input, graph->n_input) &&
           has_our_types(graph->output, graph->n_output);
}

static GPtrArray *load_tensors(const char *folder, const char *kind, int count)
{
    GPtrArray *tensors = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("%s/test_data_set_0/%s_%d.pb", folder, kind, i);
        g_autoptr(GError) error = NULL;

        g_ptr_array_add(tensors, kl_tensor_load(path, &error));
        g_assert_no_error(error);
    }
    return tensors;
}

static void run_case(KlDevice *device, const char *folder, const char *model_path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlModel) model = kl_model_load(model_path, &error);

    g_assert_no_error(error);

    g_autoptr(GPtrArray) inputs = load_tensors(folder, "input", kl_model_n_inputs(model));
    g_autoptr(GPtrArray) expected = load_tensors(folder, "output", kl_model_n_outputs(model));
    g_autoptr(GPtrArray) outputs = test_infer(model, device, inputs);

    /* The tolerances of ONNX's own runner. */
    for (guint i = 0; i < expected->len; i++) {
        g_autoptr(GBytes) file = kl_onnx_pack_tensor(outputs->pdata[i], "");
        g_autoptr(KlTensor) saved = kl_tensor_decode(file, NULL);

        g_assert_cmpint(saved->data_type, ==, ((KlTensor *)expected->pdata[i])->data_type);
        test_assert_tensor(saved, expected->pdata[i], 1e-7, 1e-3, folder);
    }
}

/* By the starts of their names. docs/onnx.md gives the reasons. */
static gboolean is_left_out(const char *name)
{
    static const char *const starts[] = {
        "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
        "test_maxpool_2d_uint8",
        "test_nllloss_NCd1d2d3d4d5",
        "test_operator_add_broadcast",
        "test_operator_add_size1_right",
        "test_operator_add_size1_singleton",
        "test_operator_addconstant",
        "test_training_dropout",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (g_str_has_prefix(name, starts[i]))
            return TRUE;
    }
    return FALSE;
}

static void test_suite(const TestBackend *backend, const void *data)
{
    const Suite *suite = data;
    const char *path = suite->folder ? suite->folder : g_getenv("KERNLENS_ONNX_CASES");
    g_autoptr(GDir) dir = path ? g_dir_open(path, 0, NULL) : NULL;
    int passed = 0;

    if (!dir) {
        test_skip("these cases are not installed; ./dev test installs them");
        return;
    }
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *folder = g_build_filename(path, name, NULL);
        g_autofree char *model_path = g_build_filename(folder, "model.onnx", NULL);

        if (applies(model_path) && !is_left_out(name)) {
            run_case(test_device(backend), folder, model_path);
            passed++;
        }
    }
    g_test_message("%d cases passed", passed);
    if (passed != suite->cases)
        g_test_fail_printf("%d cases apply, not %d", passed, suite->cases);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(suites); i++)
        test_add_for_backends("conformance", suites[i].name, TRUE, test_suite, &suites[i]);
    return g_test_run();
}
