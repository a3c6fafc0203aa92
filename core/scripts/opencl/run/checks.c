/* Looks at what a pass wrote, so that a wrong guess or a wrong index does not pass in silence. */
#include "base/error.h"
#include "image/image.h"
#include "scripts/hints.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

enum {
    IN_MARGIN = 1,
    IN_GUARD = 2,
    BYTES_PER_ITEM = 256, /* of find_writes */
    /* Many kernels leave out a border, and that needs no warning. */
    BORDER = 16,
    NARROW_BORDER = 2,
    SAMPLES_PER_SIDE = 64,
    MAX_VERDICTS = 256,
};

static gboolean reset_counts(KlClRun *run, GError **error)
{
    if (!run->counts)
        run->counts = kl_cl_alloc(run->cl, 2 * sizeof(cl_uint), error);
    return run->counts && kl_cl_zero(run->cl, run->counts, 0, 2 * sizeof(cl_uint), error);
}

static gboolean read_counts(const KlClRun *run, cl_uint *counts, GError **error)
{
    return kl_cl_read_bytes(run->cl, run->counts, 0, 2 * sizeof(cl_uint), counts, error);
}

static KlLaunch flat_launch(const char *kernel, int items)
{
    return (KlLaunch){ kernel, .items = { items, 1 }, .program = "layouts", .is_flat = TRUE };
}

/* What a device has found out about a script, plus one; or 0. */
static gsize *verdict_for(const KlClRun *run, KlKey key)
{
    GData **belongings = kl_device_belongings(run->job->device);
    GHashTable *verdicts = g_datalist_get_data(belongings, "opencl-verdicts");

    if (!verdicts || g_hash_table_size(verdicts) > MAX_VERDICTS) {
        verdicts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
        g_datalist_set_data_full(belongings, "opencl-verdicts", verdicts,
                                 (GDestroyNotify)g_hash_table_unref);
    }
    key = kl_key_mix(kl_filter_key(run->job->filter), key);
    if (!g_hash_table_contains(verdicts, &key))
        g_hash_table_insert(verdicts, g_memdup2(&key, sizeof key), g_new0(gsize, 1));
    return g_hash_table_lookup(verdicts, &key);
}

/* A check that is made only once is no more the filter's time than compiling is. */
static void leave_out_since(const KlClRun *run, double start_ms)
{
    kl_device_note_compiling(run->job->device, kl_device_now_ms(run->job->device) - start_ms);
}

/* ---- Writes outside a buffer ---- */

static gboolean search_zone(const KlClRun *run, const KlClPlane *plane, cl_ulong start,
                            cl_ulong end, cl_uint bit, GError **error)
{
    cl_ulong length = end - start;
    KlLaunch launch = flat_launch("find_writes", (int)(length / BYTES_PER_ITEM) + 1);

    return kl_cl_run(run->cl, &launch, error, KL_ARG(plane->storage->memory), KL_ARG(start),
                     KL_ARG(length), KL_ARG(bit), KL_ARG(run->counts));
}

static gboolean search_around(KlClRun *run, const KlClPlane *plane, gboolean minds_margins,
                              cl_uint *found, GError **error)
{
    gsize guard = plane->guard_bytes;
    gsize end = kl_pixels_size_bytes(&plane->storage->pixels);

    return reset_counts(run, error) && search_zone(run, plane, 0, guard, IN_GUARD, error) &&
           search_zone(run, plane, end - guard, end, IN_GUARD, error) &&
           (!minds_margins ||
            (search_zone(run, plane, guard, plane->margin_bytes, IN_MARGIN, error) &&
             search_zone(run, plane, plane->margin_bytes + plane->size_bytes, end - guard,
                         IN_MARGIN, error))) &&
           read_counts(run, found, error);
}

gboolean kl_cl_check_bounds(KlClRun *run, const KlClArguments *arguments, GError **error)
{
    const KlClPass *pass = arguments->pass;
    gboolean is_whole = run->window.height == run->inputs.size.height;

    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        const KlClBinding *binding = &pass->bindings[i];
        gboolean is_scratch = binding->role == KL_CL_SCRATCH;
        const KlClPlane *plane =
            is_scratch ? &run->scratches[binding->scratch] : &arguments->held[i].plane;
        gboolean minds_margins =
            is_whole && !kl_cl_grid_is_rounded(run, pass) && (!is_scratch || binding->is_stated);
        const char *name = pass->kernel->arguments[i].name;
        cl_uint found[2] = { 0 };

        if (!plane->storage || !plane->margin_bytes || arguments->held[i].image ||
            !(binding->is_written || kl_cl_binding_is_result(binding)))
            continue;
        if (!search_around(run, plane, minds_margins, found, error))
            return FALSE;
        if (found[0] & IN_GUARD || (found[0] && is_scratch))
            return kl_fail(error, KL_ERROR_PROGRAM, _("%s: The kernel “%s” wrote outside “%s”"),
                           run->job->filter->title, pass->kernel->name, name);
        if (found[0])
            kl_job_warn(run->job, _("The kernel “%s” wrote outside “%s”, where it has no effect"),
                        pass->kernel->name, name);
    }
    return TRUE;
}

/* ---- Pixels that are not written ---- */

static KlRect inset(KlRect rect, int parts, int most)
{
    int x = MIN(rect.width / parts, most), y = MIN(rect.height / parts, most);

    return (KlRect){ rect.x + x, rect.y + y, rect.width - 2 * x, rect.height - 2 * y };
}

/* The shares of the pixels inside the border that are the same in both, and wholly different. */
static gboolean compare(KlClRun *run, const KlClPlane *one, const KlClPlane *other, double *shares,
                        GError **error)
{
    KlRect area = inset(one->shape.rect, 6, BORDER);
    KlLaunch launch = flat_launch("compare_planes", area.height);
    cl_uint counts[2] = { 0 };
    int spacing = 1;

    if (!reset_counts(run, error) ||
        !kl_cl_run(run->cl, &launch, error, KL_ARG(one->memory), KL_ARG(one->shape),
                   KL_ARG(other->memory), KL_ARG(other->shape), KL_ARG(area), KL_ARG(spacing),
                   KL_ARG(run->counts)) ||
        !read_counts(run, counts, error))
        return FALSE;
    for (int i = 0; i < 2; i++)
        shares[i] = counts[i] / (double)kl_rect_pixels(area);
    return TRUE;
}

/* A pixel that is as it came in may have been written so. Only a second launch, onto other pixels,
 * can tell. */
static gboolean find_unwritten(KlClRun *run, const KlClArguments *arguments, int index,
                               double *share, GError **error)
{
    const KlClPlane *result = &arguments->held[index].plane;
    g_auto(KlClArguments) again = { 0 };
    g_auto(KlClPlane) before = { 0 };
    double shares[2] = { 0 };

    if (!kl_cl_plane_init_copy(&before, run, &run->current, result->shape.rect,
                               result->shape.layout, KL_CL_AS_IT_IS, error) ||
        !compare(run, result, &before, shares, error))
        return FALSE;
    kl_cl_plane_clear(&before);
    if (shares[0] < 0.01)
        return TRUE;
    if (!kl_cl_arguments_init(&again, run, arguments->pass, KL_CL_ALTERED, error) ||
        !kl_cl_launch(run, &again, TRUE, error) || !kl_cl_arguments_collect(&again, run, error) ||
        !compare(run, result, &again.held[index].plane, shares, error))
        return FALSE;
    *share = shares[1];
    return TRUE;
}

/* The first destination; or -1 if a second launch would do harm, or give another result anyway. */
static int find_checkable(const KlClRun *run, const KlClPass *pass)
{
    int found = -1;

    for (int i = pass->kernel->n_arguments; i-- > 0;) {
        const KlClBinding *binding = &pass->bindings[i];

        if (binding->is_written && binding->is_read && binding->role != KL_CL_LOCAL_MEMORY)
            return -1;
        if (binding->role == KL_CL_DESTINATION && binding->is_written && !binding->is_stated)
            found = i;
    }
    return strstr(run->script->script.source->text, "printf") ? -1 : found;
}

gboolean kl_cl_check_coverage(KlClRun *run, const KlClArguments *arguments, GError **error)
{
    const KlClPass *pass = arguments->pass;
    const KlJob *job = run->job;
    int index = find_checkable(run, pass);
    KlKey key = kl_key_mix((guintptr)pass, (guint64)job->input.width << 32 | job->input.height);
    KlKey setting = kl_values_key(key, job->values, job->filter->n_params);
    double share = 0;

    /* Once it has written all, dragging a slider costs no more checks. */
    if (index < 0 || !job->watch || run->window.height < run->inputs.size.height ||
        *verdict_for(run, key))
        return TRUE;
    if (!*verdict_for(run, setting)) {
        double start_ms = kl_device_now_ms(job->device);

        if (!find_unwritten(run, arguments, index, &share, error))
            return FALSE;
        leave_out_since(run, start_ms);
        if (kl_job_cancelled(job))
            return TRUE;
        *verdict_for(run, setting) = 1 + (gsize)(100 * share);
    }

    int percent = (int)*verdict_for(run, setting) - 1;

    *verdict_for(run, key) = percent == 0;
    if (percent > 0)
        kl_job_warn(job,
                    _("The kernel “%s” wrote only part of the picture: %d%% is as it came in. "
                      "“check” shows its grid and its layout"),
                    pass->kernel->name, percent);
    return TRUE;
}

/* ---- Alpha that is left at zero ---- */

static gboolean find_alpha(KlClRun *run, KlRect area, int spacing, gboolean *is_found,
                           GError **error)
{
    KlLaunch launch = flat_launch("find_alpha", kl_ceil_div(area.height, spacing));
    cl_uint counts[2] = { 0 };

    if (!reset_counts(run, error) ||
        !kl_cl_run(run->cl, &launch, error, KL_ARG(run->current.memory), KL_ARG(run->current.shape),
                   KL_ARG(area), KL_ARG(spacing), KL_ARG(run->counts)) ||
        !read_counts(run, counts, error))
        return FALSE;
    *is_found = counts[0] != 0;
    return TRUE;
}

/* Where alpha is looked for. Many kernels leave out a border, whose alpha then stays. */
static KlRect alpha_area(const KlClRun *run)
{
    if (run->script->script.hints->halo)
        return run->job->area;
    return inset(kl_rect_of(kl_cl_script_result_size(run->job)), 6,
                 run->chain->is_classic ? NARROW_BORDER : BORDER);
}

/* A kernel that cannot run so shows nothing. */
static gboolean gives_alpha(const KlClRun *run, const KlBuffer *picture, const KlValue *values)
{
    KlJob job = *run->job;

    job.src = picture;
    job.values = values;
    job.watch = NULL;

    g_auto(KlClRun) trial = { &job, .program = run->program, .is_banded = run->is_banded,
                              .is_trial = TRUE };
    gboolean is_found = FALSE;

    return kl_cl_run_passes(&trial, NULL) &&
           find_alpha(&trial, alpha_area(run), 1, &is_found, NULL) && is_found;
}

/* A length only makes a run slower, and the range of an undeclared number is a guess. */
static gboolean could_fade(const KlParam *param)
{
    if (param->type > KL_PARAM_SWITCH || param->is_optional || param->unit == KL_UNIT_PIXELS ||
        kl_cl_name_has(param->id, "radius size kernel"))
        return FALSE;
    return param->valid.max == param->slider.max || kl_cl_name_has(param->id, "alpha opacity fade");
}

/* A fade at its end, or a key on a picture of the key's colour, gives alpha with other settings or
 * on another picture. That has the same size, as the kernel may depend on it. */
static gboolean try_for_alpha(const KlClRun *run, gboolean *is_found, GError **error)
{
    const KlFilter *filter = run->job->filter;
    KlRect rect = run->job->src->pixels.rect;
    g_autoptr(KlImage) noise = kl_image_new(rect.width, rect.height, KL_FORMAT_OPAQUE8, error);
    KlValue values[KL_MAX_PARAMS];

    if (!noise)
        return FALSE;
    noise->pixels.rect = rect;
    for (gint64 i = 0; i < kl_rect_pixels(rect); i++)
        ((guint32 *)noise->pixels.data)[i] = GUINT32_TO_LE((guint32)kl_key_mix(i, 0) | 0xff000000);

    g_autoptr(KlBuffer) picture = kl_buffer_upload(run->job->device, &noise->pixels, rect, error);

    *is_found = picture && gives_alpha(run, picture, run->job->values);
    for (int i = 0; picture && !*is_found && i < 2 * filter->n_params; i++) {
        const KlParam *param = &filter->params[i / 2];

        memcpy(values, run->job->values, filter->n_params * sizeof(KlValue));
        values[i / 2].numbers[0] = i % 2 ? param->slider.max : param->slider.min;
        *is_found = could_fade(param) && gives_alpha(run, picture, values);
    }
    return picture != NULL;
}

static gboolean may_be_transparent(const KlClChain *chain)
{
    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            if (pass->bindings[i].may_be_transparent)
                return TRUE;
        }
    }
    return FALSE;
}

gboolean kl_cl_check_alpha(KlClRun *run, gboolean *is_ignored, GError **error)
{
    const KlJob *job = run->job;
    gboolean is_whole = !run->script->script.hints->halo;
    KlRect area = alpha_area(run);
    int spacing = MAX(MAX(area.width, area.height) / SAMPLES_PER_SIDE, 1);
    gboolean is_found = FALSE;

    /* Part of a picture that has alpha of its own says nothing about the rest. */
    if (!run->current.storage || run->current.shape.layout.channels != KL_CL_RGBA ||
        (!is_whole && !kl_format_is_opaque(job->format)) || may_be_transparent(run->chain) ||
        *verdict_for(run, (guintptr)run->chain) == 2)
        return TRUE;
    if (!find_alpha(run, area, spacing, &is_found, error) ||
        (!is_found && !find_alpha(run, area, 1, &is_found, error)))
        return FALSE;
    if (is_found)
        return TRUE;

    double start_ms = kl_device_now_ms(job->device);

    if (!*verdict_for(run, (guintptr)run->chain) && !try_for_alpha(run, &is_found, error))
        return FALSE;
    leave_out_since(run, start_ms);
    if (kl_job_cancelled(job))
        return TRUE;
    *verdict_for(run, (guintptr)run->chain) = 1 + is_found;
    *is_ignored = !is_found;
    return TRUE;
}
