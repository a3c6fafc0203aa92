/* The store of each photo's edits, and reading a stack of which some files have gone. */
#include "jobs/edit-store.h"
#include "support.h"

#include <glib/gstdio.h>

typedef struct {
    char *folder;
} Fixture;

#define STORE "store"

static void set_up(Fixture *fixture, const void *data)
{
    fixture->folder = g_dir_make_tmp("kernlens-edits-XXXXXX", NULL);
    g_assert_no_errno(g_chdir(fixture->folder));
}

static void tear_down(Fixture *fixture, const void *data)
{
    g_assert_no_errno(g_chdir("/"));
    test_remove_folder(fixture->folder);
    g_free(fixture->folder);
}

static void put(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static KlOriginal *original_at(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);

    return kl_original_new(file, NULL);
}

static gboolean write_edits(const char *path, const char *recipe, GError **error)
{
    g_autoptr(KlOriginal) photo = original_at(path);

    return kl_edit_store_write(STORE, photo, &(KlEdits){ (char *)recipe }, error);
}

static void edit(const char *path, const char *recipe)
{
    g_assert_true(write_edits(path, recipe, NULL));
}

static void assert_edits(const char *path, const char *recipe)
{
    g_autoptr(KlOriginal) photo = original_at(path);
    g_auto(KlEdits) edits = { 0 };

    g_assert_true(kl_edit_store_read(STORE, photo, &edits, NULL));
    g_assert_cmpstr(edits.recipe, ==, recipe);
}

static void assert_unreadable(const char *path, const char *words)
{
    g_autoptr(KlOriginal) photo = original_at(path);
    g_auto(KlEdits) edits = { 0 };
    g_autoptr(GError) error = NULL;

    g_assert_false(kl_edit_store_read(STORE, photo, &edits, &error));
    test_assert_contains(error->message, words);
}

static void test_round_trip(Fixture *fixture, const void *data)
{
    const char *name = "caf\xe9 [1];\n.jpg";
    const KlEdits written = { " {\n\"a\": \"é\\n;#\"} ", "" };
    g_autoptr(GFile) file = g_file_new_for_path(name);
    g_autoptr(GBytes) contents = g_bytes_new_static("abc", 3);
    g_autoptr(KlOriginal) in_memory = kl_original_new(file, contents);
    g_autoptr(KlOriginal) on_disk = original_at(name);
    g_auto(KlEdits) read = { 0 };
    GStatBuf status;

    put(name, "abc");
    assert_edits(name, NULL);
    g_assert_false(g_file_test(STORE, G_FILE_TEST_EXISTS));
    g_assert_true(kl_edit_store_write(STORE, in_memory, &written, NULL));
    g_assert_true(kl_edit_store_read(STORE, on_disk, &read, NULL));
    g_assert_cmpstr(read.recipe, ==, written.recipe);
    g_assert_cmpstr(read.earlier, ==, written.earlier);
    g_assert_no_errno(g_stat(STORE, &status));
    g_assert_cmpuint(status.st_mode & 077, ==, 0);

    edit(name, NULL);
    assert_edits(name, NULL);
}

static void test_renamed(Fixture *fixture, const void *data)
{
    put("a.jpg", "abc");
    edit("a.jpg", "first");
    g_assert_no_errno(g_rename("a.jpg", "b.jpg"));
    assert_edits("b.jpg", "first");

    /* A camera that counts from one again. */
    put("a.jpg", "another");
    assert_edits("a.jpg", NULL);
    assert_edits("b.jpg", "first");

    edit("b.jpg", "second");
    g_assert_no_errno(g_rename("b.jpg", "c.jpg"));
    assert_edits("c.jpg", "second");
}

/* Uncompressed pictures from one camera are all of one size. */
static void test_renamed_along(Fixture *fixture, const void *data)
{
    put("1.bmp", "abc");
    put("2.bmp", "xyz");
    edit("1.bmp", "of abc");
    edit("2.bmp", "of xyz");
    g_assert_no_errno(g_rename("2.bmp", "3.bmp"));
    g_assert_no_errno(g_rename("1.bmp", "2.bmp"));
    assert_edits("2.bmp", "of abc");
    assert_edits("3.bmp", "of xyz");
}

static void test_copies(Fixture *fixture, const void *data)
{
    put("day/a.jpg", "abc");
    put("day/b.jpg", "abc");
    edit("day/a.jpg", "of a");
    assert_edits("day/b.jpg", NULL);
    edit("day/b.jpg", "of b");
    g_assert_no_errno(g_rename("day", "moved"));
    assert_edits("moved/a.jpg", "of a");
    assert_edits("moved/b.jpg", "of b");
}

static void test_other_bytes(Fixture *fixture, const void *data)
{
    put("a.jpg", "abc");
    edit("a.jpg", "of abc");
    put("a.jpg", "abd");
    assert_edits("a.jpg", NULL);
    put("a.jpg", "abc");
    assert_edits("a.jpg", "of abc");
}

/* Where docs/photos.md says that the record of a.jpg lies, which holds "abc". */
static char *record_path(void)
{
    g_autoptr(GFile) file = g_file_new_for_path("a.jpg");
    g_autofree char *address = g_file_get_uri(file);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, address, -1);

    put("a.jpg", "abc");
    return g_build_filename(STORE, "3", "900150983cd24fb0d6963f7d28e17f72", name, NULL);
}

static void test_version_1(Fixture *fixture, const void *data)
{
    g_autofree char *path = record_path();

    put(path, "[Edits]\nVersion=1\nFile=file:///a.jpg\nRecipe={\\n\"version\": 1}\n");
    assert_edits("a.jpg", "{\n\"version\": 1}");
}

static void test_newer(Fixture *fixture, const void *data)
{
    const char *newer = "[Edits]\nVersion=2\nRecipe=x\n";
    g_autofree char *path = record_path();
    g_autofree char *after = NULL;

    put(path, newer);
    assert_unreadable("a.jpg", "newer Kernlens");
    g_assert_false(write_edits("a.jpg", "mine", NULL));
    g_assert_false(write_edits("a.jpg", NULL, NULL));
    g_assert_true(g_file_get_contents(path, &after, NULL, NULL));
    g_assert_cmpstr(after, ==, newer);
}

static void test_damaged(Fixture *fixture, const void *data)
{
    g_autofree char *path = record_path();

    put(path, "[Edi");
    assert_unreadable("a.jpg", "damaged");
    edit("a.jpg", "anew");
    assert_edits("a.jpg", "anew");
    assert_unreadable("gone.jpg", "gone.jpg");
}

static void test_salvage(Fixture *fixture, const void *data)
{
    const char *json = "{\"version\": 1, \"filters\": [{\"id\": \"flip\"}, {\"id\": \"gone.mfg\"},"
                       "{\"id\": \"same.cube\"}, {\"id\": \"lost.mfg\"}]}";
    g_autoptr(KlRecipeShelf) shelf = kl_recipe_shelf_new();
    g_autoptr(GError) lack = NULL;

    put("same.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");

    g_autoptr(KlRecipe) first = kl_recipe_salvage(json, NULL, NULL, shelf, &lack);
    g_autoptr(KlRecipe) second = kl_recipe_salvage(json, NULL, NULL, shelf, NULL);

    test_assert_contains(lack->message, "gone.mfg");
    g_assert_cmpuint(first->len, ==, 2);
    g_assert_cmpstr(kl_recipe_step(first, 0)->filter->id, ==, "flip");
    g_assert_true(kl_recipe_step(first, 1)->filter == kl_recipe_step(second, 1)->filter);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add("/store/round-trip", Fixture, NULL, set_up, test_round_trip, tear_down);
    g_test_add("/store/renamed", Fixture, NULL, set_up, test_renamed, tear_down);
    g_test_add("/store/renamed-along", Fixture, NULL, set_up, test_renamed_along, tear_down);
    g_test_add("/store/copies", Fixture, NULL, set_up, test_copies, tear_down);
    g_test_add("/store/other-bytes", Fixture, NULL, set_up, test_other_bytes, tear_down);
    g_test_add("/store/version-1", Fixture, NULL, set_up, test_version_1, tear_down);
    g_test_add("/store/newer", Fixture, NULL, set_up, test_newer, tear_down);
    g_test_add("/store/damaged", Fixture, NULL, set_up, test_damaged, tear_down);
    g_test_add("/salvage", Fixture, NULL, set_up, test_salvage, tear_down);
    return g_test_run();
}
