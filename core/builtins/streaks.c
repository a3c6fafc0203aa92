#include "builtins/streaks.h"

#include "builtins/reference.h"

#include <math.h>

enum {
    LEAST_ITEM_STEPS = 64,
};

KlRect kl_fan_cut(const KlFan *self, KlRect area)
{
    area = self->is_steep ? kl_rect_transposed(area) : area;
    return kl_rect_intersect(area, (KlRect){ self->first_step, area.y,
                                             self->last_step + 1 - self->first_step, area.height });
}

/* The last ray at or before pixel @across. */
static gint64 ray_before(const KlFan *self, int step, int across)
{
    gint64 offset = across * KL_FIXED_ONE - kl_line_at(self->middle, step);
    gint64 gap = kl_line_at(self->gap, step);

    return offset / gap - (offset % gap < 0);
}

void kl_fan_find_rays(const KlFan *self, KlRect part, int *first, int *last)
{
    int right = kl_rect_right(part) - 1;
    int bottom = kl_rect_bottom(part) - 1;
    gint64 least = MIN(ray_before(self, part.x, part.y), ray_before(self, right, part.y));
    gint64 most = MAX(ray_before(self, part.x, bottom), ray_before(self, right, bottom)) + 1;

    *first = (int)CLAMP(least, self->first_ray, self->last_ray);
    *last = (int)CLAMP(most, self->first_ray, self->last_ray);
}

static double window_steps(const KlFan *self, int step)
{
    return (double)(kl_line_at(self->end, step) - kl_line_at(self->start, step)) / KL_FIXED_ONE;
}

static int longest_window(const KlFan *self, KlRect part)
{
    return (int)fmax(window_steps(self, part.x), window_steps(self, kl_rect_right(part) - 1));
}

static KlColour read_across(const KlFan *self, const KlBuffer *src, int step, int across)
{
    return self->is_steep ? kl_colour_read(src, across, step) : kl_colour_read(src, step, across);
}

/* Adds the mean of the window of @ray at @step to @sum, times @weight. */
static void add_mean(const KlFan *self, const KlBuffer *src, int ray, int step, double weight,
                     KlColour *sum)
{
    double start = (double)kl_line_at(self->start, step) / KL_FIXED_ONE;
    double end = (double)kl_line_at(self->end, step) / KL_FIXED_ONE;

    for (int i = (int)floor(start); i < end; i++) {
        double share = weight * (fmin(end, i + 1) - fmax(start, i)) / (end - start);
        double place =
            (double)(kl_fan_place(self, ray, i) >> (32 - KL_SAMPLE_BITS)) / (1 << KL_SAMPLE_BITS);
        int before = (int)floor(place);

        kl_colour_add(sum, read_across(self, src, i, before), share * (before + 1 - place));
        kl_colour_add(sum, read_across(self, src, i, before + 1), share * (place - before));
    }
}

static void run_reference(const KlFan *self, const KlJob *job, KlRect part)
{
    for (int step = part.x; step < kl_rect_right(part) && !kl_job_cancelled(job); step++) {
        for (int across = part.y; across < kl_rect_bottom(part); across++) {
            gint64 ray = ray_before(self, step, across);
            KlColour sum = { 0 };

            if (ray < self->first_ray || ray >= self->last_ray)
                continue;

            double share = (double)(across * KL_FIXED_ONE - kl_fan_place(self, (int)ray, step)) /
                           (double)kl_line_at(self->gap, step);

            add_mean(self, job->src, (int)ray, step, 1 - share, &sum);
            add_mean(self, job->src, (int)ray + 1, step, share, &sum);
            kl_colour_write(job->dst, self->is_steep ? across : step,
                            self->is_steep ? step : across, sum);
        }
    }
}

/* A work-item takes the pixels between two rays, for enough steps to repay its first window. */
static gboolean run_opencl(const KlFan *self, const KlJob *job, KlRect part, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "streaks.cl", "streaks");
    int steps = MAX(longest_window(self, part), LEAST_ITEM_STEPS);
    KlFan fan = *self;

    kl_fan_find_rays(self, part, &fan.first_ray, &fan.last_ray);
    launch.items = (KlSize){ fan.last_ray - fan.first_ray, kl_ceil_div(part.width, steps) };
    launch.is_flat = TRUE;
    return launch.items.width == 0 ||
           kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(job->src),
                     KL_ARG_BUFFER(job->dst), KL_ARG(part), KL_ARG(fan), KL_ARG(steps));
}

gboolean kl_fan_run(const KlFan *self, const KlJob *job, GError **error)
{
    KlRect part = kl_fan_cut(self, job->area);

    if (part.width == 0)
        return TRUE;
    if (kl_device_cl(job->device))
        return run_opencl(self, job, part, error);
    if (kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU)
        kl_job_for_each_tile(job, longest_window(self, part) / 2, KL_TILE_FUNC(job, kl_streak_tile),
                             self);
    else
        run_reference(self, job, part);
    return TRUE;
}
