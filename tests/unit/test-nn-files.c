/* Tensors, and models and tensor files that are damaged or unsupported. */
#include "base/error.h"
#include "nn-support.h"
#include "nn/npy.h"
#include "nn/onnx-proto.h"
#include "nn/tensor-file.h"

#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void test_tensor(const TestBackend *backend, const void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlTensor) tensor =
        kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(6), (gint64[]){ 1, 2, 3, 4, 5, 6 }, NULL);
    g_autoptr(KlTensor) expected =
        kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(3, 2), (gint64[]){ 1, 4, 2, 5, 3, 6 }, NULL);
    g_autoptr(KlTensor) pinned =
        kl_tensor_new(test_device(backend), KL_TENSOR_INT64, KL_SHAPE(6), NULL);

    g_assert_true(kl_tensor_write(pinned, tensor->data, 6, NULL));

    g_autoptr(KlTensor) view = kl_tensor_reshape(pinned, KL_SHAPE(2, 3), NULL);
    g_autoptr(KlTensor) back = kl_tensor_download(view, NULL);
    g_autoptr(KlTensor) turned = kl_tensor_transpose(back, (int[]){ 1, 0 }, NULL);

    g_assert_true(view->data == pinned->data && view->memory == pinned->memory);
    g_assert_true(view->device == test_device(backend));
    test_assert_tensor(turned, expected, 0, 0, "transposed");
    g_assert_null(kl_tensor_reshape(tensor, KL_SHAPE(4), &error));
    test_assert_refused(&error, KL_ERROR_USAGE, "4 elements, not 6");
    g_assert_null(kl_tensor_new(NULL, KL_TENSOR_FLOAT, KL_SHAPE(1 << 20, 0, 1 << 20), &error));
    test_assert_refused(&error, KL_ERROR_TOO_LARGE, "elements");
}

/* ---- Refusals ---- */

static void test_refused(void)
{
    static const struct {
        const char *model, *words;
        KlError code;
    } cases[] = {
#define DAMAGED(model, words) { model, words, KL_ERROR_FILE }
        DAMAGED("in x; a = LSTM x; b = LSTM a; y = GRU b; out y", "supported: LSTM, GRU"),
        DAMAGED("opset 30; in x; out x", "opset 30"),
        DAMAGED("opset 4; in x; y = Reshape x; out y", "Reshape before opset 5"),
        DAMAGED("in:16 x; out x", "bfloat16 as an input or output"),
        DAMAGED("opset 30; in:8 x; a = Relu x alpha=0.5; b = GRU a size=1; y = Cast b to=17 z=1; "
                "out:99 y",
                "newest supported is 29. The model needs operators that are not supported: GRU. "
                "The model needs types that are not supported: string, 99, float8e4m3fn. "
                "The model needs attributes that are not supported: Relu.alpha, Cast.z"),
        DAMAGED("in x; y = Relu x", "no output"),
        DAMAGED("in x; y = Relu y; out y", "“y” is used before"),
        DAMAGED("in x; x = Relu x; out x", "“x” is defined twice"),
        DAMAGED("in x; y = Relu x x; out y", "Relu “y”: It has too many inputs"),
        DAMAGED("in x; y = Conv x; out y", "Input 2 is missing"),
        DAMAGED("in x; in64 i; y = Add x i; out y", "Input 2 must be float32"),
        DAMAGED("in x; y = Shape x; out y", "declared type"),
        DAMAGED("in x; y = Relu x alpha=0.5; out y", "supported: Relu.alpha"),
        DAMAGED("in x; y = Softmax x axis=0.5; out y", "“axis” is repeated or has the wrong type"),
        DAMAGED("in x; y = Conv x x strides=[0,1]; out y", "“strides”"),
        DAMAGED("in x; y = Conv x x auto_pad=SOME; out y", "“auto_pad”"),
        DAMAGED("in x; y = MaxPool x; out y", "“kernel_shape”"),
        DAMAGED("in x; y = BatchNormalization x x x x x spatial=0; out y", "“spatial”"),
        DAMAGED("in x; y,m = BatchNormalization x x x x x; out m", "only in training"),
        DAMAGED("in x; y = Not x; out:9 y", "Input 1 must be bool"),
        DAMAGED("in:9 x; y = Sqrt x; out y", "Input 1 must be float32"),
        DAMAGED("in x [1,3,4,4]; random w [2,2,1,1]; y = Conv x w; out y",
                "[1, 3, 4, 4], [2, 2, 1, 1]"),
        DAMAGED("in x [2,3]; ints s [4,-1]; y = Reshape x s; out y", "4 elements, not 6"),
        DAMAGED("in x [2,3]; ints i [2]; y = Gather x i; out y", "index 2"),
        DAMAGED("in x [2,3]; y = Transpose x perm=[1,1]; out y", "each axis once"),
        DAMAGED("in x [2,3]; in k [2]; y = Mul x k; out y", "3 and 2 do not broadcast"),
        DAMAGED("external w [1] w.bin 0; out w", "only beside a model’s file"),
        { "in x [1,1,1,1,1,1,1]; out x", "more than 6 axes", KL_ERROR_TOO_LARGE },
        { "in a [99999,1]; in b [99999]; y = Add a b; out y", "elements", KL_ERROR_TOO_LARGE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) bytes = test_onnx(cases[i].model);
        g_autoptr(GError) error = NULL;

        g_assert_null(kl_model_new(bytes, NULL, &error));
        test_assert_refused(&error, cases[i].code, cases[i].words);
    }
}

static void test_long_refusal(void)
{
    g_autoptr(GString) text = g_string_new("in x; out x");
    g_autofree char *padding = g_strnfill(500, 'a');
    g_autoptr(GError) error = NULL;

    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, "; y%d = \033\xff%d%s x", i, i, padding);

    g_autoptr(GBytes) bytes = test_onnx(text->str);

    g_assert_null(kl_model_new(bytes, NULL, &error));
    g_assert_cmpuint(strlen(error->message), <, 8000);
    g_assert_null(strchr(error->message, '\033'));
    test_assert_refused(&error, KL_ERROR_FILE, "a… and 900 more");
}

/* A graph has nodes, whose attributes have graphs. Unlimited, this would overflow the stack. */
static void test_nesting(void)
{
    static const int fields[] = { 6, 5, 1 };
    GByteArray *message = g_byte_array_new();
    g_autoptr(GError) error = NULL;

    for (int depth = 0; depth <= 60000; depth++) {
        GByteArray *outer = g_byte_array_new();

        test_put_message(outer, depth == 60000 ? 7 : fields[depth % 3], message);
        message = outer;
    }

    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(message);

    g_assert_null(kl_model_new(bytes, NULL, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "damaged");
}

/* ---- External data ---- */

static KlModel *load_external(const char *location, int offset, GError **error)
{
    g_autofree char *text = g_strdup_printf("external w [2] %s %d; out w", location, offset);
    g_autoptr(GBytes) bytes = test_onnx(text);

    g_assert_true(g_file_set_contents("model/m.onnx", g_bytes_get_data(bytes, NULL),
                                      (gssize)g_bytes_get_size(bytes), NULL));
    return kl_model_load("model/m.onnx", error);
}

static void test_external(void)
{
    static const char weights[] = "skip\0\0\x80\x3f\0\0\0\x40"; /* then 1 and 2 */
    static const char *const made[] = { "model/m.onnx", "model/w.bin", "model/near", "model/far",
                                        "model/up",     "model/pipe",  "model",      "model.bin" };
    g_autofree char *start = g_get_current_dir();
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    g_autofree char *absolute = g_build_filename(root, "model.bin", NULL);
    const char *const outside[] = { "../model.bin", "far", "up/model.bin", absolute };
    g_autoptr(GError) error = NULL;

    g_assert_no_errno(g_chdir(root));
    g_assert_no_errno(g_mkdir("model", 0700));
    g_assert_true(g_file_set_contents("model/w.bin", weights, 12, NULL));
    g_assert_true(g_file_set_contents("model.bin", weights, 12, NULL));
    g_assert_no_errno(symlink("w.bin", "model/near"));
    g_assert_no_errno(symlink("../model.bin", "model/far"));
    g_assert_no_errno(symlink("..", "model/up"));
    g_assert_no_errno(mkfifo("model/pipe", 0600));
    for (int i = 0; i < 2; i++) {
        g_autoptr(KlModel) model = load_external(i ? "near" : "w.bin", 4, &error);

        g_assert_no_error(error);

        g_autoptr(GPtrArray) none = g_ptr_array_new();
        g_autoptr(GPtrArray) outputs = test_infer(model, test_reference(), none);

        g_assert_cmpmem(((KlTensor *)outputs->pdata[0])->data, 8, ((float[]){ 1, 2 }), 8);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(outside); i++) {
        g_assert_null(load_external(outside[i], 0, &error));
        test_assert_refused(&error, KL_ERROR_FILE, "inside the model’s folder");
    }
    g_assert_null(load_external("w.bin", 5, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "w.bin: The external data cannot be read in full");
    g_assert_null(load_external("pipe", 0, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "cannot be read in full");
    g_assert_null(load_external("w.bin", -1, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "offset");
    g_assert_null(load_external("absent.bin", 0, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "absent.bin");
    for (gsize i = 0; i < G_N_ELEMENTS(made); i++)
        g_assert_no_errno(g_remove(made[i]));
    g_assert_no_errno(g_chdir(start));
    g_assert_no_errno(g_rmdir(root));
}

/* ---- Mutation: whatever loads must also run, and whatever does not must say why ---- */

static GBytes *mutate(GBytes *original)
{
    gsize size = g_bytes_get_size(original);
    guint8 *data = g_memdup2(g_bytes_get_data(original, NULL), size);

    for (int n = g_test_rand_int_range(1, 4); n > 0; n--) {
        guint8 *byte = data + g_test_rand_int_range(0, (int)size);

        /* Small steps keep the encoding whole, and so get further. */
        *byte = g_test_rand_bit() ? g_test_rand_int() : *byte + g_test_rand_int_range(-2, 3);
    }
    if (g_test_rand_int_range(0, 20) == 0)
        size = g_test_rand_int_range(0, (int)size);
    return g_bytes_new_take(g_realloc(data, size), size);
}

static int count_mutations(void)
{
    return test_is_slow() ? 200000 : 10000;
}

static gboolean try_model(GBytes *bytes, KlDevice *device, GError **error)
{
    g_autoptr(KlModel) model = kl_model_new(bytes, NULL, error);

    for (int i = 0; model && i < kl_model_n_inputs(model); i++) {
        if (ABS(kl_shape_elements(kl_model_input(model, i)->shape)) > 100000)
            return TRUE; /* valid, but slow */
    }
    if (!model)
        return FALSE;

    g_autoptr(GPtrArray) inputs = test_random_inputs(model, g_test_rand_int_range(1, 3));
    g_autoptr(KlPlanner) planner = kl_planner_new(model, device);
    g_autoptr(GPtrArray) outputs = kl_planner_run(planner, (KlTensor **)inputs->pdata, error);

    return outputs != NULL;
}

static void test_mutated_models(const TestBackend *backend, const void *data)
{
    static const char *const models[] = {
        ("in x [1,2,5,4]; random w [2,1,2,2]; positive v [2]; ints s [0,-1]; random f [1,4];"
         "c = Conv x w v group=2 pads=[1,0,1,1] strides=[2,1] dilations=[1,2];"
         "n = BatchNormalization c v v v v; r = Relu n;"
         "p,i = MaxPool r kernel_shape=[2,2] strides=[2,2] ceil_mode=1 pads=[0,0,0,0];"
         "a = AveragePool p kernel_shape=[1,2] auto_pad=VALID; e = Reshape a s;"
         "g = Gemm e f transB=1; y = Softmax g axis=1; out y; out64 i"),
        ("in x [1,3,2]; in64 k [2]; ints a [1]; t = Transpose x perm=[0,2,1]; m = MatMul t x;"
         "u = Unsqueeze m a; o = GlobalAveragePool u; q = Squeeze o a; d = Div m q;"
         "c = Concat d t axis=2; g = Gather c k axis=1; y = Flatten g axis=2;"
         "s = Shape y start=1; z = Div k s; out y; out64 z"),
        ("opset 18; in x [1,2,3,2]; in:6 k [2,1]; in:9 b [3]; ints r [1,1,2,1]; ints a [2] [];"
         "g = GridSample x x mode=cubic padding_mode=reflection; t = Tile g r; w = Where b t f;"
         "f = Cast a to=1; c = CumSum w a reverse=1; u = GatherND c k; s = ScatterND c k u "
         "reduction=max;"
         "i = ArgMax s axis=2; m = Mod i a; e = GatherElements s m axis=1; y = ReduceMin e one;"
         "ints one [1]; l = Less y t; out:9 l"),
    };
    g_autoptr(KlDevice) device =
        test_limited_device(backend, (KlDeviceLimits){ .budget_bytes = 1 << 20 });
    int ran = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(GBytes) original = test_onnx(models[i]);

        kl_model_unref(test_model(models[i]));
        for (int round = 0; round < count_mutations(); round++) {
            g_autoptr(GBytes) bytes = mutate(original);
            g_autoptr(GError) error = NULL;

            if (try_model(bytes, device, &error))
                ran++;
            else
                g_assert_true(error && g_utf8_validate(error->message, -1, NULL));
        }
    }
    g_assert_cmpint(ran, >, count_mutations() / 50);
}

static void test_mutated_tensors(void)
{
    g_autoptr(KlTensor) tensor = test_random_tensor(KL_SHAPE(2, 3));

    for (int npy = 0; npy < 2; npy++) {
        g_autoptr(GBytes) original = npy ? kl_npy_encode(tensor) : kl_onnx_pack_tensor(tensor, "t");
        g_autoptr(KlTensor) intact = kl_tensor_decode(original, NULL);

        test_assert_tensor(intact, tensor, 0, 0, "round trip");
        for (int round = 0; round < count_mutations(); round++) {
            g_autoptr(GBytes) bytes = mutate(original);
            g_autoptr(GError) error = NULL;
            g_autoptr(KlTensor) read = kl_tensor_decode(bytes, &error);

            if (read)
                g_assert_cmpuint(kl_shape_elements(read->shape), <=, g_bytes_get_size(bytes));
            else
                g_assert_true(error && g_utf8_validate(error->message, -1, NULL));
        }
    }
}

static void test_extension_in_capitals(void)
{
    g_autoptr(KlTensor) tensor =
        kl_tensor_new_from(KL_TENSOR_FLOAT, KL_SHAPE(1), &(float){ 7 }, NULL);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "Y.NPY", NULL);
    g_autofree char *contents = NULL;

    g_assert_true(kl_tensor_save(tensor, "y", path, NULL));
    g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    g_assert_true(g_str_has_prefix(contents, "\x93NUMPY"));
    g_remove(path);
    g_rmdir(folder);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("tensor", "transfers", TRUE, test_tensor, NULL);
    g_test_add_func("/tensor/extension-in-capitals", test_extension_in_capitals);
    g_test_add_func("/model/refused", test_refused);
    g_test_add_func("/model/long-refusal", test_long_refusal);
    g_test_add_func("/model/nesting", test_nesting);
    g_test_add_func("/model/external", test_external);
    test_add_for_backends("mutated", "models", TRUE, test_mutated_models, NULL);
    g_test_add_func("/mutated/tensors", test_mutated_tensors);
    return g_test_run();
}
