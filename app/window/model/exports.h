/* The one export that can run at a time: of the photo, to a file or for the clipboard, or of
 * several files. It tells the document what has been exported. Has the properties "running",
 * "task", which says what for people, and "progress". Emits "ended" with a KlExportOutcome,
 * "offered" with an array of paths, and "notice" with a message. */
#pragma once

#include "engine/client/batch-export.h"
#include "window/model/photo.h"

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
} KlExportOutcome;

/* Borrows both. */
KlExports *kl_exports_new(KlDocument *document, KlPhoto *photo);

gboolean kl_exports_is_running(KlExports *self);

/* The same, except for a copy. */
gboolean kl_exports_is_writing(KlExports *self);

/* To @path, or a copy for NULL. */
void kl_exports_start(KlExports *self, const char *path, KlEncodeOptions options);

/* It fills in the recipe and the backend of @request. */
void kl_exports_start_batch(KlExports *self, KlBatchRequest *request);

/* A batch first gets the chance to say how far it came; a second call drops it. */
void kl_exports_cancel(KlExports *self);

/* Proposes @paths for a later batch. */
void kl_exports_offer(KlExports *self, GVariant *paths);
