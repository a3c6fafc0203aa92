/* What ONNX's own cases leave out: answers worked out by hand, wrong attributes and shapes, the
 * arithmetic of shapes, and the rules that rewrite a graph. */
#include "base/error.h"
#include "nn-support.h"

typedef struct {
    const char *model, *expected;
} Case;

/* ---- Answers ---- */

/* A model of one input, which counts 1, 2, 3 and so on, and its first output, flattened. */
static const Case answers[] = {
    { "in x [3]; ints p [5,4]; y = Pad x p mode=reflect; out y", "2 1 2 3 2 1 2 3 2 1 2 3" },
    { "in x [4]; ints p [-1,2]; y = Pad x p mode=wrap; out y", "2 3 4 2 3" },
    { "in x [2]; ints p [3,-4]; floats v [7]; y = Pad x p v; out y", "7" },
    { "opset 18; in x [2,2]; ints p [1,0]; ints a [-1]; y = Pad x p - a mode=edge; out y",
      "1 1 2 3 3 4" },
    { "in x [5]; ints s [9223372036854775807]; ints e [-9223372036854775808]; ints t [-2];"
      "y = Slice x s e - t; out y",
      "5 3 1" },
    { "in x [5]; ints s [1]; ints e [9]; ints t [9223372036854775807]; y = Slice x s e - t; out y",
      "2" },
    { "opset 18; in x [7]; a,b,y = Split x num_outputs=3; out y", "7" },
    { "opset 7; in x [2]; y = Upsample x scales=[2.0] mode=linear; out y", "1 1.5 2 2" },
    { "opset 6; in x [1,1,1,2]; y = Upsample x height_scale=1.0 width_scale=2.0; out y",
      "1 1 2 2" },
    { "in x [3]; floats s [1.9]; y = Resize x - s mode=linear "
      "coordinate_transformation_mode=align_corners; out y",
      "1 1.5 2 2.5 3" },
    { "in x [7]; floats s [0.5]; y = Resize x - s mode=linear "
      "coordinate_transformation_mode=align_corners; out y",
      "1 4 7" },
    { "opset 22; in x [2]; y = Relu x; out y", "1 2" },
    { "in x [2]; y = Add n r; n = Neg r; r = Add x x; z = Sub y r; out z", "-2 -4" },
    { "opset 10; in x [5]; floats s [0.6]; y = Resize x s; out y", "1 3 5" },
    { "in x [6]; floats s [0.33333334]; y = Resize x - s nearest_mode=floor "
      "coordinate_transformation_mode=asymmetric; out y",
      "1 4" },
    { "opset 18; in x [6]; floats s [0.5]; y = Resize x - s mode=linear antialias=1; out y",
      "1.625 3.5 5.375" },
    { "opset 18; in x [2,4]; ints s [1,9]; y = Resize x - - s keep_aspect_ratio_policy=not_larger; "
      "out y",
      "1 3" },
    { "opset 19; in x [1,3]; floats s [1.5]; y = Resize x - s axes=[1] mode=linear "
      "coordinate_transformation_mode=half_pixel_symmetric; out y",
      "1 1.6666667 2.3333333 3" },
    { "in x [3]; floats r [0.5,1.5]; ints s [3]; y = Resize x r - s extrapolation_value=9.0 "
      "coordinate_transformation_mode=tf_crop_and_resize; out y",
      "2 3 9" },
    { "in x [1,2,2]; floats w [1,10,100,1000] [2,1,2]; y = ConvTranspose x w group=2; out y",
      "1 12 20 300 3400 4000" },
    { "in x [1,1,2]; floats w [1,10,100] [1,1,3]; y = ConvTranspose x w strides=[2] "
      "auto_pad=SAME_LOWER; out y",
      "10 102 20 200" },
    { "in x [3]; floats k [-1.9,0.25,1e30]; m = Mul x k; i = Cast m to=7; y = Cast i to=1; out y",
      "-1 0 9223372036854775807" },
    { "in x [4]; ints k [3] []; ints low [-1] []; i = Cast x to=6; d = Sub i k; c = Clip d low;"
      "n = Neg d; a = Abs d; m = Max c n a; p = Pow m k; y = Cast p to=1; out y",
      "8 1 0 1" },
    /* A narrow integer wraps around, but a float that is cast to one stops at its end. */
    { "in x [3]; ints k [2147483647]; i = Cast x to=7; s = Add i k; n = Cast s to=6; y = Cast n "
      "to=1; out y",
      "-2147483648 -2147483647 -2147483646" },
    { "in x [3]; ints k [65536]; n = Cast k to=6; i = Cast x to=6; m = Mul n n; s = Add m i; y = "
      "Cast s to=1; out y",
      "1 2 3" },
    { "in x [3]; floats k [-1.5,3.9,99]; m = Mul x k; i = Cast m to=2; y = Cast i to=1; out y",
      "0 7 255" },
    { "in x [4]; floats k [0,-0.25,nan,-0.0]; m = Mul x k; b = Cast m to=9; i = Cast b to=6; y = "
      "Cast i to=1; out y",
      "0 1 1 0" },
    { "in x [3]; floats k [nan,2,4]; b = LessOrEqual x k; n = Not b; y = Cast n to=1; out y",
      "1 0 0" },
    /* Integers that a float cannot tell apart. */
    { "in x [3]; ints k [1099511627776]; ints e [1099511627778]; i = Cast x to=7; s = Add i k; b = "
      "Equal s e; y = Cast b to=1; out y",
      "0 1 0" },
    { "in x [4]; ints a [-9223372036854775808,-7,7,5]; ints k [-1,1,-1,0]; i = Cast x to=7; b = "
      "Mul i k; m = Mod a b; y = Cast m to=1; out y",
      "0 1 -2 0" },
    { "in x [2,2]; floats k [1000]; m = Mul x k; y = ReduceLogSumExp m axes=[0] keepdims=0; out y",
      "3000 4000" },
    { "in x [3]; ints s [3,1]; floats u [7,8,9]; i = Cast x to=7; r = Reshape i s; y = ScatterND x "
      "r u; out y",
      "1 7 8" },
    { "in x [3]; i = Cast x to=7; y = GatherElements x i; out y", "2 3 0" },
    { "in x [1,1,3]; floats g [nan,inf,-3e38,0.5] [1,4,1]; y = GridSample x g align_corners=1; out "
      "y",
      "0 0 0 2.5" },
    { "in x [1,1,3]; floats g [inf,-3e38,4002] [1,3,1]; b = GridSample x g padding_mode=border;"
      "r = GridSample x g padding_mode=reflection align_corners=1; y = Concat b r axis=2; out y",
      "3 1 3 1 1 2" },
    { "in x [3]; floats h [0.5]; i = Cast x to=7; s = Mul i i; p = Pow s h; y = Cast p to=1; out y",
      "1 2 3" },
    { "in x [2,2]; i = Cast x to=7; m = ReduceMean i axes=[1]; y = Cast m to=1; out y", "1 3" },
    { "in x [3]; floats two [2] []; floats half [0.5] []; p = Pow x two; q = Pow x half; y = Add p "
      "q; out y",
      "2 5.4142136 10.7320508" },
    { "in x [3]; floats low [3] []; floats high [2] []; y = Clip x low high; out y", "2 2 2" },
    { "in x [2]; floats k [-200,44.3]; m = Mul x k; e = Exp m; y = Sqrt e; out y", "0 1.7348e19" },
    /* A flat plane, far from zero, leaves exactly the shift. */
    { "in x [1,1,3]; floats k [1e6]; floats s [1]; floats b [0.3]; m = Max x k;"
      "y = InstanceNormalization m s b; out y",
      "0.3 0.3 0.3" },
};

static GPtrArray *counting_input(KlShape shape)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);
    KlTensor *input = kl_tensor_new(NULL, KL_TENSOR_FLOAT, shape, NULL);

    for (int i = 0, count = kl_shape_elements(shape); i < count; i++)
        ((float *)input->data)[i] = (float)(i + 1);
    g_ptr_array_add(inputs, input);
    return inputs;
}

static void test_answers(const TestBackend *backend, const void *data)
{
    for (gsize i = 0; i < G_N_ELEMENTS(answers); i++) {
        g_autoptr(KlModel) model = test_model(answers[i].model);
        g_autoptr(GPtrArray) inputs = counting_input(kl_model_input(model, 0)->shape);
        g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);
        g_auto(GStrv) numbers = g_strsplit(answers[i].expected, " ", -1);
        KlShape flat = KL_SHAPE(g_strv_length(numbers));
        g_autoptr(KlTensor) expected = kl_tensor_new(NULL, KL_TENSOR_FLOAT, flat, NULL);
        g_autoptr(KlTensor) actual = kl_tensor_reshape(outputs->pdata[0], flat, NULL);

        if (!actual)
            g_error("%s: the result has another size", answers[i].model);
        for (int j = 0; numbers[j]; j++)
            ((float *)expected->data)[j] = (float)g_ascii_strtod(numbers[j], NULL);
        test_assert_tensor(actual, expected, 1e-6, 1e-4, answers[i].model);
    }
}

/* One float that took each term in turn would be off in the second or third digit. */
static void test_long_sums(const TestBackend *backend, const void *data)
{
    const int count = 3000000;
    const double mean = (count + 1) / 2.0;
    g_autoptr(KlModel) model =
        test_model("in x [1,1,?]; floats one [1]; ints pairs [-1,2]; m = ReduceMean x keepdims=0;"
                   "r = Reshape x pairs; c = ReduceMean r axes=[0];"
                   "n = InstanceNormalization x one one; out m; out c; out n");
    g_autoptr(GPtrArray) inputs = counting_input(KL_SHAPE(1, 1, count));
    g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);
    const float *whole = ((KlTensor *)outputs->pdata[0])->data;
    const float *columns = ((KlTensor *)outputs->pdata[1])->data;
    const float *normalised = ((KlTensor *)outputs->pdata[2])->data;

    g_assert_cmpfloat_with_epsilon(whole[0], mean, mean * 1e-6);
    g_assert_cmpfloat_with_epsilon(columns[1], mean + 0.5, mean * 1e-6);
    /* Evenly spread values end at the root of 3 standard deviations. */
    g_assert_cmpfloat_with_epsilon(normalised[count - 1], 1 + 1.7320508, 1e-5);
}

/* ---- Refusals ---- */

static const Case refusals[] = {
    { "in x [2]; y = Pad x; out y", "“pads”" },
    { "in x [2]; ints p [1]; y = Pad x p; out y", "“pads”" },
    { "in x [2]; ints p [-9223372036854775808,0]; y = Pad x p; out y", "“pads”" },
    { "in x [2]; ints p [-2,-1]; y = Pad x p; out y", "negative" },
    { "in x [2]; ints p [-2,1]; y = Pad x p mode=edge; out y", "do not fit" },
    { "in x [2]; ints p [1,1]; y = Pad x p x; out y", "do not fit" },
    { "in x [2]; ints p [1,1]; y = Pad x p mode=mirror; out y", "“mode”" },
    { "in x [2]; ints s [0]; y = Slice x s s s s; out y", "“steps”" },
    { "in x [2]; ints s [0,0]; y = Slice x s s; out y", "“starts”" },
    { "in x [2,2]; ints s [0,0]; y = Slice x s s s; out y", "named twice" },
    { "in x [2]; ints s [0]; y = Slice x s; out y", "“ends”" },
    { "in x [3]; y,z = Split x; out y", "do not fit" },
    { "in x [3]; ints s [4,-1]; y,z = Split x s; out y", "“split”" },
    { "in x [3]; ints s [1,1]; y,z = Split x s; out y", "“split”" },
    { "opset 18; in x [4]; y,z = Split x num_outputs=4; out y", "“num_outputs”" },
    { "in x [2]; y = Resize x; out y", "“scales”" },
    { "in x [2]; floats s [nan]; y = Resize x - s; out y", "“scales”" },
    { "in x [2]; floats s [-1]; y = Resize x - s; out y", "“scales”" },
    { "in x [2]; floats s [2]; ints n [4]; y = Resize x - s n; out y", "“scales”" },
    { "in x [0]; ints n [4]; y = Resize x - - n; out y", "“sizes”" },
    { "in x [2]; floats s [2]; y = Resize x - s mode=area; out y", "“mode”" },
    { "in x [2]; floats s [2]; floats r [0,inf]; y = Resize x r s "
      "coordinate_transformation_mode=tf_crop_and_resize; out y",
      "“roi”" },
    { "in x [1,3,2,2]; y = DepthToSpace x blocksize=2; out y", "do not fit" },
    { "in x [1,4,2,2]; y = DepthToSpace x blocksize=4294967298; out y", "“blocksize”" },
    { "in x [1,1,2,3]; y = SpaceToDepth x blocksize=2; out y", "do not fit" },
    { "in x [2]; ints s [3]; y = Expand x s; out y", "do not broadcast" },
    { "ints s [-1]; y = ConstantOfShape s; out y", "negative" },
    { "in x [2]; y = Cast x to=14; out y", "complex64" },
    { "ints a [1] []; ints z [0] []; y = Range z a z; out64 y", "never reaches" },
    { "ints a [1,2]; y = Range a a a; out64 y", "do not fit" },
    { "in x [2]; ints r [-1]; y = Tile x r; out y", "“repeats”" },
    { "in x [2]; ints r [1,1]; y = Tile x r; out y", "“repeats”" },
    { "in x [2]; in:9 b [3]; y = Where b x x; out y", "do not broadcast" },
    { "in x [2,0]; y = ArgMax x axis=1; out64 y", "do not fit" },
    { "in x [2]; ints i [0,2] [2,1]; y = ScatterND x i x; out y", "index 2" },
    { "in x [2]; ints i [0] [1,1]; y = ScatterND x i x; out y", "do not fit" },
    { "in x [2]; ints i [0,0]; y = GatherND x i; out y", "do not fit" },
    { "in x [2]; ints i [0]; y = GatherND x i batch_dims=1; out y", "“batch_dims”" },
    { "in x [2,1]; ints i [0,0] [1,2]; y = GatherElements x i; out y", "do not fit" },
    { "in x [1,1,2,2]; in g [1,2,2,3]; y = GridSample x g; out y", "do not fit" },
    { "in x [1,1,0,2]; in g [1,2,2,2]; y = GridSample x g; out y", "do not fit" },
    { "in t [1,3,4]; ints s [1,1,2,2]; y = AffineGrid t s; out y", "do not fit" },
    { "in t [1,1,2]; ints s [1,1,2]; y = AffineGrid t s; out y", "“size”" },
    { "in t [1,2,3]; ints s [1,1,-2,2]; y = AffineGrid t s; out y", "negative" },
    { "in x [1,1,2,2]; y = GridSample x x mode=area; out y", "“mode”" },
    { "in x [2,2,2]; in w [2,2]; y = Gemm x w; out y", "do not fit" },
    { "in x [2]; y = Cast x; out y", "“to”" },
    { "in64 x [2]; y = Clip x max=1.0; out64 y", "“max”" },
    { "in x [2]; y = Clip x x; out y", "do not fit" },
    { "in x [2]; in s [3,2]; y = PRelu x s; out y", "do not fit" },
    { "in x [2]; y = Max x - x; out y", "Input 2 is missing" },
    { "in x [2]; y = ReduceMean x axes=[1]; out y", "no axis 1" },
    { "in x [1,2,3]; in s [3]; y = InstanceNormalization x s s; out y", "do not fit" },
    { "in x [1,2,3]; y = InstanceStatistics x; out y", "not supported" },
    { "in x [1,2,3]; in w [3,1,2]; y = ConvTranspose x w; out y", "do not fit" },
    { "in x [1,1,3]; in w [1,1,2]; y = ConvTranspose x w pads=[3,3]; out y", "do not fit" },
    { "in x [1,1,999]; in w [1,1,2]; y = ConvTranspose x w strides=[16777216]; out y",
      "do not fit" },
    { "in x [1,1,3]; in w [1,1,2]; y = ConvTranspose x w output_padding=[-1]; out y",
      "“output_padding”" },
};

static const char *const too_large[] = {
    "in x [2]; floats s [3e38]; y = Resize x - s; out y",
    "in x [2]; ints n [9223372036854775807]; y = Resize x - - n; out y",
    "in x [2,2]; ints p [0,0,99999,99999]; y = Pad x p; out y",
    "in x [2]; ints s [1073741824,1]; y = Expand x s; out y",
    "in x [2]; ints r [1073741824]; y = Tile x r; out y",
    "ints a [-9223372036854775808]; ints b [1]; y = Range a b b; out64 y",
    "ints s [65536,65536]; y = ConstantOfShape s; out y",
};

static void assert_refused(const char *text, int code, const char *words)
{
    g_autoptr(GBytes) bytes = test_onnx(text);
    g_autoptr(GError) error = NULL;

    if (kl_model_new(bytes, NULL, &error))
        g_error("%s was accepted", text);
    test_assert_refused(&error, code, words);
}

static void test_refusals(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++)
        assert_refused(refusals[i].model, KL_ERROR_FILE, refusals[i].expected);
    for (gsize i = 0; i < G_N_ELEMENTS(too_large); i++)
        assert_refused(too_large[i], KL_ERROR_TOO_LARGE, "elements");
}

/* ---- Sizes that a model computes ---- */

#define FREE_SIZE                                                                                  \
    "in x [1,2,?,?]; ints two [2]; ints four [4]; ints zero [0]; s = Shape x;"                     \
    "lead = Slice s zero two; size = Slice s two four; real = Cast size to=1;"

/* Each for an input of 7 by 10. A plan is refused if it would need the result of a run. */
static const Case computed_sizes[] = {
    /* PyTorch's interpolate() */
    { FREE_SIZE "floats k [1.5] []; m = Mul real k; f = Floor m; i = Cast f to=7;"
                "all = Concat lead i axis=0; y = Resize x - - all mode=linear; out y",
      "[1, 2, 10, 15]" },
    /* tf2onnx, whose sizes are int32, and become scales */
    { "opset 10;" FREE_SIZE
      "ints k [23,47]; floats ones [1,1]; n = Cast k to=6; f = Cast n to=1; d = Div f real;"
      "all = Concat ones d axis=0; y = Resize x all; out y",
      "[1, 2, 23, 47]" },
    /* PyTorch's pad(), which lists the last axis first */
    { FREE_SIZE
      "ints twelve [12]; ints pairs [-1,2]; ints last [-1]; ints far [-9223372036854775807];"
      "d = Sub twelve size; w = Gather d last; h = Gather d zero; z = ConstantOfShape four;"
      "zi = Cast z to=7; all = Concat zero w zero h zi axis=0; r = Reshape all pairs;"
      "back = Slice r last far zero last; t = Transpose back; p = Reshape t last;"
      "y = Pad x p mode=reflect; out y",
      "[1, 2, 12, 12]" },
    /* PyTorch's expand(), where -1 keeps a size, after padding to whole windows */
    { FREE_SIZE "ints keep [-1]; ints one [1]; ints wanted [3,-1]; e = Equal wanted keep; n = "
                "Where e one wanted;"
                "m = Mod size four; d = Sub four m; r = Mod d four; p = Concat zero zero zero zero "
                "zero zero r axis=0;"
                "q = Pad x p; all = Concat n one one axis=0; y = Expand q all; out y",
      "[3, 2, 8, 12]" },
    { FREE_SIZE "n = ReduceMax size; r = Range zero n four; y = Gather x r axis=3; out y",
      "[1, 2, 7, 3]" },
    { FREE_SIZE
      "h,w = Split size; n = Mul h w; all = Concat lead n axis=0; y = Reshape x all; out y",
      "[1, 2, 70]" },
};

static void test_computed_sizes(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(computed_sizes); i++) {
        g_autoptr(KlModel) model = test_model(computed_sizes[i].model);
        g_autoptr(GPtrArray) inputs = counting_input(KL_SHAPE(1, 2, 7, 10));
        g_autoptr(GPtrArray) outputs = test_infer(model, test_reference(), inputs);
        g_autofree char *shape = kl_shape_to_string(((KlTensor *)outputs->pdata[0])->shape);

        g_assert_false(kl_model_input(model, 0)->carries_shape);
        g_assert_cmpstr(shape, ==, computed_sizes[i].expected);
    }
}

/* A table that is too large to keep from planning is computed in each run. */
static void test_large_table(const TestBackend *backend, const void *data)
{
    const int side = 600;
    g_autoptr(KlModel) model =
        test_model("in x [?]; ints zero [0]; ints one [1]; s = Shape x; r = Range zero s one;"
                   "c = Unsqueeze r one; b = Less r c; m = Cast b to=1; y = MatMul m x; out y");
    g_autoptr(GPtrArray) inputs = counting_input(KL_SHAPE(side));
    g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);
    g_autoptr(KlPlan) plan =
        kl_plan_new(model, test_device(backend), &(KlPlanInput){ KL_SHAPE(side) }, NULL, NULL);

    g_assert_cmpint(kl_plan_n_steps(plan), ==, 2);
    for (int i = 0; i < side; i++)
        g_assert_cmpfloat(((float *)((KlTensor *)outputs->pdata[0])->data)[i], ==,
                          i * (i + 1) / 2.0);
}

/* ---- Rewriting ---- */

#define CONV "in x [1,2,5,6]; random w [3,2,3,3]; random b [3];"
#define RELU6                                                                                      \
    "floats three [3] [1,1,1,1];floats six [6] [];floats low [0] [];" CONV                         \
    "c = Conv x w b; a = Add c three; r = Clip a low six;"

/* A model whose output is y, and the operators that are left of it. */
static const Case rewrites[] = {
    { CONV "c = Conv x w b; y = LeakyRelu c alpha=0.3", "Conv+LeakyRelu" },
    { CONV "h = Cast w to=10; v = Cast h to=1; c = Conv x v b; d = Cast c to=11; y = Relu d",
      "Conv+Relu" },
    { CONV "floats k [0.1,-2,3] [3,1,1];c = Conv x w; y = PRelu c k", "Conv+PRelu" },
    { CONV "floats k [0.1,-2,3,4] [4];c = Conv x w; y = PRelu c k", "Conv PRelu" },
    { CONV "floats k [0.1,-2,3] [3,1,1];c = Conv x w b; m = Mul k c; d = Div m k; s = Sub k d; y = "
           "Sub s k",
      "Conv" },
    { CONV "floats k [1e-9] [];c = Conv x w b; y = Div k c", "Conv Div" },
    { CONV "floats k [2] [1,1,1,1,1];c = Conv x w b; y = Mul c k", "Conv Mul" },
    { "in x [1,2,5,6]; random w [2,3,2,2];floats k [0.1,-2,3] [1,3,1,1];"
      "c = ConvTranspose x w strides=[2,2]; m = Mul c k; a = Add m k; y = PRelu a k",
      "ConvTranspose+PRelu" },
    { RELU6 "floats sixth [0.16666667] [];m = Mul sixth r; y = Mul c m", "Conv+HardSwish" },
    { RELU6 "m = Mul r c; y = Div m six", "Conv+HardSwish" },
    { RELU6 "y = Div r six", "Conv+HardSigmoid" },
    { RELU6 "y = Div r three", "Conv+Clip Div" },
    { "in x [9]; h = HardSigmoid x alpha=0.7 beta=0.4; y = Mul h x", "HardSwish" },
    { "in x [9];floats low [-0.2] [];floats high [0.3] [1];a = Add x x; m = Max a low; y = Min "
      "high m",
      "Add+Clip" },
    { "in x [9];floats two [2] [];floats half [0.5] [];p = Pow x two; y = Pow p half", "Mul Sqrt" },
    { "in x [9];floats two [2] [1,1];y = Pow x two", "Pow" },
    { CONV "floats v [0] [];ints p [0,0,1,0,0,0,2,3]; q = Pad x p v; y = Conv q w pads=[1,1,0,0]",
      "Conv" },
    { CONV "floats v [1] [];ints p [0,0,1,0,0,0,2,3]; q = Pad x p v; y = Conv q w", "Pad Conv" },
    { CONV "ints p [0,0,1,1,0,0,1,1]; q = Pad x p mode=edge; y = Conv q w", "Pad Conv" },
    { "in x [2,3,7]; random s [3]; n = InstanceNormalization x s s; y = Relu n",
      "InstanceStatistics InstanceNormalization+Relu" },
};

/* The same model with an Expand after each node, which changes nothing, and no rule looks through.
 */
static KlModel *plain_model(const char *text)
{
    g_autofree char *whole = test_keep_apart(text);

    return test_model(whole);
}

static void test_rewrites(const TestBackend *backend, const void *data)
{
    for (gsize i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autofree char *text = g_strconcat(rewrites[i].model, "; out y", NULL);
        g_autoptr(KlModel) model = test_model(text);
        g_autoptr(KlModel) plain = plain_model(text);
        g_autofree char *operators = test_describe_model(model);
        g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);
        g_autoptr(GPtrArray) expected = test_infer(plain, test_reference(), inputs);
        g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);

        g_assert_cmpstr(operators, ==, rewrites[i].expected);
        test_assert_tensor(outputs->pdata[0], expected->pdata[0], 1e-4, 1e-5, text);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/operators/refusals", test_refusals);
    g_test_add_func("/operators/computed-sizes", test_computed_sizes);
    test_add_for_backends("tiny", "answers", TRUE, test_answers, NULL);
    test_add_for_backends("tiny", "rewrites", TRUE, test_rewrites, NULL);
    test_add_for_backends("large", "sums", TRUE, test_long_sums, NULL);
    test_add_for_backends("large", "table", TRUE, test_large_table, NULL);
    return g_test_run();
}
