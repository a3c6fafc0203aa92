/* Where a picture lies in what a model is given, and how that is cut into tiles.
 *
 * The canvas is the picture with its edge pixels repeated: in front, if the model's output is a
 * cut from the middle of its input; and behind, up to a size that the model takes. A tile is a part
 * of the canvas. Its core is what lies a margin away from each of its edges but the canvas's own,
 * and there it gives what the whole canvas would. */
#pragma once

#include "scripts/onnx/outline.h"

typedef struct {
    int picture, inset, length; /* in pixels */
    /* The place u pixels into the picture lies u x scale + shift elements into the output. */
    double scale, shift;
    int margin, alignment;
    int fixed_tile; /* the one length that a tile can have, or 0 */
} KlCanvasAxis;

typedef struct {
    KlCanvasAxis axes[KL_DIRECTIONS];
    double work_per_pixel, bytes_per_pixel; /* the latter of the step that needs the most */
} KlCanvas;

/* The size to which @image is scaled, to be seen all at once. A free size has no side beyond
 * @longest_side, and is never enlarged. */
KlSize kl_canvas_fit(const KlLayoutOutline *layout, const KlOutputOutline *output, KlSize image,
                     int longest_side);

/* For a @picture that @part, which computes @output, takes @in_tiles or else all at once. */
gboolean kl_canvas_init(KlCanvas *self, const KlOutline *outline, const KlLayoutOutline *layout,
                        const KlOutputOutline *output, KlModel *part, KlSize picture,
                        gboolean in_tiles, GError **error);

/* Tiles of one length that cover some of a canvas axis. */
typedef struct {
    int first, stride, length; /* on the canvas */
} KlCut;

/* For the picture's pixels from @from up to @to. Tiles are about @longest at the most, and are
 * rounded up to multiples of @quantum, so that few lengths occur. */
KlCut kl_canvas_cut(const KlCanvasAxis *axis, int from, int to, int longest, int quantum);

/* The tile whose core has @pixel: returns where it starts, and sets where its core ends. All three
 * are places in the picture. */
int kl_canvas_tile_at(const KlCanvasAxis *axis, KlCut cut, int pixel, int *core_end);

/* How far from a pixel there may be others that matter to it. */
int kl_canvas_halo(const KlCanvasAxis *axis);
