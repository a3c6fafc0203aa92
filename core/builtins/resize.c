/* resize, and the scaling of views and drafts. Each axis has a table of weights, which all backends
 * apply down the columns first and along the rows second. */
#include "base/memory.h"
#include "builtins/backends.h"
#include "builtins/reference.h"
#include "builtins/taps.h"

#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct {
    int input, output;  /* lengths */
    KlEnlarging method; /* if crisply, each output is the mean of the stretch that it covers */
} Axis;

static Axis axis_of(const KlJob *job, int input, int output)
{
    KlEnlarging method = job->filter == &kl_filter_scale
                             ? (KlEnlarging)kl_job_number(job, KL_SCALE_ENLARGING)
                             : KL_ENLARGE_CUBICALLY;

    return (Axis){ input, output, output > input ? method : KL_ENLARGE_CRISPLY };
}

static Axis x_axis(const KlJob *job)
{
    return axis_of(job, job->input.width, job->output.width);
}

static Axis y_axis(const KlJob *job)
{
    return axis_of(job, job->input.height, job->output.height);
}

/* Where the centre of output @i lies, among the centres of the inputs. */
static double centre_of(Axis axis, int i)
{
    return (i + 0.5) * axis.input / axis.output - 0.5;
}

/* Output @i depends on count_taps() inputs from this one on. They may lie outside the image. */
static int first_tap(Axis axis, int i)
{
    if (axis.method != KL_ENLARGE_CRISPLY)
        return (int)floor(centre_of(axis, i)) - (axis.method == KL_ENLARGE_CUBICALLY);
    return (int)((gint64)i * axis.input / axis.output);
}

static int count_taps(Axis axis)
{
    if (axis.method != KL_ENLARGE_CRISPLY)
        return axis.method == KL_ENLARGE_CUBICALLY ? 4 : 2;
    if (axis.input % axis.output == 0 || axis.output % axis.input == 0)
        return kl_ceil_div(axis.input, axis.output);
    return axis.input / axis.output + 2;
}

static double catmull_rom(double x)
{
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/* The share of input @j in output @i. */
static double weight_of(Axis axis, int i, int j)
{
    if (axis.method == KL_ENLARGE_CUBICALLY)
        return catmull_rom(j - centre_of(axis, i));
    if (axis.method == KL_ENLARGE_SMOOTHLY)
        return 1 - fabs(j - centre_of(axis, i));

    /* On a scale where both kinds of pixel have whole lengths. */
    gint64 start = MAX((gint64)i * axis.input, (gint64)j * axis.output);
    gint64 end = MIN((gint64)(i + 1) * axis.input, (gint64)(j + 1) * axis.output);

    return (double)MAX(end - start, 0) / axis.input;
}

static KlRect input_rect_of(const KlJob *job, KlRect area)
{
    int x = first_tap(x_axis(job), area.x);
    int y = first_tap(y_axis(job), area.y);

    return (KlRect){
        x,
        y,
        first_tap(x_axis(job), kl_rect_right(area) - 1) + count_taps(x_axis(job)) - x,
        first_tap(y_axis(job), kl_rect_bottom(area) - 1) + count_taps(y_axis(job)) - y,
    };
}

static KlSize size_of(const KlJob *job)
{
    const double *size = job->values[0].numbers;

    if (job->filter == &kl_filter_scale)
        return (KlSize){ (int)size[0], (int)size[1] };
    return (KlSize){ MAX(1, (int)lround(job->input.width * size[0] / 100)),
                     MAX(1, (int)lround(job->input.height * size[0] / 100)) };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    plan->effect = KL_EFFECT_RESAMPLES;
    plan->size = size_of(job);
    if (job->filter == &kl_filter_scale && kl_job_number(job, KL_SCALE_FOR_DISPLAY))
        plan->format = KL_FORMAT_DISPLAY;
    if (job->area.width > 0)
        plan->region = input_rect_of(job, job->area);
}

/* The buffer of the colour table, or NULL. */
static const KlBuffer *colours_of(const KlJob *job)
{
    return job->others ? job->others[0] : NULL;
}

static KlColour to_srgb(const KlBuffer *colours, KlColour colour)
{
    double alpha = colour.channel[3];

    if (!colours || alpha <= 0)
        return colour;

    KlColourTable table = kl_colour_table_in(colours);

    for (int c = 0; c < 3; c++)
        colour.channel[c] /= alpha;
    kl_colour_table_convert(&table, colour.channel);
    for (int c = 0; c < 3; c++)
        colour.channel[c] *= alpha;
    return colour;
}

static void run_reference(const KlJob *job)
{
    Axis across = x_axis(job);
    Axis down = y_axis(job);

    for (int y = job->area.y; y < kl_rect_bottom(job->area) && !kl_job_cancelled(job); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlRect from = input_rect_of(job, (KlRect){ x, y, 1, 1 });
            KlColour sum = { 0 };

            for (int j = from.y; j < kl_rect_bottom(from); j++) {
                for (int i = from.x; i < kl_rect_right(from); i++)
                    kl_colour_add(&sum, kl_colour_read(job->src, i, j),
                                  weight_of(across, x, i) * weight_of(down, y, j));
            }
            kl_colour_write(job->dst, x, y, to_srgb(colours_of(job), sum));
        }
    }
}

static KlTaps make_taps(Axis axis, int start, int count)
{
    KlTaps taps = kl_taps_new(count_taps(axis), count);

    for (int i = 0; i < count; i++) {
        taps.first[i] = first_tap(axis, start + i);
        for (int k = 0; k < taps.taps; k++)
            kl_taps_weights(&taps, i)[k] = (float)weight_of(axis, start + i, taps.first[i] + k);
    }
    return taps;
}

static void resize_tile(const KlJob *job, KlRect tile, const void *data)
{
    const KlRowOps *ops = kl_job_row_ops(job);
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    KlRect wanted = input_rect_of(job, tile);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    g_auto(KlTaps) across = make_taps(x_axis(job), tile.x, tile.width);
    g_auto(KlTaps) down = make_taps(y_axis(job), tile.y, tile.height);
    g_autofree const void **rows = g_new(const void *, down.taps);
    KlFloat4 *columns = kl_scratch_new((wanted.width + tile.width) * sizeof(KlFloat4));
    KlFloat4 *row = columns + wanted.width;
    KlColourTable table =
        colours_of(job) ? kl_colour_table_in(colours_of(job)) : (KlColourTable){ 0 };
    float depth_scale = (float)kl_format_max(dst->format) / (float)kl_format_max(src->format);

    for (int i = 0; i < tile.height && !kl_job_cancelled(job); i++) {
        void *out = kl_pixels_at(dst, tile.x, tile.y + i);

        if (i > 0 && kl_taps_repeat(&down, i)) {
            memcpy(out, kl_pixels_at(dst, tile.x, tile.y + i - 1),
                   tile.width * kl_format_pixel_bytes(dst->format));
            continue;
        }
        for (int k = 0; k < down.taps; k++)
            rows[k] = kl_pixels_nearest(src, present.x, down.first[i] + k);
        ops->mix(columns + (present.x - wanted.x), KL_FORMAT_FLOAT, rows, src->format,
                 kl_taps_weights(&down, i), down.taps, present.width);
        kl_row_repeat_edges(columns, sizeof *columns, wanted.width, present.x - wanted.x,
                            present.width);
        ops->resample(row, columns, wanted.x, &across, tile.width);
        if (colours_of(job))
            ops->light->show(out, row, depth_scale, &table, tile.width);
        else
            ops->mix(out, dst->format, &(const void *){ row }, KL_FORMAT_FLOAT, &depth_scale, 1,
                     tile.width);
    }
    g_aligned_free(columns);
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, resize_tile, NULL);
}

typedef struct {
    cl_mem first, weights;
    int taps;
} DeviceTaps;

#define ARG_TAPS(sent) KL_ARG((sent).first), KL_ARG((sent).weights), KL_ARG((sent).taps)

static gboolean send_taps(KlCl *cl, Axis axis, int start, int count, DeviceTaps *sent,
                          GError **error)
{
    g_auto(KlTaps) taps = make_taps(axis, start, count);

    sent->taps = taps.taps;
    sent->first = kl_cl_table(cl, taps.first, count * sizeof(int), error);
    if (sent->first)
        sent->weights = kl_cl_table(cl, taps.weights, sizeof(float) * count * taps.taps, error);
    return sent->weights != NULL;
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    gboolean display = job->dst->pixels.format == KL_FORMAT_DISPLAY;
    KlLaunch launch = kl_job_launch(job, display ? "resize_for_display" : "resize");
    cl_mem table = colours_of(job) ? colours_of(job)->memory : NULL;
    int is_grid = table && kl_colour_table_is_grid(colours_of(job));
    DeviceTaps across = { 0 };
    DeviceTaps down = { 0 };

    if (!send_taps(cl, x_axis(job), job->area.x, job->area.width, &across, error) ||
        !send_taps(cl, y_axis(job), job->area.y, job->area.height, &down, error))
        return FALSE;
    if (!table)
        return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), ARG_TAPS(across), ARG_TAPS(down));
    launch.kernel = "resize_to_srgb";
    return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), ARG_TAPS(across), ARG_TAPS(down),
                     KL_ARG(table), KL_ARG(is_grid));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_resize = {
    .id = "resize",
    .title = N_("Resize"),
    .summary = N_("Makes the image smaller or larger"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "percent",
                .label = N_("Size"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PERCENT,
                .valid = { 1, 800 },
                .slider = { 1, 200 },
                .initial = { 50 } }),
    .plan = plan,
    .run = run,
};

const KlFilter kl_filter_scale = {
    .id = "scale",
    KL_PARAMS({ .id = "size" }, { .id = "enlarging" }, { .id = "for-display" }),
    .plan = plan,
    .run = run,
};
