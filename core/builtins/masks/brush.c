#include "builtins/masks/drawing.h"

#include "image/image.h"

#include <math.h>

KlRect kl_painting_bounds(const KlBrushPoint *points, gsize count, KlSize input)
{
    KlPoint least = { INFINITY, INFINITY };
    KlPoint most = { -INFINITY, -INFINITY };

    for (gsize i = 0; i < count; i++) {
        KlDab dab = kl_dab_of(&points[i], input);

        least =
            (KlPoint){ MIN(least.x, dab.at.x - dab.radius), MIN(least.y, dab.at.y - dab.radius) };
        most = (KlPoint){ MAX(most.x, dab.at.x + dab.radius), MAX(most.y, dab.at.y + dab.radius) };
    }
    return kl_rect_around(least, most);
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    gsize count = 0;
    const KlBrushPoint *points = kl_painting_from_data(job->values[0].data, &count);

    plan->format = KL_FORMAT_MASK;
    plan->needs_no_pixels = TRUE;
    plan->support = kl_painting_bounds(points, count, job->input);
}

/* Strokes are drawn on the host, whatever the device: each touches few of the pixels. A mask's
 * buffer is as wide as any band of it, so the band's rows follow each other there. */
static gboolean run(const KlJob *job, GError **error)
{
    KlTileFunc draw = KL_TILE_FUNC(job, kl_brush_tile);
    const KlBuffer *dst = job->dst;

    if (!dst->memory) {
        kl_job_for_each_tile(job, 0, draw, NULL);
        return TRUE;
    }

    g_autoptr(KlImage) band =
        kl_image_new(job->area.width, job->area.height, KL_FORMAT_MASK, error);

    if (!band)
        return FALSE;

    KlBuffer host = { { band->pixels.data, job->area, KL_FORMAT_MASK } };
    KlJob on_host = *job;

    g_assert(job->area.width == dst->pixels.rect.width);
    on_host.dst = &host;
    kl_job_for_each_tile(&on_host, 0, draw, NULL);
    return kl_cl_write_bytes(kl_device_cl(job->device), dst->memory,
                             (job->area.y - dst->pixels.rect.y) *
                                 kl_pixels_stride_bytes(&dst->pixels),
                             kl_pixels_size_bytes(&host.pixels), host.pixels.data, error);
}

const KlFilter kl_mask_brush = {
    .id = "brush",
    .title = N_("Brush"),
    .summary = N_("Shows the step where you paint"),
    .category = KL_CATEGORY_MASK,
    KL_PARAMS({ .id = "strokes", .label = N_("Strokes"), .type = KL_PARAM_STROKES }),
    .tool = KL_TOOL_BRUSH,
    .plan = plan,
    .run = run,
};
