/* Reading the text of a filter and the files that it uses, from a folder or a package. */
#include "base/error.h"
#include "scripts/package.h"
#include "support.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT(literal) literal, sizeof(literal) - 1

static char *scratch_folder;

static char *put_file(const char *name, const char *contents, gssize size_bytes)
{
    char *path = g_build_filename(scratch_folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents_full(path, contents, size_bytes, 0, 0600, NULL));
    return path;
}

/* @entries holds a name and its contents in turn, and ends with NULL. */
static char *put_package(const char *const *entries)
{
    char *path = put_file("p.MAR", TEXT(""));
    struct archive *zip = archive_write_new();

    g_assert_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    archive_write_set_format_zip(zip);
    g_assert_cmpint(archive_write_open_filename(zip, path), ==, ARCHIVE_OK);
    for (; *entries; entries += 2) {
        struct archive_entry *entry = archive_entry_new();

        archive_entry_set_pathname(entry, entries[0]);
        archive_entry_set_mode(entry, AE_IFREG | 0600);
        archive_entry_set_size(entry, (la_int64_t)strlen(entries[1]));
        archive_write_header(zip, entry);
        archive_write_data(zip, entries[1], strlen(entries[1]));
        archive_entry_free(entry);
    }
    archive_write_free(zip);
    g_assert_nonnull(setlocale(LC_CTYPE, "C"));
    return path;
}

static void assert_refused(char *owned_path, KlError code, const char *cause)
{
    g_autofree char *path = owned_path;
    g_autoptr(GError) error = NULL;

    g_assert_null(kl_filter_source_load(path, &error));
    g_assert_error(error, KL_ERROR, (int)code);
    if (!g_str_has_prefix(error->message, path) || !strstr(error->message, cause))
        g_test_fail_printf("%s", error->message);
}

static void assert_fetches(KlFilterSource *source, const char *name, const char *expected)
{
    g_autoptr(GError) error = NULL;
    GBytes *bytes = kl_filter_source_fetch(source, name, &error);

    g_assert_no_error(error);
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), expected,
                    strlen(expected));
}

static void assert_cannot_fetch(KlFilterSource *source, const char *name, GQuark domain, int code)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(kl_filter_source_fetch(source, name, &error));
    g_assert_error(error, domain, code);
}

static void test_text(void)
{
    g_autofree char *path = put_file("a.Cl", TEXT("\xef\xbb\xbfé\r\nb\rc\n"));
    g_autoptr(KlFilterSource) source = kl_filter_source_load(path, NULL);
    g_autofree char *large = g_strnfill(KL_MAX_SOURCE_BYTES + 1, ' ');

    g_assert_cmpstr(source->text, ==, "é\nb\nc\n");
    g_assert_cmpint(source->language, ==, KL_LANGUAGE_OPENCL);
    assert_refused(put_file("a.mfg", TEXT("\xff\xfex\0y\0")), KL_ERROR_FILE, "UTF-16");
    assert_refused(put_file("a.mfg", TEXT("\0x\0y")), KL_ERROR_FILE, "UTF-16");
    assert_refused(put_file("a.mfg", TEXT("a\r\nb\r# \xe9t\xe9")), KL_ERROR_FILE, "Line 3");
    assert_refused(put_file("a.mfg", TEXT("abc\n\0")), KL_ERROR_FILE, "NUL");
    assert_refused(put_file("a.mfg", large, -1), KL_ERROR_TOO_LARGE, "256");
    assert_refused(g_strconcat(path, ".cl", NULL), KL_ERROR_FILE, g_strerror(ENOENT));
}

static void test_folder(void)
{
    g_autofree char *path = put_file("project/a.mfg", TEXT(""));
    g_autofree char *outside = put_file("project-2/other.png", TEXT("other"));
    g_autofree char *link = put_file("project/link.png", TEXT(""));
    g_autofree char *fifo = g_strconcat(path, ".pipe", NULL);
    g_autofree char *grain = put_file("project/grain.png", TEXT("grain"));
    g_autoptr(KlFilterSource) source = kl_filter_source_load(path, NULL);

    g_assert_true(g_unlink(link) == 0 && symlink(outside, link) == 0 && mkfifo(fifo, 0600) == 0);
    assert_fetches(source, "Grain.PNG", "grain");
    assert_cannot_fetch(source, "strings.json", G_FILE_ERROR, G_FILE_ERROR_NOENT);
    assert_cannot_fetch(source, outside, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    assert_cannot_fetch(source, "../project-2/other.png", KL_ERROR, KL_ERROR_FILE);
    assert_cannot_fetch(source, "link.png", KL_ERROR, KL_ERROR_FILE);
    assert_cannot_fetch(source, "a.mfg.pipe", KL_ERROR, KL_ERROR_FILE);

    g_autoptr(KlFilterSource) copy = kl_filter_source_copy(source);

    g_unlink(grain);
    assert_fetches(copy, "Grain.PNG", "grain");
}

static void test_package(void)
{
    g_autofree char *path = put_package((const char *[]){
        "__MACOSX/0.mfg", "\xff", "絵/._a.mfg", "\xff", "絵/z.mfg", "last", "絵/b.MFG", "first\r\n",
        "絵/a/old.mfg", "old", "絵/strings.json", "{}", "絵/e\xcc\x81.png", "accent", NULL });
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_filter_source_load(path, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(source->text, ==, "first\n");
    assert_fetches(source, "strings.json", "{}");
    assert_fetches(source, "./é.png", "accent");
    g_free(put_file("beside.png", TEXT("x")));
    assert_cannot_fetch(source, "beside.png", G_FILE_ERROR, G_FILE_ERROR_NOENT);

    g_autofree char *flat_path = put_package((const char *[]){ "a.mfg", "flat", NULL });
    g_autoptr(KlFilterSource) flat = kl_filter_source_load(flat_path, NULL);

    g_assert_cmpstr(flat->text, ==, "flat");
}

static void test_bad_packages(void)
{
    g_autofree char *half = g_strnfill(KL_MAX_PACKAGE_BYTES / 2 + 1, 'x');
    g_autofree const char **many = g_new0(const char *, 2 * KL_MAX_PACKAGE_ENTRIES + 3);
    g_autofree char *whole = put_package((const char *[]){ "p/a.mfg", "text", NULL });
    g_autofree char *zip = NULL;
    gsize size_bytes = 0;

    g_assert_true(g_file_get_contents(whole, &zip, &size_bytes, NULL));
    for (gsize kept = 0; kept < size_bytes; kept += 7)
        assert_refused(put_file("a.mar", zip, (gssize)kept), KL_ERROR_FILE, "ZIP");
    for (int i = 0; i < 2 * KL_MAX_PACKAGE_ENTRIES + 2; i++)
        many[i] = "a.mfg";
    assert_refused(put_package(many), KL_ERROR_TOO_LARGE, "1000 files");
    assert_refused(put_package((const char *[]){ "a.mfg", "", "b", half, "c", half, NULL }),
                   KL_ERROR_TOO_LARGE, "64 MiB");
    assert_refused(put_package((const char *[]){ "p/a.png", "", NULL }), KL_ERROR_FILE, "no .mfg");
    assert_refused(put_package((const char *[]){ "p/a.mfg", "\xe9", NULL }), KL_ERROR_FILE,
                   "a.mfg: Line 1");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    scratch_folder = g_dir_make_tmp("kernlens-XXXXXX", NULL);
    g_test_add_func("/text", test_text);
    g_test_add_func("/folder", test_folder);
    g_test_add_func("/package", test_package);
    g_test_add_func("/bad-packages", test_bad_packages);

    int status = g_test_run();

    test_remove_folder(scratch_folder);
    return status;
}
