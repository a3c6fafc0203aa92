#include "render/view.h"

#include <math.h>

/* In pixels. A scale such as 1.1 has no exact double, and must not cost a whole row. */
#define SLACK 1e-6

double kl_view_fit_zoom(const KlView *self, KlSize result)
{
    return fmin(1, fmin((double)self->viewport.width / result.width,
                        (double)self->viewport.height / result.height));
}

static int place(int viewport, int length, double centre)
{
    if (length <= viewport)
        return (viewport - length) / 2;
    return (int)CLAMP(lround(viewport / 2.0 - centre * length), viewport - length, 0);
}

KlLayout kl_view_layout(const KlView *self, KlSize result)
{
    double zoom = self->zoom == KL_ZOOM_FIT ? kl_view_fit_zoom(self, result) : self->zoom;
    int width = MAX(1, (int)lround(result.width * zoom));
    int height = MAX(1, (int)lround(result.height * zoom));
    KlRect placed = { place(self->viewport.width, width, self->centre_x),
                      place(self->viewport.height, height, self->centre_y), width, height };
    KlRect visible = kl_rect_intersect(placed, kl_rect_of(self->viewport));

    visible.x -= placed.x;
    visible.y -= placed.y;
    return (KlLayout){ zoom, placed, visible, self->marks_clipping };
}

gboolean kl_view_equal(const KlView *a, const KlView *b)
{
    return kl_size_equal(a->viewport, b->viewport) && a->zoom == b->zoom &&
           a->centre_x == b->centre_x && a->centre_y == b->centre_y &&
           a->marks_clipping == b->marks_clipping;
}

KlScreenGrid kl_screen_grid_new(KlPoint origin, KlSize size, double scale)
{
    KlPoint first = { ceil(origin.x * scale - SLACK), ceil(origin.y * scale - SLACK) };
    KlPoint end = { floor((origin.x + size.width) * scale + SLACK),
                    floor((origin.y + size.height) * scale + SLACK) };

    return (KlScreenGrid){ scale,
                           { first.x / scale - origin.x, first.y / scale - origin.y },
                           { MAX((int)(end.x - first.x), 0), MAX((int)(end.y - first.y), 0) } };
}

KlPoint kl_screen_grid_to_widget(const KlScreenGrid *self, KlPoint place)
{
    return (KlPoint){ self->corner.x + place.x / self->scale,
                      self->corner.y + place.y / self->scale };
}

KlPoint kl_screen_grid_from_widget(const KlScreenGrid *self, KlPoint place)
{
    return (KlPoint){ (place.x - self->corner.x) * self->scale,
                      (place.y - self->corner.y) * self->scale };
}
