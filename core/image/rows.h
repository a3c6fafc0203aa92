/* A picture that is made from the top down as its rows are asked for, and of which only the last
 * few are in memory. Going back is allowed, but makes them again. One thread at a time. */
#pragma once

#include "image/image.h"

/* Reference counted. */
typedef struct KlRows KlRows;

typedef struct {
    /* Fills one step: so many whole rows, from a multiple of that on, or else the last rows. */
    gboolean (*fill)(const KlPixels *rows, void *data, GError **error);
    void *data;
    GDestroyNotify free_data; /* as soon as all rows are at hand at once */
    int step_rows;
} KlRowMaker;

/* A step that is worth sharing between the cores, and soon over. */
static inline int kl_rows_usual_step(const KlImage *header)
{
    return kl_ceil_div(1 << 18, header->pixels.rect.width);
}

KlRows *kl_rows_new(KlImage *header, KlRowMaker maker);

/* With all its rows at hand. */
KlRows *kl_rows_of_image(KlImage *image);

KlRows *kl_rows_ref(KlRows *self);
void kl_rows_unref(KlRows *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRows, kl_rows_unref)

/* All but the pixels. Borrowed. */
KlImage *kl_rows_header(const KlRows *self);

/* Sets @at_hand, which may be NULL, to the rows from @top to before @bottom, and perhaps more. They
 * last until the next call. After one failure, every call fails in the same way. */
gboolean kl_rows_get(KlRows *self, int top, int bottom, KlPixels *at_hand, GError **error);

gboolean kl_rows_have_failed(const KlRows *self);

/* Whether @test holds for all of the picture, a part at a time. It stops at the first part that it
 * does not hold for, or that fails. */
gboolean kl_rows_all(KlRows *self, gboolean (*test)(const KlPixels *part, void *data), void *data);

/* The whole picture, which is the header itself with the pixels added. */
KlImage *kl_rows_load(KlRows *self, GError **error);
