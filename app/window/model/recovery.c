#include "window/model/recovery.h"

#include "engine/client/model-reader.h"
#include "window/model/object.h"

#define NOTE_NAME "window"
#define GROUP "Window"

enum {
    FORMAT_VERSION = 1
};

/* ---- Taking over ---- */

/* NULL unless it is one that this version reads. */
static GKeyFile *read_note(const KlOwnFolder *folder)
{
    g_autofree char *path = g_build_filename(folder->path, NOTE_NAME, NULL);
    g_autoptr(GKeyFile) note = g_key_file_new();

    g_key_file_load_from_file(note, path, 0, NULL);
    return g_key_file_get_integer(note, GROUP, "Version", NULL) == FORMAT_VERSION
               ? g_steal_pointer(&note)
               : NULL;
}

static void read_photos(GKeyFile *note, KlRemains *remains)
{
    g_auto(GStrv) addresses = g_key_file_get_string_list(note, GROUP, "Photos", NULL, NULL);
    g_autofree char *open = g_key_file_get_string(note, GROUP, "Open", NULL);

    remains->photos = g_ptr_array_new_with_free_func(g_object_unref);
    for (char **address = addresses; address && *address; address++)
        g_ptr_array_add(remains->photos, g_file_new_for_uri(*address));
    remains->open = open ? g_file_new_for_uri(open) : NULL;
}

static gboolean had_any(const KlRemains *remains, const GPtrArray *files)
{
    for (guint i = 0; remains->open && i < files->len; i++) {
        GFile *file = files->pdata[i];

        if (g_file_equal(file, remains->open) || g_file_has_parent(remains->open, file) ||
            g_ptr_array_find_with_equal_func(remains->photos, file, (GEqualFunc)g_file_equal, NULL))
            return TRUE;
    }
    return FALSE;
}

/* Whether it has edits that are nowhere else. */
static gboolean is_precious(const KlOwnFolder *folder, GKeyFile *note)
{
    g_autofree char *store = g_build_filename(folder->path, KL_STORE_NAME, NULL);

    return g_file_test(store, G_FILE_TEST_EXISTS) ||
           (g_key_file_has_key(note, GROUP, "Recipe", NULL) &&
            !g_key_file_has_key(note, GROUP, "Open", NULL));
}

void kl_remains_claim(KlRemains *remains, const GPtrArray *files, gboolean is_choosy)
{
    g_autoptr(GPtrArray) folders = kl_own_folder_claim_all(KL_WINDOW_FOLDERS);

    while (folders->len > 0) {
        g_auto(KlRemains) found = { g_ptr_array_steal_index(folders, 0) };
        g_autoptr(GKeyFile) note = read_note(found.folder);

        if (!note)
            continue;
        read_photos(note, &found);
        if (!remains->folder && (files->len > 0 ? had_any(&found, files) : !is_choosy)) {
            g_autofree char *json = g_key_file_get_string(note, GROUP, "Recipe", NULL);
            g_autoptr(KlRecipeShelf) shelf = kl_recipe_shelf_new();

            if (json && files->len == 0)
                found.recipe =
                    kl_recipe_salvage(json, KL_EDIT_STORE_ROOT, kl_model_reader_open, shelf, NULL);
            *remains = found;
            found = (KlRemains){ 0 };
        } else if (!is_precious(found.folder, note)) {
            g_clear_pointer(&found.folder, kl_own_folder_discard);
        }
    }
}

void kl_remains_clear(KlRemains *self)
{
    g_clear_pointer(&self->folder, kl_own_folder_free);
    g_clear_pointer(&self->photos, g_ptr_array_unref);
    g_clear_object(&self->open);
    g_clear_pointer(&self->recipe, g_array_unref);
}

/* ---- Noting ---- */

struct _KlRecovery {
    GObject parent;
    KlArchive *archive;
    KlAlbum *album;
    KlKeeper *keeper;
    KlDocument *document;
    GBytes *written; /* or NULL */
};

G_DEFINE_FINAL_TYPE(KlRecovery, kl_recovery, G_TYPE_OBJECT)

static GBytes *compose(KlRecovery *self)
{
    g_autoptr(GKeyFile) note = g_key_file_new();
    GFile *file = kl_keeper_file(self->keeper);
    guint count = kl_album_count(self->album);
    g_auto(GStrv) addresses = g_new0(char *, count + 1);
    g_autofree char *open = file ? g_file_get_uri(file) : NULL;
    g_autofree char *json =
        kl_keeper_is_provisional(self->keeper)
            ? kl_recipe_to_json(kl_document_recipe(self->document), KL_EDIT_STORE_ROOT)
            : NULL;
    gsize size_bytes = 0;

    for (guint i = 0; i < count; i++)
        addresses[i] = g_file_get_uri(kl_album_slide(self->album, i)->file);
    g_key_file_set_integer(note, GROUP, "Version", FORMAT_VERSION);
    g_key_file_set_string_list(note, GROUP, "Photos", (const char **)addresses, count);
    if (open)
        g_key_file_set_string(note, GROUP, "Open", open);
    if (json)
        g_key_file_set_string(note, GROUP, "Recipe", json);

    char *text = g_key_file_to_data(note, &size_bytes, NULL);

    return g_bytes_new_take(text, size_bytes);
}

static void on_settled(KlRecovery *self)
{
    /* There is nothing to recover of a sample that was only looked at. */
    if (!self->written && !kl_keeper_file(self->keeper) &&
        kl_document_revision(self->document) == 0)
        return;

    g_autoptr(GBytes) note = compose(self);

    if (self->written && g_bytes_equal(note, self->written))
        return;
    kl_archive_write_note(self->archive, NOTE_NAME, note);
    g_bytes_unref(self->written);
    self->written = g_steal_pointer(&note);
}

KlRecovery *kl_recovery_new(KlArchive *archive, KlAlbum *album, KlKeeper *keeper,
                            KlDocument *document)
{
    KlRecovery *self = g_object_new(KL_TYPE_RECOVERY, NULL);

    self->archive = archive;
    self->album = album;
    self->keeper = keeper;
    self->document = document;
    kl_follow(keeper, "settled", on_settled, self);
    kl_follow(kl_album_slides(album), "items-changed", on_settled, self);
    return self;
}

static void kl_recovery_finalize(GObject *object)
{
    g_bytes_unref(KL_RECOVERY(object)->written);
    G_OBJECT_CLASS(kl_recovery_parent_class)->finalize(object);
}

static void kl_recovery_class_init(KlRecoveryClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_recovery_finalize;
}

static void kl_recovery_init(KlRecovery *self)
{
}
