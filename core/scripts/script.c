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
};

const KlFilter *kl_filter_ref(const KlFilter *self)
{
    return self->source ? g_atomic_rc_box_acquire((void *)self) : self;
}

static void clear_script(void *data)
{
    KlScript *self = data;

    self->class->clear(self);
    g_ptr_array_unref(self->arena);
    kl_filter_source_free(self->source);
}

void kl_filter_unref(const KlFilter *self)
{
    if (self->source)
        g_atomic_rc_box_release_full((void *)self, clear_script);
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

static const KlFilter *compile(const KlFilterSource *source, const char *bundled_id,
                               KlDiagnostics *diagnostics)
{
    static const char *const no_names[] = { NULL };
    const KlScriptClass *class = classes[source->language];
    KlScript *self = g_atomic_rc_box_alloc0(class->size_bytes);

    self->class = class;
    self->arena = kl_arena_new();
    self->source = kl_filter_source_copy(source);
    self->tensor_names = no_names;
    self->filter = (KlFilter){
        .id = bundled_id ? kl_arena_take(self->arena, g_strdup(bundled_id)) : self->source->path,
        .source = self->source,
        .run = class->run,
        .bundled = bundled_id != NULL,
    };
    if (check_text(self->source->text, diagnostics) && class->compile(self, diagnostics))
        return &self->filter;
    kl_filter_unref(&self->filter);
    return NULL;
}

const KlFilter *kl_script_compile(const KlFilterSource *source, KlDiagnostics *diagnostics)
{
    return compile(source, NULL, diagnostics);
}

static const KlFilter *compile_or_fail(const KlFilterSource *source, const char *bundled_id,
                                       GError **error)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    const KlFilter *filter = compile(source, bundled_id, diagnostics);

    if (filter)
        return filter;

    g_autofree char *text = g_utf8_make_valid(source->text, -1);
    g_autofree char *message = kl_diagnostics_format(diagnostics, source->path, text);

    g_set_error_literal(error, KL_ERROR, KL_ERROR_PROGRAM, message);
    return NULL;
}

const KlFilter *kl_script_compile_or_fail(const KlFilterSource *source, GError **error)
{
    return compile_or_fail(source, NULL, error);
}

const KlFilter *kl_script_compile_bundled(const char *id, const char *text)
{
    g_autofree char *path = g_strconcat(id, ".mfg", NULL);
    g_autoptr(KlFilterSource) source = kl_filter_source_new(path, text);
    g_autoptr(GError) error = NULL;

    source->packaged = TRUE;

    const KlFilter *filter = compile_or_fail(source, id, &error);

    if (!filter)
        g_error("%s", error->message);
    return filter;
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
    double value = job->values[kl_param_offset(job->filter->params, param) + component];

    if (definition->unit != KL_UNIT_PIXELS)
        return value;
    if (definition->type == KL_PARAM_INTEGER)
        value = round(value);
    return CLAMP(value, definition->valid.min, definition->valid.max);
}

static KlRect input_rect(const KlJob *job)
{
    const KlHalo *halo = ((const KlScript *)job->filter)->hints->halo;

    return halo ? kl_rect_grow(job->area, kl_halo_for_job(halo, job)) : kl_rect_of(job->input);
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
        if (filter->bundled && params[i].type == KL_PARAM_ANGLE)
            params[i].label = N_("Angle");
    }
    filter->category = filter->bundled ? hints->category : KL_CATEGORY_USER;
    filter->params = params;
    filter->n_params = n_params;
    filter->input_rect = input_rect;
    filter->adds_alpha = !hints->keeps_alpha;
    filter->exact_only = !hints->has_drafts;
    filter->reads_all = !hints->halo;
    return TRUE;
}
