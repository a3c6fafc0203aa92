#include "scripts/script.h"

#include "base/error.h"
#include "base/path.h"
#include "scripts/hints.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

static const KlScriptClass *const classes[] = {
    [KL_LANGUAGE_MFG] = &kl_script_class_mfg,
    [KL_LANGUAGE_OPENCL] = &kl_script_class_opencl,
    [KL_LANGUAGE_ONNX] = &kl_script_class_onnx,
    [KL_LANGUAGE_CUBE] = &kl_script_class_cube,
};

static void clear_script(void *data)
{
    KlScript *self = data;

    g_datalist_clear(&self->belongings);
    self->class->clear(self);
    g_ptr_array_unref(self->arena);
    kl_filter_source_free(self->source);
}

static gboolean check_text(const char *text, KlDiagnostics *diagnostics)
{
    const char *end = NULL;

    if (strlen(text) > KL_MAX_SOURCE_BYTES)
        kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, text, (KlSpan){ 0 },
                           _("The text is longer than the limit of %d KiB"),
                           KL_MAX_SOURCE_BYTES >> 10);
    else if (!g_utf8_validate(text, -1, &end))
        kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, text,
                           (KlSpan){ (int)(end - text), (int)(end - text) },
                           _("The text is not valid UTF-8"));
    else
        return TRUE;
    return FALSE;
}

KlScript *kl_script_new(const KlScriptClass *class, const KlFilterSource *source)
{
    static const char *const no_names[] = { NULL };
    static int last_serial;
    KlScript *self = g_atomic_rc_box_alloc0(class->size_bytes);

    self->class = class;
    self->arena = kl_arena_new();
    self->source = kl_filter_source_copy(source);
    self->tensor_names = no_names;
    self->filter = (KlFilter){
        .id = self->source->path,
        .plan = class->plan,
        .run = class->run,
        .source = self->source,
        .clear = clear_script,
        .serial = g_atomic_int_add(&last_serial, 1) + 1,
    };
    return self;
}

/* Takes @self. */
static const KlFilter *compile(KlScript *self, KlDiagnostics *diagnostics)
{
    if (check_text(self->source->text, diagnostics) && self->class->compile(self, diagnostics))
        return &self->filter;
    kl_filter_unref(&self->filter);
    return NULL;
}

static KlScript *new_script(const KlFilterSource *source)
{
    return kl_script_new(classes[source->language], source);
}

const KlFilter *kl_script_compile(const KlFilterSource *source, KlDiagnostics *diagnostics)
{
    return compile(new_script(source), diagnostics);
}

const KlFilter *kl_script_compile_or_fail(const KlFilterSource *source, GError **error)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    const KlFilter *filter = kl_script_compile(source, diagnostics);

    if (filter)
        return filter;

    g_autofree char *text = g_utf8_make_valid(source->text, -1);
    g_autofree char *message = kl_diagnostics_format(diagnostics, source->path, text);

    g_set_error_literal(error, KL_ERROR, KL_ERROR_PROGRAM, message);
    return NULL;
}

const KlFilter *kl_script_compile_bundled(const char *id, const char *text)
{
    g_autofree char *path = g_strconcat(id, ".mfg", NULL);
    g_autoptr(KlFilterSource) source = kl_filter_source_new(path, text);
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    KlScript *self = new_script(source);

    self->source->packaged = self->is_bundled = TRUE;
    self->filter.id = kl_arena_take(self->arena, g_strdup(id));
    return compile(self, diagnostics);
}

/* The source has all the files that it needs by now, so it compiles as it did. */
const KlFilter *kl_script_show_tensor(const KlFilter *filter, const char *name)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    KlScript *self = new_script(filter->source);

    self->shown_tensor = kl_arena_take(self->arena, g_strdup(name));
    return compile(self, diagnostics);
}

const char *kl_script_shown_tensor(const KlFilter *filter)
{
    return ((const KlScript *)filter)->shown_tensor;
}

gboolean kl_filter_is_users(const KlFilter *filter)
{
    return filter->source && !((const KlScript *)filter)->is_bundled;
}

GData **kl_script_belongings(const KlFilter *filter)
{
    return &((KlScript *)filter)->belongings;
}

gboolean kl_script_build(const KlFilter *filter, KlDevice *device, KlDiagnostics *diagnostics,
                         GError **error)
{
    const KlScript *self = (const KlScript *)filter;

    return self->class->build(self, device, diagnostics, error);
}

char *kl_script_to_opencl(const KlFilter *filter)
{
    const KlScript *self = (const KlScript *)filter;

    return self->class->to_opencl(self);
}

char *kl_script_explain(const KlFilter *filter)
{
    const KlScript *self = (const KlScript *)filter;

    return self->class->explain ? self->class->explain(self) : NULL;
}

const char *const *kl_script_tensor_names(const KlFilter *filter)
{
    return ((const KlScript *)filter)->tensor_names;
}

double kl_script_value(const KlJob *job, int param, int component)
{
    const KlParam *definition = &job->filter->params[param];
    double value = job->values[param].numbers[component];

    if (definition->unit != KL_UNIT_PIXELS)
        return value;
    if (definition->type == KL_PARAM_INTEGER)
        value = round(value);
    return CLAMP(value, definition->valid.min, definition->valid.max);
}

void kl_script_plan_by_hints(const KlJob *job, KlFilterPlan *plan)
{
    const KlHints *hints = ((const KlScript *)job->filter)->hints;

    plan->format = hints->keeps_alpha ? job->format : kl_format_with_alpha(job->format);
    plan->reads_all = !hints->halo;
    plan->averages = hints->averages;
    plan->pacing = KL_PACING_UNSURE;
    plan->coarsest_draft = hints->has_drafts ? KL_SCRIPT_DRAFT : 0;
}

static const char *title_from_path(KlScript *self)
{
    g_autofree char *stem = kl_path_stem(self->source->path);

    return kl_arena_take(self->arena, g_filename_display_name(stem));
}

gboolean kl_script_describe(KlScript *self, const char *title, KlParam *params, int n_params,
                            KlDiagnostics *diagnostics)
{
    KlFilter *filter = &self->filter;
    KlHints *hints = kl_hints_read(self->source, params, n_params, self->arena, diagnostics);

    if (!hints)
        return FALSE;
    /* A tensor is shown whole, at its real size, and with whatever alpha it has. */
    if (self->shown_tensor && self->source->language == KL_LANGUAGE_OPENCL) {
        hints->halo = NULL;
        hints->has_drafts = hints->keeps_alpha = FALSE;
    }
    self->hints = hints;
    /* No text stays empty: gettext would turn it into the header of its catalogue. */
    filter->title = title && *title ? title : title_from_path(self);
    filter->summary = hints->summary;
    if (!filter->summary)
        filter->summary = self->source->language == KL_LANGUAGE_MFG
                              ? N_("A filter written in MFG")
                              : N_("A filter written in OpenCL");
    for (int i = 0; i < n_params; i++) {
        if (!params[i].label || !*params[i].label)
            params[i].label = params[i].id;
        /* MFG gives a DIRECTION no label, and a name in lower case would stand out among ours. */
        if (self->is_bundled && params[i].type == KL_PARAM_ANGLE)
            params[i].label = N_("Angle");
    }
    filter->category = self->is_bundled ? hints->category : KL_CATEGORY_USER;
    filter->start = hints->start;
    filter->sample = hints->sample;
    filter->words = hints->words;
    filter->params = params;
    filter->n_params = n_params;
    return TRUE;
}
