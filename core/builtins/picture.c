/* Another picture over this one. It is loaded at up to twice the size that it shows at, so that a
 * drag seldom decodes it again, and a pixel never needs more than a few of its pixels. */
#include "base/error.h"
#include "builtins/warp.h"
#include "codecs/codec.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    FILE_PARAM,
    AT,
    SIZE,
    ANGLE,
};

/* ---- The loader. Its numbers are the size that is wanted ---- */

static void plan_loading(const KlJob *job, KlFilterPlan *plan)
{
    const double *size = job->values[0].numbers;

    plan->size = (KlSize){ (int)size[0], (int)size[1] };
    plan->format = KL_FORMAT_ALPHA16;
    plan->reads_all = TRUE;
}

/* Runs @filter on the host, from all of @from to a new image. */
static KlImage *run_on_host(const KlFilter *filter, const KlValue *values, const KlImage *from,
                            GError **error)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    KlJob job = { filter, cpu, values, kl_image_size(from), .format = from->pixels.format };
    KlFilterPlan plan = kl_job_plan(&job);
    KlImage *to = kl_image_new(plan.size.width, plan.size.height, plan.format, error);

    if (!to)
        return NULL;

    KlBuffer src = { from->pixels, .device = cpu };
    KlBuffer dst = { to->pixels, .device = cpu };

    job.output = plan.size;
    job.area = to->pixels.rect;
    job.src = &src;
    job.dst = &dst;
    filter->run(&job, NULL);
    return to;
}

static gboolean load(const KlJob *job, GError **error)
{
    const KlData *file = job->values[0].data;
    const KlData *profile = job->values[1].data;
    g_autofree char *name = g_filename_display_name(file->name);
    g_autoptr(GError) cause = NULL;
    g_autoptr(KlImage) image = kl_image_decode(file->bytes, &cause);

    if (!image)
        return kl_fail(error, KL_ERROR_FILE, _("“%s” cannot be loaded: %s"), name, cause->message);

    KlValue scaling[3] = { job->values[0] };
    g_autoptr(KlImage) deep = kl_format_depth(image->pixels.format) == 16
                                  ? kl_image_ref(image)
                                  : run_on_host(&kl_filter_depth, NULL, image, error);
    g_autoptr(KlImage) fitted = deep ? run_on_host(&kl_filter_scale, scaling, deep, error) : NULL;

    if (!fitted)
        return FALSE;
    kl_pixels_convert(&fitted->pixels, image->icc_profile, profile ? profile->bytes : NULL);
    return kl_job_fill(job, fitted->pixels.data, error);
}

static const KlFilter loader = {
    .id = "load-overlay",
    KL_PARAMS({ .id = "file" }, { .id = "profile" }),
    .plan = plan_loading,
    .run = load,
};

/* ---- The filter ---- */

/* Planning is frequent, so the last answer is kept. A file that is wrong gets a size all the same,
 * and fails when it is decoded. */
static KlSize measure(const KlData *file)
{
    static GMutex lock;
    static KlKey known;
    static KlSize size;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (file->key != known)
        size = kl_rect_size(kl_image_measure(file->bytes).rect);
    known = file->key;
    return (KlSize){ MAX(size.width, 1), MAX(size.height, 1) };
}

/* In pixels, of which it has at least one each way. */
static KlPoint shown_size(const KlJob *job)
{
    KlSize size = measure(job->values[FILE_PARAM].data);
    double width = kl_job_number(job, SIZE) / 100 * job->input.width;

    return (KlPoint){ fmax(width, 1), fmax(width * size.height / size.width, 1) };
}

static double halved_to_fit(double length, double shown)
{
    while (length > 2 * shown)
        length = ceil(length / 2);
    return length;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlData *file = job->values[FILE_PARAM].data;

    if (!file || !job->device)
        return;
    plan->loader = &loader;
    plan->loaded = (KlValue){ { halved_to_fit(measure(file).width, shown_size(job).x),
                                halved_to_fit(measure(file).height, shown_size(job).y) },
                              file };
}

static gboolean run(const KlJob *job, GError **error)
{
    if (!job->values[FILE_PARAM].data)
        return kl_job_copy(job, 0, 0, error);

    const double *at = job->values[AT].numbers;
    KlWarp warp = kl_warp_new(kl_rect_size(job->others[0]->pixels.rect),
                              (KlPoint){ at[0] * job->input.width, at[1] * job->input.height },
                              shown_size(job), kl_job_number(job, ANGLE));

    warp.is_overlay = TRUE;
    return kl_warp_run(&warp, job, error);
}

const KlFilter kl_filter_picture = {
    .id = "picture",
    .title = N_("Picture"),
    .summary = N_("Lays another picture over this one, as a watermark or a texture"),
    .category = KL_CATEGORY_EFFECT,
    KL_PARAMS({ .id = "file", .label = N_("File"), .type = KL_PARAM_FILE },
              { .id = "at",
                .label = N_("Center"),
                .type = KL_PARAM_POINT,
                .valid = { 0, 1 },
                .initial = { 0.5, 0.5 } },
              { .id = "size",
                .label = N_("Width"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PERCENT,
                .valid = { 0.1, 1000 },
                .slider = { 1, 200 },
                .initial = { 25 } },
              { .id = "angle",
                .label = N_("Angle"),
                .type = KL_PARAM_ANGLE,
                .valid = { -G_PI, G_PI },
                .slider = { -G_PI, G_PI } }),
    .plan = plan,
    .run = run,
};
