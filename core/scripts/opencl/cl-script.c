#include "scripts/opencl/cl-script.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

static gboolean is_used(const KlClScript *self, int param)
{
    for (guint i = 0; i < self->passes->len; i++) {
        const KlClPass *pass = kl_cl_script_pass(self, i);

        for (int j = 0; j < pass->n_scalars; j++) {
            if (pass->scalars[j].param == param)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean touches_alpha(const KlClScript *self)
{
    for (guint i = 0; i < self->passes->len; i++) {
        if (kl_cl_script_pass(self, i)->dst != KL_CL_RGB8)
            return TRUE;
    }
    return FALSE;
}

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    KlClScript *self = (KlClScript *)script;
    const char *text = script->source->text;

    self->strings = g_string_chunk_new(4096);
    self->passes = g_array_new(FALSE, FALSE, sizeof(KlClPass));

    g_autoptr(GArray) comments = kl_cl_tokens_new();
    g_autoptr(GArray) tokens = kl_cl_preprocess(text, self->strings, comments, diagnostics);

    if (!tokens || !kl_cl_script_read_params(self, comments, diagnostics) ||
        !kl_cl_script_read_passes(self, (const void *)tokens->data, diagnostics) ||
        !kl_script_describe(script, NULL, self->params, self->n_params, diagnostics))
        return FALSE;
    for (int i = 0; i < self->n_params; i++) {
        if (!is_used(self, i))
            kl_diagnostics_add(diagnostics, KL_SEVERITY_WARNING, text, self->param_spans[i],
                               _("No kernel has an argument named “%s”"), self->params[i].id);
    }
    return TRUE;
}

static void clear(KlScript *script)
{
    KlClScript *self = (KlClScript *)script;

    g_clear_pointer(&self->strings, g_string_chunk_free);
    g_clear_pointer(&self->passes, g_array_unref);
}

static gboolean check_pass(const KlClScript *self, const KlClPass *pass, KlDevice *device,
                           KlClProgram *program, KlDiagnostics *diagnostics)
{
    const char *name = kl_device_info(device)->name;
    KlKernelInfo info = kl_cl_kernel_info(kl_device_cl(device), program, pass->name);

    if (info.n_args != 2 + pass->n_scalars)
        return kl_cl_script_fail(self, diagnostics, pass->span,
                                 _("The driver does not find “%s” with these arguments. A kernel’s "
                                   "name and arguments must be the same on every device"),
                                 pass->name);
    if (info.required_group[2] > 1 || (pass->flat && info.required_group[1] > 1))
        return kl_cl_script_fail(
            self, diagnostics, pass->span, _("The grid of “%s” is %d-D, so it needs %s"),
            pass->name, pass->flat ? 1 : 2,
            pass->flat ? "reqd_work_group_size(N, 1, 1)" : "reqd_work_group_size(X, Y, 1)");
    if ((double)info.required_group[0] * (double)info.required_group[1] > (double)info.device_group)
        return kl_cl_script_fail(self, diagnostics, pass->span,
                                 _("“%s” asks for groups of %zu × %zu items, but %s allows at most "
                                   "%zu in a group"),
                                 pass->name, info.required_group[0], info.required_group[1], name,
                                 info.device_group);
    if (info.local_bytes > info.device_local_bytes)
        return kl_cl_script_fail(self, diagnostics, pass->span,
                                 _("“%s” needs %zu bytes of local memory, but %s has %zu"),
                                 pass->name, (gsize)info.local_bytes, name,
                                 (gsize)info.device_local_bytes);
    return TRUE;
}

static KlClProgram *build_program(const KlClScript *self, KlDevice *device,
                                  KlDiagnostics *diagnostics, GError **error)
{
    const KlFilterSource *source = self->script.source;
    g_autoptr(GError) failure = NULL;

    if (!kl_device_cl(device)) {
        g_autofree char *name = g_filename_display_name(source->path);
        g_autofree char *backend = kl_backend_name(kl_device_info(device)->backend);

        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("%s is written in OpenCL, so it cannot run on the backend “%s”"), name,
                    backend);
        return NULL;
    }

    KlClProgram *program = kl_cl_build(kl_device_cl(device), source->text, "", &failure);

    if (!program && !g_error_matches(failure, KL_ERROR, KL_ERROR_PROGRAM)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (!program)
        kl_cl_log_to_diagnostics(failure->message, source->text, diagnostics);
    for (guint i = 0; program && i < self->passes->len; i++) {
        if (!check_pass(self, kl_cl_script_pass(self, i), device, program, diagnostics))
            program = NULL;
    }
    if (!program) {
        g_autofree char *message = kl_diagnostics_format(diagnostics, source->path, source->text);

        g_set_error_literal(error, KL_ERROR, KL_ERROR_PROGRAM, message);
    }
    return program;
}

/* The pointers are moved back to where the image would start, so the pass's indexes stay true. */
static void append_band_kernel(GString *text, const KlClPass *pass)
{
    g_string_append_printf(text,
                           "\n__kernel void " KL_CL_BAND_PREFIX
                           "%s(__global char *kl_src, __global char *kl_dst",
                           pass->name);
    for (int i = 0; i < pass->n_scalars; i++)
        g_string_append_printf(text, ", %s kl_%d", pass->scalars[i].type->name, i);
    g_string_append_printf(text,
                           ", long kl_src_missing, long kl_dst_missing)\n"
                           "{ %s((__global void *)(kl_src - kl_src_missing), "
                           "(__global void *)(kl_dst - kl_dst_missing)",
                           pass->name);
    for (int i = 0; i < pass->n_scalars; i++)
        g_string_append_printf(text, ", kl_%d", i);
    g_string_append(text, "); }\n");
}

KlClProgram *kl_cl_script_build_for_bands(const KlClScript *self, KlCl *cl, GError **error)
{
    g_autoptr(GString) text = g_string_new(self->script.source->text);

    g_string_append_c(text, '\n');
    for (guint i = 0; i < self->passes->len; i++)
        append_band_kernel(text, kl_cl_script_pass(self, i));
    return kl_cl_build(cl, text->str, "", error);
}

static gboolean build(const KlScript *script, KlDevice *device, KlDiagnostics *diagnostics,
                      GError **error)
{
    return build_program((const KlClScript *)script, device, diagnostics, error) != NULL;
}

/* The driver gets the user's text and nothing else, so its line numbers are the user's. */
static char *to_opencl(const KlScript *script)
{
    return g_strdup(script->source->text);
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    const KlClScript *self = (const KlClScript *)job->filter;

    kl_script_plan_by_hints(job, plan);
    plan->format = touches_alpha(self) ? plan->format : job->format;
    plan->region = kl_cl_script_input_rect(job);
    plan->reads_all |= self->sees_grid;
    plan->needs_opencl = TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    KlClProgram *program =
        build_program((const KlClScript *)job->filter, job->device, diagnostics, error);

    return program && kl_cl_script_run_passes(job, program, error);
}

const KlScriptClass kl_script_class_opencl = {
    .size_bytes = sizeof(KlClScript),
    .compile = compile,
    .clear = clear,
    .build = build,
    .to_opencl = to_opencl,
    .plan = plan,
    .run = run,
};
