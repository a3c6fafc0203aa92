#include "engine/client/batch-export.h"

#include "engine/client/restarts.h"
#include "jobs/clashes.h"
#include "jobs/processor.h"

struct KlBatchExport {
    KlBatchCallbacks callbacks;
    void *data;
    KlHelper *helper;
    KlBatchReport report;
    gboolean stopping;

    /* The request, in case the CPU has to take it over. */
    char **inputs, **outputs;
    KlRecipe *recipe;
    KlBackend backend;
    KlEncodeOptions options;
    int first; /* of the files that this helper was given */
};

static void start(KlBatchExport *self);

/* A helper that dies may have written files that it has not reported. One that has replaced its own
 * original must not be filtered a second time. */
static gboolean can_repeat(const KlBatchExport *self)
{
    g_autofree KlClash *clashes = kl_clashes_find(self->inputs, self->outputs);

    for (int i = 0; self->inputs[i]; i++) {
        if (clashes[i] == KL_CLASH_OWN_INPUT)
            return FALSE;
    }
    return TRUE;
}

static void finish(const GError *error, void *data)
{
    KlBatchExport *self = data;

    g_clear_pointer(&self->helper, kl_helper_free);
    if (!self->stopping && kl_recipe_should_fall_back(self->recipe, error, self->backend, TRUE) &&
        can_repeat(self)) {
        g_free(self->report.notice);
        self->report.notice = kl_fallback_notice(error);
        self->backend = (KlBackend){ KL_BACKEND_CPU };
        start(self);
        return;
    }
    self->callbacks.done(&self->report, kl_error_is_cancelled(error) ? NULL : error, self->data);
}

static void on_exported(GVariant *reply, const GError *error, void *data)
{
    finish(error, data);
}

static void note_file(KlBatchReport *report, GVariant *args)
{
    gboolean cancelled = FALSE;
    const char *failure = NULL;
    g_autoptr(GVariant) packed = NULL;

    g_variant_get(args, "(ib&s@*)", NULL, &cancelled, &failure, &packed);
    if (!*failure) {
        KlParts left_out = kl_unpack_parts(packed);

        report->written++;
        kl_parts_merge(&report->left_out, &left_out);
    } else if (!cancelled) {
        g_ptr_array_add(report->failures, g_strdup(failure));
    }
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlBatchExport *self = data;
    double before = (double)self->first / self->report.total;
    double fraction = 0;

    if (g_str_equal(name, "Progress")) {
        g_variant_get(args, "(d)", &fraction);
        self->report.fraction = before + (1 - before) * fraction;
    } else if (g_str_equal(name, "FileDone")) {
        note_file(&self->report, args);
    } else if (g_str_equal(name, "GpuFailed")) {
        g_free(self->report.notice);
        g_variant_get(args, "(s)", &self->report.notice);
    }
    self->callbacks.progress(&self->report, self->data);
}

/* With the files that have not been reported yet. */
static void start(KlBatchExport *self)
{
    static const KlHelperCallbacks callbacks = { finish, on_signal };

    self->first = self->report.written + (int)self->report.failures->len;
    self->helper = kl_helper_new(self->backend, &callbacks, self);
    kl_helper_share_filters(self->helper, self->recipe);
    kl_helper_call(self->helper, "ExportFiles",
                   g_variant_new("(@*^aay^aay@*)", kl_pack_recipe(self->recipe),
                                 self->inputs + self->first, self->outputs + self->first,
                                 kl_pack_options(self->options)),
                   -1, on_exported);
}

KlBatchExport *kl_batch_export_start(const KlBatchRequest *request,
                                     const KlBatchCallbacks *callbacks, void *data)
{
    KlBatchExport *self = g_new(KlBatchExport, 1);

    *self = (KlBatchExport){
        .callbacks = *callbacks,
        .data = data,
        .report = { .total = (int)g_strv_length((char **)request->inputs),
                    .failures = g_ptr_array_new_with_free_func(g_free) },
        .inputs = g_strdupv((char **)request->inputs),
        .outputs = g_strdupv((char **)request->outputs),
        .recipe = kl_recipe_copy(request->recipe),
        .backend = request->backend,
        .options = request->options,
    };
    start(self);
    return self;
}

void kl_batch_export_stop(KlBatchExport *self)
{
    if (!self->helper)
        return;
    self->stopping = TRUE;
    kl_helper_set_impatient(self->helper, TRUE);
    kl_helper_call(self->helper, "Cancel", NULL, -1, NULL);
}

void kl_batch_export_free(KlBatchExport *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    g_ptr_array_unref(self->report.failures);
    g_free(self->report.notice);
    g_strfreev(self->inputs);
    g_strfreev(self->outputs);
    g_array_unref(self->recipe);
    g_free(self);
}
