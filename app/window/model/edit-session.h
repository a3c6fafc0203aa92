/* One of the user's filters while it changes, whether in our editor or in another: its text, its
 * file, the pictures that it loads, what is wrong with it, and the last version that compiled.
 * Emits "changed" for all of that, "compiled" before it when there is a new verdict, and
 * "backup-failed", once, with a GError. */
#pragma once

#include "compute/backend.h"
#include "scripts/script.h"
#include "window/model/backup.h"

#include <glib-object.h>

#define KL_TYPE_EDIT_SESSION (kl_edit_session_get_type())
G_DECLARE_FINAL_TYPE(KlEditSession, kl_edit_session, KL, EDIT_SESSION, GObject)

typedef struct {
    KlFilterSource *source;     /* the newest text; its path is absolute */
    char *name;                 /* of the file, for people */
    const KlFilter *filter;     /* the last version that compiled, or NULL */
    KlDiagnostics *diagnostics; /* of the last version that was tried */
    char *file_problem;         /* why the file could not be read again, or NULL */
    gboolean has_file;
    gboolean modified; /* since it was read, saved or begun */
    gboolean conflict; /* the file has changed, and so has the text */
} KlEditState;

/* With no @has_file, the path of @source is only a suggestion. @filter is @source compiled, or
 * NULL. */
KlEditSession *kl_edit_session_new(const KlFilterSource *source, const KlFilter *filter,
                                   gboolean has_file, KlBackend backend);

const KlEditState *kl_edit_session_state(KlEditSession *self);
gboolean kl_edit_session_is_compiling(KlEditSession *self);

/* Whether its file would give the same filter as the state has. */
gboolean kl_edit_session_matches_file(KlEditSession *self);

/* The driver of @backend checks a .cl filter. */
void kl_edit_session_set_backend(KlEditSession *self, KlBackend backend);

/* Compiles now. */
void kl_edit_session_compile(KlEditSession *self);

/* What the user typed: it is backed up at once, and compiled when the typing pauses. */
void kl_edit_session_set_text(KlEditSession *self, const char *text);

/* Goes on with @text, and takes the @backup that it came from. */
void kl_edit_session_restore(KlEditSession *self, const KlUnsavedText *text, KlBackup *backup);

/* Drops the unsaved changes, in favour of what the file holds now. */
void kl_edit_session_revert(KlEditSession *self);

/* Ends a conflict in favour of the text. */
void kl_edit_session_keep_text(KlEditSession *self);

/* See kl_filter_file_save(). */
gboolean kl_edit_session_save(KlEditSession *self, const char *path, GError **error);
