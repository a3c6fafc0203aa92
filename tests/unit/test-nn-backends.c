/* The fast backends against the reference, which the conformance cases check, at the awkward sizes
 * that those cases lack. */
#include "nn-support.h"

typedef struct {
    const char *name, *model;
} Case;

/* Small enough for a simulated device. */
static const Case tiny_cases[] = {
    { "conv", "in x [2,4,5,6]; random w [18,2,3,2]; random b [18];"
              "c = Conv x w b group=2 pads=[1,0,2,1] strides=[2,1] dilations=[1,2];"
              "y = Tanh c; out y" },
    { "conv-3d", "in x [1,2,3,4,5]; in w [3,2,2,1,3];"
                 "y = Conv x w auto_pad=SAME_LOWER strides=[2,3,2]; out y" },
    { "gemm", "in x [7,5]; random w [11,7]; random c [5,1];"
              "g = Gemm x w c transA=1 transB=1 alpha=0.5 beta=2.0; y = Sigmoid g; out y" },
    { "long-sums", "in x [2,300]; random w [300,10]; y = MatMul x w; out y" },
    { "stacks", "in a [2,1,3,4]; in b [3,4,9]; in v [4];"
                "y = MatMul a b; z = MatMul a v; u = MatMul v b; out y; out z; out u" },
    { "pools", "opset 19; in x [2,2,7,6];"
               "y,i = MaxPool x kernel_shape=[3,2] strides=[2,2] ceil_mode=1 storage_order=1;"
               "m = MaxPool x kernel_shape=[2,3] pads=[1,2,1,0] dilations=[2,1];"
               "z = AveragePool x kernel_shape=[3,3] pads=[1,1,0,1] strides=[2,2] ceil_mode=1 "
               "dilations=[2,1] count_include_pad=1;"
               "g = GlobalAveragePool x; out y; out64 i; out m; out z; out g" },
    { "conv-padding", "in x [2,3,6,11]; random w [5,3,3,5]; random v [2,3,1,2];"
                      "y = Conv x w pads=[2,2,2,2]; z = Conv x w pads=[0,3,0,1] strides=[2,1];"
                      "u = Conv x v pads=[0,3,0,4]; out y; out z; out u" },
    { "pools-unpadded", "opset 19; in x [2,3,14,11];"
                        "y = MaxPool x kernel_shape=[3,3] strides=[3,3];"
                        "m = MaxPool x kernel_shape=[1,2] strides=[4,1] dilations=[1,3];"
                        "z = AveragePool x kernel_shape=[3,2] strides=[1,2] dilations=[2,1];"
                        "u = AveragePool x kernel_shape=[2,1]; out y; out m; out z; out u" },
    { "elements", "in x [2,3,5]; in k [3,1]; random s [3]; random b [3]; positive v [3];"
                  "n = BatchNormalization x s b b v; r = Relu n; d = Sub k r; t = Tanh d;"
                  "y = Softmax t axis=1; z = LogSoftmax t; out y; out z" },
    { "integers", "in64 a [3,4]; in64 b [4]; m = Mul a b; s = Add m a; d = Div s b;"
                  "t = Transpose d; c = Concat t t axis=1; y = Gather c b axis=0; out64 y" },
    { "empty", "in a [3,0]; in b [0,4]; in x [0,4];"
               "m = MatMul a b; y = Concat m x axis=0; z = Relu x; out y; out z" },
};

/* Large enough for threads, bands and each of the OpenCL kernels. */
static const Case large_cases[] = {
    { "conv-16", "in x [3,3,113,101]; random w [32,3,3,3]; random b [32];"
                 "c = Conv x w b pads=[1,1,1,1]; y = Relu c; out y" },
    { "conv-groups", "in x [2,6,150,161]; random w [21,2,3,3];"
                     "y = Conv x w group=3 pads=[1,1,1,1]; out y" },
    { "conv-patches", "in x [1,40,13,503]; random w [6,40,3,3];"
                      "y = Conv x w pads=[1,1,1,1]; z = Conv x w strides=[2,2] pads=[0,2,1,0];"
                      "out y; out z" },
    { "conv-bands", "in x [1,40,61,150]; random w [5,40,3,3];"
                    "y = Conv x w strides=[2,3] pads=[3,1,0,2]; out y" },
    { "gemm", "in x [203,257]; random w [101,257]; random c [101];"
              "g = Gemm x w c transB=1; y = Relu g; out y" },
    { "elements", "in x [5,7,131,127]; in k [7,1,127]; m = Mul x k; r = Relu m;"
                  "y = MaxPool r kernel_shape=[2,2] strides=[2,2]; out y" },
};

/* The kernels that compute four places need many work-items, so these have little else. */
static const Case wide_cases[] = {
    { "conv-8x4", "in x [1,1,65539]; random w [1,1,2]; y = Conv x w pads=[1,0]; out y" },
    { "conv-16x4", "in x [1,1,32771]; random w [9,1,1]; y = Conv x w; out y" },
};

static void compare(const TestBackend *backend, const char *text)
{
    g_autoptr(KlModel) model = test_model(text);
    g_autoptr(KlPlanner) planner = kl_planner_new(model, test_device(backend));

    /* The second run has the same plan, so it shows anything left over from the first. */
    for (int run = 0; run < 2; run++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);
        g_autoptr(GPtrArray) expected = test_infer(model, test_reference(), inputs);
        g_autoptr(GPtrArray) outputs = kl_planner_run(planner, (KlTensor **)inputs->pdata, &error);

        g_assert_no_error(error);
        for (guint i = 0; i < expected->len; i++)
            test_assert_tensor(outputs->pdata[i], expected->pdata[i], 1e-4, 1e-5, text);
    }
}

static void test_case(const TestBackend *backend, const void *data)
{
    compare(backend, ((const Case *)data)->model);
}

static int pick(int min, int max)
{
    return g_test_rand_int_range(min, max + 1);
}

static void test_random_windows(const TestBackend *backend, const void *data)
{
    for (int i = 0; i < 150; i++) {
        int groups = pick(1, 3), inputs = pick(1, 4);
        int rows = pick(1, 4), columns = pick(1, 4), dy = pick(1, 3), dx = pick(1, 3);
        g_autofree char *window = g_strdup_printf(
            "kernel_shape=[%d,%d] dilations=[%d,%d] strides=[%d,%d] pads=[%d,%d,%d,%d]", rows,
            columns, dy, dx, pick(1, 4), pick(1, 4), pick(0, 4), pick(0, 4), pick(0, 4),
            pick(0, 4));
        g_autofree char *text = g_strdup_printf(
            "opset 19; in x [%d,%d,%d,%d]; in w [%d,%d,%d,%d]; c = Conv x w group=%d %s;"
            "m = MaxPool x ceil_mode=%d %s; a = AveragePool x ceil_mode=%d count_include_pad=%d %s;"
            "out c; out m; out a",
            pick(1, 2), groups * inputs, (rows - 1) * dy + pick(1, 9),
            (columns - 1) * dx + pick(1, 30), groups * pick(1, 10), inputs, rows, columns, groups,
            window, pick(0, 1), window, pick(0, 1), pick(0, 1), window);

        compare(backend, text);
    }
}

static void add_cases(const char *group, const Case *cases, gsize count)
{
    for (gsize i = 0; i < count; i++)
        test_add_for_backends(group, cases[i].name, FALSE, test_case, &cases[i]);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    add_cases("tiny", tiny_cases, G_N_ELEMENTS(tiny_cases));
    add_cases("tiny", wide_cases, G_N_ELEMENTS(wide_cases));
    add_cases("large", large_cases, G_N_ELEMENTS(large_cases));
    test_add_for_backends("random", "windows", FALSE, test_random_windows, NULL);
    return g_test_run();
}
