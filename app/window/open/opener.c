#include "window/open/opener.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "engine/client/model-reader.h"
#include "scripts/onnx/model-file.h"
#include "scripts/script.h"
#include "window/choosers.h"
#include "window/editor/consent.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlOpener {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlDigitsPage *digits;
    KlImageOpener *images;
    GPtrArray *others; /* of GFile, which are to open after an image */
    GCancellable *lifetime;
};

G_DEFINE_FINAL_TYPE(KlOpener, kl_opener, G_TYPE_OBJECT)

GtkWindow *kl_opener_get_window(KlOpener *self)
{
    return self->window;
}

KlImageOpener *kl_opener_get_images(KlOpener *self)
{
    return self->images;
}

/* ---- Recipes, models and filters ---- */

/* A huge file on this computer is refused before it fills the memory. */
static GBytes *read_within(GFile *file, gsize max_bytes, GCancellable *cancel, GError **error)
{
    const char *path = g_file_peek_path(file);

    return path ? kl_file_read(path, max_bytes, error)
                : g_file_load_bytes(file, cancel, NULL, error);
}

/* A recipe may name models, which are slow to read. So this runs on a thread. */
static void read_recipe(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    g_autoptr(GBytes) bytes = read_within(file, KL_MAX_JSON_BYTES, cancel, &error);
    g_autoptr(GFile) folder = g_file_get_parent(file);
    KlRecipe *recipe =
        bytes ? kl_recipe_from_json(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                                    folder ? g_file_peek_path(folder) : NULL, kl_model_reader_open,
                                    &error)
              : NULL;

    if (recipe)
        g_task_return_pointer(task, recipe, (GDestroyNotify)g_array_unref);
    else
        g_task_return_error(task, error);
}

static void read_on_thread(KlOpener *self, GFile *file, GTaskThreadFunc read,
                           GAsyncReadyCallback on_read)
{
    g_autoptr(GTask) task = g_task_new(file, self->lifetime, on_read, self);

    g_task_run_in_thread(task, read);
}

static void on_recipe_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = g_task_propagate_pointer(G_TASK(result), &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlOpener *self = data;

    if (recipe) {
        g_autoptr(KlRecipe) ours = kl_workbench_adopt(self->models->workbench, recipe);

        kl_ui_activate(self->window, "win.show-filters");
        kl_document_set_recipe(self->models->document, ours);
        kl_consent_ask_to_run(self->window, self->models->document);
    } else if (!kl_error_is_cancelled(error)) {
        kl_image_opener_report(self->images, name, error);
    }
}

static void open_recipe(GFile *file, void *data)
{
    read_on_thread(data, file, read_recipe, on_recipe_read);
}

static void read_model(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    GBytes *bytes = read_within(file, KL_MAX_MODEL_BYTES, cancel, &error);

    if (bytes)
        g_task_return_pointer(task, bytes, (GDestroyNotify)g_bytes_unref);
    else
        g_task_return_error(task, error);
}

static void on_model_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_task_propagate_pointer(G_TASK(result), &error);
    g_autoptr(KlSharedMemory) model = bytes ? kl_shared_memory_new_sealed(bytes, &error) : NULL;
    g_autoptr(GFile) folder = g_file_get_parent(G_FILE(file));
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlOpener *self = data;

    if (model) {
        kl_ui_activate(self->window, "win.show-digits");
        kl_digits_page_open_model(self->digits, model, folder ? g_file_peek_path(folder) : NULL,
                                  name);
    } else if (!kl_error_is_cancelled(error)) {
        kl_image_opener_report(self->images, name, error);
    }
}

static void open_model(GFile *file, void *data)
{
    read_on_thread(data, file, read_model, on_model_read);
}

static void read_codeless_filter(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    const KlFilter *filter =
        kl_filter_open_file(g_file_peek_path(file), kl_model_reader_open, &error);

    if (filter)
        g_task_return_pointer(task, (void *)filter, (GDestroyNotify)kl_filter_unref);
    else
        g_task_return_error(task, error);
}

static void on_codeless_filter_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterRef) filter = g_task_propagate_pointer(G_TASK(result), &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlOpener *self = data;

    if (kl_error_is_cancelled(error))
        return;
    kl_ui_set_busy(self->window, FALSE);
    if (filter) {
        kl_ui_activate(self->window, "win.show-filters");
        kl_document_insert(self->models->document, G_MAXUINT, filter);
    } else if (error->domain == KL_DIGIT_MODEL_ERROR) {
        open_model(G_FILE(file), self);
    } else {
        kl_image_opener_report(self->images, name, error);
    }
}

void kl_opener_add_filter(KlOpener *self, const char *path, guint index)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_filename_display_basename(path);
    KlEditSession *session = kl_workbench_open(self->models->workbench, path, &error);

    if (!session) {
        kl_ui_show_open_error(self->window, name, error);
        return;
    }
    kl_ui_activate(self->window, "win.show-filters");
    kl_workbench_place(self->models->workbench, session, (KlPlace){ index });
}

static void open_filter(GFile *file, void *data)
{
    const char *path = g_file_peek_path(file);

    if (!path) {
        kl_ui_tell(KL_OPENER(data)->window, _("A filter must be a file on this computer"));
    } else if (kl_filter_source_has_no_code(path)) {
        kl_ui_set_busy(KL_OPENER(data)->window, TRUE);
        read_on_thread(data, file, read_codeless_filter, on_codeless_filter_read);
    } else {
        kl_opener_add_filter(data, path, G_MAXUINT);
    }
}

/* ---- Files of any kind ---- */

static gboolean is_recipe(const char *name)
{
    return kl_path_has_extension(name, "json");
}

static void open_others(KlOpener *self)
{
    while (self->others->len > 0) {
        g_autoptr(GFile) file = g_ptr_array_steal_index(self->others, 0);
        g_autofree char *name = g_file_get_basename(file);

        if (is_recipe(name))
            open_recipe(file, self);
        else if (kl_filter_source_is_model(name) && kl_digits_page_is_shown(self->digits))
            open_model(file, self);
        else
            open_filter(file, self);
    }
}

void kl_opener_open_files(KlOpener *self, const GPtrArray *files)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new_with_free_func(g_object_unref);

    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = g_file_get_basename(files->pdata[i]);

        g_ptr_array_add(is_recipe(name) || kl_filter_source_is_path(name) ? self->others : photos,
                        g_object_ref(files->pdata[i]));
    }
    if (photos->len > 0)
        kl_image_opener_open(self->images, photos);
    if (photos->len == 0 || kl_digits_page_is_shown(self->digits))
        kl_image_opener_fill_void(self->images);
    /* Else they wait, so as not to change the photo that is about to go. */
    if (photos->len == 0 || kl_digits_page_is_shown(self->digits) ||
        !kl_keeper_has_photo(self->models->keeper))
        open_others(self);
}

void kl_opener_open_address(KlOpener *self, GVariant *uri)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);

    g_ptr_array_add(files, g_file_new_for_uri(g_variant_get_string(uri, NULL)));
    kl_opener_open_files(self, files);
}

static void on_images_chosen(const GPtrArray *files, void *data)
{
    kl_opener_open_files(data, files);
}

void kl_opener_choose_image(KlOpener *self)
{
    GFile *open = kl_photo_state(self->models->photo)->origin.file;

    kl_chooser_run_for_many(kl_chooser_for_images(self->window, _("Open Image"), open),
                            on_images_chosen, self);
}

void kl_opener_choose_filter(KlOpener *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Filter"), self->window, GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    kl_chooser_filter(chooser, _("Filters"),
                      (const char *[]){ "mfg", "mar", "cl", "onnx", "cube", NULL });
    kl_chooser_run(chooser, open_filter, self);
}

void kl_opener_choose_model(KlOpener *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Model"), self->window, GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    kl_chooser_filter(chooser, _("ONNX Models"), (const char *[]){ "onnx", NULL });
    kl_chooser_run(chooser, open_model, self);
}

void kl_opener_choose_recipe(KlOpener *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Recipe"), self->window, GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    kl_chooser_filter_recipes(chooser);
    kl_chooser_run(chooser, open_recipe, self);
}

/* ---- The object ---- */

KlOpener *kl_opener_new(GtkWindow *window, const KlModels *models, KlDigitsPage *digits)
{
    KlOpener *self = g_object_new(KL_TYPE_OPENER, NULL);

    self->window = window;
    self->models = models;
    self->digits = digits;
    self->images = kl_image_opener_new(window, models, digits);
    kl_follow(self->images, "ended", open_others, self);
    return self;
}

static void kl_opener_finalize(GObject *object)
{
    KlOpener *self = KL_OPENER(object);

    g_cancellable_cancel(self->lifetime);
    g_clear_object(&self->images);
    g_ptr_array_unref(self->others);
    g_clear_object(&self->lifetime);
    G_OBJECT_CLASS(kl_opener_parent_class)->finalize(object);
}

static void kl_opener_class_init(KlOpenerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_opener_finalize;
}

static void kl_opener_init(KlOpener *self)
{
    self->others = g_ptr_array_new_with_free_func(g_object_unref);
    self->lifetime = g_cancellable_new();
}
