#include "recipe/geometry.h"

#include "builtins/builtins.h"
#include "image/image.h"

#include <math.h>

enum {
    NEWTON_STEPS = 8,
};

/* For slopes; and the error that no screen would show. */
#define NUDGE 0.01
#define CLOSE_ENOUGH 5e-5

KlStep kl_step_geometry(const KlStep *self)
{
    KlFilterPlan plan = kl_step_outline(self);
    KlStep resize = kl_step_new(&kl_filter_resize);

    if (plan.effect >= KL_EFFECT_MOVES)
        return *self;
    if (kl_size_equal(plan.size, KL_USUAL_PHOTO))
        return (KlStep){ 0 };
    *kl_step_value(&resize, 0) = 100.0 * plan.size.width / KL_USUAL_PHOTO.width;
    resize.enabled = self->enabled;
    return resize;
}

KlRecipe *kl_recipe_geometry(const KlRecipe *self)
{
    KlRecipe *geometry = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        KlStep step = kl_step_geometry(kl_recipe_step(self, i));

        if (step.filter)
            kl_recipe_append(geometry, &step);
    }
    return geometry;
}

KlSize kl_recipe_input_size(const KlRecipe *self, guint index, KlSize source)
{
    for (guint i = 0; i < index && kl_image_check_size(source.width, source.height, NULL); i++) {
        KlStep step = kl_step_in_pixels(kl_recipe_step(self, i), source, 1);

        if (step.enabled)
            source = kl_step_job(&step, source, KL_FORMAT_OPAQUE8).output;
    }
    return source;
}

/* A step that is faded moves what shows more, and one with a mask mostly nothing. */
static gboolean prevails(const KlStep *step)
{
    return step->enabled && step->opacity >= 0.5 && !step->masks;
}

/* Takes @point through step @index by @way. */
static KlPoint go_through(const KlRecipe *self, guint index, KlSize source, KlPoint point,
                          KlPoint (*way)(const KlJob *job, KlPoint point))
{
    KlSize size = kl_recipe_input_size(self, index, source);
    KlStep step = kl_step_in_pixels(kl_recipe_step(self, index), size, 1);

    if (!prevails(&step) || kl_step_outline(&step).effect < KL_EFFECT_MOVES)
        return point;

    KlJob job = kl_step_job(&step, size, KL_FORMAT_OPAQUE8);

    return way(&job, point);
}

KlPoint kl_recipe_origin(const KlRecipe *self, guint index, KlSize source, KlPoint shown)
{
    for (guint i = self->len; i-- > index;)
        shown = go_through(self, i, source, shown, kl_job_origin);
    return shown;
}

/* A filter only says where its pixels come from. Newton's method turns that round, in one step
 * unless the filter bends straight lines. */
static KlPoint find_destination(const KlJob *job, KlPoint point)
{
    KlPoint guess = { 0.5, 0.5 };

    for (int i = 0; i < NEWTON_STEPS; i++) {
        KlPoint at = kl_job_origin(job, guess);
        KlPoint miss = { point.x - at.x, point.y - at.y };

        if (i > 0 && hypot(miss.x, miss.y) < CLOSE_ENOUGH)
            break;

        KlPoint right = kl_job_origin(job, (KlPoint){ guess.x + NUDGE, guess.y });
        KlPoint below = kl_job_origin(job, (KlPoint){ guess.x, guess.y + NUDGE });
        KlPoint across = { (right.x - at.x) / NUDGE, (right.y - at.y) / NUDGE };
        KlPoint down = { (below.x - at.x) / NUDGE, (below.y - at.y) / NUDGE };
        double area = across.x * down.y - across.y * down.x;

        if (!isnormal(area))
            break;
        guess.x += (miss.x * down.y - miss.y * down.x) / area;
        guess.y += (miss.y * across.x - miss.x * across.y) / area;
    }
    return guess;
}

KlPoint kl_recipe_destination(const KlRecipe *self, guint index, KlSize source, KlPoint point)
{
    for (guint i = index; i < self->len; i++)
        point = go_through(self, i, source, point, find_destination);
    return point;
}

KlRecipe *kl_recipe_shrunk_to(const KlRecipe *self, int long_side, KlSize source)
{
    KlRecipe *copy = kl_recipe_copy(self);
    KlSize result = source.width > 0 ? kl_recipe_input_size(self, self->len, source) : source;

    if (long_side == 0 || (result.width > 0 && MAX(result.width, result.height) <= long_side))
        return copy;

    g_autofree char *setting = g_strdup_printf("long-side=%d", long_side);
    g_auto(KlStep) step = kl_step_new_with(&kl_filter_resize, setting, KL_USUAL_PHOTO);

    kl_recipe_append(copy, &step);
    return copy;
}
