/* Folding, fusion, batches, the cache of plans, and a run that allocates nothing. */
#include "base/error.h"
#include "nn-support.h"

#include <dlfcn.h>
#include <errno.h>

/* As exporters write it: for one image, with bias and batch norm in nodes of their own. */
#define NETWORK                                                                                    \
    "in x [1,2,8,8]; random w [5,2,3,3]; random b [5,1,1]; random s [5]; random m [5];"            \
    "positive v [5]; random w2 [4,5,1,1]; ints flat [1,64]; random f [10,64];"                     \
    "c = Conv x w pads=[1,1,1,1]; a = Add b c; n = BatchNormalization a s m m v epsilon=0.1;"      \
    "r = Relu n; p = MaxPool r kernel_shape=[2,2] strides=[2,2]; d = Conv p w2;"                   \
    "e = Reshape d flat; g = Gemm e f transB=1; t = Tanh g; u = Softmax t; y = Identity u; out y"

static const KlPlanInput network_input = { { 4, { 1, 2, 8, 8 } } };

static KlPlan *plan_network(KlDevice *device, KlPlanOptions options)
{
    g_autoptr(KlModel) model = test_model(NETWORK);
    g_autoptr(GError) error = NULL;
    KlPlan *plan = kl_plan_new(model, device, &network_input, &options, &error);

    g_assert_no_error(error);
    return plan;
}

static void assert_operators(const char *text, const char *expected)
{
    g_autoptr(KlModel) model = test_model(text);
    g_autofree char *operators = test_describe_model(model);

    g_assert_cmpstr(operators, ==, expected);
}

static void test_graph(void)
{
    assert_operators(NETWORK, "Conv+Relu MaxPool Conv Reshape Gemm+Tanh Softmax Identity");
    assert_operators("in x [2,3]; random w [4,3]; t = Transpose w; r = Relu t; unused = Tanh x;"
                     "y = MatMul x r; out y",
                     "MatMul");
    /* An addend along the width is no bias, even if it has as many elements as one. */
    assert_operators("in x [1,1,3,3]; random w [3,1,1,1]; random b [3]; c = Conv x w;"
                     "y = Add c b; out y",
                     "Conv Add");
    assert_operators("in x [1,1,3,3]; random w [3,1,1,1]; random b [3,1,1]; c = Conv x w;"
                     "r = Relu c; y = Add r b; out y",
                     "Conv+Relu Add");
}

static void test_ports(void)
{
    g_autoptr(KlModel) network = test_model(NETWORK);
    g_autoptr(KlModel) model = test_model("in x [?,3]; in64 s [2]; in free; g = MatMul x free;"
                                          "r = Relu g; y = Reshape r s; z = Transpose x;"
                                          "out y; out z [3,?]");

    g_assert_cmpstr(kl_model_output_operator(network, 0), ==, "Softmax");
    g_assert_cmpstr(kl_model_output_operator(model, 0), ==, "Relu");
    g_assert_null(kl_model_output_operator(model, 1));
    g_assert_cmpint(kl_model_n_inputs(model), ==, 3);
    g_assert_cmpstr(kl_model_input(model, 0)->name, ==, "x");
    g_assert_true(kl_shape_equal(kl_model_input(model, 0)->shape, KL_SHAPE(KL_DIM_UNKNOWN, 3)));
    g_assert_false(kl_model_input(model, 0)->carries_shape);
    g_assert_true(kl_model_input(model, 1)->carries_shape);
    g_assert_false(kl_model_input(model, 2)->has_shape);
    g_assert_true(kl_shape_equal(kl_model_output(model, 1)->shape, KL_SHAPE(3, KL_DIM_UNKNOWN)));
}

/* A value that is also an output cannot be fused away, which gives us the plain graph. */
static void test_fusion(const TestBackend *backend, const void *data)
{
    const char *plain_text = NETWORK "; out r; out c; out a; out n; out g; out d";
    g_autoptr(KlModel) plain = test_model(plain_text);
    g_autoptr(GPtrArray) inputs = test_random_inputs(plain, 1);
    g_autoptr(GPtrArray) expected = test_infer(plain, test_reference(), inputs);
    g_autoptr(KlPlan) plan =
        plan_network(test_device(backend), (KlPlanOptions){ .feature_maps = 3 });

    assert_operators(plain_text, "Conv Add BatchNormalization Relu MaxPool Conv Reshape Gemm Tanh "
                                 "Softmax Identity");
    g_assert_true(
        kl_tensor_write(kl_plan_input(plan, 0), ((KlTensor *)inputs->pdata[0])->data, 128, NULL));
    /* Twice, as a run must leave its input alone. */
    g_assert_true(kl_plan_run(plan, NULL));
    g_assert_true(kl_plan_run(plan, NULL));
    g_assert_cmpint(kl_plan_n_feature_maps(plan), ==, 2);

    g_autoptr(KlTensor) output = kl_tensor_download(kl_plan_output(plan, 0), NULL);
    g_autoptr(KlTensor) first = kl_tensor_download(kl_plan_feature_map(plan, 0), NULL);
    g_autoptr(KlTensor) second = kl_tensor_download(kl_plan_feature_map(plan, 1), NULL);

    test_assert_tensor(output, expected->pdata[0], 1e-5, 0, "output");
    test_assert_tensor(first, expected->pdata[1], 1e-5, 0, "first feature map");
    test_assert_tensor(second, expected->pdata[6], 1e-4, 0, "second feature map");
}

/* ---- Batches ---- */

static KlTensor *slice(const KlTensor *whole, int index, int count)
{
    KlShape shape = whole->shape;

    shape.dims[0] /= count;
    return kl_tensor_new_from(whole->type, shape,
                              (float *)whole->data + index * kl_shape_elements(shape), NULL);
}

static void test_batch(const TestBackend *backend, const void *data)
{
    static const char *const models[] = {
        NETWORK,
        /* A fixed batch of 4, and a shape that is computed from it. */
        ("in x [4,2,3]; ints zero [0]; ints rest [-1]; random w [6,5]; s = Shape x;"
         "n = Gather s zero; flat = Concat n rest axis=0; r = Reshape x flat; y = MatMul r w; out "
         "y"),
        /* The batch axis vanishes for a while. */
        ("in x [1,3,4]; random k [4]; ints zero [0]; s = Squeeze x zero; m = Mul s k;"
         "y = Unsqueeze m zero; out y"),
        "in x [1,3,3,2]; t = Transpose x perm=[0,3,1,2]; y = Concat t t axis=1; out y",
    };
    const int batch = 3;

    for (gsize i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(KlModel) model = test_model(models[i]);
        g_autoptr(GPtrArray) inputs = test_random_inputs(model, batch);
        g_autoptr(GPtrArray) outputs = test_infer(model, test_device(backend), inputs);

        for (int run = 0; run < batch; run++) {
            g_autoptr(GPtrArray) one =
                g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

            g_ptr_array_add(one, slice(inputs->pdata[0], run, batch));

            g_autoptr(GPtrArray) expected = test_infer(model, test_reference(), one);
            g_autoptr(KlTensor) actual = slice(outputs->pdata[0], run, batch);

            test_assert_tensor(actual, expected->pdata[0], 1e-5, 0, models[i]);
        }
    }
}

static void test_no_batch(void)
{
    static const char *const models[] = {
        "in x [1,3]; y = Softmax x axis=0; out y",
        "in x [1,1]; y = Transpose x; out y",
        "in x [1,3]; y = Concat x x axis=0; out y",
        "in x [1,3]; ints i [0]; y = Gather x i; out y",
        "in x [1,3]; random k [2,3]; y = Add x k; out y",
        "in x [1,3]; y = Gemm x x transB=1; out y",
        "in x [1,1]; y = Squeeze x; out y",
        "in x [1,3]; y = Shape x; out64 y",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(KlModel) model = test_model(models[i]);
        g_autoptr(GError) error = NULL;
        KlPlanInput input = { kl_model_input(model, 0)->shape };

        g_assert_null(kl_plan_new(model, test_reference(), &input, &(KlPlanOptions){ 2 }, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
        test_assert_contains(error->message, "“y”");
    }
}

/* ---- Plans ---- */

static void test_cache(void)
{
    g_autoptr(KlModel) model = test_model("in x [?]; in64 s [2]; y = Reshape x s; out y");
    g_autoptr(KlPlanner) planner = kl_planner_new(model, test_reference());
    g_autoptr(KlTensor) sizes =
        kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(2), (gint64[]){ 2, -1 }, NULL);
    KlPlanInput inputs[] = { { KL_SHAPE(6) }, { sizes->shape, sizes } };
    g_autoptr(KlPlan) first = kl_planner_get(planner, inputs, NULL, NULL);

    *(gint64 *)sizes->data = 3;

    g_autoptr(KlPlan) other = kl_planner_get(planner, inputs, NULL, NULL);

    *(gint64 *)sizes->data = 2;

    g_autoptr(KlPlan) again = kl_planner_get(planner, inputs, NULL, NULL);

    g_assert_true(again == first);
    g_assert_true(kl_shape_equal(kl_plan_output(first, 0)->shape, KL_SHAPE(2, 3)));
    g_assert_true(kl_shape_equal(kl_plan_output(other, 0)->shape, KL_SHAPE(3, 2)));
    for (int size = 40; size >= 8; size -= 2) {
        inputs[0].shape = KL_SHAPE(size);
        kl_plan_unref(kl_planner_get(planner, inputs, NULL, NULL));
    }
    inputs[0].shape = KL_SHAPE(6);

    g_autoptr(KlPlan) after_eviction = kl_planner_get(planner, inputs, NULL, NULL);

    g_assert_true(after_eviction != first);
}

static void test_limits(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device =
        test_limited_device(backend, (KlDeviceLimits){ .budget_bytes = 3500000 });
    g_autoptr(KlModel) model =
        test_model("in x [?,250]; a = Relu x; b = Tanh a; c = Relu b; d = Tanh c; out d");
    g_autoptr(GError) error = NULL;
    /* Five values of a megabyte each fit only by taking turns. */
    g_autoptr(KlPlan) plan =
        kl_plan_new(model, device, &(KlPlanInput){ KL_SHAPE(1000, 250) }, NULL, &error);

    g_assert_no_error(error);
    g_assert_cmpuint(kl_plan_size_bytes(plan), >=, 3000000);
    g_assert_null(kl_plan_new(model, device, &(KlPlanInput){ KL_SHAPE(2000, 250) }, NULL, &error));
    test_assert_refused(&error, KL_ERROR_TOO_LARGE, "more memory");
    g_assert_null(kl_plan_new(model, device, &(KlPlanInput){ KL_SHAPE(2, 250) },
                              &(KlPlanOptions){ G_MAXINT }, &error));
    test_assert_refused(&error, KL_ERROR_TOO_LARGE, "elements");
    g_assert_null(kl_plan_new(model, device, &(KlPlanInput){ KL_SHAPE(2, 3) }, NULL, &error));
    test_assert_refused(&error, KL_ERROR_FILE, "[?, 250], not [2, 3]");
}

/* ---- Counting allocations, by standing in for the functions that make them ---- */

static int host_allocations, device_allocations;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);

void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    g_atomic_int_inc(&host_allocations);
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size)
{
    g_atomic_int_inc(&host_allocations);
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    g_atomic_int_inc(&host_allocations);
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    g_atomic_int_inc(&host_allocations);
    return __libc_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    g_atomic_int_inc(&host_allocations);
    *memory = __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    __typeof__(clCreateBuffer) *real = dlsym(RTLD_NEXT, "clCreateBuffer");

    g_atomic_int_inc(&device_allocations);
    return real(context, flags, size, host_ptr, errcode_ret);
}

/* A driver allocates for its own queue, so on OpenCL only buffers count. */
static void test_no_allocation(const TestBackend *backend, const void *data)
{
    KlDevice *device = test_device(backend);
    int *count = kl_device_cl(device) ? &device_allocations : &host_allocations;
    const int batch = 1000; /* enough for threads */
    g_autoptr(KlTensor) input = test_random_tensor(KL_SHAPE(batch, 128));
    int before_plan = g_atomic_int_get(count);
    g_autoptr(KlPlan) plan = plan_network(device, (KlPlanOptions){ batch });
    int before_runs = g_atomic_int_get(count);
    float scores[10];

    g_assert_cmpint(before_runs, >, before_plan);
    for (int run = 0; run < 3; run++) {
        g_assert_true(kl_tensor_write(kl_plan_input(plan, 0), input->data, batch * 128, NULL));
        g_assert_true(kl_plan_run(plan, NULL));
        g_assert_true(kl_tensor_read(kl_plan_output(plan, 0), scores, 10, NULL));
    }
    g_assert_cmpint(g_atomic_int_get(count), ==, before_runs);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/model/graph", test_graph);
    g_test_add_func("/model/ports", test_ports);
    g_test_add_func("/plan/no-batch", test_no_batch);
    g_test_add_func("/plan/cache", test_cache);
    test_add_for_backends("tiny", "fusion", TRUE, test_fusion, NULL);
    test_add_for_backends("tiny", "batch", TRUE, test_batch, NULL);
    test_add_for_backends("plan", "limits", TRUE, test_limits, NULL);
    test_add_for_backends("plan", "no-allocation", TRUE, test_no_allocation, NULL);
    return g_test_run();
}
