#include "window/model/archive.h"

#include "base/error.h"
#include "base/file.h"
#include "engine/client/model-reader.h"
#include "window/model/object.h"
#include "window/model/scribe.h"

/* What a photo had earlier, if it had no edits. It is read as an empty stack. */
#define UNEDITED ""

struct _KlArchive {
    GObject parent;
    KlScribe *scribe;
    KlWorkbench *workbench;
    KlOwnFolder *folder; /* made on first need */
    gboolean keeps_history, has_failed;
};

G_DEFINE_FINAL_TYPE(KlArchive, kl_archive, G_TYPE_OBJECT)

static guint changed_signal, failed_signal;

/* What one call needs on the other thread. */
typedef struct {
    KlArchive *archive;
    char *path; /* of the store, or of a file; NULL if there is nowhere */
    GBytes *contents;
    GPtrArray *photos;
    KlRecipe *recipe;
    KlModelOpener open_model;
    KlRecipeShelf *shelf;
    KlMergeFunc merge;
    gboolean changes;

    KlStoredStack *stacks; /* one for each photo */
    GError *error;
    KlStacksFunc done;
    void *data;
} Errand;

void kl_stored_stack_clear(KlStoredStack *self)
{
    g_clear_pointer(&self->recipe, g_array_unref);
    g_clear_pointer(&self->earlier, g_array_unref);
    g_clear_error(&self->trouble);
}

/* ---- On the other thread ---- */

static const KlFilter *refuse_model(const char *path, GError **error)
{
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, g_strerror(ENOTSUP));
    return NULL;
}

static KlRecipe *parse(const Errand *errand, const char *json, GError **lack)
{
    return json ? kl_recipe_salvage(json, KL_EDIT_STORE_ROOT, errand->open_model, errand->shelf,
                                    lack)
                : NULL;
}

static void read_stacks(void *data)
{
    const Errand *errand = data;

    for (guint i = 0; errand->path && i < errand->photos->len; i++) {
        KlStoredStack *stack = &errand->stacks[i];
        g_auto(KlEdits) edits = { 0 };

        if (!kl_edit_store_read(errand->path, errand->photos->pdata[i], &edits, &stack->trouble))
            continue;
        stack->recipe = parse(errand, edits.recipe, &stack->trouble);
        stack->earlier = parse(errand, edits.earlier, NULL);
    }
}

static void write_stack(void *data)
{
    Errand *errand = data;
    g_auto(KlEdits) edits = { kl_recipe_to_json(errand->recipe, KL_EDIT_STORE_ROOT) };

    kl_edit_store_write(errand->path, errand->photos->pdata[0], &edits, &errand->error);
}

/* Returns the new stack, or NULL if it is still the old one. */
static KlRecipe *give_to(const Errand *errand, KlOriginal *photo, GError **error)
{
    g_auto(KlEdits) old = { 0 };

    if (!kl_edit_store_read(errand->path, photo, &old, error))
        return NULL;

    g_autoptr(KlRecipe) own =
        old.recipe && errand->merge ? parse(errand, old.recipe, error) : kl_recipe_new();
    g_autoptr(KlRecipe) recipe =
        errand->merge ? errand->merge(own, errand->recipe) : g_array_ref(errand->recipe);
    g_autofree char *json = kl_recipe_to_json(recipe, KL_EDIT_STORE_ROOT);
    KlEdits edits = { json, old.recipe ? old.recipe : UNEDITED };

    if (*error || g_strcmp0(json, old.recipe) == 0 ||
        !kl_edit_store_write(errand->path, photo, &edits, error))
        return NULL;
    return g_steal_pointer(&recipe);
}

static void give_stacks(void *data)
{
    const Errand *errand = data;

    for (guint i = 0; i < errand->photos->len; i++) {
        KlStoredStack *stack = &errand->stacks[i];

        stack->recipe = give_to(errand, errand->photos->pdata[i], &stack->trouble);
    }
}

static void take_stacks_back(void *data)
{
    Errand *errand = data;

    for (guint i = 0; !errand->error && i < errand->photos->len; i++) {
        KlOriginal *photo = errand->photos->pdata[i];
        g_auto(KlEdits) edits = { 0 };

        if (kl_edit_store_read(errand->path, photo, &edits, NULL) && edits.earlier)
            kl_edit_store_write(
                errand->path, photo,
                &(KlEdits){ g_str_equal(edits.earlier, UNEDITED) ? NULL : edits.earlier },
                &errand->error);
    }
}

static void write_contents(void *data)
{
    Errand *errand = data;

    kl_file_keep(errand->path, g_bytes_get_data(errand->contents, NULL),
                 g_bytes_get_size(errand->contents), &errand->error);
}

static void remove_store(void *data)
{
    Errand *errand = data;

    kl_folder_remove(errand->path, &errand->error);
}

/* ---- On the main thread ---- */

static void fail(KlArchive *self, const GError *error)
{
    gboolean is_first = !self->has_failed;

    self->has_failed = TRUE;
    if (is_first)
        g_signal_emit(self, failed_signal, 0, error);
}

static void errand_end(void *data)
{
    const Errand *errand = data;
    guint count = errand->photos ? errand->photos->len : 0;

    if (errand->error)
        fail(errand->archive, errand->error);
    for (guint i = 0; errand->changes && i < MAX(count, 1); i++)
        g_signal_emit(errand->archive, changed_signal, 0,
                      count ? kl_original_file(errand->photos->pdata[i]) : NULL);
    if (errand->done)
        errand->done(errand->stacks, count, errand->data);
}

static void errand_free(void *data)
{
    Errand *errand = data;

    for (guint i = 0; errand->photos && i < errand->photos->len; i++)
        kl_stored_stack_clear(&errand->stacks[i]);
    g_free(errand->stacks);
    g_free(errand->path);
    g_bytes_unref(errand->contents);
    g_clear_pointer(&errand->photos, g_ptr_array_unref);
    g_clear_pointer(&errand->recipe, g_array_unref);
    g_clear_pointer(&errand->shelf, g_hash_table_unref);
    g_clear_error(&errand->error);
    g_free(errand);
}

/* Takes the parts of @errand. A write that has nowhere to go has been reported already. */
static void send(KlArchive *self, void (*work)(void *errand), Errand errand)
{
    Errand *sent = g_memdup2(&errand, sizeof errand);

    sent->archive = self;
    sent->stacks = sent->photos ? g_new0(KlStoredStack, sent->photos->len) : NULL;
    if (sent->path || work == read_stacks)
        kl_scribe_push(self->scribe, (KlChore){ work, errand_end, errand_free, sent });
    else
        errand_free(sent);
}

static char *in_own_folder(KlArchive *self, const char *name)
{
    g_autoptr(GError) error = NULL;

    if (!self->folder && !(self->folder = kl_own_folder_new(KL_WINDOW_FOLDERS, &error)))
        fail(self, error);
    return self->folder ? g_build_filename(self->folder->path, name, NULL) : NULL;
}

static KlRecipeShelf *shelf_new(KlArchive *self)
{
    g_autoptr(GPtrArray) filters = kl_workbench_list_fileless(self->workbench);
    KlRecipeShelf *shelf = kl_recipe_shelf_new();

    for (guint i = 0; i < filters->len; i++)
        kl_recipe_shelf_add(shelf, filters->pdata[i]);
    return shelf;
}

static char *lasting_store(void)
{
    return g_build_filename(g_get_user_data_dir(), "kernlens", KL_STORE_NAME, NULL);
}

static char *store_of(KlArchive *self)
{
    return self->keeps_history ? lasting_store() : in_own_folder(self, KL_STORE_NAME);
}

void kl_archive_set_history(KlArchive *self, gboolean on)
{
    self->keeps_history = on;
}

gboolean kl_archive_is_lasting(KlArchive *self)
{
    g_autofree char *passing =
        self->folder ? g_build_filename(self->folder->path, KL_STORE_NAME, NULL) : NULL;

    return self->keeps_history && !self->has_failed &&
           !(passing && g_file_test(passing, G_FILE_TEST_EXISTS));
}

char *kl_archive_pasted_folder(KlArchive *self)
{
    g_autofree char *store = store_of(self);

    return store ? g_build_filename(store, "pasted", NULL) : NULL;
}

void kl_archive_read(KlArchive *self, GPtrArray *photos, gboolean with_models, KlStacksFunc done,
                     void *data)
{
    send(self, read_stacks,
         (Errand){ .path = store_of(self),
                   .photos = g_ptr_array_ref(photos),
                   .open_model = with_models ? kl_model_reader_open : refuse_model,
                   .shelf = shelf_new(self),
                   .done = done,
                   .data = data });
}

void kl_archive_write(KlArchive *self, KlOriginal *photo, const KlRecipe *recipe)
{
    send(self, write_stack,
         (Errand){ .path = store_of(self),
                   .photos = kl_original_list_of(photo),
                   .recipe = kl_recipe_copy(recipe),
                   .changes = TRUE });
}

void kl_archive_give(KlArchive *self, GPtrArray *photos, const KlRecipe *recipe, KlMergeFunc merge,
                     KlStacksFunc done, void *data)
{
    send(self, give_stacks,
         (Errand){ .path = store_of(self),
                   .photos = g_ptr_array_ref(photos),
                   .recipe = kl_recipe_copy(recipe),
                   .open_model = kl_model_reader_open,
                   .shelf = shelf_new(self),
                   .merge = merge,
                   .changes = TRUE,
                   .done = done,
                   .data = data });
}

void kl_archive_take_back(KlArchive *self, GPtrArray *photos)
{
    send(self, take_stacks_back,
         (Errand){ .path = store_of(self), .photos = g_ptr_array_ref(photos), .changes = TRUE });
}

void kl_archive_write_file(KlArchive *self, const char *path, GBytes *contents)
{
    send(self, write_contents,
         (Errand){ .path = g_strdup(path), .contents = g_bytes_ref(contents) });
}

void kl_archive_write_note(KlArchive *self, const char *name, GBytes *contents)
{
    g_autofree char *path = in_own_folder(self, name);

    kl_archive_write_file(self, path, contents);
}

void kl_archive_clear(KlArchive *self)
{
    send(self, remove_store, (Errand){ .path = in_own_folder(self, KL_STORE_NAME) });
    send(self, remove_store, (Errand){ .path = lasting_store(), .changes = TRUE });
}

KlArchive *kl_archive_new(KlOwnFolder *folder, KlWorkbench *workbench)
{
    KlArchive *self = g_object_new(KL_TYPE_ARCHIVE, NULL);

    self->folder = folder;
    self->workbench = workbench;
    return self;
}

static void kl_archive_finalize(GObject *object)
{
    kl_scribe_free(KL_ARCHIVE(object)->scribe);
    g_clear_pointer(&KL_ARCHIVE(object)->folder, kl_own_folder_discard);
    G_OBJECT_CLASS(kl_archive_parent_class)->finalize(object);
}

static void kl_archive_class_init(KlArchiveClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_archive_finalize;
    changed_signal = kl_signal_new(KL_TYPE_ARCHIVE, "changed", G_TYPE_FILE);
    failed_signal = kl_signal_new(KL_TYPE_ARCHIVE, "failed", G_TYPE_ERROR);
}

static void kl_archive_init(KlArchive *self)
{
    self->scribe = kl_scribe_new();
}
