/* Opens each photo with its own stack, and saves that as it changes. A photo that has no edits gets
 * the filters that the user chose last, but they become its own only once they are changed or
 * exported. Emits "settled" when a photo has opened or its stack was put away, "restored" when it
 * has its own stack back, "carried" when it has another's, and "trouble" with the GError of a stack
 * that lacks steps. */
#pragma once

#include "window/model/archive.h"
#include "window/model/photo.h"

#define KL_TYPE_KEEPER (kl_keeper_get_type())
G_DECLARE_FINAL_TYPE(KlKeeper, kl_keeper, KL, KEEPER, GObject)

/* Make it before anything else listens to @photo. If the document's first stack @is_chosen, as on a
 * command line, it prevails over that of the first photo. Borrows all four. */
KlKeeper *kl_keeper_new(KlDocument *document, KlWorkbench *workbench, KlPhoto *photo,
                        KlArchive *archive, gboolean is_chosen);

/* As kl_photo_open(). */
void kl_keeper_open(KlKeeper *self, KlSharedMemory *source, GFile *file, const char *name);

gboolean kl_keeper_is_opening(KlKeeper *self);

/* Whether it has been asked to open anything that has not failed. */
gboolean kl_keeper_has_photo(KlKeeper *self);

/* The open photo's file, or the copy of a pasted image; NULL for the sample. Borrowed. */
GFile *kl_keeper_file(KlKeeper *self);
gboolean kl_keeper_is_open(KlKeeper *self, GFile *file);

/* Whether the document has filters that the user chose, and that are no photo's own. */
gboolean kl_keeper_is_provisional(KlKeeper *self);

/* Makes them the open photo's own. */
void kl_keeper_confirm(KlKeeper *self);

/* Notes whether the result of the photo in @file, which is not open, has been exported. */
void kl_keeper_set_exported(KlKeeper *self, GFile *file, gboolean exported);

/* Whether closing would lose changes that were not exported. */
gboolean kl_keeper_would_lose(KlKeeper *self);

/* Clears the archive, and the open photo's stack. */
void kl_keeper_forget_all(KlKeeper *self);
