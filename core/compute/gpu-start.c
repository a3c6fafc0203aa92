/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "compute/gpu-start.h"

#include "compute/driver-pulse.h"
#include "jobs/rehearsal.h"

#include <pthread.h>

typedef enum {
    UNDER_WAY,
    OVER,
    ABANDONED,
} State;

struct KlGpuStart {
    KlRecipe *recipe;
    KlImage *image;
    gboolean any_device;
    pthread_t thread;
    int state; /* atomic */
    KlDevice *device;
    KlEstimate estimate;
    GError *error;
};

static void destroy(KlGpuStart *self)
{
    g_clear_pointer(&self->device, kl_device_free);
    g_clear_pointer(&self->image, kl_image_unref);
    g_clear_error(&self->error);
    g_array_unref(self->recipe);
    g_free(self);
}

static void get_ready(KlGpuStart *self)
{
    KL_IN_DRIVER(KL_DRIVER_STARTING);
    KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };

    if (self->any_device || kl_cl_has_gpu())
        self->device = kl_device_new(best, NULL, &self->error);
    if (self->device &&
        !kl_rehearse(self->device, self->image, self->recipe, TRUE, &self->estimate, &self->error))
        g_clear_pointer(&self->device, kl_device_free);
    self->estimate.ms /= (double)kl_rect_pixels(self->image->pixels.rect);
    g_clear_pointer(&self->image, kl_image_unref);
}

static void *start(void *data)
{
    KlGpuStart *self = data;

    get_ready(self);
    if (!g_atomic_int_compare_and_exchange(&self->state, UNDER_WAY, OVER))
        destroy(self);
    return NULL;
}

KlGpuStart *kl_gpu_start_new(const KlRecipe *recipe, KlImage *image, gboolean any_device)
{
    KlGpuStart *self = g_new(KlGpuStart, 1);

    *self = (KlGpuStart){ kl_recipe_copy(recipe), kl_image_ref(image), any_device };
    if (pthread_create(&self->thread, NULL, start, self) != 0)
        g_clear_pointer(&self, destroy);
    return self;
}

void kl_gpu_start_free(KlGpuStart *self)
{
    pthread_t thread = self->thread;

    if (g_atomic_int_compare_and_exchange(&self->state, UNDER_WAY, ABANDONED)) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    destroy(self);
}

gboolean kl_gpu_start_is_over(KlGpuStart *self)
{
    return g_atomic_int_get(&self->state) == OVER;
}

KlDevice *kl_gpu_start_take(KlGpuStart *self, double *ms_per_pixel, GError **error)
{
    *ms_per_pixel = self->estimate.ms;
    if (self->error)
        g_propagate_error(error, g_steal_pointer(&self->error));
    return g_steal_pointer(&self->device);
}
