#include "filters/mfg/mfg-filter.h"

#include "base/error.h"
#include "base/file.h"
#include "filters/hints.h"
#include "filters/mfg/mfg-strings.h"
#include "image/codec.h"
#include "mfg/backends/opencl.h"

#include <glib/gi18n-lib.h>

typedef struct {
    const KlMfgProgram *program;
    const char *opencl;
} Variant;

typedef struct {
    KlScript script;
    KlStrings *strings;
    GMutex lock;          /* for what follows, and for the arena once the filter is shared */
    Variant variants[2];  /* for 8 and 16 bits */
    GHashTable *pictures; /* file → KlImage */
} MfgFilter;

static const char *find_text(const char *id, void *data)
{
    return kl_strings_find(((MfgFilter *)data)->strings, id);
}

static gboolean find_file(const char *name, void *data, GError **error)
{
    return kl_filter_source_fetch(((MfgFilter *)data)->script.source, name, error) != NULL;
}

static KlMfgProgram *compile_for(MfgFilter *self, int depth_bits, KlDiagnostics *diagnostics)
{
    KlMfgOptions options = { depth_bits, find_text, find_file, self };

    return kl_mfg_compile(self->script.source->text, &options, self->script.arena, diagnostics);
}

/* With the lock held. */
static Variant *find_variant(MfgFilter *self, int depth_bits)
{
    Variant *variant = &self->variants[depth_bits == 16];
    g_autoptr(KlDiagnostics) repeated = kl_diagnostics_new();

    if (!variant->program)
        variant->program = compile_for(self, depth_bits, repeated);
    return variant;
}

const KlMfgProgram *kl_mfg_filter_program(const KlFilter *filter, int depth_bits)
{
    MfgFilter *self = (MfgFilter *)filter;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    return find_variant(self, depth_bits)->program;
}

const char *kl_mfg_filter_opencl(const KlFilter *filter, int depth_bits)
{
    MfgFilter *self = (MfgFilter *)filter;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    Variant *variant = find_variant(self, depth_bits);

    if (!variant->opencl)
        variant->opencl = kl_arena_take(self->script.arena, kl_mfg_emit_opencl(variant->program));
    return variant->opencl;
}

static KlImage *decode_picture(GBytes *bytes, GError **error)
{
    g_autoptr(KlImage) image = kl_image_decode(bytes, error);

    if (!image || kl_format_depth(image->pixels.format) == 8)
        return g_steal_pointer(&image);

    KlSize size = kl_image_size(image);
    KlImage *narrow = kl_image_new(size.width, size.height, KL_FORMAT_ALPHA8, error);

    for (gsize i = 0; narrow && i < kl_pixels_size_bytes(&narrow->pixels); i++)
        narrow->pixels.data[i] = ((const guint16 *)image->pixels.data)[i] >> 8;
    return narrow;
}

const KlPixels *kl_mfg_filter_picture(const KlFilter *filter, const char *file, GError **error)
{
    MfgFilter *self = (MfgFilter *)filter;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autoptr(GError) cause = NULL;
    KlImage *picture = g_hash_table_lookup(self->pictures, file);

    if (picture)
        return &picture->pixels;
    picture = decode_picture(kl_filter_source_fetch(self->script.source, file, NULL), &cause);
    if (!picture) {
        g_set_error(error, KL_ERROR, KL_ERROR_PROGRAM, _("“%s” cannot be loaded: %s"), file,
                    cause->message);
        return NULL;
    }
    g_hash_table_insert(self->pictures, g_strdup(file), picture);
    return &picture->pixels;
}

static gboolean decode_file(const char *name, void *data, GError **error)
{
    GBytes *bytes = kl_filter_source_fetch(((MfgFilter *)data)->script.source, name, error);
    g_autoptr(KlImage) picture = kl_image_decode(bytes, error);

    kl_file_prefix_error(error, name);
    return picture != NULL;
}

void kl_mfg_filter_check_pictures(const KlFilter *filter, KlDiagnostics *diagnostics)
{
    KlMfgOptions options = { 8, find_text, decode_file, (MfgFilter *)filter };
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
            program->tensors[i].kind != KL_TENSOR_RESULT)
            names[count++] = program->tensors[i].name;
    }
    return names;
}

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    MfgFilter *self = (MfgFilter *)script;
    g_autoptr(GError) error = NULL;

    g_mutex_init(&self->lock);
    self->pictures =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)kl_image_unref);
    self->strings = kl_strings_load(script->source, &error);
    if (error) {
        kl_diagnostics_add(diagnostics, KL_SEVERITY_WARNING, script->source->text, (KlSpan){ 0 },
                           "%s", error->message);
    }

    KlMfgProgram *program = compile_for(self, 8, diagnostics);

    self->variants[0].program = program;
    if (!program || !kl_script_describe(script, program->title, program->params, program->n_params,
                                        diagnostics))
        return FALSE;
    script->tensor_names = list_tensors(program, script->arena);

    /* A tensor is shown whole, whatever the hints say of the result. */
    char **shown = &script->source->shown_tensor;

    if (*shown && !g_strv_contains(script->tensor_names, *shown))
        g_clear_pointer(shown, g_free);
    if (*shown) {
        script->hints->halo = NULL;
        script->filter.reads_all = script->filter.exact_only = script->filter.adds_alpha = TRUE;
    }
    return TRUE;
}

static void clear(KlScript *script)
{
    MfgFilter *self = (MfgFilter *)script;

    if (self->pictures)
        g_mutex_clear(&self->lock);
    g_clear_pointer(&self->pictures, g_hash_table_unref);
    g_clear_pointer(&self->strings, kl_strings_free);
}

static gboolean build(const KlScript *script, KlDevice *device, KlDiagnostics *diagnostics,
                      GError **error)
{
    KlCl *cl = kl_device_cl(device);

    return !cl || kl_cl_build(cl, kl_mfg_filter_opencl(&script->filter, 8), "", error);
}

static char *to_opencl(const KlScript *script)
{
    return g_strdup(kl_mfg_filter_opencl(&script->filter, 8));
}

const KlScriptClass kl_script_class_mfg = {
    sizeof(MfgFilter), compile, clear, build, to_opencl, kl_mfg_run,
};
