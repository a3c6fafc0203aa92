#include "window/model/workbench.h"

#include "recipe/user-filters.h"
#include "window/model/object.h"

typedef struct {
    KlWorkbench *workbench;
    KlEditSession *session;
    const KlFilter *filter; /* the version that the document has, or NULL */
    gboolean waiting;       /* to go to @place */
    gboolean found_broken;  /* while it was waiting */
    gboolean distrusted;    /* its first version is to be held */
    gboolean never_saved;
    KlPlace place;
    const KlFilter *original; /* whose step it took, as a copy of it; or NULL */
} Entry;

struct _KlWorkbench {
    GObject parent;
    KlDocument *document;
    KlBackendChoice *backend;
    KlEditSession *edited;
    char *tensor;
    GPtrArray *entries; /* also for filters that have left the stack: undo may bring them back */
};

G_DEFINE_FINAL_TYPE(KlWorkbench, kl_workbench, G_TYPE_OBJECT)

static guint changed_signal, broken_signal, backup_failed_signal;

static void entry_free(void *data)
{
    Entry *entry = data;

    g_signal_handlers_disconnect_by_data(entry->session, entry);
    g_signal_handlers_disconnect_by_data(entry->session, entry->workbench);
    g_object_unref(entry->session);
    g_clear_pointer(&entry->filter, kl_filter_unref);
    g_clear_pointer(&entry->original, kl_filter_unref);
    g_free(entry);
}

static const char *path_of(KlEditSession *session)
{
    return kl_edit_session_state(session)->source->path;
}

static Entry *find_entry(KlWorkbench *self, const char *path, const Entry *other_than)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);

    for (guint i = 0; i < self->entries->len; i++) {
        Entry *entry = self->entries->pdata[i];

        if (entry != other_than && g_str_equal(path_of(entry->session), absolute))
            return entry;
    }
    return NULL;
}

static Entry *entry_of(KlWorkbench *self, KlEditSession *session)
{
    return find_entry(self, path_of(session), NULL);
}

/* A model has no text, and so no session. */
static gboolean is_users(const KlFilter *filter)
{
    return kl_filter_has_code(filter) && kl_filter_is_users(filter);
}

/* ---- From the sessions to the document ---- */

static void set_version(Entry *entry, const KlFilter *filter)
{
    KlDocument *document = entry->workbench->document;
    g_autoptr(KlFilterRef) older = entry->filter;

    entry->filter = kl_filter_ref(filter);
    if (older)
        kl_document_replace_filter(document, older, filter);
    else if (entry->distrusted)
        kl_document_set_held(document, filter, TRUE);
}

static void go_to_place(Entry *entry)
{
    KlDocument *document = entry->workbench->document;
    const KlRecipe *recipe = kl_document_recipe(document);
    guint index = entry->place.index;

    entry->waiting = FALSE;
    if (index < recipe->len && kl_recipe_step(recipe, index)->filter == entry->place.instead_of) {
        KlStep step = kl_step_with_filter(kl_recipe_step(recipe, index), entry->filter);

        if (!entry->original)
            entry->original = kl_filter_ref(entry->place.instead_of);
        kl_document_set_step(document, index, &step, 0);
    } else {
        kl_document_insert(document, index, entry->filter);
    }
}

/* After Save As over a file that has a session too, the steps of both have the same filter. */
static void absorb_twin(Entry *entry)
{
    KlWorkbench *self = entry->workbench;
    Entry *twin = find_entry(self, path_of(entry->session), entry);

    if (!twin)
        return;

    g_autoptr(KlFilterRef) older = g_steal_pointer(&twin->filter);

    g_ptr_array_remove(self->entries, twin);
    if (!entry->filter)
        entry->filter = g_steal_pointer(&older);
    else if (older)
        kl_document_replace_filter(self->document, older, entry->filter);
}

static void on_session_changed(Entry *entry)
{
    const KlFilter *filter = kl_edit_session_state(entry->session)->filter;

    entry->never_saved &= !kl_edit_session_state(entry->session)->has_file;
    absorb_twin(entry);
    if (filter && filter != entry->filter)
        set_version(entry, filter);
    if (entry->waiting && entry->filter)
        go_to_place(entry);
    g_signal_emit(entry->workbench, changed_signal, 0);
}

static void on_session_compiled(Entry *entry)
{
    if (!entry->waiting || entry->found_broken || kl_edit_session_state(entry->session)->filter)
        return;
    entry->found_broken = TRUE;
    g_signal_emit(entry->workbench, broken_signal, 0, entry->session);
}

static void on_backup_failed(KlWorkbench *self, const GError *error)
{
    g_signal_emit(self, backup_failed_signal, 0, error);
}

static Entry *add_entry(KlWorkbench *self, const KlFilterSource *source, const KlFilter *filter,
                        gboolean has_file)
{
    Entry *entry = g_new(Entry, 1);
    KlBackend backend = kl_backend_choice_get(self->backend);

    *entry = (Entry){ self, kl_edit_session_new(source, filter, has_file, backend),
                      filter ? kl_filter_ref(filter) : NULL };
    g_signal_connect_swapped(entry->session, "changed", G_CALLBACK(on_session_changed), entry);
    g_signal_connect_swapped(entry->session, "compiled", G_CALLBACK(on_session_compiled), entry);
    g_signal_connect_swapped(entry->session, "backup-failed", G_CALLBACK(on_backup_failed), self);
    g_ptr_array_add(self->entries, entry);
    return entry;
}

void kl_workbench_place(KlWorkbench *self, KlEditSession *session, KlPlace place)
{
    Entry *entry = entry_of(self, session);

    entry->place = place;
    entry->waiting = TRUE;
    entry->found_broken = FALSE;
    kl_edit_session_compile(session);
}

static KlPlace first_step_of(const Entry *entry)
{
    const KlRecipe *recipe = kl_document_recipe(entry->workbench->document);

    for (guint i = 0; i < recipe->len; i++) {
        if (kl_step_uses(kl_recipe_step(recipe, i), entry->filter))
            return (KlPlace){ i, entry->filter };
    }
    return KL_PLACE_LAST;
}

KlPlace kl_workbench_vacate(KlWorkbench *self, KlEditSession *session)
{
    Entry *entry = entry_of(self, session);
    KlPlace place = entry->waiting ? entry->place : first_step_of(entry);

    entry->waiting = FALSE;
    return place;
}

gboolean kl_workbench_is_placed(KlWorkbench *self, KlEditSession *session)
{
    const Entry *entry = entry_of(self, session);

    return entry->waiting || first_step_of(entry).instead_of;
}

/* ---- From the document to the sessions ---- */

/* The window's version of the user's @filter, which may have been read from its file anew. */
static const KlFilter *adopt(KlWorkbench *self, const KlFilter *filter, gboolean foreign)
{
    Entry *entry = find_entry(self, filter->source->path, NULL);

    if (entry && entry->filter)
        return entry->filter;
    if (entry)
        entry->filter = kl_filter_ref(filter);
    else
        entry = add_entry(self, filter->source, filter, TRUE);
    if (kl_filter_is_native(filter) && (foreign || entry->distrusted))
        kl_document_set_held(self->document, filter, TRUE);
    return filter;
}

static void adopt_all(KlWorkbench *self, guint n_foreign)
{
    g_autoptr(KlRecipe) all = kl_recipe_flatten(kl_document_recipe(self->document));

    for (guint i = 0, n_steps = 0; i < all->len; i++) {
        const KlFilter *filter = kl_recipe_step(all, i)->filter;

        n_steps += !kl_recipe_step(all, i)->is_mask;

        const KlFilter *ours =
            is_users(filter) ? adopt(self, filter, n_steps <= n_foreign) : filter;

        if (ours != filter)
            kl_document_replace_filter(self->document, filter, ours);
    }
}

static void on_document_changed(KlWorkbench *self)
{
    adopt_all(self, 0);
}

KlRecipe *kl_workbench_adopt(KlWorkbench *self, const KlRecipe *recipe)
{
    KlRecipe *ours = kl_recipe_new();

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *given = kl_recipe_step(recipe, i);
        const KlFilter *filter =
            is_users(given->filter) ? adopt(self, given->filter, TRUE) : given->filter;
        KlStep step = filter == given->filter ? *given : kl_step_with_filter(given, filter);
        g_autoptr(KlRecipe) masks = given->masks ? kl_workbench_adopt(self, given->masks) : NULL;

        step.masks = masks;
        kl_recipe_append(ours, &step);
    }
    return ours;
}

/* ---- Sessions ---- */

static KlEditSession *find_session(KlWorkbench *self, const char *path)
{
    const Entry *entry = find_entry(self, path, NULL);

    return entry ? entry->session : NULL;
}

KlEditSession *kl_workbench_session_of(KlWorkbench *self, const KlFilter *filter)
{
    return is_users(filter) ? find_session(self, filter->source->path) : NULL;
}

GPtrArray *kl_workbench_list_fileless(KlWorkbench *self)
{
    GPtrArray *filters = g_ptr_array_new_with_free_func((GDestroyNotify)kl_filter_unref);

    for (guint i = 0; i < self->entries->len; i++) {
        const Entry *entry = self->entries->pdata[i];

        if (entry->filter && !kl_edit_session_state(entry->session)->has_file)
            g_ptr_array_add(filters, (void *)kl_filter_ref(entry->filter));
    }
    return filters;
}

KlEditSession *kl_workbench_open(KlWorkbench *self, const char *path, GError **error)
{
    KlEditSession *session = find_session(self, path);
    g_autoptr(KlFilterSource) source = session ? NULL : kl_filter_source_load(path, error);

    return source ? add_entry(self, source, NULL, TRUE)->session : session;
}

static char *unused_path(KlWorkbench *self, const char *name, KlLanguage language)
{
    g_autofree char *folder = kl_user_filters_folder();
    const char *extension = language == KL_LANGUAGE_OPENCL ? "cl" : "mfg";
    char *path = g_strdup_printf("%s/%s.%s", folder, name, extension);

    for (int n = 2; find_entry(self, path, NULL) || g_file_test(path, G_FILE_TEST_EXISTS); n++) {
        g_free(path);
        path = g_strdup_printf("%s/%s-%d.%s", folder, name, n, extension);
    }
    return path;
}

KlEditSession *kl_workbench_begin(KlWorkbench *self, const KlFilterSource *source, const char *name)
{
    g_autoptr(KlFilterSource) copy = kl_filter_source_copy(source);

    g_free(copy->path);
    copy->path = unused_path(self, name, source->language);
    copy->packaged = g_hash_table_size(copy->files) > 0;

    Entry *entry = add_entry(self, copy, NULL, FALSE);

    entry->never_saved = TRUE;
    return entry->session;
}

/* As one step of the history. The entry stays, since undo brings its filter back. */
static void take_off_stack(Entry *entry, guint *followed)
{
    KlDocument *document = entry->workbench->document;
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(document));

    entry->waiting = FALSE;
    for (guint i = recipe->len; i-- > 0;) {
        if (kl_recipe_step(recipe, i)->filter != entry->filter)
            continue;
        if (entry->original) {
            KlStep step = kl_step_with_filter(kl_recipe_step(recipe, i), entry->original);

            kl_recipe_replace(recipe, i, &step);
        } else {
            g_array_remove_index(recipe, i);
            *followed -= i < *followed;
        }
    }
    kl_document_set_recipe(document, recipe);
}

void kl_workbench_discard(KlWorkbench *self, KlEditSession *session, guint *followed)
{
    Entry *entry = entry_of(self, session);

    if (entry->never_saved) {
        take_off_stack(entry, followed);
        if (self->edited == session)
            kl_workbench_set_edited(self, NULL);
    }
    kl_edit_session_revert(session);
}

KlEditSession *kl_workbench_restore(KlWorkbench *self, const KlUnsavedText *text, KlBackup *backup)
{
    g_autofree char *name = kl_user_filter_name(text->source->path);
    Entry *entry = text->has_file ? find_entry(self, text->source->path, NULL)
                                  : entry_of(self, kl_workbench_begin(self, text->source, name));

    if (!entry)
        entry = add_entry(self, text->source, NULL, TRUE);
    entry->distrusted = text->source->language == KL_LANGUAGE_OPENCL;
    if (entry->distrusted && entry->filter)
        kl_document_set_held(self->document, entry->filter, TRUE);
    kl_edit_session_restore(entry->session, text, backup);
    return entry->session;
}

static void on_backend_changed(KlWorkbench *self)
{
    for (guint i = 0; i < self->entries->len; i++)
        kl_edit_session_set_backend(((Entry *)self->entries->pdata[i])->session,
                                    kl_backend_choice_get(self->backend));
}

/* ---- What the editor shows ---- */

KlEditSession *kl_workbench_get_edited(KlWorkbench *self)
{
    return self->edited;
}

void kl_workbench_set_edited(KlWorkbench *self, KlEditSession *session)
{
    if (session)
        kl_edit_session_compile(session); /* for its warnings, and the driver's errors */
    if (g_set_object(&self->edited, session))
        g_clear_pointer(&self->tensor, g_free);
    g_object_notify(G_OBJECT(self), "edited");
}

void kl_workbench_edit(KlWorkbench *self, KlEditSession *session)
{
    if (!kl_workbench_is_placed(self, session))
        kl_workbench_place(self, session, KL_PLACE_LAST);
    kl_workbench_set_edited(self, session);
}

const char *kl_workbench_get_tensor(KlWorkbench *self)
{
    return self->tensor;
}

void kl_workbench_set_tensor(KlWorkbench *self, const char *name)
{
    g_free(self->tensor);
    self->tensor = g_strdup(name);
    g_object_notify(G_OBJECT(self), "tensor");
}

/* ---- The object ---- */

KlWorkbench *kl_workbench_new(KlDocument *document, guint n_foreign, KlBackendChoice *backend)
{
    KlWorkbench *self = g_object_new(KL_TYPE_WORKBENCH, NULL);

    self->document = document;
    self->backend = backend;
    adopt_all(self, n_foreign);
    kl_follow(document, "changed", on_document_changed, self);
    kl_follow(backend, "notify::backend", on_backend_changed, self);
    return self;
}

static void kl_workbench_finalize(GObject *object)
{
    KlWorkbench *self = KL_WORKBENCH(object);

    g_ptr_array_unref(self->entries);
    g_clear_object(&self->edited);
    g_free(self->tensor);
    G_OBJECT_CLASS(kl_workbench_parent_class)->finalize(object);
}

static void kl_workbench_class_init(KlWorkbenchClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_workbench_finalize;
    kl_property_new(class, "edited", KL_TYPE_EDIT_SESSION, offsetof(KlWorkbench, edited));
    kl_property_new(class, "tensor", G_TYPE_STRING, offsetof(KlWorkbench, tensor));
    changed_signal = kl_signal_new(KL_TYPE_WORKBENCH, "changed", G_TYPE_NONE);
    broken_signal = kl_signal_new(KL_TYPE_WORKBENCH, "broken", KL_TYPE_EDIT_SESSION);
    backup_failed_signal = kl_signal_new(KL_TYPE_WORKBENCH, "backup-failed", G_TYPE_ERROR);
}

static void kl_workbench_init(KlWorkbench *self)
{
    self->entries = g_ptr_array_new_with_free_func(entry_free);
}
