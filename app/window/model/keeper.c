#include "window/model/keeper.h"

#include "window/model/object.h"

/* The sample has a slider to drag from the first moment. */
#define SAMPLE_FILTER "gaussian-blur:width=20"

enum {
    /* A drag is saved this often. */
    SAVE_MS = 200
};

/* A photo on its way. */
typedef struct {
    KlSharedMemory *source;
    KlOriginal *original; /* NULL unless it has a file */
    char *name;
    KlStoredStack stack;
} Arrival;

struct _KlKeeper {
    GObject parent;
    KlDocument *document;
    KlWorkbench *workbench;
    KlPhoto *photo;
    KlArchive *archive;

    Arrival asked, decoding; /* while its stack is being read, and then its pixels */
    guint reads;             /* of stacks, that have not ended */
    gboolean has_opened;

    KlOriginal *original; /* NULL for the sample */
    KlRecipe *seen;       /* the document's, at its last change */
    guint revision;
    gboolean is_own;    /* that is the photo's, or soon will be */
    gboolean is_chosen; /* it carries over */
    KlRecipe *chosen;   /* what does so otherwise, or NULL */
    guint timer;
    GHashTable *unexported; /* the GFile of each other photo that was changed */
};

G_DEFINE_FINAL_TYPE(KlKeeper, kl_keeper, G_TYPE_OBJECT)

static guint settled_signal, restored_signal, carried_signal, trouble_signal;

static void arrival_clear(Arrival *arrival)
{
    g_clear_pointer(&arrival->source, kl_shared_memory_unref);
    g_clear_pointer(&arrival->original, kl_original_unref);
    g_clear_pointer(&arrival->name, g_free);
    kl_stored_stack_clear(&arrival->stack);
}

static void set_copy(KlRecipe **slot, const KlRecipe *recipe)
{
    g_clear_pointer(slot, g_array_unref);
    *slot = recipe ? kl_recipe_copy(recipe) : NULL;
}

GFile *kl_keeper_file(KlKeeper *self)
{
    return self->original ? kl_original_file(self->original) : NULL;
}

gboolean kl_keeper_is_open(KlKeeper *self, GFile *file)
{
    return self->original && g_file_equal(kl_keeper_file(self), file);
}

gboolean kl_keeper_is_opening(KlKeeper *self)
{
    return self->asked.name || self->decoding.name;
}

gboolean kl_keeper_has_photo(KlKeeper *self)
{
    return self->has_opened || kl_keeper_is_opening(self);
}

gboolean kl_keeper_is_provisional(KlKeeper *self)
{
    return self->is_chosen && !self->is_own;
}

/* ---- Saving ---- */

static void save(KlKeeper *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    if (self->is_own)
        kl_archive_write(self->archive, self->original, self->seen);
    g_signal_emit(self, settled_signal, 0);
}

static void on_save_due(void *data)
{
    KL_KEEPER(data)->timer = 0;
    save(data);
}

static void flush(KlKeeper *self)
{
    if (self->timer)
        save(self);
}

void kl_keeper_confirm(KlKeeper *self)
{
    if (!self->original || !kl_keeper_is_provisional(self)) {
        flush(self);
        return;
    }
    self->is_own = TRUE;
    save(self);
}

/* A new version of a filter is no choice of the user's, but may have another path. */
static void on_document_changed(KlKeeper *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);

    if (kl_recipe_equal(recipe, self->seen))
        return;
    set_copy(&self->seen, recipe);
    if (kl_document_revision(self->document) != self->revision) {
        self->revision = kl_document_revision(self->document);
        self->is_chosen = TRUE;
        self->is_own = self->original != NULL;
    }
    if (!self->timer && self->is_chosen)
        self->timer = g_timeout_add_once(SAVE_MS, on_save_due, self);
}

static void on_restarted(KlKeeper *self)
{
    set_copy(&self->seen, kl_document_recipe(self->document));
    self->revision = kl_document_revision(self->document);
}

void kl_keeper_set_exported(KlKeeper *self, GFile *file, gboolean exported)
{
    if (exported)
        g_hash_table_remove(self->unexported, file);
    else
        g_hash_table_add(self->unexported, g_object_ref(file));
}

static gboolean has_fileless_filter(KlKeeper *self)
{
    g_autoptr(GPtrArray) filters = kl_workbench_list_fileless(self->workbench);

    for (guint i = 0; i < self->seen->len; i++) {
        if (g_ptr_array_find(filters, kl_recipe_step(self->seen, i)->filter, NULL))
            return TRUE;
    }
    return FALSE;
}

gboolean kl_keeper_would_lose(KlKeeper *self)
{
    gboolean is_lasting = kl_archive_is_lasting(self->archive);

    return (kl_document_has_unexported_changes(self->document) &&
            (!self->original || !is_lasting || has_fileless_filter(self))) ||
           (g_hash_table_size(self->unexported) > 0 && !is_lasting);
}

void kl_keeper_forget_all(KlKeeper *self)
{
    g_autoptr(KlRecipe) nothing = kl_recipe_new();

    self->is_own = self->is_chosen = FALSE;
    set_copy(&self->chosen, NULL);
    g_hash_table_remove_all(self->unexported);
    kl_archive_clear(self->archive);
    if (kl_photo_state(self->photo)->origin.pasted)
        g_clear_pointer(&self->original, kl_original_unref);
    kl_document_restart(self->document, NULL, nothing);
    save(self);
}

/* ---- Opening ---- */

static KlOriginal *keep_pasted(KlKeeper *self, const Arrival *arrival)
{
    g_autofree char *folder = kl_archive_pasted_folder(self->archive);

    if (!folder)
        return NULL;

    const KlCodec *codec = kl_preview_origin(kl_photo_preview(self->photo))->codec;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %H.%M.%S");
    g_autofree char *path =
        g_strdup_printf("%s/%s %s.%03d.%s", folder, arrival->name, time,
                        g_date_time_get_microsecond(now) / 1000, codec->extensions[0]);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GBytes) contents = kl_shared_memory_bytes(arrival->source);

    kl_archive_write_file(self->archive, path, contents);
    return kl_original_new(file, contents);
}

/* Returns the signal that says where the stack came from, or 0. */
static guint take_stack(KlKeeper *self, const KlStoredStack *stored)
{
    g_autoptr(KlRecipe) own =
        stored->recipe ? kl_workbench_adopt(self->workbench, stored->recipe) : NULL;
    g_autoptr(KlRecipe) earlier =
        stored->earlier ? kl_workbench_adopt(self->workbench, stored->earlier) : NULL;
    g_autoptr(KlRecipe) nothing = kl_recipe_new();
    gboolean was_chosen = self->is_chosen;

    self->is_own = FALSE;
    if (was_chosen && !self->has_opened) {
        kl_document_restart(self->document, own, NULL);
        return 0;
    }
    if (was_chosen)
        set_copy(&self->chosen, self->seen);
    self->is_own = own != NULL;
    self->is_chosen = !own && self->chosen;
    if (!self->is_chosen) {
        kl_document_restart(self->document, earlier, own ? own : nothing);
        return own ? restored_signal : 0;
    }
    kl_document_restart(self->document, nothing, was_chosen ? NULL : self->chosen);
    return self->seen->len > 0 ? carried_signal : 0;
}

static void on_opened(KlKeeper *self)
{
    const KlOrigin *origin = &kl_photo_state(self->photo)->origin;
    Arrival *arrival = &self->decoding;
    gboolean is_unexported = kl_document_has_unexported_changes(self->document);
    gboolean had_no_place = is_unexported && self->has_opened && !self->original;

    flush(self);
    if (self->original && is_unexported)
        kl_keeper_set_exported(self, kl_keeper_file(self), FALSE);
    g_clear_pointer(&self->original, kl_original_unref);
    self->original =
        origin->pasted ? keep_pasted(self, arrival) : g_steal_pointer(&arrival->original);

    guint news = origin->is_sample ? 0 : take_stack(self, &arrival->stack);

    self->has_opened = TRUE;
    had_no_place = had_no_place && self->is_chosen;
    if (had_no_place)
        kl_keeper_confirm(self);
    if (origin->pasted || had_no_place ||
        (self->original && g_hash_table_remove(self->unexported, kl_keeper_file(self))))
        kl_document_mark_unexported(self->document);
    if (arrival->stack.trouble)
        g_signal_emit(self, trouble_signal, 0, arrival->stack.trouble);
    arrival_clear(arrival);
    g_signal_emit(self, settled_signal, 0);
    if (news)
        g_signal_emit(self, news, 0);
}

static void on_open_failed(KlKeeper *self)
{
    arrival_clear(&self->decoding);
}

static void decode(KlKeeper *self)
{
    Arrival *arrival = &self->decoding;

    arrival_clear(arrival);
    *arrival = self->asked;
    self->asked = (Arrival){ 0 };
    kl_photo_open(self->photo, arrival->source,
                  arrival->original ? kl_original_file(arrival->original) : NULL, arrival->name);
}

static void on_stack_read(KlStoredStack *stack, guint count, void *data)
{
    KlKeeper *self = data;

    if (--self->reads > 0 || !self->asked.original)
        return; /* another has been asked for since */
    self->asked.stack = *stack;
    *stack = (KlStoredStack){ 0 };
    decode(self);
}

static void give_sample_its_filter(KlKeeper *self)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_auto(KlStep) step = { 0 };

    kl_step_parse(SAMPLE_FILTER, NULL, &step, NULL);
    kl_recipe_append(recipe, &step);
    kl_document_restart(self->document, NULL, recipe);
}

void kl_keeper_open(KlKeeper *self, KlSharedMemory *source, GFile *file, const char *name)
{
    g_autoptr(GBytes) contents = file ? kl_shared_memory_bytes(source) : NULL;

    flush(self);
    arrival_clear(&self->asked);
    self->asked = (Arrival){ source ? kl_shared_memory_ref(source) : NULL,
                             file ? kl_original_new(file, contents) : NULL, g_strdup(name) };
    if (!source && !self->is_chosen)
        give_sample_its_filter(self);
    if (!file) {
        decode(self);
        return;
    }

    g_autoptr(GPtrArray) photos = kl_original_list_of(self->asked.original);

    self->reads++;
    kl_archive_read(self->archive, photos, TRUE, on_stack_read, self);
}

/* ---- The object ---- */

KlKeeper *kl_keeper_new(KlDocument *document, KlWorkbench *workbench, KlPhoto *photo,
                        KlArchive *archive, gboolean is_chosen)
{
    KlKeeper *self = g_object_new(KL_TYPE_KEEPER, NULL);

    self->document = document;
    self->workbench = workbench;
    self->photo = photo;
    self->archive = archive;
    self->is_chosen = is_chosen;
    on_restarted(self);
    kl_follow(document, "restarted", on_restarted, self);
    kl_follow(document, "changed", on_document_changed, self);
    kl_follow(photo, "opened", on_opened, self);
    kl_follow(photo, "open-failed", on_open_failed, self);
    return self;
}

static void kl_keeper_finalize(GObject *object)
{
    KlKeeper *self = KL_KEEPER(object);

    if (self->timer && self->is_own)
        kl_archive_write(self->archive, self->original, self->seen);
    g_clear_handle_id(&self->timer, g_source_remove);
    arrival_clear(&self->asked);
    arrival_clear(&self->decoding);
    g_clear_pointer(&self->original, kl_original_unref);
    set_copy(&self->seen, NULL);
    set_copy(&self->chosen, NULL);
    g_hash_table_unref(self->unexported);
    G_OBJECT_CLASS(kl_keeper_parent_class)->finalize(object);
}

static void kl_keeper_class_init(KlKeeperClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_keeper_finalize;
    settled_signal = kl_signal_new(KL_TYPE_KEEPER, "settled", G_TYPE_NONE);
    restored_signal = kl_signal_new(KL_TYPE_KEEPER, "restored", G_TYPE_NONE);
    carried_signal = kl_signal_new(KL_TYPE_KEEPER, "carried", G_TYPE_NONE);
    trouble_signal = kl_signal_new(KL_TYPE_KEEPER, "trouble", G_TYPE_ERROR);
}

static void kl_keeper_init(KlKeeper *self)
{
    self->unexported =
        g_hash_table_new_full(g_file_hash, (GEqualFunc)g_file_equal, g_object_unref, NULL);
}
