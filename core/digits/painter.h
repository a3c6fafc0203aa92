/* kl_strokes_draw(), kl_ink_draw() and kl_levels_draw() on an OpenCL device, straight into the
 * input of a network. Nothing is read back. One thread at a time may use a painter. */
#pragma once

#include "compute/cl.h"
#include "digits/digit-image.h"
#include "digits/ink.h"
#include "digits/strokes.h"

typedef struct KlPainter KlPainter;

typedef struct {
    cl_mem memory;       /* images of KL_DIGIT_PIXELS floats, one after another */
    int index;           /* of the first image to write; the others are left alone */
    float scale, offset; /* each value becomes value * scale + offset, so scale is usually 1 */
} KlPaintTarget;

/* Compiles the kernels. Borrows @cl, which must outlive the painter. */
KlPainter *kl_painter_new(KlCl *cl, GError **error);
void kl_painter_free(KlPainter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPainter, kl_painter_free)

/* Queues one image for each of @count drawings, which are borrowed only until it returns. */
gboolean kl_painter_draw_strokes(KlPainter *self, const KlStrokes *const *drawings, int count,
                                 KlPaintTarget target, GError **error);

/* Queues one image. @ink is NULL for a blank, and is borrowed only until it returns. */
gboolean kl_painter_draw_ink(KlPainter *self, const KlInk *ink, KlPaintTarget target,
                             GError **error);

/* Queues the @count images of an array, which is borrowed only until it returns. */
gboolean kl_painter_draw_levels(KlPainter *self, const KlDigitLevels *levels, int count,
                                KlPaintTarget target, GError **error);
