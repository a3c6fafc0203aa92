/* The window's door to the edit store. With the desktop's file history off, that is one in the
 * window's own folder, which goes when the window closes. Calls return at once, and take effect in
 * order. Emits "changed" with the GFile whose edits have, or NULL for any; and "failed" with the
 * GError of a write. */
#pragma once

#include "jobs/edit-store.h"
#include "window/model/own-folder.h"
#include "window/model/workbench.h"

#define KL_TYPE_ARCHIVE (kl_archive_get_type())
G_DECLARE_FINAL_TYPE(KlArchive, kl_archive, KL, ARCHIVE, GObject)

/* The kind of a window's own folder, and the name of the store in it. */
#define KL_WINDOW_FOLDERS "windows"
#define KL_STORE_NAME "edits"

/* What is stored for a photo. Each may be NULL. */
typedef struct {
    KlRecipe *recipe, *earlier; /* as in KlEdits */
    GError *trouble;            /* why it lacks some steps, or all */
} KlStoredStack;

void kl_stored_stack_clear(KlStoredStack *self);

/* Gets one for each photo, and may take their parts. */
typedef void (*KlStacksFunc)(KlStoredStack *stacks, guint count, void *data);

/* Takes the @folder of a window that was killed, or NULL. Borrows @workbench, whose filters a stack
 * may name before they have a file. */
KlArchive *kl_archive_new(KlOwnFolder *folder, KlWorkbench *workbench);

/* Whether the desktop's file history is on. */
void kl_archive_set_history(KlArchive *self, gboolean on);

/* Whether all that was written will outlast the window. */
gboolean kl_archive_is_lasting(KlArchive *self);

/* Where pasted images are kept; NULL if there is nowhere. Free with g_free(). */
char *kl_archive_pasted_folder(KlArchive *self);

/* @photos is an array of KlOriginal. Without @with_models, steps that have one are left out. @done
 * is not called once the archive has gone. */
void kl_archive_read(KlArchive *self, GPtrArray *photos, gboolean with_models, KlStacksFunc done,
                     void *data);

void kl_archive_write(KlArchive *self, KlOriginal *photo, const KlRecipe *recipe);

/* What a photo's @own stack becomes when it is @given another. */
typedef KlRecipe *(*KlMergeFunc)(const KlRecipe *own, const KlRecipe *given);

/* Changes the stacks of @photos that are not open, and keeps the old ones for Undo. With no @merge,
 * @recipe takes their place. @done gets their trouble, and the new recipe of each that changed. */
void kl_archive_give(KlArchive *self, GPtrArray *photos, const KlRecipe *recipe, KlMergeFunc merge,
                     KlStacksFunc done, void *data);

/* Undoes that. */
void kl_archive_take_back(KlArchive *self, GPtrArray *photos);

void kl_archive_write_file(KlArchive *self, const char *path, GBytes *contents);

/* The same for the file @name in the window's own folder. */
void kl_archive_write_note(KlArchive *self, const char *name, GBytes *contents);

/* Deletes every photo's edits, and the pasted images. */
void kl_archive_clear(KlArchive *self);
