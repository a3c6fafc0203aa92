/* The stack of filters that the user is editing, with its undo history. Masks stay on their part of
 * the image through any change. Emits "changed". */
#pragma once

#include "recipe/geometry.h"

#define KL_TYPE_DOCUMENT (kl_document_get_type())
G_DECLARE_FINAL_TYPE(KlDocument, kl_document, KL, DOCUMENT, GObject)

KlDocument *kl_document_new(const KlRecipe *recipe);

/* Valid until the next change. */
const KlRecipe *kl_document_recipe(KlDocument *self);

/* Begins the history anew with @recipe, or with the current one for NULL. Undo then leads to
 * @earlier, unless that is NULL. Emits "restarted" before "changed". */
void kl_document_restart(KlDocument *self, const KlRecipe *earlier, const KlRecipe *recipe);

/* It grows with each change that the user makes or undoes. */
guint kl_document_revision(KlDocument *self);

/* Of the image that the stack is for. Setting it emits "changed". */
KlSize kl_document_image_size(KlDocument *self);
void kl_document_set_image_size(KlDocument *self, KlSize size);

/* What the steps before @index make of that. */
KlSize kl_document_input_size(KlDocument *self, guint index);

/* A step as it starts in the window, to suit place @index. The caller must release it. */
KlStep kl_document_new_step(KlDocument *self, guint index, const KlFilter *filter);

/* Changes that follow each other with the same nonzero @gesture, such as those of one drag, are one
 * step of the history. */
void kl_document_set_step(KlDocument *self, guint index, const KlStep *step, guint gesture);

void kl_document_set_recipe(KlDocument *self, const KlRecipe *recipe);
void kl_document_append(KlDocument *self, const KlStep *step);
void kl_document_add(KlDocument *self, const KlFilter *filter);
/* An @index beyond the last step is the end. */
void kl_document_insert(KlDocument *self, guint index, const KlFilter *filter);
void kl_document_remove(KlDocument *self, guint index);
void kl_document_move(KlDocument *self, guint from, guint to);

/* kl_step_set_mask() for step @index. */
void kl_document_set_mask(KlDocument *self, guint index, guint place, const KlStep *mask,
                          guint gesture);

/* Pasting adds what was copied last to the masks of step @index. */
void kl_document_copy_masks(KlDocument *self, guint index);
guint kl_document_count_copied_masks(KlDocument *self);
void kl_document_paste_masks(KlDocument *self, guint index);

/* Puts a new version of a filter into every state of the history. There is nothing to undo. */
void kl_document_replace_filter(KlDocument *self, const KlFilter *older, const KlFilter *newer);

/* kl_step_settle() for each step and mask of the history that is like @unsettled. There is nothing
 * to undo. */
void kl_document_settle(KlDocument *self, const KlStep *unsettled, const KlValue *values);

/* A held filter, and its later versions, stay switched off until the user consents. An attempt to
 * switch one on emits "consent-needed" with the step's index. */
void kl_document_set_held(KlDocument *self, const KlFilter *filter, gboolean held);
gboolean kl_document_is_held(KlDocument *self, const KlFilter *filter);

/* Whether the filter of @step is held, or that of one of its masks. */
gboolean kl_document_holds_back(KlDocument *self, const KlStep *step);

/* Whether step @index is off only for that. */
gboolean kl_document_awaits_consent(KlDocument *self, guint index);

gboolean kl_document_can_undo(KlDocument *self);
gboolean kl_document_can_redo(KlDocument *self);
void kl_document_undo(KlDocument *self);
void kl_document_redo(KlDocument *self);

/* Notes that the result is in no file even if nothing changes, as after a paste. */
void kl_document_mark_unexported(KlDocument *self);

/* Notes that the result of @recipe is in a file. */
void kl_document_mark_exported(KlDocument *self, const KlRecipe *recipe);
gboolean kl_document_has_unexported_changes(KlDocument *self);
