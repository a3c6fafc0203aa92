/* What transformers need: norms, Einsum and attention, and the rules that put them together. */
#include "base/error.h"
#include "nn-support.h"

#include <math.h>

typedef struct {
    const char *model, *expected;
} Case;

static void compare(const TestBackend *backend, const char *text, const char *plain_text)
{
    g_autoptr(KlModel) model = test_model(text);
    g_autoptr(KlModel) plain = test_model(plain_text);
    g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);
    g_autoptr(GPtrArray) expected = test_infer(plain, test_reference(), inputs);
    g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);

    for (guint i = 0; i < expected->len; i++)
        test_assert_tensor(outputs->pdata[i], expected->pdata[i], 3e-5, 3e-5, text);
}

/* ---- Functions, against the C library's doubles ---- */

static double gelu(double x)
{
    return x / 2 * erfc(-x / M_SQRT2);
}

static double gelu_tanh(double x)
{
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static double softplus(double x)
{
    return x > 40 ? x : log1p(exp(x));
}

static double mish(double x)
{
    return x * tanh(softplus(x));
}

static void test_functions(const TestBackend *backend, const void *data)
{
    static const struct {
        const char *node;
        double (*function)(double x);
    } functions[] = {
        { "Erf x", erf },   { "Gelu x", gelu },         { "Gelu x approximate=tanh", gelu_tanh },
        { "Log x", log },   { "Sin x", sin },           { "Cos x", cos },
        { "Mish x", mish }, { "Softplus x", softplus },
    };
    float values[1000] = { NAN, 0, 1e-20f, -1e-3f, 90, -90, 3e4f, -3e4f };
    KlShape shape = KL_SHAPE(G_N_ELEMENTS(values));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    for (guint i = 8; i < G_N_ELEMENTS(values); i++)
        values[i] = (float)(i - 500.0) / 50;
    g_ptr_array_add(inputs, kl_tensor_new_from(KL_TENSOR_FLOAT, shape, values, NULL));
    for (guint f = 0; f < G_N_ELEMENTS(functions); f++) {
        g_autofree char *text =
            g_strdup_printf("opset 20; in x [?]; y = %s; out y", functions[f].node);
        g_autoptr(KlModel) model = test_model(text);
        g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);
        g_autoptr(KlTensor) expected = kl_tensor_new(NULL, KL_TENSOR_FLOAT, shape, NULL);

        for (guint i = 0; i < G_N_ELEMENTS(values); i++)
            ((float *)expected->data)[i] = (float)functions[f].function(values[i]);
        test_assert_tensor(outputs->pdata[0], expected, 2e-7, 2e-6, text);
    }
}

/* ---- Operators, against the same written another way ---- */

static const Case equivalents[] = {
#define MATRICES "in a [3,4]; in b [4,5]; in c [5,2]; ints first [0]; ints last [-1];"
    { MATRICES "y = Einsum a b equation=ij,jk", MATRICES "y = MatMul a b" },
    { MATRICES "y = Einsum a equation=bA", MATRICES "y = Transpose a" },
    { MATRICES "y = Einsum c a b equation=kl,ij,jk->li",
      MATRICES "p = MatMul a b; q = MatMul p c; y = Transpose q" },
    { MATRICES "y = Einsum a b equation=ij,jk->k",
      MATRICES "p = MatMul a b; y = ReduceSum p first keepdims=0" },
    { MATRICES "y = Einsum a c equation=ij,kl->",
      MATRICES "p = ReduceSum a keepdims=0; q = ReduceSum c keepdims=0; y = Mul p q" },
    { MATRICES "y = Einsum a a a equation=ij,ij,ij->i",
      MATRICES "p = Mul a a; q = Mul p a; y = ReduceSum q last keepdims=0" },
#define STACKS "in a [2,1,3,4]; in b [5,4,2];"
    { STACKS "y = Einsum a b equation=...ij,...jk->...ik", STACKS "y = MatMul a b" },
    { STACKS "y = Einsum a b equation=...ij,...jk->i...k",
      STACKS "p = MatMul a b; y = Transpose p perm=[2,0,1,3]" },
    { "in a [2,3,3]; y = Einsum a equation=...ii->...i",
      "in a [2,3,3]; ints s [2,9]; ints i [0,4,8]; r = Reshape a s; y = Gather r i axis=1" },
    { "in a [2,2]; y = Einsum a equation=ii",
      "in a [2,2]; floats k [1,0,0,1] [2,2]; m = Mul a k; y = ReduceSum m keepdims=0" },
    { "in a [3,1]; in b [1,4]; y = Einsum a b equation=ij,ij->ij",
      "in a [3,1]; in b [1,4]; y = Mul a b" },
    { "in a [3,0]; in b [0,4]; y = Einsum a b equation=ij,jk",
      "in a [3,0]; in b [0,4]; y = MatMul a b" },
#define GROUPS "in x [2,6,5]; random s [6]; random b [6]; ints rows [2,3,10]; ints back [2,6,5];"
    { "opset 21;" GROUPS "y = GroupNormalization x s b num_groups=3",
      GROUPS "floats one [1]; ints column [6,1]; r = Reshape x rows; n = LayerNormalization r one;"
             "m = Reshape n back; k = Reshape s column; c = Reshape b column; p = Mul m k;"
             "y = Add p c" },
    { "opset 18;" GROUPS "floats k [1,2,3]; y = GroupNormalization x k k num_groups=3",
      GROUPS "floats k [1,2,3] [3,1]; r = Reshape x rows; n = LayerNormalization r k k;"
             "y = Reshape n back" },
};

static void test_equivalents(const TestBackend *backend, const void *data)
{
    for (gsize i = 0; i < G_N_ELEMENTS(equivalents); i++) {
        g_autofree char *text = g_strconcat(equivalents[i].model, "; out y", NULL);
        g_autofree char *other = g_strconcat(equivalents[i].expected, "; out y", NULL);

        compare(backend, text, other);
    }
}

/* Around each vector width, and longer than a piece of a sum. */
static void test_lines(const TestBackend *backend, const void *data)
{
    static const int lengths[] = { 1, 2, 3, 4, 5, 8, 11, 16, 17, 33, 60, 2051 };

    for (gsize i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autofree char *text = g_strdup_printf(
            "opset 17; in x [9,%d]; in s [%d]; in b [%d]; floats k [40]; m = Mul x k;"
            "y,mean,inverse = LayerNormalization m s b epsilon=0.5; z = LayerNormalization m s "
            "epsilon=0.5;"
            "u = Softmax m; v = LogSoftmax m; out y; out mean; out inverse; out z; out u; out v",
            lengths[i], lengths[i], lengths[i]);

        compare(backend, text, text);
    }
}

static void test_products(const TestBackend *backend, const void *data)
{
    for (int i = 0; i < 40; i++) {
        int rows = g_test_rand_int_range(1, i % 8 ? 14 : 200);
        int depth = g_test_rand_int_range(1, 40);
        int columns = g_test_rand_int_range(1, i % 5 ? 70 : 400);
        g_autofree char *text = g_strdup_printf(
            "opset 20; in a [%d,%d]; random w [%d,%d]; random b [%d]; p = MatMul a w; q = Add p b;"
            "y = Gelu q; t = Transpose p; z = Gemm a a transB=1; out y; out t; out z",
            rows, depth, depth, columns, columns);
        g_autofree char *fused = g_strdup_printf(
            "opset 20; in a [%d,%d]; random w [%d,%d]; random b [%d]; p = MatMul a w; q = Add p b;"
            "y = Gelu q; out y",
            rows, depth, depth, columns, columns);

        compare(backend, text, text);
        compare(backend, fused, fused);
    }
}

/* ---- Rules that rewrite a graph ---- */

#define NUMBERS                                                                                    \
    "in x [2,5,7]; floats root [1.4142135] []; floats one [1] []; floats half [0.5] [];"           \
    "floats two [2] []; floats tiny [0.01] []; random s [7]; random b [7]; random w [7,7];"
#define GATE NUMBERS "d = Div x root; e = Erf d; g = Add e one;"
#define NORM(axis)                                                                                 \
    NUMBERS "m = ReduceMean x axes=[" axis "]; d = Sub x m; p = Pow d two;"                        \
            "v = ReduceMean p axes=[-1]; e = Add v tiny; r = Sqrt e; n = Div d r;"

static const Case rewrites[] = {
    { GATE "p = Mul x g; y = Mul p half", "Gelu" },
    { GATE "p = Mul half g; y = Mul x p", "Gelu" },
    { GATE "p = Div x two; y = Mul g p", "Gelu" },
    { GATE "y = Mul x g", "Div Erf Add Mul" },
    { NUMBERS "d = Div x two; e = Erf d; g = Add e one; p = Mul x g; y = Mul p half",
      "Div Erf Add Mul Mul" },
    { NORM("-1") "k = Mul s n; y = Add k b", "LayerNormalization" },
    { NORM("-1") "y = Mul n s", "LayerNormalization" },
    { NORM("1") "y = Mul n s", "ReduceMean Sub Mul ReduceMean Add Sqrt Div Mul" },
    { NUMBERS "p = MatMul x w; q = Add b p; y = Gelu q", "MatMul+Gelu" },
    { NUMBERS "p = MatMul x w; q = Add p b; y = Add q s", "MatMul Add" },
    { "in x [1,16,12,12]; random w [16,16,3,3]; floats k [0.1]; c = Conv x w; m = Mul c k; y = "
      "Gelu m approximate=tanh",
      "Conv+Gelu" },
    { NUMBERS "p = MatMul x w; y = Sub p b", "MatMul Sub" },
};

static void test_rewrites(const TestBackend *backend, const void *data)
{
    for (gsize i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autofree char *text = g_strconcat(rewrites[i].model, "; out y", NULL);
        g_autofree char *plain = test_keep_apart(text);
        g_autoptr(KlModel) model = test_model(text);
        g_autofree char *operators = test_describe_model(model);

        g_assert_cmpstr(operators, ==, rewrites[i].expected);
        compare(backend, text, plain);
    }
}

/* ---- Schedules ---- */

static KlPlan *plan_on_cpu(const char *text, KlDevice *device)
{
    g_autoptr(KlModel) model = test_model(text);
    g_autofree KlPlanInput *inputs = g_new0(KlPlanInput, kl_model_n_inputs(model));

    for (int i = 0; i < kl_model_n_inputs(model); i++)
        inputs[i].shape = kl_model_input(model, i)->shape;
    return kl_plan_new(model, device, inputs, NULL, NULL);
}

/* Views do no work. */
static int count_working_steps(const char *text)
{
    g_autoptr(KlDevice) device = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlPlan) plan = plan_on_cpu(text, device);
    int count = 0;

    for (int i = 0; i < kl_plan_n_steps(plan); i++)
        count += kl_plan_step_work(plan, i) > 0;
    return count;
}

#define SCORES "in q [4,3,41,5]; in k [4,3,5,19]; in v [4,3,19,10]; s = MatMul q k;"
#define WEIGH "p = Softmax t; y = MatMul p v; out y"

static const struct {
    const char *model;
    int steps; /* on cpu */
} attentions[] = {
    { SCORES "floats d [0.1]; t = Div s d;" WEIGH, 1 },
    { SCORES "in h [3,1,1]; in bias [3,41,19]; in mask [2,1,41,19]; ints apart [2,2,3,41,19];"
             "ints back [4,3,41,19]; a = Mul h s; b = Add a bias; c = Reshape b apart;"
             "d = Sub c mask; t = Reshape d back;" WEIGH,
      1 },
    { SCORES "in keys [19]; in rows [41,1]; a = Add s keys; t = Mul a rows;" WEIGH, 1 },
    { "in q [700,3]; in k [3,2]; in v [2,17]; t = MatMul q k;" WEIGH, 1 },
    { "in q [41,5]; in k [3,5,19]; in v [3,19,2]; t = MatMul q k;" WEIGH, 1 },
    /* Some rows are masked entirely. */
    { SCORES
      "in r [41,1]; floats zero [0] []; positive_r = Relu r; mask = Log positive_r;"
      "t = Add s mask; p = Softmax t; n = IsNaN p; w = Where n zero p; y = MatMul w v; out y",
      3 },
    { SCORES "floats d [0.1]; t = Sub d s;" WEIGH, 4 },
    { SCORES "in more [2,1,1,1,1]; t = Add s more;" WEIGH, 4 },
    { SCORES "t = Identity s;" WEIGH "; out p", 3 },
    { SCORES "p = Softmax s axis=2; y = MatMul p v; out y", 3 },
    { "in q [2,7,5]; in k [2,5,3]; in v [4,1,3,2]; t = MatMul q k;" WEIGH, 3 },
};

static void test_attention(const TestBackend *backend, const void *data)
{
    for (gsize i = 0; i < G_N_ELEMENTS(attentions); i++) {
        g_assert_cmpint(count_working_steps(attentions[i].model), ==, attentions[i].steps);
        compare(backend, attentions[i].model, attentions[i].model);
    }
}

/* The table is too large to be folded. Its twin has the same numbers, and the third does not. */
static void test_repeats(const TestBackend *backend, const void *data)
{
    const char *text =
        "in x [1]; floats zero [0] []; floats end [600] []; floats one [1] []; ints last [1];"
        "floats half [0.5] []; r = Range zero end one; c = Unsqueeze r last; twin = Mul r one;"
        "other = Mul r half; t = Sub c r; u = Sub c twin; v = Sub c other; a = Abs t; b = Abs u;"
        "d = Abs v; e = Mul x a; f = Add e b; g = Sub f d; y = ReduceMax g keepdims=0; out y";
    g_autoptr(KlModel) model = test_model(text);
    g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);

    *(float *)((KlTensor *)inputs->pdata[0])->data = 2;

    g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);

    g_assert_cmpint(count_working_steps(text), ==, 8);
    g_assert_cmpfloat(*(float *)((KlTensor *)outputs->pdata[0])->data, ==, 3 * 599 - 299.5);
}

/* ---- Refusals ---- */

static const Case refusals[] = {
    { "y = Einsum x", "“equation”" },
    { "y = Einsum x equation=i1", "not a valid equation" },
    { "y = Einsum x equation=...i...", "not a valid equation" },
    { "y = Einsum x equation=i..j", "not a valid equation" },
    { "y = Einsum x equation=ij->ii", "not a valid equation" },
    { "y = Einsum x equation=ij->k", "not a valid equation" },
    { "y = Einsum x equation=ij->i->j", "not a valid equation" },
    { "y = Einsum x equation=ij,jk", "one term for each input" },
    { "y = Einsum x equation=i", "as many axes" },
    { "y = Einsum x equation=ijk...", "as many axes" },
    { "y = Einsum x equation=ii", "2 and 3" },
    { "y = Einsum x x equation=ij,jk", "3 and 2" },
    { "y = Gelu x approximate=roughly", "“approximate”" },
    { "y = LayerNormalization x x axis=2", "no axis 2" },
    { "random s [2]; y = LayerNormalization x s", "do not fit" },
    { "random s [4,2,3]; y = LayerNormalization x s", "do not fit" },
    { "random s [3]; y = GroupNormalization x s s", "“num_groups”" },
    { "random s [3]; y = GroupNormalization x s s num_groups=2", "do not fit" },
    { "y = Attention x x x", "do not fit" },
    { "y = Attention x x x is_causal=1", "“is_causal”" },
};

static const Case excesses[] = {
    { "y = Einsum x equation=abcdefg", "more than 6 axes" },
    { "y = Einsum x x x x equation=ab,cd,ef,gh", "more than 6 axes" },
    { "y = Einsum x equation=a,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,", "at most 32 inputs" },
};

static void check_refusals(const Case *cases, gsize count, int code)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *text = g_strdup_printf("opset 23; in x [2,3]; %s; out y", cases[i].model);
        g_autoptr(GBytes) bytes = test_onnx(text);
        GError *error = NULL;

        g_assert_null(kl_model_new(bytes, NULL, &error));
        test_assert_refused(&error, code, cases[i].expected);
    }
}

static void test_refusals(void)
{
    check_refusals(refusals, G_N_ELEMENTS(refusals), KL_ERROR_FILE);
    check_refusals(excesses, G_N_ELEMENTS(excesses), KL_ERROR_TOO_LARGE);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/transformers/refusals", test_refusals);
    test_add_for_backends("tiny", "functions", TRUE, test_functions, NULL);
    test_add_for_backends("tiny", "equivalents", TRUE, test_equivalents, NULL);
    test_add_for_backends("tiny", "rewrites", TRUE, test_rewrites, NULL);
    test_add_for_backends("tiny", "lines", FALSE, test_lines, NULL);
    test_add_for_backends("tiny", "attention", FALSE, test_attention, NULL);
    test_add_for_backends("random", "products", FALSE, test_products, NULL);
    test_add_for_backends("large", "repeats", TRUE, test_repeats, NULL);
    return g_test_run();
}
