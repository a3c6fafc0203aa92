/* The image without its filters, for the window to show while a slow first frame is made. A thread
 * of the helper draws it beside that frame, on the CPU, so the frame is not interrupted and even a
 * driver that is compiling cannot hold it up. */
#pragma once

#include "render/pipeline.h"

typedef struct KlStandIn KlStandIn;

typedef struct {
    KlImage *image;
    const KlRecipe *recipe; /* of the frame */
    KlView view;
    void *memory; /* with room for the whole viewport */
    /* Called on that thread, unless the drawing fails or is called off. */
    void (*drawn)(const KlFrameInfo *frame, void *data);
    void *data;
} KlStandInRequest;

/* Sleeps at first, so that a quick frame pays nothing. Borrows what @request points to until the
 * end. NULL if there is no thread to be had. */
KlStandIn *kl_stand_in_start(const KlStandInRequest *request);

/* Waits for the picture if it is @still_wanted, and else calls it off. Frees @self. */
void kl_stand_in_end(KlStandIn *self, gboolean still_wanted);
