/* The open image, and the frames that show it through the plan. Emits:
 *   "opened", and "open-failed" with a KlOpenFailure
 *   "requested", when it has asked for frames
 *   "frame" with a KlFrame, and "stand-in" with one that lacks the filters, if the first is slow
 *   "thumbnail" with a KlThumbnail
 *   "probed" with a KlProbe, or NULL; and "glimpsed" with one
 *   "notice" with a message */
#pragma once

#include "engine/client/preview.h"
#include "window/model/preview-plan.h"

#define KL_TYPE_PHOTO (kl_photo_get_type())
G_DECLARE_FINAL_TYPE(KlPhoto, kl_photo, KL, PHOTO, GObject)

/* Where an image came from. */
typedef struct {
    GFile *file; /* or NULL */
    char *name;  /* for people */
    gboolean pasted, is_sample;
} KlOrigin;

typedef enum {
    KL_PHOTO_STARTING,
    KL_PHOTO_SHOWN,
    KL_PHOTO_OVERDUE, /* the picture has lacked the last change for a while */
    KL_PHOTO_SWITCHING,
    KL_PHOTO_FAILED,
} KlPhotoStatus;

#define KL_NO_PROGRESS (-1.0)

typedef struct {
    /* These change with "opened", and are empty before. */
    KlOrigin origin;
    KlPixels shape;

    /* These are properties too. */
    gboolean opening;
    KlSize result; /* at full size */
    KlPhotoStatus status;
    double progress; /* of a slow frame, from 0 to 1; or KL_NO_PROGRESS */
    char *problem;   /* why the picture is outdated, or NULL */
    gboolean gpu_missing;
} KlPhotoState;

typedef struct {
    const KlOrigin *origin;
    const GError *error;
} KlOpenFailure;

typedef struct {
    int index; /* in kl_offers(), and beyond those in the looks */
    KlSize size;
    GBytes *pixels;
} KlThumbnail;

/* Borrows all three. */
KlPhoto *kl_photo_new(KlDocument *document, KlPreviewPlan *plan, KlBackendChoice *backend);

const KlPhotoState *kl_photo_state(KlPhoto *self);

/* For its source, its metadata and the backend in use. */
const KlPreview *kl_photo_preview(KlPhoto *self);

/* With no @source, the sample. With no @file, @source counts as pasted. */
void kl_photo_open(KlPhoto *self, KlSharedMemory *source, GFile *file, const char *name);

/* Which frames are wanted from now on; with @before, of the image without its filters too. */
void kl_photo_set_view(KlPhoto *self, const KlView *view, gboolean before);

/* Of each offer, and of each recipe in @looks, on the document's result. */
void kl_photo_request_thumbnails(KlPhoto *self, const GPtrArray *looks, KlSize bounds);

/* See kl_preview_probe() and the two after it. */
void kl_photo_probe(KlPhoto *self, const KlRecipe *recipe, KlProbeQuestion question);
void kl_photo_withdraw_probe(KlPhoto *self);
void kl_photo_glimpse(KlPhoto *self, const KlRecipe *recipe);

/* Whether a frame has shown all of the document's result, and no transparency. */
gboolean kl_photo_result_is_opaque(KlPhoto *self);
