#include "engine/batch-export.h"

#include "base/error.h"

struct KlBatchExport {
    KlBatchCallbacks callbacks;
    void *data;
    KlHelper *helper;
    KlBatchReport report;
};

static void finish(const GError *error, void *data)
{
    KlBatchExport *self = data;

    g_clear_pointer(&self->helper, kl_helper_free);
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
    const char *notice = NULL;

    g_variant_get(args, "(ib&s&s)", NULL, &cancelled, &failure, &notice);
    if (!*failure)
        report->written++;
    else if (!cancelled)
        g_ptr_array_add(report->failures, g_strdup(failure));
    if (*notice && !report->notice)
        report->notice = g_strdup(notice);
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlBatchExport *self = data;

    if (g_str_equal(name, "Progress"))
        g_variant_get(args, "(d)", &self->report.fraction);
    else if (g_str_equal(name, "FileDone"))
        note_file(&self->report, args);
    self->callbacks.progress(&self->report, self->data);
}

KlBatchExport *kl_batch_export_start(const KlBatchRequest *request,
                                     const KlBatchCallbacks *callbacks, void *data)
{
    static const KlHelperCallbacks helper_callbacks = { finish, on_signal };
    KlBatchExport *self = g_new(KlBatchExport, 1);

    *self = (KlBatchExport){
        *callbacks,
        data,
        kl_helper_new(request->backend, &helper_callbacks, self),
        { .total = (int)g_strv_length((char **)request->inputs),
          .failures = g_ptr_array_new_with_free_func(g_free) },
    };
    kl_helper_share_filters(self->helper, request->recipe);
    kl_helper_call(self->helper, "ExportFiles",
                   g_variant_new("(@*^aay^aayib)", kl_pack_recipe(request->recipe), request->inputs,
                                 request->outputs, request->options.quality,
                                 request->options.strip_metadata),
                   -1, on_exported);
    return self;
}

void kl_batch_export_stop(KlBatchExport *self)
{
    if (!self->helper)
        return;
    kl_helper_set_impatient(self->helper, TRUE);
    kl_helper_call(self->helper, "Cancel", NULL, -1, NULL);
}

void kl_batch_export_free(KlBatchExport *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    g_ptr_array_unref(self->report.failures);
    g_free(self->report.notice);
    g_free(self);
}
