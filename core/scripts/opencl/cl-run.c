/* The buffers of a .cl filter: each pass gets pixels in the layout that it asks for, between two
 * margins of zeros. */
#include "base/error.h"
#include "scripts/hints.h"
#include "scripts/opencl/cl-script.h"

#include <glib/gi18n-lib.h>

enum {
    MARGIN_ROWS = 128,
    PAGE_BYTES = 4096, /* a multiple of the alignment that any device asks of a part of a buffer */
};

static const int pixel_bytes[] = {
    [KL_CL_RGB8] = 3,
    [KL_CL_RGBA8] = 4,
    [KL_CL_RGBA16] = 8,
    [KL_CL_FLOAT] = 16,
};

typedef struct {
    cl_mem memory; /* starts at the first pixel */
    KlRect rect;
    KlClLayout layout;
    KlBuffer *storage; /* what @memory is a part of; NULL if it is borrowed from the job */
    gsize margin_bytes;
} Plane;

typedef struct {
    const KlJob *job;
    const KlClScript *script;
    KlCl *cl;
    KlClProgram *program;
    gboolean banded;
    KlRect frame;  /* what the planes have room for: the image, or else just the window */
    KlRect window; /* the rows of it that hold pixels */
    gsize margin_pixels;
    Plane current;
    Plane alpha; /* while @current is packed RGB, the last plane that was not */
} Run;

static void clear_plane(Plane *self)
{
    if (self->storage) {
        g_clear_pointer(&self->memory, clReleaseMemObject);
        kl_buffer_free(self->storage);
    }
    *self = (Plane){ 0 };
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plane, clear_plane)

static Plane borrow_plane(const KlBuffer *buffer)
{
    gboolean deep = kl_format_depth(buffer->pixels.format) == 16;

    return (Plane){ buffer->memory, buffer->pixels.rect, deep ? KL_CL_RGBA16 : KL_CL_RGBA8 };
}

/* Zeroes what a kernel may reach above and below the window. */
static gboolean zero_margins(const Run *run, const Plane *plane, GError **error)
{
    gsize stride_bytes = (gsize)run->frame.width * pixel_bytes[plane->layout];
    gsize top = plane->margin_bytes + (run->window.y - run->frame.y) * stride_bytes;
    gsize bottom = top + run->window.height * stride_bytes;
    gsize start = run->script->sees_grid ? 0 : top - plane->margin_bytes;
    gsize end = run->script->sees_grid ? kl_pixels_size_bytes(&plane->storage->pixels)
                                       : bottom + plane->margin_bytes;

    return kl_cl_zero(run->cl, plane->storage->memory, start, top - start, error) &&
           kl_cl_zero(run->cl, plane->storage->memory, bottom, end - bottom, error);
}

/* A packed @from takes its alpha from run->alpha. */
static gboolean convert(const Run *run, const Plane *from, const Plane *to, KlRect area, int opaque,
                        GError **error)
{
    KlLaunch launch = { "convert_layout", .items = kl_rect_size(area), .program = "layouts" };
    const Plane *alpha = from->layout == KL_CL_RGB8 ? &run->alpha : from;
    gsize stride_bytes = (gsize)area.width * pixel_bytes[to->layout];

    if (from->layout == to->layout && !opaque && from->rect.width == area.width &&
        to->rect.width == area.width)
        return kl_cl_copy_at(run->cl, to->memory, (area.y - to->rect.y) * stride_bytes,
                             from->memory, (area.y - from->rect.y) * stride_bytes,
                             area.height * stride_bytes, error);
    return kl_cl_run(run->cl, &launch, error, KL_ARG(from->memory), KL_ARG(from->rect),
                     KL_ARG(from->layout), KL_ARG(alpha->memory), KL_ARG(alpha->rect),
                     KL_ARG(alpha->layout), KL_ARG(to->memory), KL_ARG(to->rect),
                     KL_ARG(to->layout), KL_ARG(area), KL_ARG(opaque));
}

/* Makes @plane a copy of the current one, in @layout and with margins. */
static gboolean copy_current(const Run *run, KlClLayout layout, Plane *plane, GError **error)
{
    int margin_pages = (int)(run->margin_pixels * pixel_bytes[layout] / PAGE_BYTES) + 1;
    int pages = (int)(kl_rect_pixels(run->frame) * pixel_bytes[layout] / PAGE_BYTES) + 1;
    KlRect all_pages = { 0, 0, PAGE_BYTES / 4, pages + 2 * margin_pages };

    *plane = (Plane){
        .rect = run->frame,
        .layout = layout,
        .storage = kl_buffer_new(run->job->device, all_pages, KL_FORMAT_ALPHA8, error),
        .margin_bytes = (gsize)margin_pages * PAGE_BYTES,
    };
    if (!plane->storage || !zero_margins(run, plane, error))
        return FALSE;
    plane->memory = kl_cl_part(run->cl, plane->storage->memory, plane->margin_bytes,
                               (gsize)(pages + margin_pages) * PAGE_BYTES, error);
    return plane->memory && convert(run, &run->current, plane, run->window, FALSE, error);
}

/* Takes @plane, and leaves it empty. */
static void make_current(Run *run, Plane *plane)
{
    if (run->current.layout != KL_CL_RGB8 && plane->layout == KL_CL_RGB8) {
        clear_plane(&run->alpha);
        run->alpha = run->current;
    } else {
        clear_plane(&run->current);
    }
    run->current = *plane;
    *plane = (Plane){ 0 };
}

static gboolean run_pass(Run *run, const KlClPass *pass, GError **error)
{
    g_auto(Plane) next = { 0 };

    if (run->current.storage && run->current.layout == pass->src) {
        /* The last pass may have written to them. */
        if (!zero_margins(run, &run->current, error))
            return FALSE;
    } else {
        if (!copy_current(run, pass->src, &next, error))
            return FALSE;
        make_current(run, &next);
    }
    /* So a pixel that the kernel does not write stays as it was. */
    if (!copy_current(run, pass->dst, &next, error))
        return FALSE;

    g_autofree char *kernel = g_strconcat(run->banded ? KL_CL_BAND_PREFIX : "", pass->name, NULL);
    cl_long missing = (cl_long)run->frame.y * run->frame.width;
    cl_long missing_bytes[] = { missing * pixel_bytes[pass->src],
                                missing * pixel_bytes[pass->dst] };
    KlClPassRun launch = {
        .job = run->job,
        .program = run->program,
        .pass = pass,
        .kernel = kernel,
        .src = run->current.memory,
        .dst = next.memory,
        .size = run->job->input,
        .missing_bytes = run->banded ? missing_bytes : NULL,
        .top = run->window.y,
        .bottom = kl_rect_bottom(run->window),
    };

    if (!kl_cl_script_launch(&launch, error))
        return FALSE;
    make_current(run, &next);
    return TRUE;
}

/* The margin also holds the items that round up a grid to whole groups. */
static gsize margin_pixels(const Run *run)
{
    gsize rows = 0, columns = 0;

    for (guint i = 0; i < run->script->passes->len; i++) {
        KlKernelInfo info =
            kl_cl_kernel_info(run->cl, run->program, kl_cl_script_pass(run->script, i)->name);

        columns = MAX(columns, info.required_group[0]);
        rows = MAX(rows, info.required_group[1]);
    }
    return (MARGIN_ROWS + MAX(rows, KL_CL_LOCAL_GROUP_SIDE)) * (run->frame.width + 1) +
           MAX(columns, KL_CL_LOCAL_GROUP_ITEMS);
}

static gboolean run_area(const KlJob *job, KlClProgram *program, gboolean banded, GError **error)
{
    Run run = { job, (const KlClScript *)job->filter, kl_device_cl(job->device), program, banded };
    Plane result = borrow_plane(job->dst);
    gboolean done = TRUE;

    run.window = kl_rect_intersect(kl_cl_script_input_rect(job), job->src->pixels.rect);
    run.frame = banded ? run.window : kl_rect_of(job->input);
    run.margin_pixels = margin_pixels(&run);
    run.current = borrow_plane(job->src);
    for (guint i = 0; done && i < run.script->passes->len && !kl_job_cancelled(job); i++)
        done = run_pass(&run, kl_cl_script_pass(run.script, i), error);
    done = done && convert(&run, &run.current, &result, job->area,
                           kl_format_is_opaque(job->dst->pixels.format), error);
    clear_plane(&run.current);
    clear_plane(&run.alpha);
    return done;
}

/* Whole rows, and one more, because a kernel that steps off one end of a row lands on the next. */
KlRect kl_cl_script_input_rect(const KlJob *job)
{
    const KlHalo *halo = ((const KlScript *)job->filter)->hints->halo;
    int rows = halo ? kl_halo_for_job(halo, job) : job->input.height;

    rows += rows > 0;
    return (KlRect){ 0, job->area.y - rows, job->input.width, job->area.height + 2 * rows };
}

static int widest_pixel_bytes(const KlClScript *script)
{
    int widest = pixel_bytes[KL_CL_RGB8];

    for (guint i = 0; i < script->passes->len; i++) {
        const KlClPass *pass = kl_cl_script_pass(script, i);

        widest = MAX(widest, MAX(pixel_bytes[pass->src], pixel_bytes[pass->dst]));
    }
    return widest;
}

/* Kernels see the whole image's size and coordinates even if only some rows are wanted, so that a
 * halo changes no result. If the device has no room for it, the buffers hold a band at a time. That
 * will not do for a kernel that sees the grid, or where an int cannot index the image's channels.
 */
gboolean kl_cl_script_run_passes(const KlJob *job, KlClProgram *program, GError **error)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlDeviceInfo *device = kl_device_info(job->device);
    gsize room_bytes = MIN(2 * device->limits.max_buffer_bytes, device->limits.budget_bytes);
    gint64 room_rows = (gint64)(room_bytes / widest_pixel_bytes(script) / job->input.width);
    gint64 band_rows = room_rows - (kl_cl_script_input_rect(job).height - job->area.height);

    if (room_rows >= job->input.height)
        return run_area(job, program, FALSE, error);
    if (band_rows < 1 || script->sees_grid || kl_rect_pixels(kl_rect_of(job->input)) > G_MAXINT / 4)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("“%s” needs more of this image at once than %s has room for"),
                       job->filter->title, device->name);

    int bands = kl_ceil_div(job->area.height, (int)band_rows);
    KlJob band = *job;

    program = kl_cl_script_build_for_bands(script, kl_device_cl(job->device), error);
    if (!program)
        return FALSE;
    for (int i = 0; i < bands; i++) {
        band.area = kl_rect_band(job->area, i, bands);
        if (!run_area(&band, program, TRUE, error))
            return FALSE;
    }
    return TRUE;
}
