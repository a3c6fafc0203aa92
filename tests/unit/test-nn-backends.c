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
    { "functions", "opset 14; in x [3,37]; in low []; in high [1]; floats k [30]; m = Mul x k;"
                   "a = Abs m; b = Sqrt a; c = Exp m; d = Floor m; e = Neg m; f = LeakyRelu m; g = "
                   "HardSigmoid m;"
                   "h = HardSwish m; i = Clip x low high; j = Sigmoid m; l = Tanh x;"
                   "out b; out c; out d; out e; out f; out g; out h; out i; out j; out l" },
    { "pairs",
      "in x [2,5,3]; in k [3]; in c [5,1]; in64 n [3]; a = Min x k c; b = Max k c; p = PRelu x c;"
      "e = Exp x; q = Pow e k; r = Pow e n; i = Pow n n; out a; out b; out p; out q; out r; out64 "
      "i" },
    { "gamma", "in x [2,99]; floats k [300]; floats g [2.2]; floats odd [3]; m = Mul x k; r = Relu "
               "m; y = Pow r g; z = Pow m odd; out y; out z" },
    { "casts", "in x [9]; in64 n [9]; floats k [99]; m = Mul x k; i = Cast m to=7; f = Cast n "
               "to=1; out64 i; out f" },
    { "logic", "in x [2,5,3]; in k [5,1]; in:9 b [2,1,3]; in:6 n [3]; in:6 m [5,1]; l = Less x k; "
               "g = GreaterOrEqual n m;"
               "a = And l b; o = Or g b; e = Xor a o; y = Where e k x; i = Where b n m; r = Mod x "
               "k; f = Mod n m fmod=1; p = Mul i m;"
               "out:9 e; out y; out:6 i; out r; out:6 f; out:6 p" },
    { "extremes",
      "in x [3,5,2,7]; in64 n [3,4,5]; in:9 b [9,2]; in long [4500,2]; a = ReduceMax x axes=[1,3]; "
      "c = ReduceMin x axes=[0,2];"
      "d = ReduceProd x axes=[1]; e = ReduceMax long axes=[0]; f = ReduceMin long; g = ReduceMin n "
      "axes=[1]; h = ReduceMax b axes=[1];"
      "i = ArgMax x axis=1; j = ArgMin n axis=2 select_last_index=1; k = ArgMax x axis=3;"
      "out a; out c; out d; out e; out f; out64 g; out:9 h; out64 i; out64 j; out64 k" },
    { "scatters", "in x [4,3,5]; in64 n [4,3,5]; in64 i [9,2]; in u [9,5]; in64 j [3,7,4]; in v "
                  "[3,7,4]; ints r [2,1,3]; ints axis [1];"
                  "a = ScatterND x i u reduction=add; b = ScatterElements n j j axis=1 "
                  "reduction=min; c = ScatterElements x j v axis=1 reduction=mean;"
                  "d = GatherND n i; e = GatherElements x j axis=1; t = Tile x r; s = CumSum x "
                  "axis exclusive=1 reverse=1; w = CumSum n axis;"
                  "out a; out64 b; out c; out64 d; out e; out t; out s; out64 w" },
    { "grids", "in x [2,3,5,4]; in p [2,3,6,2]; in cube [1,2,3,1,4]; in q [1,2,3,2,3]; floats k "
               "[2.5]; g = Mul p k; h = Mul q k;"
               "a = GridSample x g; b = GridSample x g mode=cubic padding_mode=reflection; c = "
               "GridSample x g mode=nearest padding_mode=border align_corners=1;"
               "d = GridSample cube h mode=cubic padding_mode=reflection align_corners=1; out a; "
               "out b; out c; out d" },
    { "gemm-stacks",
      "opset 29; in x [2,3,7,5]; random w [7,11]; random c [5,1]; in d [3,1,11]; in v [7];"
      "y = Gemm x w c transA=1; z = Gemm x w d transA=1 beta=0.5; u = Gemm v w; out y; out z; out "
      "u" },
    { "blocks",
      "in x [2,36,3,6]; a = DepthToSpace x blocksize=2 mode=CRD; b = DepthToSpace x blocksize=3;"
      "c = SpaceToDepth x blocksize=3; out a; out b; out c" },
    { "slices", "in x [3,5,21]; in64 n [4,1]; ints s [-1,1]; ints e [0,99]; ints axes [1,2]; ints "
                "t [-2,2]; ints parts [1,0,20];"
                "ints shape [2,4,3]; a = Slice x s e axes t; b,c,d = Split x parts axis=2; i = "
                "Expand n shape;"
                "out a; out b; out c; out d; out64 i" },
    { "pads", "in x [2,3,4,3]; in v []; in64 n [3]; in64 k []; ints p [0,1,5,0,1,-1,2,0]; ints q "
              "[0,0,-1,4,0,0,2,1]; ints ends [2,1];"
              "a = Pad x p v; b = Pad x p mode=reflect; c = Pad x q mode=edge; d = Pad x q "
              "mode=wrap; i = Pad n ends k;"
              "out a; out b; out c; out d; out64 i" },
    { "reductions", "in x [3,5,2,7]; in64 n [3,4]; in long [4500,2]; in none [2,0]; ints inner "
                    "[1]; a = ReduceMean x axes=[1,3]; b = ReduceMean x axes=[0,2] keepdims=0;"
                    "c = ReduceSum x; i = ReduceSum n inner; d = ReduceMean long axes=[0]; e = "
                    "ReduceMean long; f = ReduceSum none inner;"
                    "out a; out b; out c; out64 i; out d; out e; out f" },
    { "instance-norm", "in x [2,3,5,9]; in s [3]; in b [3]; n = InstanceNormalization x s b; y = "
                       "LeakyRelu n; out y" },
    { "resizes", "opset 19; in x [2,3,5,4]; floats up [1,1,2,1.7]; floats inner [1,2,0.5,1]; ints "
                 "all [3,2,3,2]; floats roi [0,0,-0.2,0.1,1,1,0.9,1.3];"
                 "a = Resize x - up; b = Resize x - inner mode=cubic exclude_outside=1; c = Resize "
                 "x - - all mode=linear antialias=1;"
                 "d = Resize x roi up mode=linear extrapolation_value=5.0 "
                 "coordinate_transformation_mode=tf_crop_and_resize; out a; out b; out c; out d" },
    { "conv-transpose", "in x [2,4,5,3]; random w [4,9,3,4]; random b [18]; in v [4,3,2,2]; in "
                        "cube [1,2,2,3,2]; random u [2,2,2,1,3];"
                        "c = ConvTranspose x w b group=2 strides=[2,3] pads=[1,2,0,1] "
                        "dilations=[2,1] output_padding=[1,0]; y = Relu c;"
                        "z = ConvTranspose x v strides=[2,2]; t = ConvTranspose cube u "
                        "strides=[3,2,2] dilations=[1,1,2]; out y; out z; out t" },
};

/* Large enough for threads, bands and each of the OpenCL kernels. */
static const Case large_cases[] = {
    { "conv-16", "in x [3,3,113,101]; random w [32,3,3,3]; random b [32];"
                 "c = Conv x w b pads=[1,1,1,1]; y = Relu c; out y" },
    { "conv-groups", "in x [2,6,150,161]; random w [21,2,3,3];"
                     "y = Conv x w group=3 pads=[1,1,1,1]; out y" },
    { "conv-patches", "in x [1,40,13,503]; random w [5,40,3,3];"
                      "y = Conv x w pads=[1,1,1,1]; z = Conv x w strides=[2,2] pads=[0,2,1,0];"
                      "out y; out z" },
    { "conv-bands", "in x [1,40,61,150]; random w [5,40,3,3];"
                    "y = Conv x w strides=[2,3] pads=[3,1,0,2]; out y" },
    { "gemm", "in x [203,257]; random w [101,257]; random c [101];"
              "g = Gemm x w c transB=1; y = Relu g; out y" },
    { "elements", "in x [5,7,131,127]; in k [7,1,127]; m = Mul x k; r = Relu m;"
                  "y = MaxPool r kernel_shape=[2,2] strides=[2,2]; out y" },
    { "choices", "in x [2,9,171,190]; in k [9,1,190]; in g [2,150,77,2]; l = Less x k; w = Where l "
                 "k x; a = ArgMax x axis=1;"
                 "m = ReduceMax w axes=[2,3]; c = ReduceMin w axes=[1]; s = GridSample w g; out64 "
                 "a; out m; out c; out s" },
    { "classes", "in x [2,5,30,41]; floats k [99]; m = Mul x k; y = Softmax m axis=1; out y" },
    { "copies", "in x [1,12,150,301]; random k [12]; ints p [0,0,4,4,0,0,4,4]; d = DepthToSpace x "
                "blocksize=2 mode=CRD; t = Transpose x perm=[0,2,3,1];"
                "m = Mul t k; c = Concat t m axis=3; u = Transpose c perm=[0,3,1,2]; j = Concat x "
                "u axis=1; y = Pad j p mode=reflect; out d; out y" },
    { "enlarging", "in x [1,9,70,131]; random w [9,10,4,4]; random s [9]; floats k [1,1,2,2]; n = "
                   "InstanceNormalization x s s;"
                   "r = Resize n - k mode=linear; m = ReduceMean r axes=[1]; y = ConvTranspose x w "
                   "strides=[2,2] pads=[1,1,1,1]; out r; out m; out y" },
};

/* The kernels that compute four places need many work-items, so these have little else. */
static const Case wide_cases[] = {
    { "conv-8x4", "in x [1,1,65539]; random w [1,1,2]; y = Conv x w pads=[1,0]; out y" },
    { "conv-16x4", "in x [1,1,32771]; random w [9,1,1]; y = Conv x w; out y" },
};

static void assert_near(const KlTensor *actual, const KlTensor *expected, const char *context)
{
    test_assert_tensor(actual, expected, 1e-4, 1e-5, context);
}

static void compare(const TestBackend *backend, const char *text)
{
    test_against_reference(backend, text, assert_near);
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

static void test_random_transposed(const TestBackend *backend, const void *data)
{
    for (int i = 0; i < 60; i++) {
        int groups = pick(1, 2), inputs = groups * pick(1, 3);
        g_autofree char *text = g_strdup_printf(
            "in x [%d,%d,%d,%d]; in w [%d,%d,%d,%d]; y = ConvTranspose x w group=%d "
            "dilations=[%d,%d] "
            "strides=[%d,%d] pads=[%d,%d,%d,%d] output_padding=[%d,%d]; out y",
            pick(1, 2), inputs, pick(5, 9), pick(5, 30), inputs, pick(1, 10), pick(1, 4),
            pick(1, 4), groups, pick(1, 3), pick(1, 3), pick(1, 4), pick(1, 4), pick(0, 2),
            pick(0, 2), pick(0, 2), pick(0, 2), pick(0, 1), pick(0, 1));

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
    test_add_for_backends("random", "transposed", FALSE, test_random_transposed, NULL);
    return g_test_run();
}
