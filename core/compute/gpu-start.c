/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "compute/gpu-start.h"

#include "compute/driver-pulse.h"

#include <pthread.h>

typedef enum {
    UNDER_WAY,
    OVER,
    ABANDONED,
} State;

struct KlGpuStart {
    KlGpuErrand errand;
    pthread_t thread;
    int state; /* atomic */
    KlDevice *device;
    GError *error;
};

static void destroy(KlGpuStart *self)
{
    g_clear_pointer(&self->device, kl_device_free);
    g_clear_error(&self->error);
    if (self->errand.free_data)
        self->errand.free_data(self->errand.data);
    g_free(self);
}

static void *start(void *data)
{
    KlGpuStart *self = data;
    const KlGpuErrand *errand = &self->errand;
    KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };

    if (errand->any_device || kl_cl_has_gpu())
        self->device = kl_device_new(best, NULL, &self->error);
    if (self->device && !errand->prepare(self->device, errand->data, &self->error))
        g_clear_pointer(&self->device, kl_device_free);
    kl_driver_leave(&(KlDriverTask){ KL_DRIVER_STARTING }); /* before the GPU gets any work */

    gboolean ready = self->device != NULL;

    if (!g_atomic_int_compare_and_exchange(&self->state, UNDER_WAY, OVER))
        destroy(self);
    else if (errand->over)
        errand->over(ready, self->error, errand->data);
    return NULL;
}

KlGpuStart *kl_gpu_start_new(KlGpuErrand errand)
{
    KlGpuStart *self = g_new0(KlGpuStart, 1);

    self->errand = errand;
    kl_driver_enter(KL_DRIVER_STARTING); /* at once, so that a watcher keeps watching */
    if (pthread_create(&self->thread, NULL, start, self) == 0)
        return self;
    kl_driver_leave(&(KlDriverTask){ KL_DRIVER_STARTING });
    destroy(self);
    return NULL;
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

KlDevice *kl_gpu_start_take(KlGpuStart *self, GError **error)
{
    if (self->error)
        g_propagate_error(error, g_error_copy(self->error));
    return g_steal_pointer(&self->device);
}
