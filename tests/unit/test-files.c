/* Reading within a limit, and what is left after a write that fails or is killed. */
#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "codecs/codec.h"
#include "image/generate.h"
#include "jobs/clashes.h"
#include "nn/tensor-file.h"
#include "support.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#define FOLDER_VARIABLE "KERNLENS_TEST_FOLDER"

enum {
    NOBODY = 65534
};

/* ---- These stand in for the C library's, to imitate other disks ---- */

static struct {
    gboolean memory_card; /* it has no unnamed files, and ignores letter case */
    gboolean fails_late;  /* as a network folder does, which takes the data first */
} disk;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    gboolean unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;

    va_start(rest, flags);

    mode_t mode = unnamed || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;

    va_end(rest);
    if (!unnamed || !disk.memory_card)
        return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

int statfs(const char *path, struct statfs *system)
{
    *system = (struct statfs){ .f_type = disk.memory_card ? MSDOS_SUPER_MAGIC : TMPFS_MAGIC };
    return 0;
}

int fdatasync(int fd)
{
    errno = ENOSPC;
    return disk.fails_late ? -1 : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- Writing ---- */

static gboolean save(const char *name, const KlProgress *progress, GError **error)
{
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 90, 70 }, NULL);

    if (kl_codec_for_path(name, NULL))
        return test_save(image, name, progress, error);
    if (!kl_tensor_check_extension(name, NULL))
        return kl_file_write(name, image->pixels.data, kl_pixels_size_bytes(&image->pixels), error);

    g_autoptr(KlTensor) tensor =
        kl_tensor_new_from(KL_TENSOR_FLOAT, KL_SHAPE(70, 90), image->pixels.data, NULL);

    return kl_tensor_save(tensor, "t", name, error);
}

static void make_old(const char *name)
{
    g_assert_true(g_file_set_contents(name, "old", -1, NULL));
}

static void assert_only_old(const char *name)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    g_autofree char *contents = NULL;

    g_assert_cmpstr(g_dir_read_name(folder), ==, name);
    g_assert_null(g_dir_read_name(folder));
    g_assert_true(g_file_get_contents(name, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, "old");
}

/* Under a limit on the size of files, which the test's own output must not meet. */
static void assert_fails(const char *name, rlim_t room_bytes, int cause)
{
    g_autofree char *expected = g_strdup_printf("%s: %s", name, g_strerror(cause));
    g_autoptr(GError) error = NULL;
    struct rlimit usual;

    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MIN(room_bytes, usual.rlim_max), usual.rlim_max });

    gboolean saved = save(name, NULL, &error);

    setrlimit(RLIMIT_FSIZE, &usual);
    g_assert_false(saved);
    g_assert_cmpstr(error->message, ==, expected);
    assert_only_old(name);
}

static void test_full_disk(const void *name)
{
    for (disk.memory_card = 0; disk.memory_card <= 1; disk.memory_card++) {
        struct stat whole;

        g_assert_true(save(name, NULL, NULL));
        g_assert_no_errno(stat(name, &whole));
        make_old(name);
        assert_fails(name, 0, EFBIG);
        assert_fails(name, whole.st_size / 2, EFBIG);
        assert_fails(name, whole.st_size - 1, EFBIG);
        disk.fails_late = TRUE;
        assert_fails(name, RLIM_INFINITY, ENOSPC);
        disk.fails_late = FALSE;
    }
    disk.memory_card = FALSE;
    g_remove(name);
}

/* Root may write anywhere. */
static void assert_not_allowed(const char *name, mode_t file_mode, mode_t folder_mode)
{
    gboolean root = geteuid() == 0;

    g_assert_no_errno(chmod(name, file_mode));
    g_assert_no_errno(chmod(".", folder_mode));
    g_assert_no_errno(root ? setresuid(NOBODY, NOBODY, 0) : 0);
    assert_fails(name, RLIM_INFINITY, EACCES);
    g_assert_no_errno(root ? setresuid(0, 0, 0) : 0);
    g_assert_no_errno(chmod(".", 0700));
}

static void test_read_only(const void *name)
{
    make_old(name);
    assert_not_allowed(name, 0666, 0555);
    assert_not_allowed(name, 0444, 0777);
    g_remove(name);
}

static void die_at_the_end(double fraction, void *data)
{
    if (fraction == 1)
        raise(SIGKILL);
}

static void test_killed(const void *name)
{
    if (g_test_subprocess()) {
        save(name, &(KlProgress){ .report = die_at_the_end, .to = 1 }, NULL);
        return;
    }
    make_old(name);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("");
    assert_only_old(name);
    g_remove(name);
}

static void interrupt_at_the_end(double fraction, void *data)
{
    if (fraction < 1)
        return;
    kill(getpid(), SIGTERM);
    pause();
}

/* On a memory card, the new file has a name all along. */
static void test_interrupted(void)
{
    if (g_test_subprocess()) {
        disk.memory_card = TRUE;
        kl_interrupt_watch(NULL, NULL);
        save("a.png", &(KlProgress){ .report = interrupt_at_the_end, .to = 1 }, NULL);
        return;
    }
    make_old("a.png");
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("");
    assert_only_old("a.png");
    g_remove("a.png");
}

static void test_permissions(void)
{
    /* The owner may write, and the user 1234 may read; but the group may not. */
    static const char list[] = "\2\0\0\0\1\0\6\0\xff\xff\xff\xff\2\0\4\0\xd2\4\0\0"
                               "\4\0\0\0\xff\xff\xff\xff\x10\0\4\0\xff\xff\xff\xff"
                               "\x20\0\0\0\xff\xff\xff\xff";
    static const char key[] = "system.posix_acl_access";
    char kept[sizeof list];
    struct stat before, after;

    make_old("a");
    g_assert_no_errno(chmod("a", 0640));
    g_assert_no_errno(geteuid() == 0 ? chown("a", NOBODY, NOBODY) : 0);
    g_assert_no_errno(symlink("a", "link"));
    g_assert_no_errno(stat("a", &before));

    gboolean has_list = setxattr("a", key, list, sizeof list - 1, 0) == 0;

    g_assert_true(kl_file_write("link", "longer", 6, NULL));
    g_assert_no_errno(stat("a", &after));
    g_assert_cmpint(after.st_size, ==, 6);
    g_assert_cmpint(after.st_mode, ==, before.st_mode);
    g_assert_true(after.st_uid == before.st_uid && after.st_gid == before.st_gid);
    if (has_list)
        g_assert_cmpmem(kept, getxattr("a", key, kept, sizeof kept), list, sizeof list - 1);
    g_remove("a");
    g_remove("link");
}

/* ---- Clashes and reading ---- */

static KlClash clash(char *first, char *second)
{
    g_autofree KlClash *clashes =
        kl_clashes_find((char *[]){ "x", "y", NULL }, (char *[]){ first, second, NULL });

    return clashes[1];
}

static void test_letter_case(void)
{
    g_assert_cmpint(clash("out/É.JPG", "out/é.jpg"), ==, KL_CLASH_NONE);
    disk.memory_card = TRUE;
    g_assert_cmpint(clash("out/É.JPG", "out/é.jpg"), ==, KL_CLASH_OTHER_OUTPUT);
    g_assert_cmpint(clash("out/É.JPG", "out/e.jpg"), ==, KL_CLASH_NONE);
    disk.memory_card = FALSE;
}

static void test_read(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) unsized = kl_file_read("/proc/sys/kernel/ostype", 6, NULL);

    g_assert_cmpmem(g_bytes_get_data(unsized, NULL), g_bytes_get_size(unsized), "Linux\n", 6);
    g_assert_null(kl_file_read("/proc/sys/kernel/ostype", 5, NULL));
    g_assert_null(kl_file_read("/dev/zero", 1 << 20, &error));
    g_assert_error(error, KL_ERROR, KL_ERROR_TOO_LARGE);
    g_assert_null(kl_file_read(".", 100, NULL));
}

static void add_tests(const char *extension)
{
    const struct {
        const char *group;
        GTestDataFunc func;
    } tests[] = { { "full-disk", test_full_disk },
                  { "read-only", test_read_only },
                  { "killed", test_killed } };

    for (gsize i = 0; i < G_N_ELEMENTS(tests); i++) {
        g_autofree char *path = g_strdup_printf("/%s/%s", tests[i].group, extension);
        g_autofree char *name = g_strconcat("old.", extension, NULL);

        /* Only an image reports its progress. */
        if (tests[i].func != test_killed || kl_codec_for_path(name, NULL))
            g_test_add_data_func(path, g_intern_string(name), tests[i].func);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    signal(SIGXFSZ, SIG_IGN);
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++)
        add_tests((*codec)->extensions[0]);
    add_tests("npy");
    add_tests("pb");
    add_tests("json");
    g_test_add_func("/interrupted", test_interrupted);
    g_test_add_func("/permissions", test_permissions);
    g_test_add_func("/letter-case", test_letter_case);
    g_test_add_func("/read", test_read);

    if (!g_test_subprocess()) {
        g_autofree char *folder = g_dir_make_tmp("kernlens-XXXXXX", NULL);

        g_setenv(FOLDER_VARIABLE, folder, TRUE);
    }
    g_assert_no_errno(g_chdir(g_getenv(FOLDER_VARIABLE)));

    int status = g_test_run();

    g_rmdir(g_getenv(FOLDER_VARIABLE));
    return status;
}
