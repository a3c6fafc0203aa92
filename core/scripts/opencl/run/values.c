/* The buffers that hold a mask's weights, or a table. */
#include "base/error.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>

enum {
    /* Zeros follow the values, for an index that goes a little too far. */
    SPARE_BYTES = 1024,
    MAX_VALUES = 1 << 20,
    LONGEST_SETTING = 99,
};

/* Such as "size=5", if that would make the kernel read @wanted elements; else NULL. */
static char *suggest_setting(const KlClRun *run, const KlFormula *length, int wanted)
{
    for (int i = 0; i < run->script->n_params; i++) {
        KlFormulaInputs inputs = run->inputs;

        for (int value = LONGEST_SETTING;
             value >= 0 && kl_formula_mentions(length, KL_SYMBOL_PARAM, i); value--) {
            inputs.params[i][0] = value;
            if (kl_cl_length(length, &inputs) == wanted)
                return g_strdup_printf("%s=%d", run->script->params[i].id, value);
        }
    }
    return NULL;
}

static gboolean check_count(const KlClRun *run, const KlClArgument *argument,
                            const KlFormula *length, int given, GError **error)
{
    const char *title = run->job->filter->title;
    int lanes = argument->type.lanes;
    int needed = kl_cl_length(length, &run->inputs);
    g_autofree char *setting =
        given && given != needed * lanes ? suggest_setting(run, length, given / lanes) : NULL;

    if (!given && (!length || needed > MAX_VALUES))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("%s: It is not clear how many values “%s” needs. Set them, or add: // "
                         "bind %s: values 9"),
                       title, argument->name, argument->name);
    if (setting)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("%s: “%s” has %d values, but the kernel reads %d. Set %s"), title,
                       argument->name, given, needed * lanes, setting);
    if (given && given / lanes < needed)
        return kl_fail(error, KL_ERROR_USAGE, _("%s: “%s” has %d values, but the kernel reads %d"),
                       title, argument->name, given, (int)MIN((gint64)needed * lanes, G_MAXINT));
    return TRUE;
}

static double fill_value(const KlClBinding *binding, KlClType type, int element, int elements)
{
    if (binding->fill != KL_CL_FILL_RAMP)
        return binding->fill == KL_CL_FILL_BOX ? 1.0 / elements : 1;
    return kl_cl_scalar_is_float(type.scalar) ? element / MAX(elements - 1.0, 1) : element;
}

gboolean kl_cl_values_upload(const KlClRun *run, const KlClPass *pass, int index, KlClPlane *plane,
                             GError **error)
{
    const KlClArgument *argument = &pass->kernel->arguments[index];
    const KlClBinding *binding = &pass->bindings[index];
    const KlData *list = run->job->values[binding->param].data;
    KlClType type = argument->type;
    int given = 0;
    const double *numbers =
        kl_number_list_from_data(list ? list : run->script->lists[binding->param], &given);

    if (!check_count(run, argument, binding->formulas[0], given, error))
        return FALSE;
    if (!given && binding->fill == KL_CL_FILL_RAMP)
        kl_job_warn(run->job, _("“%s” has no values yet, so it counts up from zero"),
                    argument->name);

    int elements =
        given ? kl_ceil_div(given, type.lanes) : kl_cl_length(binding->formulas[0], &run->inputs);
    gsize size_bytes = (gsize)elements * kl_cl_type_bytes(type) + SPARE_BYTES;
    g_autofree guint8 *bytes = g_malloc0(size_bytes);

    for (int i = 0; i < (given ? given : elements * type.lanes); i++) {
        gsize place = (gsize)(i / type.lanes) * kl_cl_type_stored_lanes(type) + i % type.lanes;

        kl_cl_scalar_store(type.scalar,
                           given ? numbers[i] : fill_value(binding, type, i / type.lanes, elements),
                           bytes + place * kl_cl_scalar_bytes(type.scalar));
    }

    /* It has no margins, since a device may allow a constant buffer only 64 KB. */
    plane->size_bytes = size_bytes - SPARE_BYTES;
    plane->storage =
        kl_buffer_new_fenced(run->job->device, (int)(size_bytes / KL_PAGE_BYTES) + 1, error);
    if (plane->storage)
        plane->memory = kl_cl_part(run->cl, plane->storage->memory, 0, size_bytes, error);
    return plane->memory && kl_cl_write_bytes(run->cl, plane->memory, 0, size_bytes, bytes, error);
}
