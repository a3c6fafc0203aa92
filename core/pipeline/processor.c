#include "pipeline/processor.h"

#include "base/clock.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

/* A driver's start and a first build, and what the bus carries there and back. */
#define GPU_START_MS 1000.0
#define ROUND_TRIP_BYTES_PER_MS 4e6

static const KlBackend cpu = { KL_BACKEND_CPU };

struct KlProcessor {
    KlDevice *device;
    gboolean automatic, tried_gpu;
    const KlWatch *watch;
    char *notice;
};

KlProcessor *kl_processor_new(KlBackend backend, GError **error)
{
    KlProcessor self = { .automatic = backend.kind == KL_BACKEND_AUTO };

    self.device = kl_device_new(self.automatic ? cpu : backend, NULL, error);
    return self.device ? g_memdup2(&self, sizeof self) : NULL;
}

void kl_processor_free(KlProcessor *self)
{
    kl_device_free(self->device);
    g_free(self->notice);
    g_free(self);
}

void kl_processor_use(KlProcessor *self, KlDevice *device)
{
    kl_device_free(self->device);
    self->device = device;
    self->tried_gpu = TRUE;
}

void kl_processor_set_watch(KlProcessor *self, const KlWatch *watch)
{
    self->watch = watch;
}

gboolean kl_filter_check_opencl(const KlFilter *filter, GError **error)
{
    g_autofree char *name = g_filename_display_name(filter->id);

    return kl_cl_devices()->len > 0 || kl_fail(error, KL_ERROR_DEVICE, _("%s needs OpenCL. %s"),
                                               name, kl_cl_install_advice(FALSE));
}

KlDevice *kl_device_new_for_filter(const KlFilter *filter, GError **error)
{
    if (!kl_filter_check_opencl(filter, error))
        return NULL;
    return kl_device_new((KlBackend){ KL_BACKEND_OPENCL, KL_BEST_DEVICE }, NULL, error);
}

gboolean kl_processor_prepare(KlProcessor *self, const KlRecipe *recipe, GError **error)
{
    const KlFilter *filter = kl_recipe_opencl_filter(recipe);

    if (!self->automatic)
        return kl_recipe_check_backend(recipe, kl_device_info(self->device)->backend, error);
    if (!filter || kl_device_cl(self->device))
        return TRUE;

    KlDevice *device = kl_device_new_for_filter(filter, error);

    if (device)
        kl_processor_use(self, device);
    return device != NULL;
}

char *kl_fallback_notice(const GError *cause)
{
    return g_strdup_printf(_("Using the CPU instead of the GPU: %s"), cause->message);
}

static void fall_back(KlProcessor *self, const GError *cause)
{
    g_free(self->notice);
    self->notice = kl_fallback_notice(cause);
    kl_processor_use(self, kl_device_new(cpu, NULL, NULL));
}

static void try_gpu(KlProcessor *self)
{
    g_autoptr(GError) error = NULL;

    self->tried_gpu = TRUE;
    if (!kl_cl_has_gpu())
        return;

    KlDevice *gpu = kl_device_new((KlBackend){ KL_BACKEND_OPENCL, KL_BEST_DEVICE }, NULL, &error);

    if (gpu)
        kl_processor_use(self, gpu);
    else
        fall_back(self, error);
}

static KlImage *apply_once(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                           const KlProgress *progress, GError **error)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(self->device, image);

    kl_pipeline_set_watch(pipeline, self->watch);
    return kl_pipeline_apply(pipeline, recipe, progress, error);
}

KlImage *kl_processor_apply(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                            int remaining, const KlProgress *progress, GError **error)
{
    if (!kl_processor_prepare(self, recipe, error))
        return NULL;

    g_autoptr(GError) cause = NULL;
    double start_ms = kl_now_ms();
    KlImage *result = apply_once(self, image, recipe, progress, &cause);
    double saving_ms = kl_now_ms() - start_ms -
                       (double)kl_pixels_size_bytes(&image->pixels) / ROUND_TRIP_BYTES_PER_MS;

    if (self->automatic && g_error_matches(cause, KL_ERROR, KL_ERROR_DEVICE) &&
        kl_device_cl(self->device) && !kl_recipe_opencl_filter(recipe)) {
        fall_back(self, cause);
        return apply_once(self, image, recipe, progress, error);
    }
    if (!result)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (self->automatic && !self->tried_gpu && saving_ms * remaining > GPU_START_MS)
        try_gpu(self);
    return result;
}

char *kl_processor_take_notice(KlProcessor *self)
{
    return g_steal_pointer(&self->notice);
}
