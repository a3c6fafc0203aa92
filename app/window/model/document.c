#include "window/model/document.h"

#include "recipe/mask-places.h"
#include "window/model/object.h"

/* One state of the stack. What the user made is kept beside what has become of it, so a value comes
 * back when a parameter that was missing for a few keystrokes does. */
typedef struct {
    KlRecipe *made;
    KlRecipe *recipe; /* with the newest version of each filter, and the held ones switched off */
} State;

struct _KlDocument {
    GObject parent;
    GPtrArray *history; /* of State, the oldest first */
    guint current, revision;
    guint gesture; /* that made the current recipe */
    State *exported;
    State *copied;   /* up to the step whose masks were copied */
    GPtrArray *held; /* of KlFilter */
    KlSize image_size;
    gboolean image_unsaved;
};

G_DEFINE_FINAL_TYPE(KlDocument, kl_document, G_TYPE_OBJECT)

static guint changed_signal, restarted_signal, consent_needed_signal;

gboolean kl_document_is_held(KlDocument *self, const KlFilter *filter)
{
    return g_ptr_array_find(self->held, filter, NULL);
}

gboolean kl_document_holds_back(KlDocument *self, const KlStep *step)
{
    for (guint i = 0; i < self->held->len; i++) {
        if (kl_step_uses(step, self->held->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

/* Its masks stay. */
static void replace_filter(KlRecipe *recipe, const KlRecipe *made, guint index,
                           const KlFilter *newer)
{
    KlStep step = kl_step_with_filter(kl_recipe_step(made, index), newer);

    step.masks = kl_recipe_step(recipe, index)->masks;
    kl_recipe_replace(recipe, index, &step);
}

/* Works the recipe of @state out again, with @newer in place of @older. Both may be NULL. */
static void derive(KlDocument *self, State *state, const KlFilter *older, const KlFilter *newer)
{
    for (guint i = 0; i < state->made->len; i++) {
        const KlStep *made = kl_recipe_step(state->made, i);

        if (kl_recipe_step(state->recipe, i)->filter == older)
            replace_filter(state->recipe, state->made, i, newer);

        KlStep *step = kl_recipe_step(state->recipe, i);

        for (guint m = 0; m < kl_step_count_masks(step); m++) {
            if (kl_recipe_step(step->masks, m)->filter != older)
                continue;

            KlStep mask = kl_step_with_filter(kl_recipe_step(made->masks, m), newer);

            kl_step_set_mask(step, m, &mask);
        }
        step->enabled = made->enabled && !kl_document_holds_back(self, step);
    }
}

static State *state_new(KlDocument *self, const KlRecipe *recipe)
{
    State *state = g_new(State, 1);

    *state = (State){ kl_recipe_copy(recipe), kl_recipe_copy(recipe) };
    derive(self, state, NULL, NULL);
    return state;
}

static void state_free(void *data)
{
    State *state = data;

    g_array_unref(state->made);
    g_array_unref(state->recipe);
    g_free(state);
}

static const KlRecipe *recipe_at(KlDocument *self, guint index)
{
    return ((State *)self->history->pdata[index])->recipe;
}

KlDocument *kl_document_new(const KlRecipe *recipe)
{
    KlDocument *self = g_object_new(KL_TYPE_DOCUMENT, NULL);

    g_ptr_array_add(self->history, state_new(self, recipe));
    self->exported = state_new(self, recipe);
    return self;
}

const KlRecipe *kl_document_recipe(KlDocument *self)
{
    return recipe_at(self, self->current);
}

void kl_document_restart(KlDocument *self, const KlRecipe *earlier, const KlRecipe *recipe)
{
    State *state =
        recipe ? state_new(self, recipe) : g_ptr_array_steal_index(self->history, self->current);

    g_ptr_array_set_size(self->history, 0);
    if (earlier && !kl_recipe_equal(earlier, state->made))
        g_ptr_array_add(self->history, state_new(self, earlier));
    g_ptr_array_add(self->history, state);
    self->current = self->history->len - 1;
    self->gesture = 0;
    kl_document_mark_exported(self, state->made);
    g_signal_emit(self, restarted_signal, 0);
    g_signal_emit(self, changed_signal, 0);
}

guint kl_document_revision(KlDocument *self)
{
    return self->revision;
}

KlSize kl_document_image_size(KlDocument *self)
{
    return self->image_size;
}

void kl_document_set_image_size(KlDocument *self, KlSize size)
{
    self->image_size = size;
    g_signal_emit(self, changed_signal, 0);
}

KlSize kl_document_input_size(KlDocument *self, guint index)
{
    return kl_recipe_input_size(kl_document_recipe(self), index, self->image_size);
}

KlStep kl_document_new_step(KlDocument *self, guint index, const KlFilter *filter)
{
    return kl_step_new_with(filter, filter->start, kl_document_input_size(self, index));
}

static void go_to(KlDocument *self, guint index, guint gesture)
{
    self->current = index;
    self->gesture = gesture;
    self->revision++;
    g_signal_emit(self, changed_signal, 0);
}

static void commit(KlDocument *self, const KlRecipe *wanted, guint gesture)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(wanted);
    gboolean continues = gesture && gesture == self->gesture;
    guint kept = continues ? self->current : self->current + 1;

    if (kl_recipe_equal(recipe, kl_document_recipe(self)))
        return;
    kl_recipe_keep_masks_in_place(recipe, kl_document_recipe(self), self->image_size);

    State *state = state_new(self, recipe);

    g_ptr_array_set_size(self->history, (int)kept);
    /* A drag that comes back to where it began leaves nothing to undo. */
    if (kl_recipe_equal(recipe, recipe_at(self, kept - 1))) {
        state_free(state);
        go_to(self, kept - 1, 0);
    } else {
        g_ptr_array_add(self->history, state);
        go_to(self, kept, gesture);
    }
}

void kl_document_set_recipe(KlDocument *self, const KlRecipe *recipe)
{
    commit(self, recipe, 0);
}

void kl_document_set_step(KlDocument *self, guint index, const KlStep *step, guint gesture)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));

    if (step->enabled && !kl_recipe_step(recipe, index)->enabled &&
        kl_document_holds_back(self, step)) {
        g_signal_emit(self, changed_signal, 0); /* its switch goes back */
        g_signal_emit(self, consent_needed_signal, 0, index);
        return;
    }
    kl_recipe_replace(recipe, index, step);
    commit(self, recipe, gesture);
}

void kl_document_insert(KlDocument *self, guint index, const KlFilter *filter)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));
    g_auto(KlStep) step = kl_document_new_step(self, MIN(index, recipe->len), filter);

    kl_recipe_insert(recipe, MIN(index, recipe->len), &step);
    commit(self, recipe, 0);
}

void kl_document_append(KlDocument *self, const KlStep *step)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));

    kl_recipe_append(recipe, step);
    commit(self, recipe, 0);
}

void kl_document_add(KlDocument *self, const KlFilter *filter)
{
    kl_document_insert(self, G_MAXUINT, filter);
}

void kl_document_remove(KlDocument *self, guint index)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));

    commit(self, g_array_remove_index(recipe, index), 0);
}

void kl_document_move(KlDocument *self, guint from, guint to)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));

    g_array_remove_index(recipe, from);
    kl_recipe_insert(recipe, to, kl_recipe_step(kl_document_recipe(self), from));
    commit(self, recipe, 0);
}

void kl_document_set_mask(KlDocument *self, guint index, guint place, const KlStep *mask,
                          guint gesture)
{
    g_auto(KlStep) step = kl_step_hold(kl_recipe_step(kl_document_recipe(self), index));

    kl_step_set_mask(&step, place, mask);
    kl_document_set_step(self, index, &step, gesture);
}

void kl_document_copy_masks(KlDocument *self, guint index)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(kl_document_recipe(self));

    g_clear_pointer(&self->copied, state_free);
    self->copied = state_new(self, g_array_set_size(recipe, index + 1));
    g_signal_emit(self, changed_signal, 0);
}

static const KlStep *copied_step(KlDocument *self)
{
    return kl_recipe_step(self->copied->recipe, self->copied->recipe->len - 1);
}

guint kl_document_count_copied_masks(KlDocument *self)
{
    return self->copied ? kl_step_count_masks(copied_step(self)) : 0;
}

void kl_document_paste_masks(KlDocument *self, guint index)
{
    KlStage from = { self->copied->recipe, self->copied->recipe->len - 1 };
    KlStage to = { kl_document_recipe(self), index };
    g_autoptr(KlRecipe) masks =
        kl_masks_carry(copied_step(self)->masks, from, to, self->image_size);
    g_auto(KlStep) step = kl_step_hold(kl_recipe_step(to.recipe, index));

    for (guint i = 0; i < masks->len; i++)
        kl_step_add_mask(&step, kl_recipe_step(masks, i), NULL);
    kl_document_set_step(self, index, &step, 0);
}

static void derive_all(KlDocument *self, const KlFilter *older, const KlFilter *newer)
{
    g_autoptr(KlRecipe) before = kl_recipe_copy(kl_document_recipe(self));

    for (guint i = 0; i < self->history->len; i++)
        derive(self, self->history->pdata[i], older, newer);
    derive(self, self->exported, older, newer);
    if (self->copied)
        derive(self, self->copied, older, newer);
    if (!kl_recipe_equal(before, kl_document_recipe(self)))
        g_signal_emit(self, changed_signal, 0);
}

static gboolean asks_alike(const KlStep *a, const KlStep *b)
{
    int count = a->filter->n_params;

    return a->filter == b->filter && a->is_mask == b->is_mask && a->unsettled == b->unsettled &&
           kl_values_key(0, a->values, count) == kl_values_key(0, b->values, count);
}

static void settle_recipe(KlRecipe *recipe, const KlStep *unsettled, const KlValue *values)
{
    for (guint i = 0; i < recipe->len; i++) {
        KlStep *step = kl_recipe_step(recipe, i);

        if (asks_alike(step, unsettled))
            kl_step_settle(step, values);
        if (step->masks && !kl_recipe_is_settled(step->masks)) {
            g_autoptr(KlRecipe) shared = step->masks;

            step->masks = kl_recipe_copy(shared);
            settle_recipe(step->masks, unsettled, values);
        }
    }
}

static void settle_state(State *state, const KlStep *unsettled, const KlValue *values)
{
    if (!state)
        return;
    settle_recipe(state->made, unsettled, values);
    settle_recipe(state->recipe, unsettled, values);
}

void kl_document_settle(KlDocument *self, const KlStep *unsettled, const KlValue *values)
{
    for (guint i = 0; i < self->history->len; i++)
        settle_state(self->history->pdata[i], unsettled, values);
    settle_state(self->exported, unsettled, values);
    settle_state(self->copied, unsettled, values);
    /* A reset that finds the same again has changed nothing. */
    if (self->current > 0 &&
        kl_recipe_equal(recipe_at(self, self->current - 1), kl_document_recipe(self)))
        g_ptr_array_remove_index(self->history, --self->current);
    g_signal_emit(self, changed_signal, 0);
}

static void set_held(KlDocument *self, const KlFilter *filter, gboolean held)
{
    if (!held)
        g_ptr_array_remove(self->held, (void *)filter);
    else if (!kl_document_is_held(self, filter))
        g_ptr_array_add(self->held, (void *)kl_filter_ref(filter));
}

void kl_document_replace_filter(KlDocument *self, const KlFilter *older, const KlFilter *newer)
{
    g_autoptr(KlFilterRef) kept = kl_filter_ref(older);

    if (kl_document_is_held(self, older)) {
        set_held(self, older, FALSE);
        set_held(self, newer, TRUE);
    }
    derive_all(self, kept, newer);
}

void kl_document_set_held(KlDocument *self, const KlFilter *filter, gboolean held)
{
    set_held(self, filter, held);
    derive_all(self, NULL, NULL);
}

gboolean kl_document_awaits_consent(KlDocument *self, guint index)
{
    const State *state = self->history->pdata[self->current];

    return kl_recipe_step(state->made, index)->enabled &&
           !kl_recipe_step(state->recipe, index)->enabled;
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

void kl_document_mark_unexported(KlDocument *self)
{
    self->image_unsaved = TRUE;
}

void kl_document_mark_exported(KlDocument *self, const KlRecipe *recipe)
{
    state_free(self->exported);
    self->exported = state_new(self, recipe);
    self->image_unsaved = FALSE;
}

gboolean kl_document_has_unexported_changes(KlDocument *self)
{
    return self->image_unsaved ||
           !kl_recipe_equal(self->exported->recipe, kl_document_recipe(self));
}

static void kl_document_finalize(GObject *object)
{
    KlDocument *self = KL_DOCUMENT(object);

    g_ptr_array_unref(self->history);
    g_ptr_array_unref(self->held);
    state_free(self->exported);
    g_clear_pointer(&self->copied, state_free);
    G_OBJECT_CLASS(kl_document_parent_class)->finalize(object);
}

static void kl_document_class_init(KlDocumentClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_document_finalize;
    changed_signal = kl_signal_new(KL_TYPE_DOCUMENT, "changed", G_TYPE_NONE);
    restarted_signal = kl_signal_new(KL_TYPE_DOCUMENT, "restarted", G_TYPE_NONE);
    consent_needed_signal = kl_signal_new(KL_TYPE_DOCUMENT, "consent-needed", G_TYPE_UINT);
}

static void kl_document_init(KlDocument *self)
{
    self->image_size = KL_USUAL_PHOTO; /* until one is open */
    self->history = g_ptr_array_new_with_free_func(state_free);
    self->held = g_ptr_array_new_with_free_func((GDestroyNotify)kl_filter_unref);
}
