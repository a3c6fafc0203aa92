#include "builtins/warp.h"

#include "builtins/reference.h"

static void set_line(gint64 line[3], KlPoint per_pixel, KlPoint centre, int length)
{
    line[0] = llround(per_pixel.x * KL_FIXED_ONE);
    line[1] = llround(per_pixel.y * KL_FIXED_ONE);
    line[2] = llround((double)line[0] * (0.5 - centre.x) + (double)line[1] * (0.5 - centre.y) +
                      (length - 1) / 2.0 * KL_FIXED_ONE);
}

KlWarp kl_warp_new(KlSize size, KlPoint centre, KlPoint shown, double angle)
{
    KlPoint zoom = { shown.x / size.width, shown.y / size.height };
    KlWarp self = { .zoom = { (float)zoom.x, (float)zoom.y },
                    .taps = fmin(zoom.x, zoom.y) < 1 ? KL_WARP_MAX_TAPS : 4 };

    set_line(self.across, (KlPoint){ cos(angle) / zoom.x, sin(angle) / zoom.x }, centre,
             size.width);
    set_line(self.down, (KlPoint){ -sin(angle) / zoom.y, cos(angle) / zoom.y }, centre,
             size.height);
    return self;
}

static KlRect taps_of(const KlWarp *self, int x, int y)
{
    return (KlRect){ (int)(kl_warp_place(self->across, x, y) >> 32) + 1 - self->taps / 2,
                     (int)(kl_warp_place(self->down, x, y) >> 32) + 1 - self->taps / 2, self->taps,
                     self->taps };
}

KlRect kl_warp_region(const KlWarp *self, KlRect area)
{
    int right = kl_rect_right(area) - 1;
    int bottom = kl_rect_bottom(area) - 1;

    return kl_rect_union(
        kl_rect_union(taps_of(self, area.x, area.y), taps_of(self, right, area.y)),
        kl_rect_union(taps_of(self, area.x, bottom), taps_of(self, right, bottom)));
}

/* Where the picture shrinks, the cubic is stretched to match, or fine detail would alias. */
static KlColour sample(const KlWarp *self, const KlBuffer *picture, int x, int y)
{
    KlRect taps = taps_of(self, x, y);
    double across = (double)kl_warp_place(self->across, x, y) / KL_FIXED_ONE;
    double down = (double)kl_warp_place(self->down, x, y) / KL_FIXED_ONE;
    KlColour sum = { 0 }, mean = { 0 };
    double total = 0;

    for (int j = taps.y; j < kl_rect_bottom(taps); j++) {
        for (int i = taps.x; i < kl_rect_right(taps); i++) {
            double weight = kl_catmull_rom((i - across) * fminf(self->zoom[0], 1)) *
                            kl_catmull_rom((j - down) * fminf(self->zoom[1], 1));

            kl_colour_add(&sum, kl_colour_read(picture, i, j), weight);
            total += weight;
        }
    }
    kl_colour_add(&mean, sum, 1 / total);
    return mean;
}

static void overlay(const KlWarp *self, const KlJob *job, int x, int y)
{
    KlRect rect = job->others[0]->pixels.rect;
    double cover = kl_warp_cover(kl_warp_place(self->across, x, y), rect.width, self->zoom[0]) *
                   kl_warp_cover(kl_warp_place(self->down, x, y), rect.height, self->zoom[1]);
    KlColour top = cover > 0 ? sample(self, job->others[0], x, y) : (KlColour){ 0 };
    double alpha = CLAMP(top.channel[3], 0, 1);

    for (int c = 0; c < 4; c++)
        top.channel[c] = CLAMP(top.channel[c], 0, alpha) * cover;
    kl_colour_add(&top, kl_colour_read(job->src, x, y), 1 - alpha * cover);
    kl_colour_write(job->dst, x, y, top);
}

static void run_reference(const KlWarp *self, const KlJob *job)
{
    for (int y = job->area.y; y < kl_rect_bottom(job->area) && !kl_job_cancelled(job); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            if (self->is_overlay)
                overlay(self, job, x, y);
            else
                kl_colour_write(job->dst, x, y, sample(self, job->src, x, y));
        }
    }
}

gboolean kl_warp_run(const KlWarp *self, const KlJob *job, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "warp.cl", self->is_overlay ? "overlay" : "warp");
    KlCl *cl = kl_device_cl(job->device);

    if (cl && self->is_overlay)
        return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), KL_ARG(*self),
                         KL_ARG_BUFFER(job->others[0]));
    if (cl)
        return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), KL_ARG(*self));
    if (kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU)
        kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_warp_tile), self);
    else
        run_reference(self, job);
    return TRUE;
}
