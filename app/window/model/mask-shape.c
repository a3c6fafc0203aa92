#include "window/model/mask-shape.h"

#include <glib/gi18n.h>
#include <math.h>

static gboolean is_gradient(KlMaskShape self)
{
    return self.filter == &kl_mask_gradient;
}

static gboolean has_feather(KlMaskShape self)
{
    return self.filter == &kl_mask_rectangle || self.filter == &kl_mask_ellipse;
}

KlMaskShape kl_mask_shape_of(const KlStep *mask, KlSize input)
{
    KlStep fitted = kl_step_in_pixels(mask, input, 1);
    KlMaskShape self = { mask->filter, kl_figure_from_values(fitted.values, input) };

    self.feather = has_feather(self) ? *kl_step_value(&fitted, KL_SHAPE_FEATHER) : 0;
    return self;
}

static void round_to(double *number, double steps, KlRange valid)
{
    *number = kl_round_within(*number, steps, valid);
}

void kl_mask_shape_store(KlMaskShape self, KlSize input, KlStep *mask)
{
    const KlParam *params = self.filter->params;
    double steps = pow(10, ceil(log10(2.0 * MAX(input.width, input.height))));

    if (self.feather != kl_mask_shape_of(mask, input).feather) {
        mask->values[KL_SHAPE_FEATHER] = (KlValue){ { self.feather } };
        round_to(kl_step_value(mask, KL_SHAPE_FEATHER), 1, params[KL_SHAPE_FEATHER].valid);
    }
    kl_figure_to_values(self.shape, input, mask->values);
    for (int i = 0; i < 4; i++)
        round_to(kl_step_value(mask, i / 2) + i % 2, steps, params[i / 2].valid);
    if (!is_gradient(self))
        round_to(kl_step_value(mask, KL_SHAPE_ANGLE), 1e4, params[KL_SHAPE_ANGLE].valid);
}

const char *kl_mask_shape_name_grip(KlMaskShape self, KlGrip grip)
{
    if (grip == KL_GRIP_MIDDLE)
        return _("Move Mask");
    if (is_gradient(self))
        return grip == KL_GRIP_SIZE       ? _("Start of Gradient")
               : grip == KL_GRIP_SIZE + 1 ? _("End of Gradient")
                                          : NULL;
    if (grip == KL_GRIP_FEATHER)
        return has_feather(self) ? _("Feather Mask") : NULL;
    return grip == KL_GRIP_ANGLE ? _("Turn Mask") : _("Resize Mask");
}

/* In half sides from the centre. An ellipse has no corners to hold. */
static KlPoint side_of(KlMaskShape self, KlGrip grip)
{
    static const KlPoint corners[] = { { -1, -1 }, { 1, 1 }, { 1, -1 }, { -1, 1 } };
    static const KlPoint sides[] = { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };

    return (self.filter == &kl_mask_ellipse ? sides : corners)[grip - KL_GRIP_SIZE];
}

KlPoint kl_mask_shape_place_grip(KlMaskShape self, KlGrip grip, double gap)
{
    KlPoint half = self.shape.half;

    if (grip == KL_GRIP_MIDDLE)
        return self.shape.centre;
    if (grip == KL_GRIP_ANGLE)
        return kl_figure_place(self.shape, (KlPoint){ 0, -fabs(half.y) - gap });
    if (grip == KL_GRIP_FEATHER)
        return kl_figure_place(self.shape, (KlPoint){ fabs(half.x) + self.feather + gap, 0 });
    return kl_figure_place(
        self.shape, (KlPoint){ side_of(self, grip).x * half.x, side_of(self, grip).y * half.y });
}

/* The far sides stay where they are. */
static KlFigure resize(KlFigure shape, KlPoint side, KlPoint by)
{
    shape.centre =
        kl_figure_place(shape, (KlPoint){ fabs(side.x) * by.x / 2, fabs(side.y) * by.y / 2 });
    shape.half = (KlPoint){ shape.half.x + side.x * by.x / 2, shape.half.y + side.y * by.y / 2 };
    return shape;
}

KlMaskShape kl_mask_shape_drag(KlMaskShape self, KlGrip grip, double gap, KlPoint by)
{
    KlFigure *shape = &self.shape;
    KlPoint moved = { shape->centre.x + by.x, shape->centre.y + by.y };
    KlPoint along = kl_figure_measure(*shape, moved);

    if (grip == KL_GRIP_MIDDLE)
        shape->centre = moved;
    else if (grip == KL_GRIP_ANGLE)
        shape->angle += atan2(along.x, fabs(shape->half.y) + gap - along.y);
    else if (grip == KL_GRIP_FEATHER)
        self.feather = fmax(self.feather + along.x, 0);
    else
        *shape = resize(*shape, side_of(self, grip), along);
    return self;
}

KlMaskShape kl_mask_shape_redraw(KlMaskShape self, KlPoint from, KlPoint to)
{
    KlPoint half = { (to.x - from.x) / 2, (to.y - from.y) / 2 };

    self.shape = (KlFigure){ { from.x + half.x, from.y + half.y },
                             is_gradient(self) ? half : (KlPoint){ fabs(half.x), fabs(half.y) } };
    return self;
}

gboolean kl_mask_shape_contains(KlMaskShape self, KlPoint place)
{
    KlPoint along = kl_figure_measure(self.shape, place);
    double x = fabs(along.x / self.shape.half.x);
    double y = fabs(along.y / self.shape.half.y);

    return !is_gradient(self) &&
           (self.filter == &kl_mask_ellipse ? hypot(x, y) <= 1 : x <= 1 && y <= 1);
}
