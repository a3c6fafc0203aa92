/* Compiled programs on disk. */
#include "compute/cl-cache.h"
#include "support.h"

#include <glib/gstdio.h>
#include <utime.h>

#define SOURCE(n) "kernel void answer(global int *out) { *out = " #n "; }"

static const KlClDevice some_device = { NULL, "name", "platform", "1", "2", "3" };
static char *folder;

static char *entry_path(const char *key)
{
    return g_build_filename(folder, key, NULL);
}

static void empty_cache(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = entry_path(name);

        g_unlink(path);
    }
    g_remove(folder);
}

static gboolean is_cached(const char *key)
{
    g_autoptr(GBytes) binary = kl_cl_cache_load(key);

    return binary != NULL;
}

static void test_key(void)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    KlClDevice device = some_device;
    char *source = "ab";
    char *options = "c";
    char **parts[] = { &device.name,    &device.platform, &device.platform_version,
                       &device.version, &device.driver,   &source,
                       &options };

    g_hash_table_add(keys, kl_cl_cache_key(&device, source, options));
    g_assert_false(g_hash_table_add(keys, kl_cl_cache_key(&device, source, options)));
    g_assert_true(g_hash_table_add(keys, kl_cl_cache_key(&device, "b", "ca")));
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
        *parts[i] = "other";
        g_assert_true(g_hash_table_add(keys, kl_cl_cache_key(&device, source, options)));
    }
}

static void test_damage(void)
{
    g_autoptr(GBytes) binary = g_bytes_new_static("a\0binary", 8);
    g_autofree char *path = entry_path("key");
    g_autofree char *other = entry_path("other");
    g_autofree char *contents = NULL;
    gsize size = 0;

    kl_cl_cache_store("key", binary);

    g_autoptr(GBytes) loaded = kl_cl_cache_load("key");

    g_assert_true(g_bytes_equal(loaded, binary));
    g_file_get_contents(path, &contents, &size, NULL);
    g_rename(path, other);
    g_assert_false(is_cached("other"));
    for (gsize i = 0; i < size; i++) {
        g_unlink(path);
        g_file_set_contents(path, contents, (gssize)i, NULL);
        g_assert_false(is_cached("key"));
        contents[i] ^= 1;
        g_unlink(path);
        g_file_set_contents(path, contents, (gssize)size, NULL);
        g_assert_false(is_cached("key"));
        contents[i] ^= 1;
    }
    empty_cache();
}

static void test_least_used_go(void)
{
    g_autoptr(GBytes) binary = g_bytes_new_static("binary", 6);
    g_autofree char *used = entry_path("used");
    g_autofree char *large = entry_path("large");

    kl_cl_cache_store("used", binary);
    kl_cl_cache_store("large", binary);
    g_assert_cmpint(truncate(large, KL_CL_CACHE_BYTES - 50), ==, 0);
    utime(used, &(struct utimbuf){ 1, 1 });
    utime(large, &(struct utimbuf){ 2, 2 });
    g_assert_true(is_cached("used"));
    kl_cl_cache_store("new", binary);
    g_assert_true(is_cached("used") && is_cached("new"));
    g_assert_false(g_file_test(large, G_FILE_TEST_EXISTS));
    empty_cache();
}

static int run(const KlClDevice *device, const char *source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlCl) cl = kl_cl_new(device, (KlClOptions){ 0 }, &error);
    KlLaunch launch = { "answer", .items = { 1, 1 }, .group = { 1, 1 },
                        .built = kl_cl_build(cl, source, "", &error) };
    cl_mem out = kl_cl_alloc(cl, sizeof(int), NULL);
    int answer = 0;

    g_assert_no_error(error);
    g_assert_true(kl_cl_run(cl, &launch, NULL, KL_ARG(out)));
    g_assert_true(kl_cl_read_bytes(cl, out, 0, sizeof answer, &answer, NULL));
    clReleaseMemObject(out);
    return answer;
}

static char *only_key(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    char *key = g_strdup(g_dir_read_name(listing));

    g_assert_nonnull(key);
    g_assert_null(g_dir_read_name(listing));
    return key;
}

static void test_programs(const TestBackend *backend, const void *data)
{
    KlClDevice device = g_array_index(kl_cl_devices(), KlClDevice, backend->backend.index);

    device.keeps_binaries = TRUE;
    g_assert_cmpint(run(&device, SOURCE(1)), ==, 1);

    g_autofree char *first = only_key();
    g_autoptr(GBytes) binary = kl_cl_cache_load(first);

    /* A file in the folder's place stops even root from writing. */
    empty_cache();
    g_file_set_contents(folder, "", 0, NULL);
    g_assert_cmpint(run(&device, SOURCE(2)), ==, 2);
    empty_cache();
    g_assert_cmpint(run(&device, SOURCE(2)), ==, 2);

    g_autofree char *second = only_key();
    g_autofree char *path = entry_path(second);

    /* Only a program that comes from the cache could give the other's answer. */
    kl_cl_cache_store(second, binary);
    g_assert_cmpint(run(&device, SOURCE(2)), ==, 1);
    g_assert_cmpint(truncate(path, 100), ==, 0);
    g_assert_cmpint(run(&device, SOURCE(2)), ==, 2);
    g_assert_true(is_cached(second));
    empty_cache();
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);

    g_autofree char *home = g_dir_make_tmp(NULL, NULL);
    g_autofree char *ours = g_build_filename(home, "kernlens", NULL);

    g_setenv("XDG_CACHE_HOME", home, TRUE);
    folder = g_build_filename(ours, "programs", NULL);
    g_test_add_func("/cache/key", test_key);
    g_test_add_func("/cache/damage", test_damage);
    g_test_add_func("/cache/least-used-go", test_least_used_go);
    test_add_for_opencl("cache", "programs", test_programs, NULL);

    int status = g_test_run();

    g_rmdir(ours);
    g_rmdir(home);
    return status;
}
