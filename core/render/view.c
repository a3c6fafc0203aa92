#include "render/view.h"

#include <math.h>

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
    return (KlLayout){ zoom, placed, visible };
}

gboolean kl_view_equal(const KlView *a, const KlView *b)
{
    return kl_size_equal(a->viewport, b->viewport) && a->zoom == b->zoom &&
           a->centre_x == b->centre_x && a->centre_y == b->centre_y;
}
