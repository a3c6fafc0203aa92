/* Seeded random programs: every backend against the interpreter. */
#include "mfg-generate.h"
#include "mfg-support.h"

static void check_programs(const TestBackend *backend, gboolean with_floats, int count)
{
    int varied = 0;

    for (int i = 0; i < count && !g_test_failed(); i++) {
        g_autofree char *text = test_mfg_generate(with_floats);
        g_autoptr(KlFilterRef) filter = test_mfg_compile(text);
        g_autoptr(KlImage) image =
            test_random_image((KlSize){ 70, 3 }, i % 2 ? KL_FORMAT_ALPHA16 : KL_FORMAT_ALPHA8);
        g_autoptr(KlImage) expected = test_mfg_apply(test_reference(), filter, image, NULL);
        g_autoptr(KlImage) result = test_mfg_apply(test_device(backend), filter, image, NULL);
        const guint8 *data = expected->pixels.data;

        test_mfg_assert_same(result, expected, text);
        varied += memcmp(data, data + 8, kl_pixels_size_bytes(&expected->pixels) - 8) != 0;
    }
    /* A flat picture would show little. */
    if (count >= 20 && !g_test_failed())
        g_assert_cmpint(varied, >, count / 2);
}

static void test_programs(const TestBackend *backend, const void *with_floats)
{
    int by_default = backend->backend.kind == KL_BACKEND_OPENCL ? 2 : 50;

    check_programs(backend, with_floats != NULL, test_is_slow() ? 100 : by_default);
}

static void test_tiny(const TestBackend *backend, const void *data)
{
    check_programs(backend, TRUE, 1);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("random", "integers", FALSE, test_programs, NULL);
    test_add_for_backends("random", "floats", FALSE, test_programs, "floats");
    test_add_for_opencl("tiny", "random", test_tiny, NULL);
    return g_test_run();
}
