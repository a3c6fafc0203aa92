/* Keeps the user's filters in a document up to date: there is one edit session for each file, and
 * each version that compiles takes the place of the last. Emits "changed" and "backup-failed" when
 * a session does, and "broken" with a session that was to be placed but does not compile.
 * The properties "edited" and "tensor" say what the editor shows. */
#pragma once

#include "window/model/backend-choice.h"
#include "window/model/document.h"
#include "window/model/edit-session.h"

#define KL_TYPE_WORKBENCH (kl_workbench_get_type())
G_DECLARE_FINAL_TYPE(KlWorkbench, kl_workbench, KL, WORKBENCH, GObject)

/* Where a filter goes in the stack, once it compiles. */
typedef struct {
    guint index;
    const KlFilter *instead_of; /* if step @index still has this filter, it is replaced */
} KlPlace;

#define KL_PLACE_LAST ((KlPlace){ G_MAXUINT })

/* Make it before anything else listens to @document. The .cl filters among the first @n_foreign
 * steps are held. Borrows @document and @backend. */
KlWorkbench *kl_workbench_new(KlDocument *document, guint n_foreign, KlBackendChoice *backend);

/* The tensor of the edited filter that the user wants as the picture, or NULL. The filter may have
 * none such now. */
const char *kl_workbench_get_tensor(KlWorkbench *self);
void kl_workbench_set_tensor(KlWorkbench *self, const char *name);

/* The sessions that follow are the workbench's. */

/* NULL while the editor is closed. Setting the same one again brings it to the front. */
KlEditSession *kl_workbench_get_edited(KlWorkbench *self);
void kl_workbench_set_edited(KlWorkbench *self, KlEditSession *session);

/* Sets it, and sees that it is in the stack. */
void kl_workbench_edit(KlWorkbench *self, KlEditSession *session);

/* NULL unless @filter is one of the user's. */
KlEditSession *kl_workbench_session_of(KlWorkbench *self, const KlFilter *filter);

/* Finds the session of the file at @path, or reads the file. */
KlEditSession *kl_workbench_open(KlWorkbench *self, const char *path, GError **error);

/* A filter with the contents of @source and no file yet, called @name or the like. */
KlEditSession *kl_workbench_begin(KlWorkbench *self, const KlFilterSource *source,
                                  const char *name);

/* Goes on with @text, and takes @backup. A .cl filter is held. */
KlEditSession *kl_workbench_restore(KlWorkbench *self, const KlUnsavedText *text, KlBackup *backup);

/* Drops the unsaved text. A filter that was never saved leaves the stack and the editor, and a copy
 * gives its step back to the original. The index @followed stays with its step. */
void kl_workbench_discard(KlWorkbench *self, KlEditSession *session, guint *followed);

void kl_workbench_place(KlWorkbench *self, KlEditSession *session, KlPlace place);

/* The place that the filter has or waits for, for another to take. */
KlPlace kl_workbench_vacate(KlWorkbench *self, KlEditSession *session);

/* Whether the filter is in the stack, or will be once it compiles. */
gboolean kl_workbench_is_placed(KlWorkbench *self, KlEditSession *session);

/* An array of the filters that have never been saved. */
GPtrArray *kl_workbench_list_fileless(KlWorkbench *self);

/* A copy of a @recipe from a file, with this window's versions of the user's filters. The document
 * holds the .cl filters that are new to it. */
KlRecipe *kl_workbench_adopt(KlWorkbench *self, const KlRecipe *recipe);
