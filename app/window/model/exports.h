/* The one export that can run at a time: of the photo, to a file or for the clipboard, or of
 * several files. It tells the document and the keeper what has been exported. Has the properties
 * "running", "task", which says what for people, and "progress". Emits "ended" with a
 * KlExportOutcome, and "notice" with a message. */
#pragma once

#include "engine/client/batch-export.h"
#include "window/model/keeper.h"

#define KL_TYPE_EXPORTS (kl_exports_get_type())
G_DECLARE_FINAL_TYPE(KlExports, kl_exports, KL, EXPORTS, GObject)

/* All is empty for one that was dropped. */
typedef struct {
    gboolean succeeded;
    const GError *error;
    const KlBatchReport *report; /* of several files; the rest is of the photo */
    const char *path;            /* NULL for a copy */
    GBytes *png;                 /* the copy */
    const KlParts *left_out;
    const char *folder; /* where the files went; NULL for a copy */
} KlExportOutcome;

/* Borrows all three. */
KlExports *kl_exports_new(KlDocument *document, KlPhoto *photo, KlKeeper *keeper);

gboolean kl_exports_is_running(KlExports *self);

/* The same, except for a copy. */
gboolean kl_exports_is_writing(KlExports *self);

/* To @path, or a copy for NULL. @long_side is as for kl_recipe_shrunk_to(). */
void kl_exports_start(KlExports *self, const char *path, KlEncodeOptions options, int long_side);

/* It fills in the backend of @request. */
void kl_exports_start_batch(KlExports *self, KlBatchRequest *request, int long_side);

/* A batch first gets the chance to say how far it came; a second call drops it. */
void kl_exports_cancel(KlExports *self);
