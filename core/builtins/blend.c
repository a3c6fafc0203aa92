#include "builtins/blend.h"

#include "builtins/reference.h"

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlTopKind top = (KlTopKind)kl_job_number(job, KL_BLENDING_TOP);

    if (top == KL_TOP_ADDS_ALPHA)
        plan->format = kl_format_with_alpha(job->format);
    plan->works_in_place = top < KL_TOP_OPAQUE_MEAN;
}

static KlBlending blending_of(const KlJob *job)
{
    const double *ramp = job->values[KL_BLENDING_RAMP].numbers;
    KlBlending self = { (KlBlendMode)kl_job_number(job, KL_BLENDING_MODE),
                        (KlTopKind)kl_job_number(job, KL_BLENDING_TOP), ramp[1] > 0,
                        (float)kl_job_number(job, KL_BLENDING_OPACITY), .shown = job->area };

    if (self.has_mask) {
        self.least = (float)(ramp[0] * G_MAXUINT16);
        self.slope = (float)(1 / ((ramp[1] - ramp[0]) * G_MAXUINT16));
    }
    for (int i = KL_BLEND_INPUT_TOP;
         i <= (self.top == KL_TOP_COVERED_MEAN ? KL_BLEND_INPUT_COVER : self.has_mask); i++)
        self.shown = kl_rect_intersect(self.shown, job->others[i]->pixels.rect);
    return self;
}

/* Unlike a KlColour, it is not multiplied by alpha. */
static void read_pixel(const KlBuffer *buffer, int x, int y, double pixel[4])
{
    KlFormat format = buffer->pixels.format;

    for (int c = 0; c < 4; c++)
        pixel[c] = (double)kl_pixel_channel(kl_pixels_at(&buffer->pixels, x, y), format, c) /
                   kl_format_max(format);
}

static double share_at(const KlJob *job, const KlBlending *self, int x, int y)
{
    const double *ramp = job->values[KL_BLENDING_RAMP].numbers;
    double share = kl_rect_contains(self->shown, (KlRect){ x, y, 1, 1 });

    if (share > 0 && self->has_mask) {
        double mask =
            *(const guint16 *)kl_pixels_at(&job->others[KL_BLEND_INPUT_MASK]->pixels, x, y) /
            65535.0;

        share = CLAMP((mask - ramp[0]) / (ramp[1] - ramp[0]), 0, 1);
    }
    return share * kl_job_number(job, KL_BLENDING_OPACITY);
}

static KlColour blended_at(const KlJob *job, const KlBlending *self, int x, int y)
{
    double base[4], top[4], cover[4];

    read_pixel(job->src, x, y, base);
    read_pixel(job->others[KL_BLEND_INPUT_TOP], x, y, top);

    KlColour blended = { { top[0], top[1], top[2], self->top == KL_TOP_OPAQUE_MEAN ? 1 : top[3] } };

    if (self->top == KL_TOP_COVERED_MEAN) {
        read_pixel(job->others[KL_BLEND_INPUT_COVER], x, y, cover);

        double lacking = fmax(KL_LEAST_COVER - cover[3], 0);

        blended.channel[3] = fmin((top[3] + lacking * base[3]) / (cover[3] + lacking), 1);
    }
    kl_blend_reference(self->mode, base, blended.channel);
    for (int c = 0; c < 3; c++)
        blended.channel[c] =
            ((1 - base[3]) * top[c] + base[3] * blended.channel[c]) * blended.channel[3];
    return blended;
}

static void run_reference(const KlJob *job)
{
    KlBlending self = blending_of(job);

    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            double share = share_at(job, &self, x, y);
            KlColour sum = { 0 };

            if (share == 0) {
                kl_row_read(kl_pixels_at(&job->dst->pixels, x, y), &job->src->pixels, x, y, 1);
                continue;
            }
            kl_colour_add(&sum, blended_at(job, &self, x, y), share);
            kl_colour_add(&sum, kl_colour_read(job->src, x, y), 1 - share);
            kl_colour_write(job->dst, x, y, sum);
        }
    }
}

static void run_cpu(const KlJob *job)
{
    KlBlending self = blending_of(job);

    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_blend_tile), &self);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlBlending self = blending_of(job);
    KlLaunch launch = kl_library_launch(job, "blend.cl", "blend");
    /* The kernel does not read what there is none of. */
    const KlBuffer *mask = job->others[self.has_mask ? KL_BLEND_INPUT_MASK : KL_BLEND_INPUT_TOP];
    const KlBuffer *cover =
        job->others[self.top == KL_TOP_COVERED_MEAN ? KL_BLEND_INPUT_COVER : KL_BLEND_INPUT_TOP];

    if (kl_rect_is_empty(self.shown))
        return kl_job_copy(job, 0, 0, error);
    launch.format = job->dst->pixels.format;
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                     KL_ARG_BUFFER(job->others[KL_BLEND_INPUT_TOP]), KL_ARG_BUFFER(mask),
                     KL_ARG_BUFFER(cover), KL_ARG(self.shown), KL_ARG(self.mode), KL_ARG(self.top),
                     KL_ARG(self.opacity), KL_ARG(self.least), KL_ARG(self.slope));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_blend = {
    .id = "blend",
    KL_PARAMS({ .id = "opacity" }, { .id = "mode" }, { .id = "ramp" }, { .id = "top" }),
    .plan = plan,
    .run = run,
};
