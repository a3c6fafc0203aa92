#include "engine/client/checker.h"

#include "base/error.h"
#include "engine/client/helper.h"

typedef struct {
    const KlFilter *filter; /* a reference, or NULL for no request */
    KlBackend backend;
} Request;

struct KlChecker {
    KlCheckedFunc checked;
    void *data;
    KlHelper *helper; /* for the backend of the running request, or of the last one */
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

    g_clear_pointer(&self->helper, kl_helper_free);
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

static void on_built(GVariant *reply, const GError *error, void *data)
{
    if (error) {
        on_failed(error, data);
        return;
    }

    g_autoptr(GVariant) packed = g_variant_get_child_value(reply, 0);
    g_autoptr(KlDiagnostics) diagnostics = kl_unpack_diagnostics(packed);

    answer(data, diagnostics);
}

static void pump(KlChecker *self)
{
    static const KlHelperCallbacks callbacks = { on_died };
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    KlStep step = kl_step_new(self->waiting.filter);

    if (self->running.backend.index != self->waiting.backend.index)
        g_clear_pointer(&self->helper, kl_helper_free);
    self->running = self->waiting;
    self->waiting.filter = NULL;
    if (self->driver_fault) {
        self->repeat_timer = g_timeout_add_once(0, repeat_fault, self);
        return;
    }
    if (!self->helper)
        self->helper = kl_helper_new(self->running.backend, &callbacks, self);
    kl_recipe_append(recipe, &step);
    kl_helper_share_filters(self->helper, recipe);
    kl_helper_call(self->helper, "BuildFilter", g_variant_new("(t)", kl_filter_handle(step.filter)),
                   -1, on_built);
}

KlChecker *kl_checker_new(KlCheckedFunc checked, void *data)
{
    KlChecker *self = g_new0(KlChecker, 1);

    self->checked = checked;
    self->data = data;
    return self;
}

void kl_checker_free(KlChecker *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    g_clear_pointer(&self->running.filter, kl_filter_unref);
    g_clear_pointer(&self->waiting.filter, kl_filter_unref);
    g_clear_handle_id(&self->repeat_timer, g_source_remove);
    g_clear_error(&self->driver_fault);
    g_free(self);
}

void kl_checker_check(KlChecker *self, const KlFilter *filter, KlBackend backend)
{
    KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };
    Request request = { kl_filter_ref(filter), backend.kind == KL_BACKEND_OPENCL ? backend : best };

    if (backend.kind != self->chosen.kind || backend.index != self->chosen.index)
        g_clear_error(&self->driver_fault);
    self->chosen = backend;
    g_clear_pointer(&self->waiting.filter, kl_filter_unref);
    self->waiting = request;
    if (!self->running.filter)
        pump(self);
}
