#include "window/open/image-opener.h"

#include "base/error.h"
#include "window/choosers.h"
#include "window/open/photo-list.h"
#include "window/open/recent-list.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlImageOpener {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlDigitsPage *digits;
    GCancellable *reading; /* of the newest image */
    gboolean is_of_album;  /* that was asked for by the album, which need not be told */
};

G_DEFINE_FINAL_TYPE(KlImageOpener, kl_image_opener, G_TYPE_OBJECT)

static guint ended_signal;

GCancellable *kl_image_opener_start_reading(KlImageOpener *self)
{
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    self->reading = g_cancellable_new();
    return self->reading;
}

void kl_image_opener_fill_void(KlImageOpener *self)
{
    if (!kl_keeper_has_photo(self->models->keeper))
        kl_keeper_open(self->models->keeper, NULL, NULL, _("Sample"));
}

void kl_image_opener_report(KlImageOpener *self, const char *name, const GError *error)
{
    kl_ui_show_open_error(self->window, name, error);
    kl_image_opener_fill_void(self);
}

static void fail(KlImageOpener *self, const char *name, const GError *error)
{
    kl_image_opener_report(self, name, error);
    g_signal_emit(self, ended_signal, 0);
}

/* ---- One image ---- */

static void open_image(KlImageOpener *self, GBytes *bytes, GFile *file, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlSharedMemory) source = kl_shared_memory_new_sealed(bytes, &error);

    if (!source)
        fail(self, name, error);
    else if (kl_digits_page_is_shown(self->digits) && !self->is_of_album)
        kl_digits_page_open_picture(self->digits, source, name);
    else
        kl_keeper_open(self->models->keeper, source, file, name);
}

void kl_image_opener_open_bytes(KlImageOpener *self, GBytes *bytes, const char *name,
                                const GError *error)
{
    self->is_of_album = FALSE;
    if (error)
        fail(self, name, error);
    else
        open_image(self, bytes, NULL, name);
}

static void list_photos(KlImageOpener *self, GPtrArray *files);

static void open_folder(GFile *folder, void *data)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);

    g_ptr_array_add(files, g_object_ref(folder));
    list_photos(data, files);
}

static void on_image_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_file_load_bytes_finish(G_FILE(file), result, NULL, &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));

    if (bytes)
        open_image(data, bytes, G_FILE(file), name);
    else if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_IS_DIRECTORY))
        open_folder(G_FILE(file), data);
    else if (!kl_error_is_cancelled(error))
        fail(data, name, error);
}

static void read_image(KlImageOpener *self, GFile *file, gboolean is_of_album)
{
    self->is_of_album = is_of_album;
    g_file_load_bytes_async(file, kl_image_opener_start_reading(self), on_image_read, self);
}

static void on_wanted(KlImageOpener *self, GFile *file)
{
    read_image(self, file, TRUE);
}

static void on_opening_changed(KlImageOpener *self)
{
    kl_ui_set_busy(self->window, kl_photo_state(self->models->photo)->opening);
}

static void on_opened(KlImageOpener *self, KlPhoto *photo)
{
    GFile *file = kl_keeper_file(self->models->keeper);
    gboolean is_in_album = kl_album_find(self->models->album, file) != NULL;

    /* The user may have gone on along the album already. */
    if (!self->is_of_album && !kl_photo_state(photo)->origin.is_sample)
        kl_album_note_open(self->models->album, file);
    if (file && !is_in_album)
        kl_recent_add(file);
    g_signal_emit(self, ended_signal, 0);
}

static void on_open_failed(KlImageOpener *self, const KlOpenFailure *failure)
{
    if (failure->origin->is_sample)
        kl_ui_show_error(self->window, _("Could Not Start"), failure->error);
    else
        fail(self, failure->origin->name, failure->error);
}

/* ---- Several ---- */

static void on_listed(GObject *first, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) photos = kl_photo_list_finish(result, &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(first));
    KlImageOpener *self = data;

    if (photos) {
        kl_recent_add(G_FILE(first));
        kl_ui_activate(self->window, "win.show-filters");
        kl_album_fill(self->models->album, photos, kl_keeper_file(self->models->keeper));
    } else if (!kl_error_is_cancelled(error)) {
        fail(self, name, error);
    }
}

static void list_photos(KlImageOpener *self, GPtrArray *files)
{
    kl_photo_list_async(files, kl_image_opener_start_reading(self), on_listed, self);
}

void kl_image_opener_open(KlImageOpener *self, GPtrArray *files)
{
    if (files->len > 1 && !kl_digits_page_is_shown(self->digits)) {
        list_photos(self, files);
        return;
    }
    read_image(self, files->pdata[0], FALSE);
    if (files->len > 1)
        kl_ui_tell(self->window, _("Only the first image was opened"));
}

void kl_image_opener_choose_folder(KlImageOpener *self)
{
    kl_chooser_run(gtk_file_chooser_native_new(_("Open Folder"), self->window,
                                               GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, NULL),
                   open_folder, self);
}

void kl_image_opener_open_pasted(KlImageOpener *self)
{
    g_autofree char *path = kl_archive_pasted_folder(self->models->archive);
    g_autoptr(GFile) folder =
        path && g_file_test(path, G_FILE_TEST_EXISTS) ? g_file_new_for_path(path) : NULL;

    if (folder)
        open_folder(folder, self);
    else
        kl_ui_tell(self->window, _("No image has been pasted yet"));
}

/* ---- The object ---- */

KlImageOpener *kl_image_opener_new(GtkWindow *window, const KlModels *models, KlDigitsPage *digits)
{
    KlImageOpener *self = g_object_new(KL_TYPE_IMAGE_OPENER, NULL);

    self->window = window;
    self->models = models;
    self->digits = digits;
    kl_follow(models->album, "wanted", on_wanted, self);
    kl_follow(models->photo, "notify::opening", on_opening_changed, self);
    kl_follow(models->photo, "opened", on_opened, self);
    kl_follow(models->photo, "open-failed", on_open_failed, self);
    return self;
}

static void kl_image_opener_finalize(GObject *object)
{
    g_cancellable_cancel(KL_IMAGE_OPENER(object)->reading);
    g_clear_object(&KL_IMAGE_OPENER(object)->reading);
    G_OBJECT_CLASS(kl_image_opener_parent_class)->finalize(object);
}

static void kl_image_opener_class_init(KlImageOpenerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_image_opener_finalize;
    ended_signal = kl_signal_new(KL_TYPE_IMAGE_OPENER, "ended", G_TYPE_NONE);
}

static void kl_image_opener_init(KlImageOpener *self)
{
}
