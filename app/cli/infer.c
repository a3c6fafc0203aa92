#include "base/error.h"
#include "base/file.h"
#include "cli/cli.h"
#include "cli/consent.h"
#include "cli/guard.h"
#include "cli/ledger.h"
#include "cli/outputs.h"
#include "nn/planner.h"
#include "nn/tensor-file.h"

#include <glib/gi18n.h>

static gboolean check_usage(char **arguments, char **outputs, gboolean in_place, GError **error)
{
    if (!arguments[0])
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Name a model, and a tensor for each of its inputs"));
    if (!outputs)
        return kl_fail(error, KL_ERROR_USAGE, _("Name an output file with -o"));
    for (char **output = outputs; *output; output++) {
        if (!kl_tensor_check_extension(*output, error))
            return FALSE;
    }
    return kl_outputs_check(arguments, outputs, in_place, error);
}

/* The outputs that are not @skipped; or -1 if one of those cannot be written. */
static int count_writable(char **outputs, const gboolean *skipped, GError **error)
{
    int count = 0;

    for (int i = 0; outputs[i]; i++) {
        if (!skipped[i] && !kl_new_file_check(outputs[i], FALSE, error)) {
            kl_file_prefix_error(error, outputs[i]);
            return -1;
        }
        count += !skipped[i];
    }
    return count;
}

/* A line for each, such as "image: float32 [?, 1, 28, 28]". */
static char *describe_inputs(const KlModel *model)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *port = kl_model_input(model, i);
        g_autofree char *shape = kl_shape_to_string(port->shape);

        g_string_append_printf(text, "\n  %s: %s %s", port->name,
                               kl_data_type_name(port->data_type), port->has_shape ? shape : "");
    }
    return g_string_free(text, FALSE);
}

static gboolean check_counts(const KlModel *model, int n_inputs, int n_outputs, GError **error)
{
    int takes = kl_model_n_inputs(model);
    int gives = kl_model_n_outputs(model);
    g_autofree char *inputs = describe_inputs(model);

    if (n_inputs != takes)
        return kl_fail(error, KL_ERROR_USAGE,
                       /* Translators: %s is a list, with a line for each input. */
                       ngettext("The model takes %d tensor, not %d%s",
                                "The model takes %d tensors, not %d%s", takes),
                       takes, n_inputs, inputs);
    if (n_outputs > gives)
        return kl_fail(
            error, KL_ERROR_USAGE,
            ngettext("The model has %d output, not %d", "The model has %d outputs, not %d", gives),
            gives, n_outputs);
    return TRUE;
}

static gboolean infer(KlModel *model, KlBackend backend, char **input_paths, char **output_paths,
                      const gboolean *skipped, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    for (char **path = input_paths; *path; path++) {
        KlTensor *input = kl_tensor_load(*path, error);

        if (!input)
            return FALSE;
        g_ptr_array_add(inputs, input);
    }

    g_autoptr(KlDevice) device = kl_device_new(backend, NULL, error);
    g_autoptr(KlPlanner) planner = device ? kl_planner_new(model, device) : NULL;
    g_autoptr(GPtrArray) outputs =
        planner ? kl_planner_run(planner, (KlTensor **)inputs->pdata, error) : NULL;

    for (int i = 0; outputs && output_paths[i]; i++) {
        if (!skipped[i] && !kl_tensor_save(outputs->pdata[i], kl_model_output(model, i)->name,
                                           output_paths[i], error))
            return FALSE;
    }
    return outputs != NULL;
}

static int run(char ***argv)
{
    g_auto(GStrv) outputs = NULL;
    g_autofree char *backend_name = NULL;
    KlConsent consent = { 0 };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &outputs,
          N_("A .npy or .pb file for the model’s next output; may be repeated"), N_("TENSOR") },
        KL_OPTION_BACKEND(&backend_name),
        KL_OPTIONS_CONSENT(&consent),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    KlBackend backend = { KL_BACKEND_AUTO };

    if (!kl_cli_parse(&kl_command_infer, entries, argv, &error) ||
        (backend_name && !kl_backend_parse(backend_name, &backend, &error)) ||
        !check_usage(*argv + 1, outputs, consent.in_place, &error))
        return kl_cli_fail(error);

    g_autofree gboolean *skipped = kl_consent_settle(&consent, *argv + 1, outputs, &error);
    int wanted = skipped ? count_writable(outputs, skipped, &error) : -1;

    if (wanted <= 0)
        return error ? kl_cli_fail(error) : KL_EXIT_OK;
    /* One run rarely repays the start of a GPU's driver. */
    if (backend.kind == KL_BACKEND_AUTO)
        backend.kind = KL_BACKEND_CPU;
    if (!kl_guard_fork_for(backend, &error))
        return kl_cli_fail(error);
    kl_ledger_tell_on_signal(kl_ledger_new(outputs));

    char **inputs = *argv + 2;
    g_autoptr(KlModel) model = kl_model_load((*argv)[1], &error);

    if (!model ||
        !check_counts(model, (int)g_strv_length(inputs), (int)g_strv_length(outputs), &error) ||
        !infer(model, backend, inputs, outputs, skipped, &error))
        return kl_cli_fail(error);
    return KL_EXIT_OK;
}

const KlCommand kl_command_infer = {
    .name = "infer",
    .arguments = N_("MODEL TENSOR... -o TENSOR"),
    .summary = N_("Run an ONNX model on tensors in .npy or .pb files"),
    .examples =
        "  kernlens-cli infer model.onnx input.npy -o output.npy\n"
        "  kernlens-cli infer model.onnx a.pb b.pb -o first.pb -o second.pb --backend opencl\n",
    .run = run,
};
