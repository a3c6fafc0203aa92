/* MFG programs that ask for too much, or run for ever. */
#include "mfg-support.h"

#include "base/error.h"

#define RESULT "\ndef result_u8 |x, y| { input_u8(x, y) }"

/* The program is @head, @count times @opening, @middle, @count times @closing, and @tail. In
 * @opening, "<n>" is the repeat's number and "<p>" the one before. */
typedef struct {
    const char *phrase;
    int count;
    const char *head, *opening, *middle, *closing, *tail;
} Excess;

static const Excess excesses[] = {
    { "256 KiB", KL_MAX_SOURCE_BYTES / 8, "", "# note..\n", "", "", RESULT },

    { "nested", 20000, "let v = ", "(", "1", ")", RESULT },
    { "nested", 20000, "let v = ", "[*", "[1, 2]", "]", RESULT },
    { "nested", 20000, "let v = ", "-", "1", "", RESULT },
    { "nested", 20000, "let v = ", "abs(", "1", ")", RESULT },
    { "nested", 20000, "let v = ", "abs(...) ", "1", "", RESULT },
    { "nested", 20000, "let v = ", "1 ^ ", "1", "", RESULT },
    { "nested", 50000, "let v = ", "1 + ", "1", "", RESULT },
    { "nested", 20000, "let v = 1", " |> abs(...)", "", "", RESULT },
    { "nested", 50000, "let v = [1, 2]", ".yx", "", "", RESULT },
    { "nested", 10000, "let v = ", "rsum(0..<1) |_| {", "1", "}", RESULT },
    { "nested", 5000, "def result_u8 |x, y| {", "@bounds(1) def t |_| {", "1", "} 1", "}" },
    { "too many names", 5000, "let v0 = 1\n", "let v<n> = v<p>\n", "", "", RESULT },
    { "nested", 1500, "fn f0 |v: i32| { v }\n", "fn f<n> |v: i32| { f<p>(v) }\n", "", "", RESULT },

    /* Each line doubles the work. */
    { "inlined", 40, "fn f0 |v: i32| { v * v + 1 }\n", "fn f<n> |v: i32| { f<p>(f<p>(v)) }\n", "",
      "", "def result_u8 |x, y| { u8(vec4(f40(x))) }" },
    { "inlined", 40, "fn f0 || { 1 }\n", "fn f<n> || { f<p>() + f<p>() }\n", "", "",
      "def result_u8 |x, y| { u8(vec4(f40())) }" },
    { "too many elements", 40, "let t0 = [1, 2]\n", "let t<n> = [*t<p>, *t<p>]\n", "", "", RESULT },

    { "local", 0, "def result_u8 |x, y| { @bounds(100000) def t |i| { i }\nu8(vec4(t(x))) }" },
    { "local", 0,
      "def result_u8 |x, y| { @bounds(65536, 65536) def t |i, j| { i }\nu8(vec4(t(x, y))) }" },
    { "local", 300, "def result_u8 |x, y| {\nlet s0 = 0\n",
      "@bounds(256) def t<n> |i| { i }\nlet s<n> = s<p> + t<n>(x)\n", "", "", "u8(vec4(s300)) }" },
    { "parameters", KL_MAX_PARAMS + 1, "", "@param_i32 p<n>(SLIDER)\n", "", "", RESULT },
};

static char *write_excess(const Excess *excess)
{
    GString *text = g_string_new(excess->head);

    for (int i = 1; i <= excess->count; i++) {
        g_autoptr(GString) piece = g_string_new(excess->opening);
        g_autofree char *number = g_strdup_printf("%d", i);
        g_autofree char *previous = g_strdup_printf("%d", i - 1);

        g_string_replace(piece, "<n>", number, 0);
        g_string_replace(piece, "<p>", previous, 0);
        g_string_append(text, piece->str);
    }
    for (int i = 0; i < excess->count; i++)
        g_string_append_printf(text, "%s%s", i ? "" : excess->middle, excess->closing);
    g_string_append(text, excess->count ? excess->tail : "");
    return g_string_free(text, FALSE);
}

/* Without its limit, each of these would exhaust the stack, the memory or the test's time. */
static void test_refusals(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(excesses); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = write_excess(&excesses[i]);
        g_autoptr(KlFilterSource) source = kl_filter_source_new("large.mfg", text);
        g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, &error);

        if (filter || !g_error_matches(error, KL_ERROR, KL_ERROR_PROGRAM) ||
            !strstr(error->message, excesses[i].phrase)) {
            g_test_message("%.100s\ngave %.200s", text, error ? error->message : "no error");
            g_test_fail();
        }
    }
}

static void test_tensor_too_large(const TestBackend *backend, const void *data)
{
    static const char *const sizes[] = { "side=100000", "side=65536", "side=2147483647" };
    g_autoptr(KlFilterRef) filter =
        test_mfg_compile("@param_i32 side(SLIDER, max=2147483647)\n"
                         "@bounds(side, side) def vast |x, y| { [x, y, x, y] }\n"
                         "def result_u8 |x, y| { u8(vast(x * side, y * side)) }");
    g_autoptr(KlImage) image = test_random_image((KlSize){ 3, 2 }, KL_FORMAT_ALPHA8);

    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, sizes[i]);
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
        g_autoptr(KlImage) result = test_render(pipeline, image, recipe, NULL, &error);

        g_assert_null(result);
        test_assert_contains(error->message, "vast");
    }
}

static void *cancel_soon(void *cancel)
{
    g_usleep(G_USEC_PER_SEC / 5);
    g_cancellable_cancel(cancel);
    return NULL;
}

/* With steps=0 the program is quick, which also builds it. With @setting it would take minutes. */
static void check_cancel(KlDevice *device, const char *text, KlSize size, const char *setting)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, setting);
    g_autoptr(KlImage) image = test_flat_image(size, KL_FORMAT_ALPHA8, (int[]){ 1, 2, 3, 4 });
    g_autoptr(KlImage) before = test_mfg_apply(device, filter, image, "steps=0");
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    GThread *thread = g_thread_new("cancel", cancel_soon, cancel);

    g_assert_null(test_render(pipeline, image, recipe, &(KlProgress){ cancel }, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_thread_join(thread);

    g_autoptr(KlImage) after = test_mfg_apply(device, filter, image, "steps=0");

    test_mfg_assert_same(after, before, "after cancelling");
}

#define CHURN                                                                                      \
    "@param_i32 steps(SLIDER, min=0, max=2000000000)\n"                                            \
    "fn churn |v: i32| { reduce(init=v, 0..<steps, 0..<steps) |i, j, a| { a * a + i } }\n"

/* A launch cannot be interrupted, so on OpenCL it is the number of pixels that takes the time. */
static void test_cancel(const TestBackend *backend, const void *data)
{
    KlDevice *device = test_device(backend);
    const char *many = kl_device_info(device)->is_gpu ? "steps=6000" : "steps=700";
    const char *in_result = CHURN "def result_u8 |x, y| { u8(vec4(churn(x + y))) }";

    check_cancel(device,
                 CHURN "@bounds(4000, steps + 1) def slow |x, y| { churn(x + y) }\n"
                       "def result_u8 |x, y| { u8(vec4(slow(x * 2000, y * steps))) }",
                 (KlSize){ 3, 2 }, many);
    if (backend->backend.kind == KL_BACKEND_OPENCL) {
        check_cancel(device, in_result, (KlSize){ 3000, 2000 }, many);
        return;
    }
    check_cancel(device, in_result, (KlSize){ 1, 1 }, "steps=2000000000");
    check_cancel(device,
                 CHURN "let n = min(steps, 4000)\n"
                       "def result_u8 |x, y| { u8(vec4(reduce(init=x, 0..<n, 0..<n) |_, _, v| {"
                       " reduce(init=v, 0..<n) |i, a| { a * a + i } })) }",
                 (KlSize){ 40, 1 }, "steps=4000");
    check_cancel(device, CHURN "let v = churn(3)\ndef result_u8 |x, y| { u8(vec4(v)) }",
                 (KlSize){ 1, 1 }, "steps=2000000000");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/refusals", test_refusals);
    test_add_for_backends("run", "too-large", TRUE, test_tensor_too_large, NULL);
    test_add_for_backends("run", "cancel", TRUE, test_cancel, NULL);
    return g_test_run();
}
