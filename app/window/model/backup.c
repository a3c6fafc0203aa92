#include "window/model/backup.h"

#include "base/file.h"
#include "window/model/own-folder.h"

#define KIND "unsaved"

/* The path, the text, the saved text, whether there is a file, and the files of a package. */
#define BACKUP_TYPE "(ayssba{say})"

struct KlBackup {
    KlOwnFolder *folder;
    char *path;
    GThreadPool *writer; /* one thread, so that writes keep their order */
    int n_waiting;       /* atomic; of the texts that it has yet to look at */
    GError *failure;     /* atomic */
};

static void write_in_thread(void *contents, void *data)
{
    KlBackup *self = data;
    g_autoptr(GVariant) value = contents;
    g_autoptr(GError) error = NULL;

    if (!g_atomic_int_dec_and_test(&self->n_waiting))
        return; /* a newer text waits */
    if (!kl_file_write(self->path, g_variant_get_data(value), g_variant_get_size(value), &error) &&
        g_atomic_pointer_compare_and_exchange(&self->failure, NULL, error))
        error = NULL;
}

static KlBackup *backup_in(KlOwnFolder *folder)
{
    KlBackup *self = g_new(KlBackup, 1);

    *self = (KlBackup){ folder, g_build_filename(folder->path, "text", NULL),
                        g_thread_pool_new(write_in_thread, self, 1, FALSE, NULL) };
    return self;
}

KlBackup *kl_backup_new(GError **error)
{
    KlOwnFolder *folder = kl_own_folder_new(KIND, error);

    return folder ? backup_in(folder) : NULL;
}

gboolean kl_backup_write(KlBackup *self, const KlUnsavedText *text, GError **error)
{
    GError *failure = g_atomic_pointer_exchange(&self->failure, NULL);
    GVariantBuilder files = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{say}"));
    GHashTableIter iter;
    void *name = NULL;
    void *bytes = NULL;

    g_hash_table_iter_init(&iter, text->source->files);
    while (g_hash_table_iter_next(&iter, &name, &bytes)) {
        if (g_utf8_validate(name, -1, NULL)) /* or else no filter could name it */
            g_variant_builder_add(&files, "{s@ay}", name,
                                  g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
    }

    GVariant *value = g_variant_new("(^ayssba{say})", text->source->path, text->source->text,
                                    text->saved_text, text->has_file, &files);

    g_atomic_int_inc(&self->n_waiting);
    g_thread_pool_push(self->writer, g_variant_ref_sink(value), NULL);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static gboolean read_text(KlBackup *self, KlUnsavedText *text)
{
    char *contents = NULL;
    gsize length = 0;

    if (!g_file_get_contents(self->path, &contents, &length, NULL))
        return FALSE;

    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new_from_data(
        G_VARIANT_TYPE(BACKUP_TYPE), contents, length, FALSE, g_free, contents));
    g_autoptr(GVariantIter) files = NULL;
    const char *path = NULL;
    const char *typed = NULL;
    const char *name = NULL;
    GVariant *bytes = NULL;

    g_variant_get(value, "(^&ay&ssba{say})", &path, &typed, &text->saved_text, &text->has_file,
                  &files);
    if (!g_path_is_absolute(path)) { /* a damaged value reads as an empty one */
        kl_unsaved_text_clear(text);
        return FALSE;
    }
    text->source = kl_filter_source_new(path, typed);
    text->source->packaged = g_variant_iter_n_children(files) > 0;
    while (g_variant_iter_loop(files, "{&s@ay}", &name, &bytes))
        g_hash_table_insert(text->source->files, g_strdup(name),
                            g_variant_get_data_as_bytes(bytes));
    return TRUE;
}

KlBackup *kl_backup_claim(KlUnsavedText *text)
{
    g_autoptr(GPtrArray) folders = kl_own_folder_claim_all(KIND);

    while (folders->len > 0) {
        KlBackup *self = backup_in(g_ptr_array_steal_index(folders, 0));

        if (read_text(self, text))
            return self;
        kl_backup_free(self);
    }
    return NULL;
}

void kl_unsaved_text_clear(KlUnsavedText *self)
{
    g_clear_pointer(&self->source, kl_filter_source_free);
    g_clear_pointer(&self->saved_text, g_free);
}

static void close_backup(KlBackup *self, gboolean discard)
{
    g_thread_pool_free(self->writer, FALSE, TRUE);
    (discard ? kl_own_folder_discard : kl_own_folder_free)(self->folder);
    g_clear_error(&self->failure);
    g_free(self->path);
    g_free(self);
}

void kl_backup_free(KlBackup *self)
{
    close_backup(self, FALSE);
}

void kl_backup_discard(KlBackup *self)
{
    close_backup(self, TRUE);
}
