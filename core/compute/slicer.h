/* Cuts long work into slices of about one frame's time, so that it can be cancelled, and so that no
 * driver takes a launch for a hang: Intel's resets the GPU. Each slice is sized by how long the
 * last one took, and the device remembers that for the next such work. */
#pragma once

#include "compute/device.h"

typedef struct {
    KlDevice *device;
    guint kind;
    double work; /* for the next slice, in the caller's unit */
} KlSlicer;

/* @kind is a hash of all that the time for a unit of work depends on. The first time, a slice is
 * @cautious_work: what the slowest device does well within a second. */
KlSlicer kl_slicer_start(KlDevice *device, guint kind, double cautious_work);

/* A slice of so much @work took so long, by kl_device_now_ms(). */
void kl_slicer_note(KlSlicer *self, double work, double elapsed_ms);

static inline guint kl_hash_mix(guint hash, guint more)
{
    return hash * 16777619U ^ more;
}
