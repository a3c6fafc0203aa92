/* The bundled model, as a filter with no parameters. It is loaded when it is first to run. */
#include "model-resources.h"
#include "scripts/onnx/model-file.h"
#include "scripts/onnx/model-filter.h"

#include <glib/gi18n-lib.h>

enum {
    ZOOM = 2
};

typedef struct {
    const KlFilter *filter;
    KlValue values[KL_MAX_PARAMS];
} Upscaler;

static void *load(void *unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_resource_lookup_data(kl_models_get_resource(),
                                                     "/org/kernlens/models/upscale.onnx", 0, NULL);
    g_autoptr(KlFilterSource) source = kl_model_filter_source_new("upscale.onnx", bytes, &error);
    Upscaler *self = g_new0(Upscaler, 1);

    if (!source)
        g_error("%s", error->message);
    self->filter = kl_script_compile_or_fail(source, NULL);
    for (int i = 0; i < self->filter->n_params; i++)
        self->values[i] = kl_param_initial(&self->filter->params[i]);
    return self;
}

/* The same job for the model's own filter, at its defaults. */
static KlJob job_for_model(const KlJob *job)
{
    static GOnce once = G_ONCE_INIT;
    const Upscaler *upscaler = g_once(&once, load, NULL);
    KlJob inner = *job;

    inner.filter = upscaler->filter;
    inner.values = upscaler->values;
    return inner;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_model_plan_usually(plan);
    if (job->device) {
        KlJob inner = job_for_model(job);

        *plan = kl_job_plan(&inner);
    }
    plan->size = (KlSize){ job->input.width * ZOOM, job->input.height * ZOOM };
    plan->format = job->format;
}

static gboolean run(const KlJob *job, GError **error)
{
    KlJob inner = job_for_model(job);

    return kl_model_run(&inner, job->filter, error);
}

const KlFilter kl_filter_upscale = {
    .id = "upscale",
    .title = N_("Upscale 2×"),
    .summary = N_("Doubles the size with a neural network that keeps edges sharp"),
    .words = N_("enlarge;super resolution;AI"),
    .category = KL_CATEGORY_GEOMETRY,
    .plan = plan,
    .run = run,
};
