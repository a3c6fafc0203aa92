#include "window/model/edit-session.h"

#include "window/model/filter-file.h"
#include "window/model/live-compiler.h"
#include "window/model/object.h"

enum {
    TYPING_PAUSE_MS = 200
};

struct _KlEditSession {
    GObject parent;
    KlEditState state;
    char *saved_text;
    KlBackend backend;
    KlLiveCompiler *compiler;
    KlFileWatch *watch;
    GHashTable *used_watches; /* path → KlFileWatch, for the files that the filter loads */
    KlBackup *backup;         /* while it is modified */
    gboolean backup_has_failed;
};

G_DEFINE_FINAL_TYPE(KlEditSession, kl_edit_session, G_TYPE_OBJECT)

static guint changed_signal, compiled_signal, backup_failed_signal;

static void set_string(char **field, const char *text)
{
    char *copy = g_strdup(text);

    g_free(*field);
    *field = copy;
}

/* ---- Compiling ---- */

static gboolean sources_equal(const KlFilterSource *a, const KlFilterSource *b)
{
    GHashTableIter iter;
    void *name = NULL;
    void *bytes = NULL;

    g_hash_table_iter_init(&iter, a->files);
    while (g_hash_table_iter_next(&iter, &name, &bytes)) {
        GBytes *other = g_hash_table_lookup(b->files, name);

        if (!other || !g_bytes_equal(bytes, other))
            return FALSE;
    }
    return g_hash_table_size(a->files) == g_hash_table_size(b->files) &&
           g_str_equal(a->path, b->path) && g_str_equal(a->text, b->text);
}

static void on_used_file_changed(void *data)
{
    KlEditSession *self = data;

    kl_live_compiler_request(self->compiler, self->state.source, self->backend, 0);
    g_signal_emit(self, changed_signal, 0);
}

static GHashTable *new_watches(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)kl_file_watch_free);
}

/* A watch that is in @older goes on, as it may have seen a change during the compilation. */
static void watch_used_file(KlEditSession *self, const char *path, GHashTable *older)
{
    void *key = NULL;
    void *watch = NULL;

    if (g_hash_table_steal_extended(older, path, &key, &watch))
        g_hash_table_insert(self->used_watches, key, watch);
    else if (!g_hash_table_contains(self->used_watches, path))
        g_hash_table_insert(self->used_watches, g_strdup(path),
                            kl_file_watch_new(path, on_used_file_changed, self));
}

static void watch_used_files(KlEditSession *self)
{
    const KlEditState *state = &self->state;
    g_autoptr(GHashTable) older = self->used_watches;
    g_autoptr(GList) names =
        state->filter ? g_hash_table_get_keys(state->filter->source->files) : NULL;
    g_autofree char *folder = g_path_get_dirname(state->source->path);

    self->used_watches = new_watches();
    if (state->source->packaged)
        return;
    for (GList *name = names; name; name = name->next) {
        g_autofree char *found = kl_filter_source_locate(state->source, name->data);
        g_autofree char *missing = g_build_filename(folder, name->data, NULL);

        watch_used_file(self, found ? found : missing, older);
    }
    /* What is wrong may be that a picture is still to come. */
    if (state->source->language == KL_LANGUAGE_MFG &&
        kl_diagnostics_first_error(state->diagnostics))
        watch_used_file(self, folder, older);
}

static void on_compiled(const KlFilter *filter, const KlDiagnostics *diagnostics, void *data)
{
    KlEditSession *self = data;
    KlEditState *state = &self->state;

    /* The same filter again would only have the picture computed again. */
    if (filter && !(state->filter && sources_equal(filter->source, state->filter->source))) {
        g_clear_pointer(&state->filter, kl_filter_unref);
        state->filter = kl_filter_ref(filter);
    }
    g_array_set_size(state->diagnostics, 0);
    kl_diagnostics_append(state->diagnostics, diagnostics);
    watch_used_files(self);
    g_signal_emit(self, compiled_signal, 0);
    g_signal_emit(self, changed_signal, 0);
}

static void back_up(KlEditSession *self)
{
    KlUnsavedText text = { self->state.source, self->saved_text, self->state.has_file };
    g_autoptr(GError) error = NULL;

    if (!self->backup)
        self->backup = kl_backup_new(&error);
    if ((self->backup && kl_backup_write(self->backup, &text, &error)) || self->backup_has_failed)
        return;
    self->backup_has_failed = TRUE;
    g_signal_emit(self, backup_failed_signal, 0, error);
}

/* All that follows from a new text or a new saved text. */
static void update(KlEditSession *self, guint compile_delay_ms)
{
    self->state.modified = !g_str_equal(self->state.source->text, self->saved_text);
    if (self->state.modified)
        back_up(self);
    else
        g_clear_pointer(&self->backup, kl_backup_discard);
    kl_live_compiler_request(self->compiler, self->state.source, self->backend, compile_delay_ms);
    g_signal_emit(self, changed_signal, 0);
}

void kl_edit_session_compile(KlEditSession *self)
{
    update(self, 0);
}

void kl_edit_session_set_text(KlEditSession *self, const char *text)
{
    set_string(&self->state.source->text, text);
    update(self, TYPING_PAUSE_MS);
}

/* ---- The file ---- */

typedef enum {
    ASK_USER,
    KEEP_TEXT,
    TAKE_FILE,
} OnConflict;

static void read_file(KlEditSession *self, OnConflict on_conflict)
{
    KlEditState *state = &self->state;
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) file = kl_filter_source_load(state->source->path, &error);
    gboolean differs = file && !g_str_equal(file->text, state->source->text);

    state->has_file = file || g_file_test(state->source->path, G_FILE_TEST_EXISTS);
    set_string(&state->file_problem, error && state->has_file ? error->message : NULL);
    state->conflict = on_conflict == ASK_USER && state->modified && differs &&
                      !g_str_equal(file->text, self->saved_text);
    if (file && !state->conflict)
        set_string(&self->saved_text, file->text);
    if (file && (on_conflict == TAKE_FILE || (on_conflict == ASK_USER && !state->modified))) {
        kl_filter_source_free(state->source);
        state->source = g_steal_pointer(&file);
    }
    update(self, 0);
}

static void on_file_changed(void *self)
{
    read_file(self, ASK_USER);
}

static void set_path(KlEditSession *self, const char *path, gboolean has_file)
{
    KlEditState *state = &self->state;
    char *absolute = g_canonicalize_filename(path, NULL);

    g_free(state->source->path);
    g_free(state->name);
    state->source->path = absolute;
    state->name = g_filename_display_basename(absolute);
    state->has_file = has_file;
    g_clear_pointer(&self->watch, kl_file_watch_free);
    self->watch = has_file ? kl_file_watch_new(absolute, on_file_changed, self) : NULL;
}

void kl_edit_session_revert(KlEditSession *self)
{
    set_string(&self->state.source->text, self->saved_text);
    if (self->watch)
        read_file(self, TAKE_FILE);
    else
        update(self, 0);
}

void kl_edit_session_keep_text(KlEditSession *self)
{
    read_file(self, KEEP_TEXT);
}

void kl_edit_session_restore(KlEditSession *self, const KlUnsavedText *text, KlBackup *backup)
{
    g_clear_pointer(&self->backup, kl_backup_discard);
    self->backup = backup;
    set_string(&self->state.source->text, text->source->text);
    set_string(&self->saved_text, text->saved_text);
    self->state.modified = TRUE;
    if (self->watch)
        read_file(self, ASK_USER);
    else
        update(self, 0);
}

/* The last good version moves to the new path now, since a recipe may be saved next. */
static void rename_filter(KlEditSession *self)
{
    KlEditState *state = &self->state;
    g_autoptr(KlFilterSource) source = kl_filter_source_copy(state->filter->source);

    set_string(&source->path, state->source->path);
    source->packaged = FALSE;

    const KlFilter *filter = kl_script_compile_or_fail(source, NULL);

    if (filter) {
        kl_filter_unref(state->filter);
        state->filter = filter;
    }
}

gboolean kl_edit_session_save(KlEditSession *self, const char *path, GError **error)
{
    KlEditState *state = &self->state;
    const KlFilterSource *user =
        state->source->packaged || !state->filter ? state->source : state->filter->source;
    g_autofree char *saved = kl_filter_file_save(state->source, user->files, path, error);

    if (!saved)
        return FALSE;
    set_path(self, saved, TRUE);
    set_string(&self->saved_text, state->source->text);
    g_clear_pointer(&state->file_problem, g_free);
    g_hash_table_remove_all(state->source->files);
    state->source->packaged = FALSE;
    state->conflict = FALSE;
    if (state->filter && !g_str_equal(state->filter->source->path, state->source->path))
        rename_filter(self);
    update(self, 0);
    return TRUE;
}

gboolean kl_edit_session_matches_file(KlEditSession *self)
{
    const KlEditState *state = &self->state;

    return state->has_file && !state->conflict && !state->file_problem && state->filter &&
           g_str_equal(state->filter->source->text, self->saved_text);
}

/* ---- The object ---- */

KlEditSession *kl_edit_session_new(const KlFilterSource *source, const KlFilter *filter,
                                   gboolean has_file, KlBackend backend)
{
    KlEditSession *self = g_object_new(KL_TYPE_EDIT_SESSION, NULL);

    self->state.source = kl_filter_source_copy(source);
    self->state.filter = filter ? kl_filter_ref(filter) : NULL;
    self->saved_text = g_strdup(source->text);
    self->backend = backend;
    if (!source->packaged) /* so each compilation reads them as they are then */
        g_hash_table_remove_all(self->state.source->files);
    set_path(self, source->path, has_file);
    watch_used_files(self);
    return self;
}

const KlEditState *kl_edit_session_state(KlEditSession *self)
{
    return &self->state;
}

gboolean kl_edit_session_is_compiling(KlEditSession *self)
{
    return kl_live_compiler_is_busy(self->compiler);
}

void kl_edit_session_set_backend(KlEditSession *self, KlBackend backend)
{
    self->backend = backend;
    if (kl_diagnostics_first_error(self->state.diagnostics))
        update(self, 0); /* another driver may accept it */
}

static void kl_edit_session_finalize(GObject *object)
{
    KlEditSession *self = KL_EDIT_SESSION(object);

    kl_live_compiler_free(self->compiler);
    g_clear_pointer(&self->watch, kl_file_watch_free);
    g_hash_table_unref(self->used_watches);
    g_clear_pointer(&self->backup, kl_backup_free);
    g_clear_pointer(&self->state.filter, kl_filter_unref);
    kl_filter_source_free(self->state.source);
    g_array_unref(self->state.diagnostics);
    g_free(self->state.name);
    g_free(self->state.file_problem);
    g_free(self->saved_text);
    G_OBJECT_CLASS(kl_edit_session_parent_class)->finalize(object);
}

static void kl_edit_session_class_init(KlEditSessionClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_edit_session_finalize;
    changed_signal = kl_signal_new(KL_TYPE_EDIT_SESSION, "changed", G_TYPE_NONE);
    compiled_signal = kl_signal_new(KL_TYPE_EDIT_SESSION, "compiled", G_TYPE_NONE);
    backup_failed_signal = kl_signal_new(KL_TYPE_EDIT_SESSION, "backup-failed", G_TYPE_ERROR);
}

static void kl_edit_session_init(KlEditSession *self)
{
    self->state.diagnostics = kl_diagnostics_new();
    self->used_watches = new_watches();
    self->compiler = kl_live_compiler_new(on_compiled, self);
}
