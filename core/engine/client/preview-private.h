/* What preview.c and preview-faults.c share. */
#pragma once

#include "engine/client/frame-pool.h"
#include "engine/client/preview.h"
#include "engine/client/restarts.h"

typedef enum {
    IDLE,
    OPENING,
    REPORTING, /* an open; what the callback asks for meanwhile makes one render */
    RENDERING_QUICK,
    RENDERING_EXACT,
    RENDERING_BEFORE,
    MAKING_THUMBNAILS,
    REFUSING, /* the recipe that failed, from the main loop like any answer */
} Activity;

struct KlPreview {
    KlPreviewCallbacks callbacks;
    void *data;
    KlFramePool *pool;

    /* All that a new helper needs to be told. */
    KlBackend backend;
    gboolean fell_back; /* from auto */
    KlSharedMemory *source;
    gboolean has_image;
    KlRecipe *recipe;
    KlView view;
    gboolean show_before;
    KlSize thumbnail_bounds;

    /* What is left to do. */
    KlSharedMemory *next_source;
    gboolean open_due, quick_due, exact_due, before_due, thumbnails_due;
    gboolean first_due; /* no frame has shown this image with its filters yet */

    /* The call that is running. */
    KlHelper *helper;
    Activity activity, last_activity;
    KlMetadata origin;
    KlSharedMemory *memory; /* the file being opened, or the frame being drawn */
    KlRecipe *rendered_recipe;
    KlView rendered_view;
    guint timer; /* to cancel it, or to refuse */

    KlRestarts restarts;
    const KlFilter *culprit; /* of the recipe, which is therefore not tried again */
    GError *verdict;
};

/* preview.c */

void kl_preview_pump(KlPreview *self);
void kl_preview_end_activity(KlPreview *self);
void kl_preview_drop_helper(KlPreview *self);

/* preview-faults.c */

void kl_preview_on_died(const GError *error, void *data);
void kl_preview_on_render_failed(KlPreview *self, const GError *error);
void kl_preview_on_gpu_failed(KlPreview *self, GVariant *args);

/* Answers a request for the recipe that has a culprit, from a timer. */
void kl_preview_refuse(void *data);

/* Lets the recipe be tried again. */
void kl_preview_pardon(KlPreview *self);
