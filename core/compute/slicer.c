#include "compute/slicer.h"

#define SLICE_MS 25.0
/* One part of a picture may take far longer than the last. */
#define MAX_GROWTH 4.0
/* A GPU that draws for other programs can make any launch wait so long, however small it is. */
#define SHARED_GPU_MS 75.0

enum {
    MAX_KINDS = 1024
};

/* From a kind to the work of its next slice. */
static GHashTable *memory_of(KlDevice *device)
{
    GData **belongings = kl_device_belongings(device);
    GHashTable *memory = g_datalist_get_data(belongings, "slices");

    if (!memory) {
        memory = g_hash_table_new(NULL, NULL);
        g_datalist_set_data_full(belongings, "slices", memory, (GDestroyNotify)g_hash_table_unref);
    }
    return memory;
}

KlSlicer kl_slicer_start(KlDevice *device, guint kind, double cautious_work)
{
    gsize known = GPOINTER_TO_SIZE(g_hash_table_lookup(memory_of(device), GUINT_TO_POINTER(kind)));

    return (KlSlicer){ device, kind, known ? (double)known : cautious_work };
}

void kl_slicer_note(KlSlicer *self, double work, double elapsed_ms)
{
    GHashTable *memory = memory_of(self->device);
    double growth = MIN(SLICE_MS / MAX(elapsed_ms, 1e-3), MAX_GROWTH);

    if (growth < 1 && elapsed_ms < SHARED_GPU_MS && kl_device_info(self->device)->is_gpu)
        return;
    /* A slice that the edge cut short says nothing against a larger one. */
    self->work = MAX(MAX(work * growth, growth >= 1 ? self->work : 0), 1);
    if (g_hash_table_size(memory) > MAX_KINDS)
        g_hash_table_remove_all(memory);
    g_hash_table_insert(memory, GUINT_TO_POINTER(self->kind),
                        GSIZE_TO_POINTER((gsize)MIN(self->work, (double)G_MAXSSIZE)));
}
