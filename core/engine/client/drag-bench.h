/* Times a slider's move as the window would see it: through a preview and its helper. */
#pragma once

#include "engine/client/preview.h"

typedef struct {
    double drag_ms;   /* from a changed value to the first frame, readable in shared memory */
    double settle_ms; /* and to the exact one */
} KlDragTimes;

typedef struct KlDragBench KlDragBench;

/* Starts a helper, which opens the image file in @source. */
KlDragBench *kl_drag_bench_new(KlSharedMemory *source, KlBackend backend);
void kl_drag_bench_free(KlDragBench *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlDragBench, kl_drag_bench_free)

/* Times one move, and runs the main loop until it has settled. The first few also pay for starting.
 * @recipe or @view must differ from those of the move before. */
gboolean kl_drag_bench_move(KlDragBench *self, const KlRecipe *recipe, const KlView *view,
                            KlDragTimes *times, GError **error);

/* Moves the first filter's first setting to and fro @runs times, in a view that fits the result
 * into @viewport, and gives the medians. */
gboolean kl_drag_bench_run(KlSharedMemory *source, const KlRecipe *recipe, KlBackend backend,
                           KlSize viewport, int runs, KlDragTimes *times, GError **error);
