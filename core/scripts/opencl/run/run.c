/* Takes a picture through the passes of a chain. */
#include "scripts/opencl/run/run.h"

#include "base/error.h"
#include "builtins/picture-file.h"
#include "scripts/hints.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Of a grid or a buffer. It leaves room to round up. */
#define MAX_LENGTH (G_MAXINT - (1 << 20))

KlFormulaInputs kl_cl_script_inputs(const KlJob *job, KlSize size)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    KlFormulaInputs inputs = kl_cl_script_numbers(script, job->values, size);

    for (int i = 0; i < script->n_params; i++) {
        const KlData *data = job->values[i].data ? job->values[i].data : script->lists[i];

        if (script->params[i].type <= KL_PARAM_NUMBER) {
            inputs.params[i][0] = kl_script_value(job, i, 0);
        } else if (script->params[i].type == KL_PARAM_FILE && data) {
            KlSize own = kl_picture_measure(data);

            inputs.params[i][0] = own.width;
            inputs.params[i][1] = own.height;
        }
    }
    return inputs;
}

int kl_cl_length(const KlFormula *formula, const KlFormulaInputs *inputs)
{
    return (int)fmin(fmax(kl_formula_value(formula, inputs) + 1e-6, 1), MAX_LENGTH);
}

KlSize kl_cl_binding_size(const KlClBinding *self, const KlFormulaInputs *inputs)
{
    KlSize size = { kl_cl_length(self->formulas[0], inputs),
                    kl_cl_length(self->formulas[1], inputs) };

    if (self->role > KL_CL_PICTURE)
        return (KlSize){ size.width, MIN(size.height, MAX_LENGTH / size.width) };
    return (KlSize){ MIN(size.width, KL_IMAGE_MAX_SIDE), MIN(size.height, KL_IMAGE_MAX_SIDE) };
}

KlSize kl_cl_script_result_size(const KlJob *job)
{
    const KlClChain *chain = kl_cl_script_chain((const KlClScript *)job->filter, job->values);
    KlFormulaInputs inputs = kl_cl_script_inputs(job, job->input);

    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        KlSize size = inputs.size;

        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            if (pass->bindings[i].role == KL_CL_DESTINATION && pass->bindings[i].formulas[0])
                size = kl_cl_binding_size(&pass->bindings[i], &inputs);
        }
        inputs.size = size;
    }
    return inputs.size;
}

/* Whole rows, and one more, because a kernel that steps off one end of a row lands on the next. */
KlRect kl_cl_script_input_rect(const KlJob *job)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlHalo *halo = script->script.hints->halo;

    if (!halo || !kl_cl_script_chain(script, job->values)->is_simple)
        return kl_rect_of(job->input);

    int rows = kl_halo_for_job(halo, job);

    rows += rows > 0;
    return (KlRect){ 0, job->area.y - rows, job->input.width, job->area.height + 2 * rows };
}

static gboolean offer_result(const KlClRun *run, const char *name, GError **error)
{
    KlClLayout layout = run->current.shape.layout;
    KlClType type = { layout.scalar, layout.channels == KL_CL_GRAY   ? 1
                                     : layout.channels == KL_CL_RGBA ? 4
                                                                     : 3 };

    return kl_cl_offer(
        run, name, type,
        (KlOfferedBuffer){ .memory = run->current.memory,
                           .size = kl_rect_size(run->frame),
                           .step = layout.channels == KL_CL_PLANAR ? 1 : layout.lanes,
                           .is_planar = layout.channels == KL_CL_PLANAR,
                           .blue_first = layout.red_at == 2 },
        error);
}

static gboolean run_pass(KlClRun *run, const KlClPass *pass, GError **error)
{
    g_auto(KlClArguments) arguments = { 0 };
    const char *name = pass->kernel->name;

    if (pass->only_width && pass->only_width != run->inputs.size.width)
        return kl_fail(
            error, KL_ERROR_USAGE,
            _("%s: “%s” is written for pictures that are %d pixels wide, and this one is %d. "
              "Give it the width as an argument, or put resize:width=%d before it"),
            run->job->filter->title, name, pass->only_width, run->inputs.size.width,
            pass->only_width);
    if (pass->counts_extra_items && kl_cl_grid_is_rounded(run, pass))
        kl_job_warn(run->job,
                    _("“%s” does not check its bounds, so it also counts the items that fill up "
                      "its last groups"),
                    name);
    if (!kl_cl_arguments_init(&arguments, run, pass, KL_CL_AS_IT_IS, error) ||
        !kl_cl_launch(run, &arguments, FALSE, error) ||
        !kl_cl_arguments_collect(&arguments, run, error))
        return FALSE;
    if (!run->is_trial && !kl_job_cancelled(run->job) &&
        (!kl_cl_check_bounds(run, &arguments, error) ||
         !kl_cl_check_coverage(run, &arguments, error)))
        return FALSE;
    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        if (kl_cl_binding_is_result(&pass->bindings[i]) &&
            !kl_cl_run_accept(run, &arguments.held[i].plane, error))
            return FALSE;
    }
    return !kl_cl_pass_has_result(pass) || offer_result(run, name, error);
}

gboolean kl_cl_run_passes(KlClRun *self, GError **error)
{
    const KlJob *job = self->job;

    self->script = (const KlClScript *)job->filter;
    self->chain = kl_cl_script_chain(self->script, job->values);
    self->cl = kl_device_cl(job->device);
    self->inputs = kl_cl_script_inputs(job, kl_cl_chain_padded_size(self->chain, job->input));
    self->frame = self->window = kl_rect_of(self->inputs.size);
    if (self->chain->is_simple)
        self->window = kl_rect_intersect(kl_cl_script_input_rect(job), job->src->pixels.rect);
    if (self->is_banded)
        self->frame = self->window;
    self->current = kl_cl_plane_borrow(job->src);
    if (!kl_cl_scratches_init(self, error))
        return FALSE;
    for (int i = 0; i < self->chain->n_passes && !kl_job_cancelled(job); i++) {
        if (!run_pass(self, &self->chain->passes[i], error))
            return FALSE;
    }
    return kl_cl_scratches_offer(self, error);
}

void kl_cl_run_clear(KlClRun *self)
{
    kl_cl_plane_clear(&self->current);
    kl_cl_plane_clear(&self->under);
    kl_cl_scratches_clear(self);
    g_clear_pointer(&self->counts, clReleaseMemObject);
}

/* Whether an offer has filled the job's area. A kernel by itself may lack the tensor. */
static gboolean shows_tensor(const KlClRun *run)
{
    const char *name = kl_script_shown_tensor(run->job->filter);
    gboolean is_shown = name && g_ptr_array_find_with_equal_func(run->chain->scratch_names, name,
                                                                 g_str_equal, NULL);

    for (int i = 0; name && i < run->chain->n_passes; i++)
        is_shown |= kl_cl_pass_has_result(&run->chain->passes[i]) &&
                    g_str_equal(run->chain->passes[i].kernel->name, name);
    return is_shown;
}

static gboolean run_area(const KlJob *job, KlClProgram *program, gboolean is_banded, GError **error)
{
    g_auto(KlClRun) run = { job, .program = program, .is_banded = is_banded };
    KlClPlane result = kl_cl_plane_borrow(job->dst);
    gboolean is_opaque = kl_format_is_opaque(job->dst->pixels.format);

    if (!kl_cl_run_passes(&run, error))
        return FALSE;
    if (shows_tensor(&run) || kl_job_cancelled(job))
        return TRUE;
    return (is_opaque || kl_cl_check_alpha(&run, &is_opaque, error)) &&
           kl_cl_plane_convert(&run, &run.current, &result, job->area,
                               is_opaque ? KL_CL_OPAQUE : KL_CL_AS_IT_IS, error);
}

static int widest_pixel_bytes(const KlClChain *chain)
{
    int widest = 1;

    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            if (pass->bindings[i].role <= KL_CL_PICTURE)
                widest = MAX(widest, kl_cl_layout_bytes(pass->bindings[i].layout));
        }
    }
    return widest;
}

/* Kernels see the whole image's size and coordinates even if only some rows are wanted, so that a
 * halo changes no result. If the device has no room for it, the buffers hold a band at a time. That
 * will not do for a kernel that sees the grid, or where an int cannot index the image's channels.
 */
gboolean kl_cl_script_run(const KlJob *job, GError **error)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlClChain *chain = kl_cl_script_chain(script, job->values);
    const KlDeviceInfo *device = kl_device_info(job->device);
    gsize room_bytes = MIN(2 * device->limits.max_buffer_bytes, device->limits.budget_bytes);
    gint64 room_rows = (gint64)(room_bytes / widest_pixel_bytes(chain) / job->input.width);
    gint64 band_rows = room_rows - (kl_cl_script_input_rect(job).height - job->area.height);
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    KlClProgram *program = kl_cl_script_build(job, diagnostics, error);

    for (guint i = 0; program && i < chain->remarks->len; i++)
        kl_job_warn(job, "%s", g_array_index(chain->remarks, KlDiagnostic, i).message);
    if (!program || room_rows >= job->input.height)
        return program && run_area(job, program, FALSE, error);
    if (band_rows < 1 || script->sees_grid || !chain->is_simple || !script->script.hints->halo ||
        kl_rect_pixels(kl_rect_of(job->input)) > G_MAXINT / 4)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("“%s” needs more of this image at once than %s has room for"),
                       job->filter->title, device->name);

    int bands = kl_ceil_div(job->area.height, (int)band_rows);
    KlJob band = *job;

    program = kl_cl_script_build_for_bands(job, error);
    for (int i = 0; program && i < bands; i++) {
        band.area = kl_rect_band(job->area, i, bands);
        if (!run_area(&band, program, TRUE, error))
            return FALSE;
    }
    return program != NULL;
}
