#include "builtins/lens-blur.h"

#include "builtins/blur-width.h"
#include "builtins/reference.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    RADIUS,
    SHAPE,
    GLOW,
    VARY,
};

enum {
    ITEM_ROWS = 16, /* as in kernels/library/lens-blur.cl */
    BAND_PIXELS = 8 << 20,
};

/* A pixel is in it if its centre is. The hexagon has corners at the left and the right. */
static gboolean is_in_aperture(const KlJob *job, int x, int y)
{
    double radius = kl_job_number(job, RADIUS);

    if (!kl_job_number(job, SHAPE))
        return x * x + y * y <= radius * radius;
    return abs(y) <= radius * sqrt(3) / 2 && abs(x) + abs(y) / sqrt(3) <= radius;
}

static KlAperture aperture_of(const KlJob *job)
{
    KlAperture self = { (int)kl_job_number(job, RADIUS), .glows = kl_job_number(job, GLOW) != 0 };

    for (int y = 0; y <= self.radius; y++) {
        self.half_widths[y] = -1;
        for (int x = 0; is_in_aperture(job, x, y); x++) {
            self.half_widths[y] = x;
            self.half_heights[x] = y;
            self.pixels += (x ? 2 : 1) * (y ? 2 : 1);
        }
    }
    return self;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_plan_halo(job, plan, (int)kl_job_number(job, RADIUS));
    plan->cost = KL_USUAL_COST + 4 * kl_job_number(job, RADIUS);
    plan->coarsest_draft = 0.25;
    plan->averages = TRUE;
    plan->varies = kl_job_number(job, VARY) != 0;
}

static KlColour light_of(KlColour colour, gboolean glows)
{
    double alpha = colour.channel[3];

    for (int c = 0; c < 3 && alpha > 0; c++) {
        double square = colour.channel[c] * colour.channel[c] / (alpha * alpha);

        colour.channel[c] = (glows ? square * square : square) * alpha;
    }
    return colour;
}

static void run_reference(const KlJob *job)
{
    KlAperture aperture = aperture_of(job);

    for (int y = job->area.y; y < kl_rect_bottom(job->area) && !kl_job_cancelled(job); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlColour mean = { 0 };

            for (int j = -aperture.radius; j <= aperture.radius; j++) {
                for (int i = -aperture.half_widths[abs(j)]; i <= aperture.half_widths[abs(j)]; i++)
                    kl_colour_add(&mean,
                                  light_of(kl_colour_read(job->src, x + i, y + j), aperture.glows),
                                  1.0 / aperture.pixels);
            }
            for (int c = 0; c < 3 && mean.channel[3] > 0; c++)
                mean.channel[c] = mean.channel[3] * pow(mean.channel[c] / mean.channel[3],
                                                        aperture.glows ? 0.25 : 0.5);
            kl_colour_write(job->dst, x, y, mean);
        }
    }
}

static void run_cpu(const KlJob *job)
{
    KlAperture aperture = aperture_of(job);

    kl_job_for_each_tile(job, aperture.radius, KL_TILE_FUNC(job, kl_lens_blur_tile), &aperture);
}

static gboolean run_band(const KlJob *job, const KlAperture *aperture, KlRect area, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlLaunch gather = kl_library_launch(job, "lens-blur.cl", "gather_light");
    KlLaunch convert = kl_library_launch(job, "lens-blur.cl", "to_light");
    KlRect rect = { area.x, area.y, area.width, kl_round_up(area.height, ITEM_ROWS) };
    g_autoptr(KlBuffer) light =
        kl_buffer_new(job->device, kl_rect_grow(rect, aperture->radius), KL_FORMAT_FLOAT, error);
    cl_mem half_widths =
        light ? kl_cl_table(cl, aperture->half_widths, sizeof aperture->half_widths, error) : NULL;

    if (!half_widths)
        return FALSE;
    convert.items = kl_rect_size(light->pixels.rect);
    gather.items = (KlSize){ rect.width, rect.height / ITEM_ROWS };
    return kl_cl_run(cl, &convert, error, KL_ARG_BUFFER(job->src), KL_ARG_BUFFER(light),
                     KL_ARG(aperture->glows)) &&
           kl_cl_run(cl, &gather, error, KL_ARG_BUFFER(light), KL_ARG_BUFFER(job->dst),
                     KL_ARG(area), KL_ARG(half_widths), KL_ARG(aperture->radius),
                     KL_ARG(aperture->pixels), KL_ARG(aperture->glows));
}

/* Light takes 16 bytes a pixel, so there is only ever a band of it. */
static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlAperture aperture = aperture_of(job);
    int bands = (int)(kl_rect_pixels(job->area) / BAND_PIXELS) + 1;

    for (int i = 0; i < bands; i++) {
        if (!run_band(job, &aperture, kl_rect_band(job->area, i, bands), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    if (kl_job_number(job, RADIUS) < 1)
        return kl_job_copy(job, 0, 0, error);
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_lens_blur = {
    .id = "lens-blur",
    .title = N_("Lens Blur"),
    .summary = N_("Throws the image out of focus, so that lights become discs"),
    .words = N_("bokeh;defocus;depth of field"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS({ .id = "radius",
                .label = N_("Radius"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PIXELS,
                .valid = { 0, KL_LENS_MAX_RADIUS },
                .slider = { 0, KL_LENS_MAX_RADIUS },
                .initial = { 24 } },
              { .id = "shape",
                .label = N_("Shape"),
                .type = KL_PARAM_CHOICE,
                .valid = { 0, 1 },
                .choices = (const KlChoice[]){ { "Circle", N_("Circle") },
                                               { "Hexagon", N_("Hexagon") },
                                               { NULL } } },
              { .id = "glow",
                .label = N_("Bright Highlights"),
                .type = KL_PARAM_SWITCH,
                .valid = { 0, 1 },
                .initial = { 1 } },
              KL_PARAM_BLUR_VARY),
    .start = "radius=1%",
    .plan = plan,
    .run = run,
};
