#include "recipe/mask-places.h"

#include "base/painting.h"
#include "builtins/masks/masks.h"
#include "recipe/geometry.h"

#include <math.h>

/* Far finer than a pixel, even after the thousand changes of a long drag. */
#define STEPS 1e7

/* From the pixels of one stage to those of another: a shift, a turn, a mirror and a zoom. */
typedef struct {
    KlSize from, to;
    KlPoint corner, across, down; /* where the corner goes, and a step each way */
    double zoom;
} Move;

static KlRecipe *geometry_before(KlStage stage)
{
    g_autoptr(KlRecipe) before = kl_recipe_new();

    for (guint i = 0; i < stage.index; i++) {
        const KlStep *step = kl_recipe_step(stage.recipe, i);

        if (step->enabled && kl_step_outline(step).effect != KL_EFFECT_WARPS)
            kl_recipe_append(before, step);
    }
    return kl_recipe_geometry(before);
}

static Move move_between(const KlRecipe *from, const KlRecipe *to, KlSize source)
{
    Move self = { kl_recipe_input_size(from, from->len, source),
                  kl_recipe_input_size(to, to->len, source) };
    KlPoint corners[] = { { 0, 0 }, { 1, 0 }, { 0, 1 } };

    for (int i = 0; i < 3; i++) {
        KlPoint at =
            kl_recipe_destination(to, 0, source, kl_recipe_origin(from, 0, source, corners[i]));

        corners[i] = (KlPoint){ at.x * self.to.width, at.y * self.to.height };
    }
    self.corner = corners[0];
    self.across = (KlPoint){ (corners[1].x - self.corner.x) / self.from.width,
                             (corners[1].y - self.corner.y) / self.from.width };
    self.down = (KlPoint){ (corners[2].x - self.corner.x) / self.from.height,
                           (corners[2].y - self.corner.y) / self.from.height };
    self.zoom = sqrt(fabs(self.across.x * self.down.y - self.across.y * self.down.x));
    return self;
}

static KlPoint move_way(const Move *self, KlPoint way)
{
    return (KlPoint){ way.x * self->across.x + way.y * self->down.x,
                      way.x * self->across.y + way.y * self->down.y };
}

static KlPoint move_place(const Move *self, KlPoint place)
{
    KlPoint way = move_way(self, place);

    return (KlPoint){ self->corner.x + way.x, self->corner.y + way.y };
}

static KlPoint move_point(const Move *self, KlPoint point)
{
    KlPoint place =
        move_place(self, (KlPoint){ point.x * self->from.width, point.y * self->from.height });

    return (KlPoint){ place.x / self->to.width, place.y / self->to.height };
}

static double tidy(double number, KlRange valid)
{
    return kl_round_within(number, STEPS, valid);
}

/* A shape that is the same in a mirror stays as upright as it can. */
static void move_shape(const Move *self, KlValue *values, gboolean is_symmetric)
{
    KlFigure old = kl_figure_from_values(values, self->from);
    KlPoint first = move_way(self, (KlPoint){ cos(old.angle), sin(old.angle) });
    KlPoint second = move_way(self, (KlPoint){ -sin(old.angle), cos(old.angle) });
    double angle = atan2(first.y, first.x);
    KlPoint half = { old.half.x * hypot(first.x, first.y),
                     old.half.y * (second.y * cos(angle) - second.x * sin(angle)) };
    int quarters = 0;

    if (is_symmetric) {
        angle = remquo(angle, G_PI_2, &quarters);
        half = quarters % 2 ? (KlPoint){ fabs(half.y), fabs(half.x) }
                            : (KlPoint){ fabs(half.x), fabs(half.y) };
    }
    kl_figure_to_values((KlFigure){ move_place(self, old.centre), half, angle }, self->to, values);
}

static void move_strokes(const Move *self, KlValue *value)
{
    static const KlRange range = { -KL_FARTHEST, KL_FARTHEST };
    gsize count = 0;
    g_autoptr(KlData) old = value->data;
    const KlBrushPoint *points = kl_painting_from_data(old, &count);
    g_autofree KlBrushPoint *moved = g_memdup2(points, count * sizeof *points);
    double growth = self->zoom * MAX(self->from.width, self->from.height) /
                    MAX(self->to.width, self->to.height);

    for (gsize i = 0; i < count; i++) {
        KlPoint at = move_point(self, points[i].at);

        moved[i].at = (KlPoint){ tidy(at.x, range), tidy(at.y, range) };
        moved[i].size = tidy(points[i].size * growth, range);
    }
    value->data = kl_painting_to_data(moved, count);
}

static void move_length(const Move *self, const KlParam *param, KlValue *value)
{
    double pixels = kl_param_pixels(param, *value, self->from) * self->zoom;

    if (param->unit == KL_UNIT_PIXELS &&
        fabs(pixels - kl_param_pixels(param, *value, self->to)) > 1e-6)
        *value =
            (KlValue){ { tidy(kl_param_is_whole(param) ? round(pixels) : pixels, param->valid) } };
}

static void move_mask(const Move *self, KlStep *mask)
{
    const KlFilter *filter = mask->filter;
    gboolean is_shape = filter->tool == KL_TOOL_SHAPE;

    if (is_shape)
        move_shape(self, mask->values, filter != &kl_mask_image);
    for (int i = 0; i < filter->n_params; i++) {
        const KlParam *param = &filter->params[i];
        double *numbers = kl_step_value(mask, i);

        if (param->type == KL_PARAM_POINT) {
            KlPoint at = { numbers[0], numbers[1] };

            at = is_shape ? at : move_point(self, at);
            numbers[0] = tidy(at.x, kl_param_point_range(param));
            numbers[1] = tidy(at.y, kl_param_point_range(param));
        } else if (param->type == KL_PARAM_STROKES) {
            move_strokes(self, &mask->values[i]);
        } else if (is_shape && i == KL_SHAPE_ANGLE) {
            *numbers = tidy(*numbers, param->valid);
        }
        move_length(self, param, &mask->values[i]);
    }
    for (int i = 0; i < KL_N_MASK_SETTINGS; i++)
        move_length(self, &kl_mask_settings[i], &mask->settings[i]);
}

KlRecipe *kl_masks_carry(KlRecipe *masks, KlStage from, KlStage to, KlSize source)
{
    g_autoptr(KlRecipe) old = geometry_before(from);
    g_autoptr(KlRecipe) new = geometry_before(to);

    if (kl_recipe_equal(old, new))
        return g_array_ref(masks);

    Move move = move_between(old, new, source);
    KlRecipe *carried = kl_recipe_copy(masks);

    for (guint i = 0; i < carried->len; i++)
        move_mask(&move, kl_recipe_step(carried, i));
    return carried;
}

static guint find_owner(const KlRecipe *recipe, const KlRecipe *masks)
{
    guint index = 0;

    while (index < recipe->len && kl_recipe_step(recipe, index)->masks != masks)
        index++;
    return index;
}

void kl_recipe_keep_masks_in_place(KlRecipe *self, const KlRecipe *before, KlSize source)
{
    for (guint i = 0; i < self->len; i++) {
        KlStep *step = kl_recipe_step(self, i);
        guint owner = step->masks ? find_owner(before, step->masks) : before->len;

        if (owner == before->len)
            continue;

        g_autoptr(KlRecipe) old = step->masks;

        step->masks = kl_masks_carry(old, (KlStage){ before, owner }, (KlStage){ self, i }, source);
    }
}
