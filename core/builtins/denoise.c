#include "builtins/denoise.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    AMOUNT,
    COLOR,
};

enum {
    REFERENCE_ROWS = 128,
    BAND_PIXELS = 3 << 20,
    PLANES = 13, /* as in kernels/library/denoise.cl */
};

float kl_denoise_precision(const KlJob *job, int axis)
{
    double sigma = kl_job_number(job, AMOUNT) / 255 * (axis ? kl_job_number(job, COLOR) / 100 : 1);

    return (float)(1 / fmax(sigma * sigma, 1e-14));
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_plan_halo(job, plan, 2 * KL_BLOCK_REACH);
    plan->cost = 15 * KL_USUAL_COST;
    plan->coarsest_draft = 0.25;
}

/* ---- The reference ---- */

typedef struct {
    double values[KL_BLOCK][KL_BLOCK];
} Block;

/* Of one axis, for each pixel of @rect. */
typedef struct {
    KlRect rect;
    double *noisy, *guide, *cover, *removed, *say;
    double precision;
    Block waves;
} Planes;

/* Along both axes; or back. */
static Block transform(const Planes *self, Block block, gboolean back)
{
    for (int axis = 0; axis < 2; axis++) {
        Block turned = { 0 };

        for (int i = 0; i < KL_BLOCK; i++) {
            for (int k = 0; k < KL_BLOCK; k++) {
                for (int n = 0; n < KL_BLOCK; n++)
                    turned.values[k][i] += block.values[i][n] * (back ? self->waves.values[n][k]
                                                                      : self->waves.values[k][n]);
            }
        }
        block = turned;
    }
    return block;
}

/* Of the block that starts at @first, without its mean, and with hidden pixels at that mean. */
static Block find_waves(const Planes *self, const double *plane, gsize first)
{
    double sum = 0, total = 1e-20;
    Block block;

    for (int i = 0; i < KL_BLOCK * KL_BLOCK; i++) {
        gsize at = first + i / KL_BLOCK * self->rect.width + i % KL_BLOCK;

        sum += plane[at] * self->cover[at];
        total += self->cover[at];
    }
    for (int i = 0; i < KL_BLOCK * KL_BLOCK; i++) {
        gsize at = first + i / KL_BLOCK * self->rect.width + i % KL_BLOCK;

        block.values[i / KL_BLOCK][i % KL_BLOCK] = (plane[at] - sum / total) * self->cover[at];
    }
    return transform(self, block, FALSE);
}

static void clean_block(const Planes *self, gsize first, gboolean is_guided)
{
    Block waves = find_waves(self, self->noisy, first);
    Block judged = is_guided ? find_waves(self, self->guide, first) : waves;
    double kept = 1;

    for (int i = 0; i < KL_BLOCK * KL_BLOCK; i++) {
        double power = pow(judged.values[i / KL_BLOCK][i % KL_BLOCK], 2) * self->precision;
        double noise = 1 / (1 + (is_guided ? power : pow(power / pow(KL_DENOISE_THRESHOLD, 2), 4)));

        waves.values[i / KL_BLOCK][i % KL_BLOCK] *= noise;
        kept += (1 - noise) * (1 - noise);
    }
    waves = transform(self, waves, TRUE);
    for (int i = 0; i < KL_BLOCK * KL_BLOCK; i++) {
        gsize at = first + i / KL_BLOCK * self->rect.width + i % KL_BLOCK;

        self->removed[at] += waves.values[i / KL_BLOCK][i % KL_BLOCK] / kept;
        self->say[at] += 1 / kept;
    }
}

/* Leaves its result in the guide. Near the edge of the planes it is of no use. */
static void run_round(const Planes *self, gboolean is_guided)
{
    KlRect rect = self->rect;

    for (int y = rect.y; y + KL_BLOCK <= kl_rect_bottom(rect); y++) {
        for (int x = kl_block_start(rect.x, y); x + KL_BLOCK <= kl_rect_right(rect); x += KL_BLOCK)
            clean_block(self, (gsize)(y - rect.y) * rect.width + x - rect.x, is_guided);
    }
    for (gint64 i = 0; i < kl_rect_pixels(rect); i++) {
        self->guide[i] = self->noisy[i] - self->removed[i] / fmax(self->say[i], 1e-20);
        self->removed[i] = self->say[i] = 0;
    }
}

static void clean_axis(const KlJob *job, KlRect rect, int axis, double *clean)
{
    KlFormat format = job->src->pixels.format;
    gsize count = kl_rect_pixels(rect);
    g_autofree double *memory = g_new0(double, 4 * count);
    Planes self = { rect,
                    memory,
                    clean,
                    memory + count,
                    memory + 2 * count,
                    memory + 3 * count,
                    kl_denoise_precision(job, axis) };

    for (int k = 0; k < KL_BLOCK; k++) {
        for (int n = 0; n < KL_BLOCK; n++)
            self.waves.values[k][n] = cos((n + 0.5) * k * G_PI / KL_BLOCK) / sqrt(k ? 4 : 8);
    }
    for (gsize i = 0; i < count; i++) {
        const void *pixel = kl_pixels_nearest(&job->src->pixels, rect.x + (int)(i % rect.width),
                                              rect.y + (int)(i / rect.width));
        double level = 1.0 / kl_format_max(format);

        for (int c = 0; c < 3; c++)
            self.noisy[i] += kl_pixel_channel(pixel, format, c) * level * kl_denoise_axes[axis][c];
        self.cover[i] = fmin(kl_pixel_channel(pixel, format, 3) * level * KL_DENOISE_COVER, 1);
    }
    run_round(&self, FALSE);
    run_round(&self, TRUE);
}

static void clean_band(const KlJob *job, KlRect band)
{
    KlFormat format = job->src->pixels.format;
    KlRect rect = kl_rect_grow(band, 2 * KL_BLOCK_REACH);
    gsize count = kl_rect_pixels(rect);
    g_autofree double *clean = g_new(double, 3 * count);

    for (int axis = 0; axis < 3; axis++)
        clean_axis(job, rect, axis, clean + axis * count);
    for (int y = band.y; y < kl_rect_bottom(band); y++) {
        for (int x = band.x; x < kl_rect_right(band); x++) {
            const double *at = clean + (gsize)(y - rect.y) * rect.width + x - rect.x;
            void *out = kl_pixels_at(&job->dst->pixels, x, y);

            memcpy(out, kl_pixels_at(&job->src->pixels, x, y), kl_format_pixel_bytes(format));
            for (int c = 0; c < 3; c++) {
                double value = at[0] * kl_denoise_axes[0][c] + at[count] * kl_denoise_axes[1][c] +
                               at[2 * count] * kl_denoise_axes[2][c];

                kl_pixel_set_channel(out, format, c,
                                     (int)lround(CLAMP(value, 0, 1) * kl_format_max(format)));
            }
        }
    }
}

static void run_reference(const KlJob *job)
{
    int bands = kl_ceil_div(job->area.height, REFERENCE_ROWS);

    for (int i = 0; i < bands && !kl_job_cancelled(job); i++)
        clean_band(job, kl_rect_band(job->area, i, bands));
}

/* ---- The fast backends ---- */

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 2 * KL_BLOCK_REACH, KL_TILE_FUNC(job, kl_denoise_tile), NULL);
}

/* The blocks of every eighth row do not overlap, so they can all add to the sums at once. */
static gboolean queue_round(const KlJob *job, cl_mem planes, KlRect rect, gboolean is_guided,
                            GError **error)
{
    KlLaunch launch = kl_library_launch(job, "denoise.cl", "clean_blocks");
    cl_float2 precision = { { kl_denoise_precision(job, 0), kl_denoise_precision(job, 1) } };

    launch.items = (KlSize){ rect.width / KL_BLOCK, rect.height / KL_BLOCK * 3 };
    for (int phase = 0; phase < KL_BLOCK; phase++) {
        if (!kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG(planes), KL_ARG(rect),
                       KL_ARG(phase), KL_ARG(precision), KL_ARG(is_guided)))
            return FALSE;
    }
    return TRUE;
}

static gboolean queue_band(const KlJob *job, KlRect area, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlRect rect = kl_rect_grow(area, 2 * KL_BLOCK_REACH);
    /* An 8-bit pixel has the size of a float. */
    g_autoptr(KlBuffer) planes = kl_buffer_new(
        job->device, (KlRect){ 0, 0, rect.width, rect.height * PLANES }, KL_FORMAT_ALPHA8, error);
    KlLaunch split = kl_library_launch(job, "denoise.cl", "to_planes");
    KlLaunch guide = kl_library_launch(job, "denoise.cl", "make_guide");
    KlLaunch join = kl_library_launch(job, "denoise.cl", "from_planes");

    split.items = guide.items = kl_rect_size(rect);
    join.items = kl_rect_size(area);
    return planes &&
           kl_cl_run(cl, &split, error, KL_ARG_BUFFER(job->src), KL_ARG(planes->memory),
                     KL_ARG(rect)) &&
           queue_round(job, planes->memory, rect, FALSE, error) &&
           kl_cl_run(cl, &guide, error, KL_ARG(planes->memory), KL_ARG(rect)) &&
           queue_round(job, planes->memory, rect, TRUE, error) &&
           kl_cl_run(cl, &join, error, KL_ARG_BUFFER(job->src), KL_ARG_BUFFER(job->dst),
                     KL_ARG(area), KL_ARG(planes->memory), KL_ARG(rect));
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    int bands = (int)(kl_rect_pixels(job->area) / BAND_PIXELS) + 1;

    for (int i = 0; i < bands; i++) {
        if (!queue_band(job, kl_rect_band(job->area, i, bands), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    if (kl_job_number(job, AMOUNT) == 0)
        return kl_job_copy(job, 0, 0, error);
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_denoise = {
    .id = "denoise",
    .title = N_("Denoise"),
    .summary = N_("Removes a camera’s noise, and keeps edges and texture"),
    .words = N_("noise reduction;high ISO;clean"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS({ .id = "amount",
                .label = N_("Amount"),
                .type = KL_PARAM_NUMBER,
                .valid = { 0, 100 },
                .slider = { 0, 50 },
                .initial = { 15 } },
              { .id = "color",
                .label = N_("Color Noise"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PERCENT,
                .valid = { 0, 400 },
                .slider = { 0, 400 },
                .initial = { 100 } }),
    .start = "amount=6,color=200",
    .plan = plan,
    .run = run,
};
