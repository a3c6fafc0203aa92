/* The cpu backend's several ways to convolve, against the reference. */
#include "nn-support.h"

#include <math.h>

static int pick(int min, int max)
{
    return g_test_rand_int_range(min, max + 1);
}

/* The rounding errors of a sum go with the largest value, and not with its own. */
static void assert_near(const KlTensor *actual, const KlTensor *expected, const char *context)
{
    double most = 1;

    for (int i = 0; i < kl_shape_elements(expected->shape); i++)
        most = MAX(most, fabsf(((const float *)expected->data)[i]));
    test_assert_tensor(actual, expected, 1e-4 * most, 0, context);
}

static void compare(const TestBackend *backend, const void *text)
{
    test_against_reference(backend, text, assert_near);
}

/* Every other pair has whole vectors of channels between them, so that tensor is blocked. */
static void test_random_pairs(const TestBackend *backend, const void *data)
{
    static const char *const activations[] = {
        "Identity c", "Relu c", "LeakyRelu c", "PRelu c s", "Clip c low high", "HardSwish c",
    };

    for (int i = 0; i < 24; i++) {
        int inputs = pick(1, 19), middle = i % 2 ? 16 * pick(1, 2) : pick(6, 40);
        g_autofree char *text = g_strdup_printf(
            "opset 14; in x [%d,%d,%d,%d]; random w [%d,%d,3,3]; random b [%d]; random s [%d,1,1];"
            "floats low [-1] []; floats high [2] []; in v [%d,%d,3,3];"
            "c = Conv x w b pads=[%d,%d,%d,%d]; a = %s; y = Conv a v pads=[%d,%d,%d,%d]; out y",
            pick(1, 2), inputs, pick(5, 11), pick(5, 23), middle, inputs, middle, middle,
            pick(6, 20), middle, pick(0, 2), pick(0, 5), pick(0, 2), pick(0, 5),
            activations[i / 2 % G_N_ELEMENTS(activations)], pick(0, 2), pick(0, 2), pick(0, 2),
            pick(0, 2));

        compare(backend, text);
    }
}

static const struct {
    const char *name, *model;
} cases[] = {
    { "wide", "in x [1,2,14,171]; random w [16,2,3,3]; random v [16,16,3,3];"
              "a = Conv x w pads=[1,1,1,1]; y = Conv a v pads=[1,1,1,1]; out y" },
    { "many-channels", "in x [3,50,7,7]; random w [70,50,3,3]; y = Conv x w; out y" },
    { "one-pixel", "in x [5,3,1,1]; random w [16,3,3,3]; random v [9,16,3,3];"
                   "a = Conv x w pads=[1,1,1,1]; y = Conv a v pads=[1,6,7,1]; out y" },
    { "other-readers", "in x [1,3,9,10]; random w [16,3,3,3]; random v [16,16,3,3];"
                       "a = Conv x w pads=[1,1,1,1]; b = Conv a v pads=[1,1,1,1];"
                       "c = Conv b v pads=[1,1,1,1]; y = Add a c; out y; out b" },
    { "weights-from-conv", "in x [8,2,5,5]; in p [1,16,6,6]; random w [16,2,3,3];"
                           "k = Conv x w; y = Conv p k; out y" },
    { "pointwise", "in x [2,6,37,45]; in dot [2,6,1,3]; random w [14,3,1,1]; random b [14];"
                   "c = Conv x w b group=2; y = Tanh c; z = Conv dot w b group=2; out y; out z" },
    { "pointwise-copied", "in x [1,130,25,31]; random w [19,130,1,1]; y = Conv x w; out y" },
    { "depthwise", "in x [1,5,70,67]; random w [5,1,5,5]; c = Conv x w group=5 pads=[2,2,2,2];"
                   "y = Sigmoid c; z = Conv x w group=5 strides=[2,2]; out y; out z" },
    { "few-outputs", "in x [1,5,4,35]; random w [5,1,2,2]; y = ConvTranspose x w strides=[2,2];"
                     "out y" },
    { "enlarging", "in x [1,2,5,37]; floats k [1,1,2,2]; floats odd [1,1,1.5,3.3];"
                   "a = Resize x - k mode=linear; b = Resize x - odd mode=cubic;"
                   "c = Resize x - odd; out a; out b; out c" },
};

#define STACK                                                                                      \
    "random w [16,3,3,3]; random v [16,16,3,3]; random u [7,16,3,3];"                              \
    "a = Conv x w; r = Relu a; b = Conv r v; y = Conv b u; out y"

/* An instance norm would magnify any pattern of rounding errors until it shows. */
static void test_flat_stays_flat(const TestBackend *backend, const void *data)
{
    g_autoptr(KlModel) model = test_model("in x [1,3,19,24];" STACK);
    g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);
    float *pixels = ((KlTensor *)inputs->pdata[0])->data;

    for (int i = 0; i < 3 * 19 * 24; i++)
        pixels[i] = pixels[i - i % (19 * 24)];

    g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);
    const float *result = ((KlTensor *)outputs->pdata[0])->data;

    for (int i = 0; i < 7 * 13 * 18; i++)
        g_assert_cmpfloat(result[i], ==, result[i - i % (13 * 18)]);
}

/* A batch is dealt out to threads and registers in another way than one image is. */
static void test_batch_changes_nothing(const TestBackend *backend, const void *data)
{
    g_autoptr(KlModel) model = test_model("in x [1,3,19,24];" STACK);
    g_autoptr(GPtrArray) many = test_random_inputs(model, 41);
    g_autoptr(GPtrArray) one = test_random_inputs(model, 1);
    KlTensor *last = one->pdata[0];

    memcpy(last->data, (float *)((KlTensor *)many->pdata[0])->data + 40 * 3 * 19 * 24,
           kl_tensor_size_bytes(last));

    g_autoptr(GPtrArray) together = test_infer(model, test_device(backend), many);
    g_autoptr(GPtrArray) alone = test_infer(model, test_device(backend), one);
    gsize size_bytes = kl_tensor_size_bytes(alone->pdata[0]);

    g_assert_cmpmem((guint8 *)((KlTensor *)together->pdata[0])->data + 40 * size_bytes, size_bytes,
                    ((KlTensor *)alone->pdata[0])->data, size_bytes);
}

static KlPlan *run_with_maps(KlModel *model, KlDevice *device, const KlTensor *input)
{
    KlPlan *plan = kl_plan_new(model, device, &(KlPlanInput){ input->shape },
                               &(KlPlanOptions){ .feature_maps = 1 }, NULL);

    g_assert_true(kl_tensor_copy(kl_plan_input(plan, 0), input, NULL));
    g_assert_true(kl_plan_run(plan, NULL));
    return plan;
}

static void test_feature_maps_are_planes(const TestBackend *backend, const void *data)
{
    g_autoptr(KlModel) model = test_model("in x [1,3,9,9];" STACK);
    g_autoptr(KlTensor) input = test_random_tensor(KL_SHAPE(1, 3, 9, 9));
    g_autoptr(KlPlan) expected = run_with_maps(model, test_reference(), input);
    g_autoptr(KlPlan) actual = run_with_maps(model, test_device(backend), input);

    test_assert_tensor(kl_plan_feature_map(actual, 0), kl_plan_feature_map(expected, 0), 1e-4, 0,
                       "the first map");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        test_add_for_cpus("convolutions", cases[i].name, compare, cases[i].model);
    test_add_for_cpus("convolutions", "random-pairs", test_random_pairs, NULL);
    test_add_for_cpus("convolutions", "flat", test_flat_stays_flat, NULL);
    test_add_for_cpus("convolutions", "batch", test_batch_changes_nothing, NULL);
    test_add_for_cpus("convolutions", "feature-maps", test_feature_maps_are_planes, NULL);
    return g_test_run();
}
