#include "image/rows.h"

#include "base/memory.h"

#include <string.h>

struct KlRows {
    KlImage *header; /* if it has pixels, they are all at hand */
    KlRowMaker maker;
    KlPixels window; /* it ends where a step does */
    int room_rows;
    GError *failure;
};

KlRows *kl_rows_new(KlImage *header, KlRowMaker maker)
{
    KlRows *self = g_rc_box_new0(KlRows);

    self->header = kl_image_ref(header);
    self->maker = maker;
    self->window = (KlPixels){ NULL, { 0, 0, header->pixels.rect.width }, header->pixels.format };
    return self;
}

KlRows *kl_rows_of_image(KlImage *image)
{
    return kl_rows_new(image, (KlRowMaker){ 0 });
}

KlRows *kl_rows_ref(KlRows *self)
{
    return g_rc_box_acquire(self);
}

static void drop_maker(KlRows *self)
{
    if (self->maker.free_data)
        self->maker.free_data(self->maker.data);
    self->maker = (KlRowMaker){ 0 };
}

static void clear(void *data)
{
    KlRows *self = data;

    drop_maker(self);
    g_aligned_free(self->window.data);
    g_clear_error(&self->failure);
    kl_image_unref(self->header);
}

void kl_rows_unref(KlRows *self)
{
    g_rc_box_release_full(self, clear);
}

KlImage *kl_rows_header(const KlRows *self)
{
    return self->header;
}

/* Has the window start at @top and keep what it has from there on, with room down to @bottom. */
static gboolean slide(KlRows *self, int top, int bottom, GError **error)
{
    KlPixels *window = &self->window;
    gsize stride_bytes = kl_pixels_stride_bytes(window);
    int kept = top >= window->rect.y ? MAX(kl_rect_bottom(window->rect) - top, 0) : 0;
    guint8 *data = window->data;

    if (bottom - top > self->room_rows) {
        /* Pages that are never touched cost nothing. */
        self->room_rows = MIN(bottom - top + (bottom - top) / 8, self->header->pixels.rect.height);
        if (kept == 0)
            g_clear_pointer(&window->data, g_aligned_free);
        data = kl_memory_new(self->room_rows * stride_bytes, error);
        if (!data)
            return FALSE;
    }
    if (kept > 0)
        memmove(data, kl_pixels_at(window, 0, top), kept * stride_bytes);
    if (data != window->data)
        g_aligned_free(window->data);
    window->data = data;
    window->rect.y = top;
    window->rect.height = kept;
    return TRUE;
}

static gboolean make_rows(KlRows *self, int top, int bottom, GError **error)
{
    KlPixels *window = &self->window;
    int step = self->maker.step_rows;
    gboolean goes_on = top >= window->rect.y && top <= kl_rect_bottom(window->rect);

    if (goes_on && bottom <= kl_rect_bottom(window->rect))
        return TRUE;
    g_assert(step > 0); /* the maker goes only once the window has every row */
    bottom = MIN(kl_round_up(bottom, step), self->header->pixels.rect.height);
    if (!goes_on)
        window->rect.height = 0;
    if (!(goes_on && bottom - window->rect.y <= self->room_rows) &&
        !slide(self, goes_on ? top : top / step * step, bottom, error))
        return FALSE;
    for (int y = kl_rect_bottom(window->rect); y < bottom; y += step) {
        KlPixels rows = { kl_pixels_at(window, 0, y),
                          { 0, y, window->rect.width, MIN(step, bottom - y) },
                          window->format };

        if (!self->maker.fill(&rows, self->maker.data, error))
            return FALSE;
        window->rect.height += rows.rect.height;
    }
    if (window->rect.height == self->header->pixels.rect.height)
        drop_maker(self); /* which may hold another whole picture */
    return TRUE;
}

gboolean kl_rows_get(KlRows *self, int top, int bottom, KlPixels *at_hand, GError **error)
{
    const KlPixels *whole = &self->header->pixels;

    self->window.format = whole->format; /* which may have turned out to be opaque */
    if (!whole->data && (self->failure || !make_rows(self, top, bottom, &self->failure))) {
        g_propagate_error(error, g_error_copy(self->failure));
        return FALSE;
    }
    if (at_hand)
        *at_hand = whole->data ? *whole : self->window;
    return TRUE;
}

gboolean kl_rows_have_failed(const KlRows *self)
{
    return self->failure != NULL;
}

gboolean kl_rows_all(KlRows *self, gboolean (*test)(const KlPixels *part, void *data), void *data)
{
    KlPixels at_hand = { 0 };

    for (int top = 0; top < self->header->pixels.rect.height; top = kl_rect_bottom(at_hand.rect)) {
        if (!kl_rows_get(self, top, top + 1, &at_hand, NULL))
            return FALSE;

        KlPixels part = kl_pixels_from_row(&at_hand, top);

        if (!test(&part, data))
            return FALSE;
    }
    return TRUE;
}

KlImage *kl_rows_load(KlRows *self, GError **error)
{
    KlImage *image = self->header;

    if (!kl_rows_get(self, 0, image->pixels.rect.height, NULL, error))
        return NULL;
    if (!image->pixels.data)
        image->pixels.data = g_steal_pointer(&self->window.data);
    return kl_image_ref(image);
}
