#include "scripts/mfg/mfg-fusion.h"

#include "base/clock.h"
#include "mfg/passes/compose.h"
#include "scripts/mfg/mfg-filter.h"

/* In pixels times filters: the work on which fusing saves about the time of loading LLVM and
 * compiling, and that on which it saves a frame's time. */
#define WORTH_WAITING 250e6
#define WORTH_STARTING 30e6

enum {
    MAX_FUSIONS = 16,
};

typedef struct {
    KlKey key;
    GPtrArray *parts;       /* references, as it borrows from them */
    const KlFilter *filter; /* NULL until it is worth making */
    double work_met;
} Fusion;

static void free_fusion(void *data)
{
    Fusion *self = data;

    g_clear_pointer(&self->filter, kl_filter_unref);
    g_ptr_array_unref(self->parts);
    g_free(self);
}

/* The device's list has the last used at its end. */
static Fusion *find_fusion(KlDevice *device, const KlFusedPart *parts, int count)
{
    GPtrArray *known = g_datalist_get_data(kl_device_belongings(device), "fusions");
    Fusion *self = NULL;
    KlKey key = 0;

    if (!known) {
        known = g_ptr_array_new_with_free_func(free_fusion);
        g_datalist_set_data_full(kl_device_belongings(device), "fusions", known,
                                 (GDestroyNotify)g_ptr_array_unref);
    }
    for (int i = 0; i < count; i++)
        key = kl_key_mix(key, (guintptr)parts[i].formula);
    for (guint i = 0; !self && i < known->len; i++) {
        if (((Fusion *)known->pdata[i])->key == key)
            self = g_ptr_array_steal_index(known, i);
    }
    if (!self) {
        self = g_new0(Fusion, 1);
        self->key = key;
        self->parts = g_ptr_array_new_with_free_func((GDestroyNotify)kl_filter_unref);
        for (int i = 0; i < count; i++)
            g_ptr_array_add(self->parts, (void *)kl_filter_ref(parts[i].filter));
    }
    if (known->len == MAX_FUSIONS)
        g_ptr_array_remove_index(known, 0);
    g_ptr_array_add(known, self);
    return self;
}

static const KlFilter *make_filter(const KlFusedPart *parts, int count)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    const KlMfgProgram **formulas = kl_arena_array(arena, const KlMfgProgram *, count);

    for (int i = 0; i < count; i++)
        formulas[i] = parts[i].formula;

    const KlMfgProgram *program = kl_mfg_compose(formulas, count, arena);

    return kl_mfg_filter_new(program, g_steal_pointer(&arena));
}

/* One by one, the filters have machine code, which is far quicker than interpreting them fused. */
static gboolean has_machine_code(const KlJob *job, KlFormat format, gboolean waits)
{
    const KlMfgVariant *variant = kl_mfg_job_variant(job, format);
    int count = 2 * variant->program->n_tasks;
    double start_ms = kl_now_ms();
    gboolean ready = TRUE;

    for (int i = 0; i < count; i++) {
        if (variant->natives[i / 2][i % 2])
            kl_native_start(variant->natives[i / 2][i % 2]);
    }
    for (int i = 0; i < count; i++) {
        KlNative *native = variant->natives[i / 2][i % 2];

        if (native && waits)
            kl_native_wait(native, &(int){ FALSE });
        ready &= !native || kl_native_kernel(native);
    }
    kl_device_note_compiling(job->device, kl_now_ms() - start_ms);
    return ready;
}

/* A driver compiles one fused kernel no slower than its parts. But in a view, each slider would
 * need another one, and the picture would stand still meanwhile. */
const KlFilter *kl_fusion_get(const KlJob *job, const KlFusedPart *parts, int count,
                              KlFormat format, gboolean live)
{
    KlBackendKind backend = kl_device_info(job->device)->backend.kind;
    gboolean always = g_strcmp0(g_getenv("KERNLENS_NATIVE"), "1") == 0;
    double work = (double)kl_rect_pixels(job->area) * count;

    if (backend == KL_BACKEND_REFERENCE || (backend == KL_BACKEND_OPENCL && live))
        return NULL;

    Fusion *self = find_fusion(job->device, parts, count);
    KlJob fused = *job;

    self->work_met = live ? MAX(self->work_met, work) : self->work_met + work;
    if (backend == KL_BACKEND_CPU && !always &&
        self->work_met < (live ? WORTH_STARTING : WORTH_WAITING))
        return NULL;
    if (!self->filter)
        self->filter = make_filter(parts, count);
    fused.filter = self->filter;
    if (backend == KL_BACKEND_OPENCL)
        return self->filter;
    return has_machine_code(&fused, format, always || !live) ? self->filter : NULL;
}
