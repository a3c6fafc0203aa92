/* Times a slider's move as the window would see it: through a preview and its helper. */
#pragma once

#include "engine/preview.h"

typedef struct {
    double drag_ms;   /* from a changed value to the first frame, readable in shared memory */
    double settle_ms; /* and to the exact one */
} KlDragTimes;

/* Moves the first filter's first setting to and fro @runs times, in a view that fits the result
 * into
 * @viewport, and gives the medians. It runs the main loop until then. */
gboolean kl_drag_bench_run(KlSharedMemory *source, const KlRecipe *recipe, KlBackend backend,
                           KlSize viewport, int runs, KlDragTimes *times, GError **error);
