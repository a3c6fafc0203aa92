#include "scripts/opencl/cl-script.h"

KlFormulaInputs kl_cl_script_numbers(const KlClScript *self, const KlValue *values, KlSize size)
{
    KlFormulaInputs inputs = { size };

    for (int i = 0; i < self->n_params; i++) {
        KlParamType type = self->params[i].type;
        const KlData *data = values[i].data ? values[i].data : self->lists[i];
        int count = 0;
        const double *list = kl_number_list_from_data(type == KL_PARAM_LIST ? data : NULL, &count);

        for (int lane = 0; lane < KL_MAX_PARAM_VALUES; lane++)
            inputs.params[i][lane] = count ? list[MIN(lane, count - 1)] : values[i].numbers[lane];
        if (type == KL_PARAM_FILE) {
            inputs.params[i][0] = size.width;
            inputs.params[i][1] = size.height;
        }
    }
    return inputs;
}

/* The scratch buffers, and the result of each pass but the last. */
static const char *const *name_tensors(const KlClScript *self)
{
    const KlClChain *chain = self->chains;
    GPtrArray *names = g_ptr_array_copy(chain->scratch_names, NULL, NULL);

    for (int i = 0; i < chain->n_passes - 1; i++) {
        const char *name = chain->passes[i].kernel->name;

        if (kl_cl_pass_has_result(&chain->passes[i]) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    g_ptr_array_add(names, NULL);
    return kl_arena_take(self->script.arena, g_ptr_array_free(names, FALSE));
}

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    KlClScript *self = (KlClScript *)script;

    self->strings = g_string_chunk_new(4096);
    self->algebra = kl_algebra_new();
    self->kernel_param = -1;

    g_autoptr(GArray) comments = kl_cl_tokens_new();
    g_autoptr(GArray) tokens =
        kl_cl_preprocess(script->source->text, self->strings, comments, diagnostics);

    if (!tokens || !kl_cl_script_bind(self, (const void *)tokens->data, comments, diagnostics))
        return FALSE;
    script->tensor_names = name_tensors(self);
    return kl_script_describe(script, NULL, self->params, self->n_params, diagnostics);
}

static void clear(KlScript *script)
{
    KlClScript *self = (KlClScript *)script;

    for (int i = 0; i < self->n_chains; i++) {
        g_ptr_array_unref(self->chains[i].scratch_names);
        g_array_unref(self->chains[i].remarks);
    }
    for (int i = 0; i < self->n_params; i++)
        kl_data_unref(self->lists[i]);
    g_clear_pointer(&self->strings, g_string_chunk_free);
    g_clear_pointer(&self->algebra, kl_algebra_free);
}

/* With the defaults, for a picture of some size. */
static gboolean build(const KlScript *script, KlDevice *device, KlDiagnostics *diagnostics,
                      GError **error)
{
    KlValue values[KL_MAX_PARAMS];
    KlJob job = { &script->filter, device, values, { 640, 480 } };

    for (int i = 0; i < script->filter.n_params; i++)
        values[i] = kl_param_initial(&script->filter.params[i]);
    return kl_cl_script_build(&job, diagnostics, error) != NULL;
}

static char *to_opencl(const KlScript *script)
{
    return g_strdup(script->source->text);
}

/* A bit for the channels of each result; and those of the @last. */
static guint written_channels(const KlClChain *chain, int *last)
{
    guint all = 0;

    for (const KlClPass *pass = chain->passes; pass < chain->passes + chain->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            if (kl_cl_binding_is_result(&pass->bindings[i])) {
                *last = pass->bindings[i].layout.channels;
                all |= 1U << *last;
            }
        }
    }
    return all;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    const KlClScript *self = (const KlClScript *)job->filter;
    const KlClChain *chain = kl_cl_script_chain(self, job->values);
    int last = KL_CL_RGBA;
    guint channels = written_channels(chain, &last);

    kl_script_plan_by_hints(job, plan);
    plan->region = kl_cl_script_input_rect(job);
    plan->reads_all |= self->sees_grid || !chain->is_simple;
    plan->needs_opencl = TRUE;
    for (int i = 0; i < self->n_params && job->device; i++)
        plan->layers |= (guint32)(self->params[i].type == KL_PARAM_FILE && job->values[i].data)
                        << i;
    if (self->script.shown_tensor)
        return;
    if (!(channels & (1U << KL_CL_RGBA | 1U << KL_CL_ALPHA)))
        plan->format = job->format;
    plan->size = kl_cl_script_result_size(job);
    if (!kl_size_equal(plan->size, job->input)) {
        plan->effect = KL_EFFECT_RESAMPLES;
        plan->coarsest_draft = 0;
    } else if (last == KL_CL_GRAY) {
        plan->effect = KL_EFFECT_GRAYS;
    }
}

const KlScriptClass kl_script_class_opencl = {
    .size_bytes = sizeof(KlClScript),
    .compile = compile,
    .clear = clear,
    .build = build,
    .to_opencl = to_opencl,
    .plan = plan,
    .run = kl_cl_script_run,
};
