/* A stretch of work that cannot be interrupted, timed for a job's KlKernelWatch. */
#pragma once

#include "filter/job.h"

typedef struct {
    const KlKernelWatch *watch; /* or NULL */
    const KlDevice *device;
    const KlFilter *filter;
    const char *name; /* NULL once it has ended */
    double start_ms;
} KlPiece;

/* It must be ended, even if the work fails. */
static inline KlPiece kl_piece_begin(const KlKernelWatch *watch, const KlDevice *device,
                                     const KlFilter *filter, const char *name)
{
    if (watch)
        watch->begin(filter, name, watch->data);
    return (KlPiece){ watch, device, filter, name, kl_device_now_ms(device) };
}

/* Returns the milliseconds that it took, without any compiling. */
static inline double kl_piece_end(KlPiece *self)
{
    double elapsed_ms = kl_device_now_ms(self->device) - self->start_ms;

    if (self->watch)
        self->watch->end(self->filter, self->name, elapsed_ms, self->watch->data);
    self->name = NULL;
    return elapsed_ms;
}
