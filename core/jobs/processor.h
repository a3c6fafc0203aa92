/* Filters images, or strips of them, one after another, on the backend that the user chose.
 *
 * For auto, that is the CPU. If enough work is left to repay it, another thread starts a GPU and
 * times it. From then on the faster one works; and the CPU again if the GPU fails. A filter that
 * needs OpenCL always gets it. A backend that was asked for by name never changes. Once it is set
 * up, any thread may use it; they take turns. */
#pragma once

#include "render/pipeline.h"

typedef struct KlProcessor KlProcessor;

/* Lets tests imitate other hardware. Zero means the real thing. */
typedef struct {
    KlDevice *device; /* to begin on, which it takes */
    /* If above 0, auto takes any OpenCL device for a GPU that is worth starting for the least work,
     * and that takes so long. */
    double gpu_ms_per_pixel;
} KlProcessorOptions;

KlProcessor *kl_processor_new_with(KlBackend backend, KlProcessorOptions options, GError **error);

static inline KlProcessor *kl_processor_new(KlBackend backend, GError **error)
{
    return kl_processor_new_with(backend, (KlProcessorOptions){ 0 }, error);
}

void kl_processor_free(KlProcessor *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlProcessor, kl_processor_free)

/* Borrows @watch, which may be NULL. */
void kl_processor_set_watch(KlProcessor *self, const KlWatch *watch);

/* Lets the CPU take over even from a device that was asked for by name, for a caller that shows
 * the notices. */
void kl_processor_allow_fallback(KlProcessor *self);

/* Makes sure of a device that can run @recipe, so that a batch need not fail file by file. */
gboolean kl_processor_prepare(KlProcessor *self, const KlRecipe *recipe, GError **error);

/* One piece of work. */
typedef struct {
    KlImage *source; /* only its header counts */
    KlPixels part;   /* of that, with all that the recipe reads for @out */
    const KlRecipe *recipe;
    const KlPixels *out;
    double later_pieces; /* about how many more like it will follow */
} KlOrder;

gboolean kl_processor_render(KlProcessor *self, const KlOrder *order, const KlProgress *progress,
                             GError **error);

/* What the user should be told about a change of device, once; or NULL. Free with g_free(). */
char *kl_processor_take_notice(KlProcessor *self);

/* Whether a driver is starting on another thread. Its exit handlers must not run meanwhile, so a
 * process that is done by then ends with _exit(). */
gboolean kl_processor_is_starting_gpu(KlProcessor *self);

/* Fails with KL_ERROR_DEVICE, and advice, if there is no device for a @filter that needs OpenCL. */
gboolean kl_filter_check_opencl(const KlFilter *filter, GError **error);

/* What auto means for a @filter that needs OpenCL: the best device, even if that is no GPU. */
KlDevice *kl_device_new_for_filter(const KlFilter *filter, GError **error);

/* The notice for work that moves to the CPU because of @cause. Free with g_free(). */
char *kl_fallback_notice(const GError *cause);
