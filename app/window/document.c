#include "window/document.h"

struct _KlDocument {
    GObject parent;
    GPtrArray *history; /* of KlRecipe, the oldest first */
    guint current;
    guint gesture; /* that made the current recipe */
    KlRecipe *exported;
    gboolean image_unsaved;
};

G_DEFINE_FINAL_TYPE(KlDocument, kl_document, G_TYPE_OBJECT)

static guint changed_signal;

KlDocument *kl_document_new(const KlRecipe *recipe)
{
    KlDocument *self = g_object_new(KL_TYPE_DOCUMENT, NULL);

    g_ptr_array_add(self->history, kl_recipe_copy(recipe));
    self->exported = kl_recipe_copy(recipe);
    return self;
}

const KlRecipe *kl_document_recipe(KlDocument *self)
{
    return self->history->pdata[self->current];
}

static void go_to(KlDocument *self, guint index, guint gesture)
{
    self->current = index;
    self->gesture = gesture;
    g_signal_emit(self, changed_signal, 0);
}

/* Takes @recipe. */
static void commit(KlDocument *self, KlRecipe *recipe, guint gesture)
{
    gboolean continues = gesture && gesture == self->gesture;
    guint kept = continues ? self->current : self->current + 1;

    if (kl_recipe_equal(recipe, kl_document_recipe(self))) {
        g_array_unref(recipe);
        return;
    }
    g_ptr_array_set_size(self->history, (int)kept);
    /* A drag that comes back to where it began leaves nothing to undo. */
    if (kl_recipe_equal(recipe, self->history->pdata[kept - 1])) {
        g_array_unref(recipe);
        go_to(self, kept - 1, 0);
    } else {
        g_ptr_array_add(self->history, recipe);
        go_to(self, kept, gesture);
    }
}

void kl_document_set_recipe(KlDocument *self, const KlRecipe *recipe)
{
    commit(self, kl_recipe_copy(recipe), 0);
}

void kl_document_set_step(KlDocument *self, guint index, const KlStep *step, guint gesture)
{
    KlRecipe *recipe = kl_recipe_copy(kl_document_recipe(self));

    *kl_recipe_step(recipe, index) = *step;
    commit(self, recipe, gesture);
}

void kl_document_add(KlDocument *self, const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    commit(self, g_array_append_val(kl_recipe_copy(kl_document_recipe(self)), step), 0);
}

void kl_document_remove(KlDocument *self, guint index)
{
    commit(self, g_array_remove_index(kl_recipe_copy(kl_document_recipe(self)), index), 0);
}

void kl_document_move(KlDocument *self, guint from, guint to)
{
    KlRecipe *recipe = kl_recipe_copy(kl_document_recipe(self));
    KlStep step = *kl_recipe_step(recipe, from);

    commit(self, g_array_insert_val(g_array_remove_index(recipe, from), to, step), 0);
}

gboolean kl_document_can_undo(KlDocument *self)
{
    return self->current > 0;
}

gboolean kl_document_can_redo(KlDocument *self)
{
    return self->current + 1 < self->history->len;
}

void kl_document_undo(KlDocument *self)
{
    if (kl_document_can_undo(self))
        go_to(self, self->current - 1, 0);
}

void kl_document_redo(KlDocument *self)
{
    if (kl_document_can_redo(self))
        go_to(self, self->current + 1, 0);
}

void kl_document_set_image_unsaved(KlDocument *self, gboolean unsaved)
{
    self->image_unsaved = unsaved;
}

void kl_document_mark_exported(KlDocument *self, const KlRecipe *recipe)
{
    g_array_unref(self->exported);
    self->exported = kl_recipe_copy(recipe);
    self->image_unsaved = FALSE;
}

gboolean kl_document_has_unexported_changes(KlDocument *self)
{
    return self->image_unsaved || !kl_recipe_equal(self->exported, kl_document_recipe(self));
}

static void kl_document_finalize(GObject *object)
{
    KlDocument *self = KL_DOCUMENT(object);

    g_ptr_array_unref(self->history);
    g_array_unref(self->exported);
    G_OBJECT_CLASS(kl_document_parent_class)->finalize(object);
}

static void kl_document_class_init(KlDocumentClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_document_finalize;
    changed_signal = g_signal_new("changed", KL_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void kl_document_init(KlDocument *self)
{
    self->history = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}
