#include "scripts/mfg/mfg-filter.h"

#include "base/error.h"
#include "base/file.h"
#include "codecs/codec.h"
#include "mfg/lower/compile.h"
#include "mfg/passes/compose.h"
#include "scripts/hints.h"
#include "scripts/mfg/mfg-strings.h"

#include <glib/gi18n-lib.h>

static const char *find_text(const char *id, void *data)
{
    return kl_strings_find(((KlMfgFilter *)data)->strings, id);
}

static gboolean find_file(const char *name, void *data, GError **error)
{
    return kl_filter_source_fetch(((KlMfgFilter *)data)->script.source, name, error) != NULL;
}

const KlMfgProgram *kl_mfg_filter_program(const KlFilter *filter)
{
    return ((const KlMfgFilter *)filter)->program;
}

static KlMfgVariant *new_variant(KlMfgFilter *self, KlPassOptions options, KlCpuLevel level)
{
    KlArena *arena = self->script.arena;
    KlMfgVariant *variant = kl_arena_array(arena, KlMfgVariant, 1);
    const KlMfgProgram *program = kl_mfg_optimise(self->program, &options, arena);

    *variant = (KlMfgVariant){ options, level, program,
                               kl_arena_take(arena, kl_program_find_dependencies(program)),
                               .launches = kl_arena_array(arena, KlMfgLaunch *, program->n_tasks) };
    variant->natives =
        kl_arena_take(arena, g_malloc0_n(program->n_tasks, sizeof *variant->natives));
    variant->millions_met = kl_arena_array(arena, int, program->n_tasks);
    for (int i = 0; i < program->n_tasks; i++) {
        if (options.target == KL_TARGET_OPENCL && kl_task_has_launch(program, &program->tasks[i]))
            variant->launches[i] = kl_mfg_launch_new(program, i);
        for (int which = 0; options.target == KL_TARGET_HOST && which < 2; which++) {
            GBytes *spec = kl_kernel_spec_new(program, &program->tasks[i], which, level);

            variant->natives[i][which] = spec ? kl_native_get(spec) : NULL;
        }
    }
    if (options.target == KL_TARGET_OPENCL)
        variant->opencl = kl_arena_take(arena, kl_mfg_emit_opencl(program));
    return variant;
}

static void clear_variant(void *data)
{
    KlMfgVariant *variant = data;

    for (int i = 0; i < variant->program->n_tasks; i++) {
        g_clear_pointer(&variant->launches[i], kl_mfg_launch_free);
        for (int which = 0; which < 2; which++)
            g_clear_pointer(&variant->natives[i][which], kl_native_release);
    }
}

static gboolean variant_fits(const KlMfgVariant *variant, KlPassOptions options, KlCpuLevel level)
{
    const KlPassOptions *own = &variant->options;

    return own->target == options.target && own->depth_bits == options.depth_bits &&
           own->result_bits == options.result_bits && own->opaque_input == options.opaque_input &&
           own->opaque_result == options.opaque_result &&
           g_strcmp0(own->last_pass, options.last_pass) == 0 &&
           (variant->level == level || options.target == KL_TARGET_OPENCL);
}

KlMfgVariant *kl_mfg_filter_variant(const KlFilter *filter, KlPassOptions options, KlCpuLevel level)
{
    KlMfgFilter *self = (KlMfgFilter *)filter;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    options.shown = self->shown;
    options.last_pass = options.last_pass ? options.last_pass : self->last_pass;
    for (guint i = 0; i < self->variants->len; i++) {
        if (variant_fits(self->variants->pdata[i], options, level))
            return self->variants->pdata[i];
    }
    g_ptr_array_add(self->variants, new_variant(self, options, level));
    return self->variants->pdata[self->variants->len - 1];
}

KlMfgVariant *kl_mfg_job_variant(const KlJob *job, KlFormat format)
{
    const KlDeviceInfo *info = kl_device_info(job->device);
    int depth_bits = kl_format_depth(job->format);
    KlPassOptions options = {
        kl_device_cl(job->device) ? KL_TARGET_OPENCL : KL_TARGET_HOST,
        depth_bits,
        kl_format_is_opaque(job->format),
        kl_format_is_opaque(format),
        .last_pass = info->backend.kind == KL_BACKEND_REFERENCE ? KL_NO_PASS : NULL,
        .result_bits = kl_format_depth(format) == depth_bits ? 0 : kl_format_depth(format),
    };

    return kl_mfg_filter_variant(job->filter, options, info->cpu_level);
}

static gboolean decode_file(const char *name, void *data, GError **error)
{
    GBytes *bytes = kl_filter_source_fetch(((KlMfgFilter *)data)->script.source, name, error);
    g_autoptr(KlImage) picture = kl_image_decode(bytes, error);

    kl_file_prefix_error(error, name);
    return picture != NULL;
}

void kl_mfg_filter_check_pictures(const KlFilter *filter, KlDiagnostics *diagnostics)
{
    KlMfgOptions options = { find_text, decode_file, (KlMfgFilter *)filter };
    g_autoptr(KlArena) arena = kl_arena_new();
    g_autoptr(KlDiagnostics) again = kl_diagnostics_new();

    if (kl_mfg_compile(filter->source->text, &options, arena, again))
        return;
    g_array_remove_range(again, 0, again->len - 1); /* the warnings, which are known */
    kl_diagnostics_append(diagnostics, again);
}

static const char *const *list_tensors(const KlMfgProgram *program, KlArena *arena)
{
    const char **names = kl_arena_array(arena, const char *, program->n_tensors);
    int count = 0;

    for (int i = 0; i < program->n_tensors; i++) {
        if (program->tensors[i].kind != KL_TENSOR_INPUT &&
            program->tensors[i].kind != KL_TENSOR_RESULT && !program->tensors[i].layer)
            names[count++] = program->tensors[i].name;
    }
    return names;
}

const char *kl_mfg_find_pass(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (int i = 0; kl_pass_name(i); i++) {
        if (kl_name_matches(name, kl_pass_name(i)))
            return kl_pass_name(i);
        g_string_append_printf(known, "%s%s", i ? ", " : "", kl_pass_name(i));
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("There is no pass “%s”. Choose from: %s"), name,
                known->str);
    return NULL;
}

static const char *find_last_pass(const KlScript *script, KlDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    const char *name = g_getenv("KERNLENS_LAST_PASS");
    const char *pass = name && *name ? kl_mfg_find_pass(name, &error) : NULL;

    if (error)
        kl_diagnostics_add(diagnostics, KL_SEVERITY_WARNING, script->source->text, (KlSpan){ 0 },
                           "KERNLENS_LAST_PASS: %s", error->message);
    return pass;
}

static void init(KlMfgFilter *self)
{
    g_mutex_init(&self->lock);
    self->variants = g_ptr_array_new_with_free_func(clear_variant);
}

const KlFilter *kl_mfg_filter_new(const KlMfgProgram *program, KlArena *arena)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("fused", "");
    KlMfgFilter *self = (KlMfgFilter *)kl_script_new(&kl_script_class_mfg, source);
    KlScript *script = &self->script;

    init(self);
    g_ptr_array_extend_and_steal(script->arena, arena);
    script->hints = kl_arena_array(script->arena, KlHints, 1);
    script->filter.params = program->params;
    script->filter.n_params = program->n_params;
    self->program = program;
    self->is_formula = TRUE;
    return &script->filter;
}

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    KlMfgFilter *self = (KlMfgFilter *)script;
    g_autoptr(GError) error = NULL;

    init(self);
    self->last_pass = find_last_pass(script, diagnostics);
    self->strings = kl_strings_load(script->source, &error);
    if (error) {
        kl_diagnostics_add(diagnostics, KL_SEVERITY_WARNING, script->source->text, (KlSpan){ 0 },
                           "%s", error->message);
    }

    KlMfgProgram *program =
        kl_mfg_compile(script->source->text, &(KlMfgOptions){ find_text, find_file, self },
                       script->arena, diagnostics);

    self->program = program;
    if (!program || !kl_script_describe(script, program->title, program->params, program->n_params,
                                        diagnostics))
        return FALSE;
    script->tensor_names = list_tensors(program, script->arena);
    for (int t = 1; t < program->n_tensors; t++) {
        if (t != program->goal && g_strcmp0(program->tensors[t].name, script->shown_tensor) == 0)
            self->shown = t;
    }
    self->is_formula = !self->shown && kl_mfg_is_formula(program);
    kl_mfg_weigh_hints(self, program->params, diagnostics);
    return TRUE;
}

static void clear(KlScript *script)
{
    KlMfgFilter *self = (KlMfgFilter *)script;

    if (self->variants)
        g_mutex_clear(&self->lock);
    g_clear_pointer(&self->variants, g_ptr_array_unref);
    g_clear_pointer(&self->pictures, g_array_unref);
    g_clear_pointer(&self->strings, kl_strings_free);
}

static const char *find_opencl(const KlScript *script, gboolean opaque)
{
    KlPassOptions options = { KL_TARGET_OPENCL, 8, opaque,
                              opaque && ((const KlMfgFilter *)script)->facts.keeps_alpha };

    return kl_mfg_filter_variant(&script->filter, options, KL_CPU_BASELINE)->opencl;
}

/* For a photo, as that is what it will most likely be given. */
static gboolean build(const KlScript *script, KlDevice *device, KlDiagnostics *diagnostics,
                      GError **error)
{
    KlCl *cl = kl_device_cl(device);

    return !cl || kl_cl_build(cl, find_opencl(script, TRUE), "", error);
}

static char *to_opencl(const KlScript *script)
{
    return g_strdup(find_opencl(script, FALSE));
}

const KlScriptClass kl_script_class_mfg = {
    sizeof(KlMfgFilter), compile, clear, build, to_opencl, kl_mfg_plan, kl_mfg_run, kl_mfg_explain,
};
