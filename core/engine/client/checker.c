#include "engine/client/checker.h"

#include "base/error.h"
#include "engine/client/supervisor.h"

static const KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };

typedef struct {
    const KlFilter *filter; /* a reference, or NULL for no request */
    KlBackend backend;
} Request;

struct KlChecker {
    KlCheckedFunc checked;
    void *data;
    KlSupervisor *supervisor; /* for the backend of the running request, or of the last one */
    Request running, waiting;

    /* How the driver crashed or hung, which is the answer until another backend is chosen. */
    GError *driver_fault;
    KlBackend chosen;
    guint repeat_timer;
};

static void pump(KlChecker *self);

static void answer(KlChecker *self, const KlDiagnostics *diagnostics)
{
    g_autoptr(KlFilterRef) filter = g_steal_pointer(&self->running.filter);

    if (self->waiting.filter)
        pump(self);
    else
        self->checked(filter, diagnostics, self->data);
}

/* The next request gets a new helper, in case the driver has not recovered. */
static void on_failed(const GError *error, void *data)
{
    KlChecker *self = data;
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    g_autofree char *line = g_strdelimit(g_strdup(error->message), "\n", ' ');

    kl_supervisor_drop(self->supervisor);
    kl_diagnostics_add(diagnostics, KL_SEVERITY_ERROR, "", (KlSpan){ 0 }, "%s", line);
    if (self->running.filter)
        answer(self, diagnostics);
}

static void on_died(const GError *error, void *data)
{
    KlChecker *self = data;

    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE))
        self->driver_fault = g_error_copy(error);
    on_failed(error, self);
}

static void repeat_fault(void *data)
{
    KlChecker *self = data;

    self->repeat_timer = 0;
    if (self->driver_fault) {
        on_failed(self->driver_fault, self);
    } else { /* a request for another backend is waiting */
        g_clear_pointer(&self->running.filter, kl_filter_unref);
        pump(self);
    }
}

static void on_built(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    if (error) {
        on_failed(error, data);
        return;
    }

    g_autoptr(GVariant) packed = NULL;

    kl_remote_call_build_filter_finish(remote, &packed, reply, NULL);

    g_autoptr(KlDiagnostics) diagnostics = kl_unpack_diagnostics(packed);

    answer(data, diagnostics);
}

static void send_build(KlCall *call, void *data)
{
    const KlChecker *self = data;
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    KlStep step = kl_step_new(self->running.filter);

    kl_recipe_append(recipe, &step);
    kl_call_share_filters(call, recipe);
    kl_remote_call_build_filter(call->remote, kl_filter_handle(step.filter), KL_REPLY_TO(call));
}

static void pump(KlChecker *self)
{
    if (kl_supervisor_backend(self->supervisor).index != self->waiting.backend.index)
        kl_supervisor_set_backend(self->supervisor, self->waiting.backend);
    self->running = self->waiting;
    self->waiting.filter = NULL;
    if (self->driver_fault)
        self->repeat_timer = g_timeout_add_once(0, repeat_fault, self);
    else
        kl_supervisor_call(self->supervisor, send_build, on_built);
}

KlChecker *kl_checker_new(KlCheckedFunc checked, void *data)
{
    static const KlClient client = { .failed = on_died };
    KlChecker *self = g_new0(KlChecker, 1);

    self->checked = checked;
    self->data = data;
    self->supervisor = kl_supervisor_new(best, &client, self, (KlAudience){ 0 });
    return self;
}

void kl_checker_free(KlChecker *self)
{
    kl_supervisor_free(self->supervisor);
    g_clear_pointer(&self->running.filter, kl_filter_unref);
    g_clear_pointer(&self->waiting.filter, kl_filter_unref);
    g_clear_handle_id(&self->repeat_timer, g_source_remove);
    g_clear_error(&self->driver_fault);
    g_free(self);
}

void kl_checker_check(KlChecker *self, const KlFilter *filter, KlBackend backend)
{
    Request request = { kl_filter_ref(filter), backend.kind == KL_BACKEND_OPENCL ? backend : best };

    if (backend.kind != self->chosen.kind || backend.index != self->chosen.index)
        g_clear_error(&self->driver_fault);
    self->chosen = backend;
    g_clear_pointer(&self->waiting.filter, kl_filter_unref);
    self->waiting = request;
    if (!self->running.filter)
        pump(self);
}
