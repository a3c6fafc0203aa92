/* A copy of unsaved text in the user's state folder, for when the window is killed. */
#pragma once

#include "scripts/source.h"

typedef struct KlBackup KlBackup;

/* What a backup holds. */
typedef struct {
    KlFilterSource *source;
    char *saved_text; /* what the text was before the changes */
    gboolean has_file;
} KlUnsavedText;

KlBackup *kl_backup_new(GError **error);

/* Takes over one that was left behind, and fills in @text; or returns NULL. */
KlBackup *kl_backup_claim(KlUnsavedText *text);

void kl_unsaved_text_clear(KlUnsavedText *self);

/* Replaces the contents in one step, on another thread. Fails if the last write did. */
gboolean kl_backup_write(KlBackup *self, const KlUnsavedText *text, GError **error);

/* Leaves it for the next start. */
void kl_backup_free(KlBackup *self);

/* Deletes it, and frees @self. */
void kl_backup_discard(KlBackup *self);
