/* Gets a GPU ready on another thread, while the CPU goes on with the work. */
#pragma once

#include "compute/device.h"

typedef struct KlGpuStart KlGpuStart;

/* Its functions are called on that thread. */
typedef struct {
    /* Builds the programs that the work will need. */
    gboolean (*prepare)(KlDevice *gpu, void *data, GError **error);
    /* Optional. The start is over; with neither @ready nor @error, this computer has no GPU. */
    void (*over)(gboolean ready, const GError *error, void *data);
    void *data;
    GDestroyNotify free_data; /* optional */
    gboolean any_device;      /* one that is no GPU will do */
} KlGpuErrand;

/* NULL if there can be no more threads. */
KlGpuStart *kl_gpu_start_new(KlGpuErrand errand);

/* Never waits for a driver: a start that is still under way tidies up after itself. */
void kl_gpu_start_free(KlGpuStart *self);

gboolean kl_gpu_start_is_over(KlGpuStart *self);

/* Once it is over: the device. If that is NULL and there is no @error, this computer has no GPU. */
KlDevice *kl_gpu_start_take(KlGpuStart *self, GError **error);
