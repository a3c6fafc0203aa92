/* Exporting at full size, in a helper of its own, which nothing that happens to the preview
 * touches. Use it on the main thread. */
#pragma once

#include "codecs/codec.h"
#include "engine/protocol/protocol.h"

typedef struct {
    KlSharedMemory *source; /* NULL for the sample */
    const KlRecipe *recipe;
    KlBackend backend;
    const char *path; /* or NULL to get the bytes of a PNG file */
    KlEncodeOptions options;
} KlExportRequest;

typedef struct {
    void (*progress)(double fraction, void *data);
    /* Called once. @png is for a request with no path. The callback may free the export. */
    void (*done)(GBytes *png, const KlParts *left_out, const GError *error, void *data);
    /* Optional, and as in KlPreviewCallbacks. It must not free the export. */
    void (*fell_back)(const char *notice, void *data);
} KlExportCallbacks;

typedef struct KlExport KlExport;

/* Borrows @request only until it returns. */
KlExport *kl_export_start(const KlExportRequest *request, const KlExportCallbacks *callbacks,
                          void *data, GError **error);

/* Cancels it if it is not done, which leaves an old file as it was. */
void kl_export_free(KlExport *self);
