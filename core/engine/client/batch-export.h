/* Takes a list of files each through its recipe, in a helper of its own. Use it on the main thread.
 */
#pragma once

#include "codecs/codec.h"
#include "engine/protocol/protocol.h"

typedef struct {
    /* As in KlBatch. If a driver crashes, the CPU goes on and may do a few files again; so if any
     * output is its own input, the batch ends there instead. */
    char *const *inputs, *const *outputs;
    GPtrArray *recipes; /* one for each; it keeps a reference, so they must not change */
    KlBackend backend;
    KlEncodeOptions options;
} KlBatchRequest;

/* How it stands. Files that are neither written nor failed have not had their turn. */
typedef struct {
    int total, written;
    double fraction;
    GPtrArray *failures; /* of messages, each of which names its file */
    KlParts left_out;    /* of any of the written files */
    char *notice;        /* about a change of device, or NULL */
} KlBatchReport;

typedef struct {
    void (*progress)(const KlBatchReport *report, void *data);
    /* Called once. @error is for what ended the whole batch, such as a crash; stopping is no error.
     * The callback may free the export. */
    void (*done)(const KlBatchReport *report, const GError *error, void *data);
} KlBatchCallbacks;

typedef struct KlBatchExport KlBatchExport;

/* Borrows @request only until it returns. */
KlBatchExport *kl_batch_export_start(const KlBatchRequest *request,
                                     const KlBatchCallbacks *callbacks, void *data);

/* Files that are not yet whole stay as they were. done() follows, with the exact count. */
void kl_batch_export_stop(KlBatchExport *self);

/* Stops it without waiting. */
void kl_batch_export_free(KlBatchExport *self);
