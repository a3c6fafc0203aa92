/* ONNX's own test cases, from Debian's libonnx-testdata, or from $KERNLENS_ONNX_TEST_DATA. */
#include "nn-support.h"
#include "nn/onnx-proto.h"
#include "nn/operator.h"
#include "nn/tensor-file.h"

#define DEFAULT_FOLDER "/usr/share/libonnx-testdata/data"

typedef struct {
    const char *name;
    int cases; /* that apply to us, in ONNX 1.12; docs/onnx.md repeats these */
} Suite;

static const Suite suites[] = {
    { "node", 275 },
    { "simple", 5 },
    { "pytorch-converted", 79 },
    { "pytorch-operator", 26 },
};

static gboolean has_our_types(Onnx__ValueInfoProto **ports, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        const Onnx__TypeProto *type = ports[i]->type;
        KlTensorType ours;

        if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ||
            !kl_onnx_read_type(type->tensor_type->elem_type, &ours, NULL))
            return FALSE;
    }
    return TRUE;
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
        if (!kl_operator_find(graph->node[i]->op_type))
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
    for (guint i = 0; i < expected->len; i++)
        test_assert_tensor(outputs->pdata[i], expected->pdata[i], 1e-7, 1e-3, folder);
}

/* ONNX has since corrected them, to align the corners of the rounded size. */
static const char *const outdated[] = { "test_resize_downsample_scales_cubic_align_corners",
                                        "test_resize_downsample_scales_linear_align_corners",
                                        NULL };

static void test_suite(const TestBackend *backend, const void *data)
{
    const Suite *suite = data;
    const char *root = g_getenv("KERNLENS_ONNX_TEST_DATA");
    g_autofree char *path = g_build_filename(root ? root : DEFAULT_FOLDER, suite->name, NULL);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    int passed = 0;

    if (!dir) {
        test_skip("libonnx-testdata is not installed");
        return;
    }
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *folder = g_build_filename(path, name, NULL);
        g_autofree char *model_path = g_build_filename(folder, "model.onnx", NULL);

        if (applies(model_path) && (root || !g_strv_contains(outdated, name))) {
            run_case(test_device(backend), folder, model_path);
            passed++;
        }
    }
    g_test_message("%d cases passed", passed);
    g_assert_cmpint(passed, ==, suite->cases);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(suites); i++)
        test_add_for_backends("conformance", suites[i].name, TRUE, test_suite, &suites[i]);
    return g_test_run();
}
