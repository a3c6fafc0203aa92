/* Gives each argument of a pass what its binding says. */
#include "builtins/picture-file.h"
#include "compute/cl-foreign.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>
#include <string.h>

enum {
    /* The walk may have missed an index, so local arguments share at least this much. */
    LEAST_LOCAL_BYTES = 16 << 10
};

/* An image has bytes where its picture has no more than that, and else what it is read as. */
static KlClLayout layout_for(const KlClRun *run, const KlClPass *pass, int index)
{
    const KlClBinding *binding = &pass->bindings[index];
    KlClLayout layout = binding->layout;
    gboolean is_last = pass == run->chain->passes + run->chain->n_passes - 1;
    gboolean is_shallow =
        binding->role == KL_CL_DESTINATION
            ? is_last && kl_format_depth(run->job->dst->pixels.format) == 8
            : binding->role == KL_CL_SOURCE && run->current.shape.layout.scalar == KL_CL_UCHAR;

    if (!pass->kernel->arguments[index].type.pointers && is_shallow &&
        layout.white == (layout.scalar == KL_CL_FLOAT ? 1 : G_MAXUINT8) &&
        layout.scalar != KL_CL_INT) {
        layout.scalar = KL_CL_UCHAR;
        layout.white = G_MAXUINT8;
    }
    return layout;
}

static cl_channel_type channel_type(KlClScalar read_as, KlClScalar stored)
{
    if (read_as == KL_CL_FLOAT)
        return stored == KL_CL_UCHAR ? CL_UNORM_INT8 : CL_FLOAT;
    return stored == KL_CL_UCHAR  ? CL_UNSIGNED_INT8
           : stored == KL_CL_UINT ? CL_UNSIGNED_INT32
                                  : CL_SIGNED_INT32;
}

/* A file at a size of its own is not among the job's inputs. */
static gboolean load_picture(const KlClRun *run, KlData *file, KlRect rect, KlClLayout layout,
                             KlClPlane *plane, GError **error)
{
    g_autoptr(KlImage) image =
        kl_picture_load((KlValue){ { rect.width, rect.height }, file }, error);
    g_autoptr(KlBuffer) buffer =
        image ? kl_buffer_upload(run->job->device, &image->pixels, rect, error) : NULL;

    if (!buffer)
        return FALSE;

    KlClPlane loaded = kl_cl_plane_borrow(buffer);

    return kl_cl_plane_init_copy(plane, run, &loaded, rect, layout, KL_CL_AS_IT_IS, error);
}

static gboolean hold_blank(const KlClRun *run, KlRect rect, KlClLayout layout, KlClPlane *plane,
                           GError **error)
{
    static guint8 zeros[4];
    KlPixels pixel = { zeros, { 0, 0, 1, 1 }, KL_FORMAT_ALPHA8 };
    g_autoptr(KlBuffer) buffer = kl_buffer_upload(run->job->device, &pixel, pixel.rect, error);

    if (!buffer)
        return FALSE;

    KlClPlane from = kl_cl_plane_borrow(buffer);

    return kl_cl_plane_init_copy(plane, run, &from, rect, layout, KL_CL_AS_IT_IS, error);
}

/* The pictures that are chosen are the job's further inputs, in the order of their parameters. */
static KlClPlane find_picture(const KlClRun *run, int param)
{
    const KlJob *job = run->job;
    int before = 0;

    if (!job->values[param].data) {
        kl_job_warn(job, _("No picture is chosen for “%s”, so it gets the photo itself"),
                    job->filter->params[param].id);
        return kl_cl_plane_borrow(job->src);
    }
    for (int i = 0; i < param; i++)
        before += job->filter->params[i].type == KL_PARAM_FILE && job->values[i].data;
    return kl_cl_plane_borrow(job->others[before]);
}

static gboolean hold_picture(KlClRun *run, const KlClPass *pass, int index, KlClConversion how,
                             KlClPlane *plane, GError **error)
{
    const KlClBinding *binding = &pass->bindings[index];
    KlClLayout layout = layout_for(run, pass, index);
    KlRect rect =
        binding->formulas[0] ? kl_rect_of(kl_cl_binding_size(binding, &run->inputs)) : run->frame;
    KlData *file = binding->role == KL_CL_PICTURE ? run->job->values[binding->param].data : NULL;
    gboolean is_unset = binding->role == KL_CL_PICTURE && !file;
    KlClPlane from = run->current;

    if (file && binding->formulas[0])
        return load_picture(run, file, rect, layout, plane, error);
    if (is_unset && run->script->lists[binding->param])
        return load_picture(run, run->script->lists[binding->param], rect, layout, plane, error);
    if (is_unset && run->script->blanks >> binding->param & 1)
        return hold_blank(run, rect, layout, plane, error);
    if (binding->role == KL_CL_PICTURE)
        from = find_picture(run, binding->param);
    if (binding->role == KL_CL_ORIGINAL)
        from = kl_cl_plane_borrow(run->job->src);
    if (binding->role != KL_CL_SOURCE || !from.storage ||
        memcmp(&from.shape.rect, &rect, sizeof rect) != 0 ||
        !kl_cl_layout_equal(from.shape.layout, layout))
        return kl_cl_plane_init_copy(plane, run, &from, rect, layout,
                                     binding->role == KL_CL_DESTINATION ? how : KL_CL_AS_IT_IS,
                                     error);
    *plane = (KlClPlane){ from.memory, from.shape, .size_bytes = from.size_bytes };
    return kl_cl_plane_zero_margins(&from, run, error); /* the last pass may have written there */
}

static gboolean hold_memory(KlClArguments *self, KlClRun *run, int index, KlClConversion how,
                            GError **error)
{
    const KlClBinding *binding = &self->pass->bindings[index];
    KlClHeld *held = &self->held[index];

    if (binding->role == KL_CL_SCRATCH) {
        const KlClPlane *scratch = &run->scratches[binding->scratch];

        held->plane = (KlClPlane){ scratch->memory,
                                   { run->frame, binding->layout },
                                   .size_bytes = scratch->size_bytes };
    } else if (binding->role == KL_CL_VALUES
                   ? !kl_cl_values_upload(run, self->pass, index, &held->plane, error)
                   : !hold_picture(run, self->pass, index, how, &held->plane, error)) {
        return FALSE;
    }
    self->args[index] = (KlArg)KL_ARG(held->plane.memory);
    if (self->pass->kernel->arguments[index].type.pointers)
        return TRUE;
    held->image = kl_cl_image_new(
        run->cl, channel_type(binding->layout.scalar, held->plane.shape.layout.scalar),
        kl_rect_size(held->plane.shape.rect), held->plane.memory, error);
    self->args[index] = (KlArg)KL_ARG(held->image);
    return held->image != NULL;
}

static gsize local_bytes(const KlClRun *run, const KlClPass *pass, int index)
{
    const KlClBinding *binding = &pass->bindings[index];
    gsize needed = (gsize)kl_cl_length(binding->formulas[0], &run->inputs) *
                   kl_cl_type_bytes(pass->kernel->arguments[index].type);
    int sharers = 0;

    for (int i = 0; i < pass->kernel->n_arguments; i++)
        sharers += pass->bindings[i].role == KL_CL_LOCAL_MEMORY;
    if (binding->is_stated && binding->formulas[0])
        return needed;

    KlSize group = kl_cl_wished_group(run, pass);

    needed *= (gsize)kl_ceil_div(group.width, pass->group.width) *
              kl_ceil_div(group.height, pass->group.height);
    return MAX(needed, (gsize)LEAST_LOCAL_BYTES / MAX(sharers, 1) / 16 * 16);
}

static gboolean hold(KlClArguments *self, KlClRun *run, int index, KlClConversion how,
                     GError **error)
{
    const KlClBinding *binding = &self->pass->bindings[index];
    KlClType type = self->pass->kernel->arguments[index].type;
    KlClHeld *held = &self->held[index];

    if (binding->role <= KL_CL_VALUES)
        return hold_memory(self, run, index, how, error);
    if (binding->role == KL_CL_LOCAL_MEMORY) {
        self->args[index] = (KlArg){ local_bytes(run, self->pass, index) };
    } else if (binding->role == KL_CL_SAMPLING) {
        held->sampler =
            kl_cl_sampler_new(run->cl, binding->is_normalized, binding->is_linear, error);
        self->args[index] = (KlArg)KL_ARG(held->sampler);
        return held->sampler != NULL;
    } else {
        for (gsize lane = 0; lane < (gsize)type.lanes; lane++)
            kl_cl_scalar_store(type.scalar, kl_formula_value(binding->formulas[lane], &run->inputs),
                               held->number + lane * kl_cl_scalar_bytes(type.scalar));
        self->args[index] = (KlArg){ kl_cl_type_bytes(type), held->number };
    }
    if (self->pass->kernel->arguments[index].is_indirect) {
        self->args[index] = (KlArg)KL_ARG(held->plane.memory);
        return kl_cl_plane_init_bytes(&held->plane, run, held->number, sizeof held->number, error);
    }
    return TRUE;
}

gboolean kl_cl_arguments_init(KlClArguments *self, KlClRun *run, const KlClPass *pass,
                              KlClConversion how, GError **error)
{
    int count = 0;

    self->pass = pass;
    for (; count < pass->kernel->n_arguments && !pass->kernel->arguments[count].is_macro; count++) {
        if (!hold(self, run, count, how, error))
            return FALSE;
    }
    for (int i = 0; run->is_banded && i < pass->kernel->n_arguments; i++) {
        if (pass->bindings[i].role > KL_CL_IN_PLACE)
            continue;
        self->missing_bytes[i] =
            (cl_long)run->frame.y * run->frame.width * kl_cl_layout_bytes(pass->bindings[i].layout);
        self->args[count++] = (KlArg)KL_ARG(self->missing_bytes[i]);
    }
    return TRUE;
}

gboolean kl_cl_arguments_collect(KlClArguments *self, const KlClRun *run, GError **error)
{
    for (int i = 0; i < self->pass->kernel->n_arguments; i++) {
        const KlClHeld *held = &self->held[i];
        const KlClBinding *binding = &self->pass->bindings[i];

        if (held->image && (binding->is_written || kl_cl_binding_is_result(binding)) &&
            !kl_cl_image_copy_to(run->cl, held->image, kl_rect_size(held->plane.shape.rect),
                                 held->plane.memory, error))
            return FALSE;
    }
    return TRUE;
}

void kl_cl_arguments_clear(KlClArguments *self)
{
    for (int i = 0; i < KL_CL_MAX_ARGUMENTS; i++) {
        kl_cl_plane_clear(&self->held[i].plane);
        g_clear_pointer(&self->held[i].image, clReleaseMemObject);
        g_clear_pointer(&self->held[i].sampler, clReleaseSampler);
    }
}
