/* The buffers that last from the first pass to the last. */
#include "scripts/opencl/run/run.h"
#include "scripts/tensors.h"

/* Of a buffer whose indexes cannot be followed; and on each side of any. */
#define SPARE_ELEMENTS 65536

typedef struct {
    KlClType type; /* of an element */
    KlSize size;
} Shape;

static gsize bytes_of(Shape shape)
{
    return (gsize)shape.size.width * shape.size.height * kl_cl_type_bytes(shape.type);
}

/* What a bind line says; or else the most that any pass needs. */
static Shape find_shape(const KlClRun *run, int scratch, gboolean *is_known)
{
    const KlClChain *chain = run->chain;
    Shape shape = { 0 };

    *is_known = FALSE;
    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            const KlClBinding *binding = &pass->bindings[i];
            Shape each = { pass->kernel->arguments[i].type };

            if (binding->role != KL_CL_SCRATCH || binding->scratch != scratch)
                continue;
            each.size =
                binding->formulas[0] ? kl_cl_binding_size(binding, &run->inputs) : (KlSize){ 1, 1 };
            if (!each.type.pointers)
                each = (Shape){ { binding->layout.scalar, 4 }, kl_rect_size(run->frame) };
            if (bytes_of(each) > bytes_of(shape))
                shape = each;
            *is_known |= binding->formulas[0] != NULL;
        }
    }
    if (!*is_known)
        shape.size = (KlSize){ SPARE_ELEMENTS, 1 };
    return shape;
}

gboolean kl_cl_scratches_init(KlClRun *run, GError **error)
{
    run->scratches = g_new0(KlClPlane, run->chain->scratch_names->len);
    for (guint i = 0; i < run->chain->scratch_names->len; i++) {
        gboolean is_known = FALSE;
        Shape shape = find_shape(run, (int)i, &is_known);
        int element_bytes = kl_cl_type_bytes(shape.type);
        gsize margin_bytes = shape.size.height > 1
                                 ? kl_cl_margin_bytes(run, shape.size.width, element_bytes)
                                 : (gsize)SPARE_ELEMENTS * element_bytes;
        gsize size_bytes =
            MAX(bytes_of(shape), is_known ? 0 : (gsize)kl_rect_pixels(run->frame) * element_bytes);
        KlClPlane *plane = &run->scratches[i];

        if (!kl_cl_plane_init(plane, run, size_bytes, margin_bytes, error) ||
            !kl_cl_zero(run->cl, plane->storage->memory, 0,
                        kl_pixels_size_bytes(&plane->storage->pixels), error))
            return FALSE;
    }
    return TRUE;
}

gboolean kl_cl_scratches_offer(const KlClRun *run, GError **error)
{
    for (guint i = 0; i < run->chain->scratch_names->len; i++) {
        Shape shape = find_shape(run, (int)i, &(gboolean){ FALSE });

        if (!kl_cl_offer(
                run, run->chain->scratch_names->pdata[i], shape.type,
                (KlOfferedBuffer){ .memory = run->scratches[i].memory, .size = shape.size }, error))
            return FALSE;
    }
    return TRUE;
}

gboolean kl_cl_offer(const KlClRun *run, const char *name, KlClType type, KlOfferedBuffer buffer,
                     GError **error)
{
    KlClScalar scalar = type.scalar < KL_CL_IMAGE ? type.scalar : KL_CL_UCHAR;
    g_autofree char *spelt = type.lanes > 1
                                 ? g_strdup_printf("%s%d", kl_cl_scalar_name(scalar), type.lanes)
                                 : g_strdup(kl_cl_scalar_name(scalar));

    buffer.name = name;
    buffer.type = spelt;
    buffer.number_bytes = kl_cl_scalar_bytes(scalar);
    buffer.is_float = kl_cl_scalar_is_float(scalar);
    buffer.is_signed = kl_cl_scalar_is_signed(scalar);
    buffer.lanes = type.lanes;
    buffer.step = buffer.step ? buffer.step : kl_cl_type_stored_lanes(type);
    return run->is_trial || kl_job_offer_buffer(run->job, &buffer, error);
}

void kl_cl_scratches_clear(KlClRun *run)
{
    for (guint i = 0; run->scratches && i < run->chain->scratch_names->len; i++)
        kl_cl_plane_clear(&run->scratches[i]);
    g_clear_pointer(&run->scratches, g_free);
}
