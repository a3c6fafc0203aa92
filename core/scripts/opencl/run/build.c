/* Has the driver compile a script, and checks that it sees the kernels as we do. */
#include "base/error.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define fail(script, diagnostics, pass, ...)                                                       \
    kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, (script)->script.source->text,              \
                       (pass)->kernel->span, __VA_ARGS__)

static void check_pass(const KlJob *job, const KlClPass *pass, KlClProgram *program,
                       KlDiagnostics *diagnostics)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const char *device = kl_device_info(job->device)->name, *name = pass->kernel->name;
    KlCl *cl = kl_device_cl(job->device);
    KlKernelInfo info = kl_cl_kernel_info(cl, program, name);
    size_t width = info.required_group[0] ? info.required_group[0] : (size_t)pass->group.width;
    size_t height = info.required_group[0] ? info.required_group[1] : (size_t)pass->group.height;
    int count = 0;

    for (int i = 0; i < pass->kernel->n_arguments; i++)
        count += !pass->kernel->arguments[i].is_macro;
    if (info.n_args != count)
        fail(script, diagnostics, pass,
             _("The driver does not find “%s” with these arguments. A kernel’s name and arguments "
               "must be the same on every device"),
             name);
    else if (info.required_group[2] > 1)
        fail(script, diagnostics, pass, _("The grid of “%s” is %d-D, so it needs %s"), name, 2,
             "reqd_work_group_size(X, Y, 1)");
    else if ((double)width * (double)height > (double)info.device_group)
        fail(script, diagnostics, pass,
             _("“%s” asks for groups of %zu × %zu items, but %s allows at most %zu in a group"),
             name, width, height, device, info.device_group);
    else if (info.local_bytes > info.device_local_bytes)
        fail(script, diagnostics, pass, _("“%s” needs %zu bytes of local memory, but %s has %zu"),
             name, (gsize)info.local_bytes, device, (gsize)info.device_local_bytes);
}

static void define_macros(const KlClChain *chain, const KlFormulaInputs *inputs, GString *options)
{
    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            const KlClArgument *argument = &pass->kernel->arguments[i];
            g_autofree char *option =
                argument->is_macro ? g_strdup_printf(" -D%s=", argument->name) : NULL;

            if (option && !strstr(options->str, option))
                g_string_append_printf(options, "%s%.0f", option,
                                       kl_formula_value(pass->bindings[i].formulas[0], inputs));
        }
    }
}

/* The driver gets the user's text and nothing else, so its line numbers are the user's. */
static KlClProgram *compile(const KlJob *job, const char *text, GError **error)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlClChain *chain = kl_cl_script_chain(script, job->values);
    KlFormulaInputs inputs = kl_cl_script_inputs(job, kl_cl_chain_padded_size(chain, job->input));
    g_autoptr(GString) options = g_string_new(NULL);

    /* The kernels that do not run must compile too. */
    define_macros(chain, &inputs, options);
    define_macros(script->chains, &inputs, options);
    return kl_cl_build(kl_device_cl(job->device), text, options->str, error);
}

KlClProgram *kl_cl_script_build(const KlJob *job, KlDiagnostics *diagnostics, GError **error)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlClChain *chain = kl_cl_script_chain(script, job->values);
    const KlFilterSource *source = script->script.source;
    g_autoptr(GError) failure = NULL;

    if (!kl_device_cl(job->device)) {
        g_autofree char *name = g_filename_display_name(source->path);
        g_autofree char *backend = kl_backend_name(kl_device_info(job->device)->backend);

        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("%s is written in OpenCL, so it cannot run on the backend “%s”"), name,
                    backend);
        return NULL;
    }

    KlClProgram *program = compile(job, source->text, &failure);

    if (!program && !g_error_matches(failure, KL_ERROR, KL_ERROR_PROGRAM)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (!program)
        kl_cl_log_to_diagnostics(failure->message, source->text, diagnostics);
    else if (kl_diagnostics_first_error(chain->remarks))
        kl_diagnostics_append(diagnostics, chain->remarks);
    for (int i = 0; program && i < chain->n_passes; i++)
        check_pass(job, &chain->passes[i], program, diagnostics);
    if (!kl_diagnostics_first_error(diagnostics))
        return program;

    g_autofree char *message = kl_diagnostics_format(diagnostics, source->path, source->text);

    g_set_error_literal(error, KL_ERROR, KL_ERROR_PROGRAM, message);
    return NULL;
}

/* The pointers are moved back to where the image would start, so the pass's indexes stay true. */
static void append_band_kernel(GString *text, const KlClPass *pass)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autoptr(GString) call = g_string_new(NULL);

    g_string_append_printf(text, "\n__kernel void " KL_CL_BAND_PREFIX "%s(", pass->kernel->name);
    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        KlClType type = pass->kernel->arguments[i].type;
        const char *space = type.space == KL_CL_CONSTANT ? "__constant" : "__global";
        const char *comma = i > 0 ? ", " : "";

        if (type.pointers)
            g_string_append_printf(text, "%s%s char *kl_%d", comma, space, i);
        else
            g_string_append_printf(text, "%s%s%.0d kl_%d", comma, kl_cl_scalar_name(type.scalar),
                                   type.lanes > 1 ? type.lanes : 0, i);
        if (pass->bindings[i].role <= KL_CL_IN_PLACE) {
            g_string_append_printf(missing, ", long kl_missing_%d", i);
            g_string_append_printf(call, "%s(%s void *)(kl_%d - kl_missing_%d)", comma, space, i,
                                   i);
        } else if (type.pointers) {
            g_string_append_printf(call, "%s(%s void *)kl_%d", comma, space, i);
        } else {
            g_string_append_printf(call, "%skl_%d", comma, i);
        }
    }
    g_string_append_printf(text, "%s)\n{ %s(%s); }\n", missing->str, pass->kernel->name, call->str);
}

KlClProgram *kl_cl_script_build_for_bands(const KlJob *job, GError **error)
{
    const KlClScript *script = (const KlClScript *)job->filter;
    const KlClChain *chain = kl_cl_script_chain(script, job->values);
    g_autoptr(GString) text = g_string_new(script->script.source->text);

    g_string_append_c(text, '\n');
    for (int i = 0; i < chain->n_passes; i++)
        append_band_kernel(text, &chain->passes[i]);
    return compile(job, text->str, error);
}
