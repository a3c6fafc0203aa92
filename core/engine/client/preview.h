/* The live picture: asks a helper for frames, newest request first, and outlives its crashes.
 * It holds only plain values, so it can always start a new helper and tell it everything again.
 * Use it on the main thread. */
#pragma once

#include "engine/protocol/protocol.h"

typedef struct KlPreview KlPreview;

typedef struct {
    GBytes *pixels; /* of info.layout.visible, in KL_FORMAT_DISPLAY; keep a reference to show it */
    KlFrameInfo info;
    KlDeviceLabel device;
    gboolean before;          /* it shows the image without the filters */
    gboolean settled;         /* it is exact, and no newer request is waiting */
    const KlJournal *journal; /* of the scripts that ran; so nothing of a cached stage */
    const KlRecipe *recipe;   /* that it shows */
    const double *steps_ms;   /* what each of its steps took; 0 for one that did not run */
} KlFrame;

/* Their arguments last until they return. Only the first three are required. */
typedef struct {
    /* Has @error, and then the last image is still open; or else the new image's description. */
    void (*opened)(const KlPixels *shape, const GError *error, void *data);
    void (*frame)(const KlFrame *frame, void *data);
    /* There will be no frame for this request. */
    void (*failed)(const GError *error, void *data);
    /* Something was put right, which the user should know. */
    void (*notice)(const char *text, void *data);
    /* Under auto, there turned out to be no GPU. */
    void (*gpu_missing)(void *data);
    /* One of kl_thumbnails_render(). */
    void (*thumbnail)(int index, KlSize size, GBytes *pixels, void *data);
    /* If given, it is called instead of failed(): @filter crashed, ran too long and was stopped, or
     * could not be built. The same recipe is not tried again; asking for it in another view gets
     * the same answer. Only a user's filter is ever blamed. */
    void (*filter_failed)(const KlFilter *filter, const GError *error, void *data);
    /* If given, it is called instead of notice() when a device fails and the CPU takes over. Only
     * then does that happen to a backend that was asked for by name. */
    void (*fell_back)(const char *notice, void *data);
    /* How far a slow frame has come, from 0 to 1. */
    void (*progress)(double fraction, void *data);
    /* The first frame of an image is slow to come, so here is the image without its filters. It may
     * come again, as for another view. @pixels are like those of a KlFrame. */
    void (*stand_in)(GBytes *pixels, const KlFrameInfo *info, void *data);
    /* The answer to kl_preview_probe(); NULL after a failure, which a frame will explain. */
    void (*probed)(const KlProbe *probe, void *data);
    /* An answer to kl_preview_glimpse(). */
    void (*glimpsed)(const KlProbe *probe, void *data);
} KlPreviewCallbacks;

KlPreview *kl_preview_new(KlBackend backend, const KlPreviewCallbacks *callbacks, void *data);
void kl_preview_free(KlPreview *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPreview, kl_preview_free)

/* Opens the bytes of an image file, or the sample for NULL. It replaces an open that is under way.
 */
void kl_preview_open(KlPreview *self, KlSharedMemory *source);

/* What was last opened with success; NULL for the sample. */
KlSharedMemory *kl_preview_source(const KlPreview *self);

/* As much of its metadata as kl_pack_origin() sends. */
const KlMetadata *kl_preview_origin(const KlPreview *self);

void kl_preview_set_backend(KlPreview *self, KlBackend backend);

/* The backend that was set, or the CPU if that has taken over. Auto returns once a filter needs
 * OpenCL. */
KlBackend kl_preview_backend(const KlPreview *self);

/* Asks for frames of @recipe, which it copies, and with @before for the image without it too. One
 * request runs and one waits; this replaces the one that waits. */
void kl_preview_request(KlPreview *self, const KlRecipe *recipe, const KlView *view,
                        gboolean before);

/* Borrows @recipe and @looks only until it returns. */
void kl_preview_request_thumbnails(KlPreview *self, const KlRecipe *recipe, const GPtrArray *looks,
                                   KlSize bounds);

/* Has kl_probe_run() done once no frame is due. One at a time: wait for the answer. */
void kl_preview_probe(KlPreview *self, const KlRecipe *recipe, KlProbeQuestion question);

/* Makes that answer NULL, and soon: perhaps before this returns. */
void kl_preview_withdraw_probe(KlPreview *self);

/* Asks for a KL_PROBE_GLIMPSE, which may go between two frames. So that they keep their pace, there
 * is no answer if the last was only just taken, or if it would be slow. */
void kl_preview_glimpse(KlPreview *self, const KlRecipe *recipe);
