#include "builtins/picture-file.h"

#include "base/error.h"
#include "codecs/codec.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Planning is frequent, so the last answer is kept. */
KlSize kl_picture_measure(const KlData *file)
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

static double halved_to_fit(double length, double shown)
{
    while (length > 2 * fmax(shown, 1))
        length = ceil(length / 2);
    return length;
}

KlValue kl_picture_fitted(KlData *file, KlPoint shown)
{
    KlSize size = kl_picture_measure(file);

    return (KlValue){ { halved_to_fit(size.width, shown.x), halved_to_fit(size.height, shown.y) },
                      file };
}

void kl_picture_plan_loading(const KlJob *job, KlFilterPlan *plan)
{
    const double *size = job->values[0].numbers;

    plan->size = (KlSize){ (int)size[0], (int)size[1] };
    plan->format = KL_FORMAT_ALPHA16;
    plan->reads_all = TRUE;
}

KlImage *kl_filter_run_on_host(const KlFilter *filter, const KlValue *values, const KlImage *from,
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

KlImage *kl_picture_load(KlValue fitted, GError **error)
{
    g_autofree char *name = g_filename_display_name(fitted.data->name);
    g_autoptr(GError) cause = NULL;
    g_autoptr(KlImage) image = kl_image_decode(fitted.data->bytes, &cause);

    if (!image) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE, _("“%s” cannot be loaded: %s"), name,
                    cause->message);
        return NULL;
    }

    g_autoptr(KlImage) deep = kl_format_depth(image->pixels.format) == 16
                                  ? kl_image_ref(image)
                                  : kl_filter_run_on_host(&kl_filter_depth, NULL, image, error);
    KlImage *loaded =
        deep ? kl_filter_run_on_host(&kl_filter_scale, (KlValue[3]){ fitted }, deep, error) : NULL;

    if (loaded)
        kl_image_inherit_metadata(loaded, image);
    return loaded;
}
