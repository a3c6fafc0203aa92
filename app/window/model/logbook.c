#include "window/model/logbook.h"

#include "window/model/object.h"

struct _KlLogbook {
    GObject parent;
    GHashTable *journals; /* from a filter's id */
    KlTensorFacts tensor;
};

G_DEFINE_FINAL_TYPE(KlLogbook, kl_logbook, G_TYPE_OBJECT)

static guint changed_signal;

const KlJournal *kl_logbook_find(KlLogbook *self, const KlFilter *filter)
{
    return filter ? g_hash_table_lookup(self->journals, filter->id) : NULL;
}

const KlRemarks *kl_logbook_remarks(KlLogbook *self, const KlFilter *filter)
{
    const KlJournal *journal = kl_logbook_find(self, filter);

    return journal && journal->remarks->len > 0 ? &g_array_index(journal->remarks, KlRemarks, 0)
                                                : NULL;
}

const KlTensorFacts *kl_logbook_tensor(KlLogbook *self, const char *name)
{
    return strncmp(self->tensor.name, name, sizeof self->tensor.name - 1) == 0 ? &self->tensor
                                                                               : NULL;
}

static void on_frame(KlLogbook *self, const KlFrame *frame)
{
    g_autoptr(KlRecipe) flat = kl_recipe_flatten(frame->recipe);
    gboolean has_news = FALSE;

    for (guint i = 0; !frame->before && i < flat->len; i++) {
        const KlFilter *filter = kl_recipe_step(flat, i)->filter;

        if (!kl_journal_tells_of(frame->journal, filter))
            continue;

        KlJournal *own = kl_journal_new();

        kl_journal_copy_filter(own, frame->journal, filter);
        g_hash_table_insert(self->journals, g_strdup(filter->id), own);
        has_news = TRUE;
    }
    if (frame->journal->tensors->len > 0)
        self->tensor = *kl_journal_tensor(frame->journal, 0);
    if (has_news || frame->journal->tensors->len > 0)
        g_signal_emit(self, changed_signal, 0);
}

static void on_opened(KlLogbook *self)
{
    g_hash_table_remove_all(self->journals);
    self->tensor = (KlTensorFacts){ 0 };
    g_signal_emit(self, changed_signal, 0);
}

KlLogbook *kl_logbook_new(KlPhoto *photo)
{
    KlLogbook *self = g_object_new(KL_TYPE_LOGBOOK, NULL);

    kl_follow(photo, "frame", on_frame, self);
    kl_follow(photo, "opened", on_opened, self);
    return self;
}

static void kl_logbook_finalize(GObject *object)
{
    g_hash_table_unref(KL_LOGBOOK(object)->journals);
    G_OBJECT_CLASS(kl_logbook_parent_class)->finalize(object);
}

static void kl_logbook_class_init(KlLogbookClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_logbook_finalize;
    changed_signal = kl_signal_new(KL_TYPE_LOGBOOK, "changed", G_TYPE_NONE);
}

static void kl_logbook_init(KlLogbook *self)
{
    self->journals =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)kl_journal_free);
}
