/* Pictures in the layouts that kernels ask for. */
#include "base/error.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>
#include <string.h>

enum {
    MARGIN_ROWS = 128
};

KlClPlane kl_cl_plane_borrow(const KlBuffer *buffer)
{
    gboolean is_deep = kl_format_depth(buffer->pixels.format) == 16;
    KlClLayout layout = { is_deep ? KL_CL_USHORT : KL_CL_UCHAR, KL_CL_RGBA, 4, 0,
                          is_deep ? G_MAXUINT16 : G_MAXUINT8 };

    return (KlClPlane){ buffer->memory, { buffer->pixels.rect, layout } };
}

void kl_cl_plane_clear(KlClPlane *self)
{
    if (self->storage) {
        g_clear_pointer(&self->memory, clReleaseMemObject);
        kl_buffer_free(self->storage);
    }
    *self = (KlClPlane){ 0 };
}

gboolean kl_cl_plane_init(KlClPlane *self, const KlClRun *run, gsize size_bytes, gsize margin_bytes,
                          GError **error)
{
    const KlDeviceInfo *device = kl_device_info(run->job->device);
    gsize margin_pages = (margin_bytes + margin_bytes / 8) / KL_PAGE_BYTES + 2;
    gsize pages = size_bytes / KL_PAGE_BYTES + 1;

    if (size_bytes > MAX(2 * device->limits.max_buffer_bytes, (gsize)1 << 24) && !run->is_banded)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("“%s” needs more of this image at once than %s has room for"),
                       run->job->filter->title, device->name);
    self->size_bytes = size_bytes;
    self->margin_bytes = margin_pages * KL_PAGE_BYTES;
    self->guard_bytes = self->margin_bytes - margin_bytes;
    self->storage = kl_buffer_new_fenced(run->job->device, (int)(pages + 2 * margin_pages), error);
    if (self->storage)
        self->memory = kl_cl_part(run->cl, self->storage->memory, self->margin_bytes,
                                  (pages + margin_pages) * KL_PAGE_BYTES, error);
    return self->memory != NULL;
}

gboolean kl_cl_plane_init_bytes(KlClPlane *self, const KlClRun *run, const void *bytes,
                                gsize size_bytes, GError **error)
{
    self->storage =
        kl_buffer_new_fenced(run->job->device, (int)(size_bytes / KL_PAGE_BYTES) + 1, error);
    if (self->storage)
        self->memory = kl_cl_part(run->cl, self->storage->memory, 0, size_bytes, error);
    return self->memory && kl_cl_write_bytes(run->cl, self->memory, 0, size_bytes, bytes, error);
}

/* It also holds the items that round up a grid to whole groups. */
gsize kl_cl_margin_bytes(const KlClRun *run, int width, int pixel_bytes)
{
    KlSize group = { KL_CL_GROUP_SIDE, KL_CL_GROUP_SIDE };

    for (int i = 0; i < run->chain->n_passes; i++) {
        group.width = MAX(group.width, run->chain->passes[i].group.width);
        group.height = MAX(group.height, run->chain->passes[i].group.height);
    }
    return ((gsize)(MARGIN_ROWS + group.height) * (width + 1) + group.width) * pixel_bytes;
}

/* The rows of @rect that hold pixels. */
static KlRect window_of(const KlClRun *run, KlRect rect)
{
    return run->window.height < run->frame.height ? run->window : rect;
}

gboolean kl_cl_plane_zero_margins(const KlClPlane *self, const KlClRun *run, GError **error)
{
    KlRect rect = self->shape.rect, window = window_of(run, rect);
    gsize stride_bytes = (gsize)rect.width * kl_cl_layout_bytes(self->shape.layout);
    gsize top = self->margin_bytes + (window.y - rect.y) * stride_bytes;
    gsize bottom = top + window.height * stride_bytes;
    gsize end = kl_pixels_size_bytes(&self->storage->pixels);
    cl_mem memory = self->storage->memory;

    if (run->script->sees_grid || window.height == rect.height)
        return kl_cl_zero(run->cl, memory, 0, top, error) &&
               kl_cl_zero(run->cl, memory, bottom, end - bottom, error);
    return kl_cl_zero(run->cl, memory, 0, self->margin_bytes, error) &&
           kl_cl_zero(run->cl, memory, top - self->margin_bytes, self->margin_bytes, error) &&
           kl_cl_zero(run->cl, memory, bottom, self->margin_bytes, error) &&
           kl_cl_zero(run->cl, memory, end - self->margin_bytes, self->margin_bytes, error);
}

static gboolean is_picture(KlClLayout layout)
{
    return layout.scalar == KL_CL_UCHAR && layout.channels == KL_CL_RGBA && layout.red_at == 0;
}

/* The commonest conversions have kernels of their own, such as "to_float_gray". */
static char *name_kernel(KlClLayout from, KlClLayout under, KlClLayout to, int flags)
{
    KlClLayout other = is_picture(from) ? to : from;
    const char *channels = other.lanes == 1 && other.channels == KL_CL_GRAY  ? "gray"
                           : other.lanes == 3 && other.scalar == KL_CL_UCHAR ? "rgb"
                           : other.channels == KL_CL_RGBA                    ? "rgba"
                                                                             : NULL;
    gboolean is_back = is_picture(to) && (from.channels == KL_CL_RGBA || is_picture(under));

    if (!channels || other.red_at || flags & KL_CL_ALTERED || !(is_picture(from) || is_back) ||
        (other.scalar != KL_CL_UCHAR && other.scalar != KL_CL_FLOAT))
        return g_strdup("convert_layout");
    return g_strjoin("_", is_picture(from) ? "to" : "from", kl_cl_scalar_name(other.scalar),
                     channels, NULL);
}

static gboolean convert(const KlClRun *run, const KlClPlane *from, const KlClPlane *under,
                        const KlClPlane *to, KlRect area, int flags, GError **error)
{
    g_autofree char *kernel =
        name_kernel(from->shape.layout, under->shape.layout, to->shape.layout, flags);
    KlLaunch launch = { kernel, .items = kl_rect_size(area), .program = "layouts" };

    return kl_cl_run(run->cl, &launch, error, KL_ARG(from->memory), KL_ARG(from->shape),
                     KL_ARG(under->memory), KL_ARG(under->shape), KL_ARG(to->memory),
                     KL_ARG(to->shape), KL_ARG(area), KL_ARG(flags));
}

gboolean kl_cl_plane_convert(const KlClRun *run, const KlClPlane *from, const KlClPlane *to,
                             KlRect area, KlClConversion how, GError **error)
{
    KlRect source = from->shape.rect, target = to->shape.rect;
    gsize stride_bytes = (gsize)area.width * kl_cl_layout_bytes(to->shape.layout);
    gboolean has_alpha = from->shape.layout.channels == KL_CL_RGBA;

    /* This also keeps integers that are outside the range of a pixel, from one pass to the next. */
    if (how == KL_CL_AS_IT_IS && kl_cl_layout_equal(from->shape.layout, to->shape.layout) &&
        source.width == area.width && target.width == area.width &&
        kl_rect_bottom(source) >= kl_rect_bottom(area) &&
        (to->shape.layout.channels != KL_CL_PLANAR || source.height == target.height))
        return kl_cl_copy_at(run->cl, to->memory, (area.y - target.y) * stride_bytes, from->memory,
                             (area.y - source.y) * stride_bytes, area.height * stride_bytes, error);
    return convert(run, from, has_alpha || !run->under.memory ? from : &run->under, to, area,
                   (int)how, error);
}

gboolean kl_cl_plane_init_copy(KlClPlane *self, const KlClRun *run, const KlClPlane *from,
                               KlRect rect, KlClLayout layout, KlClConversion how, GError **error)
{
    int pixel_bytes = kl_cl_layout_bytes(layout);

    *self = (KlClPlane){ .shape = { rect, layout } };
    return kl_cl_plane_init(self, run, kl_rect_pixels(rect) * pixel_bytes,
                            kl_cl_margin_bytes(run, rect.width, pixel_bytes), error) &&
           kl_cl_plane_zero_margins(self, run, error) &&
           kl_cl_plane_convert(run, from, self, window_of(run, rect), how, error);
}

static void replace_current(KlClRun *run, KlClPlane *plane)
{
    if (run->current.shape.layout.channels == KL_CL_RGBA &&
        plane->shape.layout.channels != KL_CL_RGBA) {
        kl_cl_plane_clear(&run->under);
        run->under = run->current;
    } else {
        kl_cl_plane_clear(&run->current);
    }
    run->current = *plane;
    *plane = (KlClPlane){ 0 };
}

gboolean kl_cl_run_accept(KlClRun *run, KlClPlane *result, GError **error)
{
    static const KlClLayout floats = { KL_CL_FLOAT, KL_CL_RGBA, 4, 0, 1 };
    KlRect rect = result->shape.rect;
    g_auto(KlClPlane) merged = { 0 };

    if (result->shape.layout.channels <= KL_CL_ALPHA &&
        (!kl_cl_plane_init_copy(&merged, run, &run->current, rect, floats, KL_CL_AS_IT_IS, error) ||
         !convert(run, result, &merged, &merged, window_of(run, rect), 0, error)))
        return FALSE;
    replace_current(run, merged.memory ? &merged : result);
    if (!kl_size_equal(kl_rect_size(rect), kl_rect_size(run->frame))) {
        /* The old alpha would be in the wrong places. */
        kl_cl_plane_clear(&run->under);
        run->frame = run->window = rect;
        run->inputs.size = kl_rect_size(rect);
    }
    return TRUE;
}
