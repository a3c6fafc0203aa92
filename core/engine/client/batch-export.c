#include "engine/client/batch-export.h"

#include "base/error.h"
#include "engine/client/supervisor.h"
#include "jobs/clashes.h"

struct KlBatchExport {
    KlBatchCallbacks callbacks;
    void *data;
    KlSupervisor *supervisor;
    KlBatchReport report;
    gboolean stopping;

    /* The request, in case the CPU has to take it over. */
    char **inputs, **outputs;
    GPtrArray *recipes;
    KlEncodeOptions options;
    int first; /* of the files that this helper was given */
};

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

static gboolean bars_cpu(void *data)
{
    const KlBatchExport *self = data;

    for (guint i = self->first; i < self->recipes->len; i++) {
        if (kl_recipe_opencl_filter(self->recipes->pdata[i]))
            return TRUE;
    }
    return self->stopping || !can_repeat(self);
}

static void finish(const GError *error, void *data)
{
    KlBatchExport *self = data;

    self->callbacks.done(&self->report, kl_error_is_cancelled(error) ? NULL : error, self->data);
}

static void on_exported(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlBatchExport *self = data;

    kl_supervisor_drop(self->supervisor);
    if (!kl_supervisor_try_cpu(self->supervisor, error))
        finish(error, self);
}

static void on_file_done(gboolean cancelled, const char *failure, GVariant *packed, void *data)
{
    KlBatchExport *self = data;

    if (!*failure) {
        KlParts left_out = kl_unpack_parts(packed);

        self->report.written++;
        kl_parts_merge(&self->report.left_out, &left_out);
    } else if (!cancelled) {
        g_ptr_array_add(self->report.failures, g_strdup(failure));
    }
    self->callbacks.progress(&self->report, self->data);
}

static void on_progress(double fraction, void *data)
{
    KlBatchExport *self = data;
    double before = (double)self->first / self->report.total;

    self->report.fraction = before + (1 - before) * fraction;
    self->callbacks.progress(&self->report, self->data);
}

static void on_fell_back(const char *notice, void *data)
{
    KlBatchExport *self = data;

    g_free(self->report.notice);
    self->report.notice = g_strdup(notice);
}

static void send_files(KlCall *call, void *data)
{
    const KlBatchExport *self = data;
    GVariant *recipes = kl_call_pack_recipes(call, (KlRecipe **)self->recipes->pdata + self->first,
                                             self->recipes->len - self->first);

    kl_remote_call_export_files(call->remote, recipes,
                                (const char *const *)self->inputs + self->first,
                                (const char *const *)self->outputs + self->first,
                                kl_pack_options(self->options), KL_REPLY_TO(call));
}

/* With the files that have not been reported yet. */
static void start(void *data)
{
    KlBatchExport *self = data;

    self->first = self->report.written + (int)self->report.failures->len;
    kl_supervisor_call(self->supervisor, send_files, on_exported);
}

KlBatchExport *kl_batch_export_start(const KlBatchRequest *request,
                                     const KlBatchCallbacks *callbacks, void *data)
{
    static const KlClient client = {
        .failed = finish,
        .resume = start,
        .bars_cpu = bars_cpu,
        .file_done = on_file_done,
    };
    KlBatchExport *self = g_new(KlBatchExport, 1);
    KlAudience audience = { .fell_back = on_fell_back, .progress = on_progress, .data = self };

    *self = (KlBatchExport){
        .callbacks = *callbacks,
        .data = data,
        .supervisor = kl_supervisor_new(request->backend, &client, self, audience),
        .report = { .total = (int)g_strv_length((char **)request->inputs),
                    .failures = g_ptr_array_new_with_free_func(g_free) },
        .inputs = g_strdupv((char **)request->inputs),
        .outputs = g_strdupv((char **)request->outputs),
        .recipes = g_ptr_array_ref(request->recipes),
        .options = request->options,
    };
    start(self);
    return self;
}

void kl_batch_export_stop(KlBatchExport *self)
{
    self->stopping = TRUE;
    kl_supervisor_set_impatient(self->supervisor, TRUE);
    kl_supervisor_cancel(self->supervisor);
}

void kl_batch_export_free(KlBatchExport *self)
{
    kl_supervisor_free(self->supervisor);
    g_ptr_array_unref(self->report.failures);
    g_free(self->report.notice);
    g_strfreev(self->inputs);
    g_strfreev(self->outputs);
    g_ptr_array_unref(self->recipes);
    g_free(self);
}
