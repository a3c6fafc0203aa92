#include "window/model/live-compiler.h"

#include "engine/client/checker.h"

#include <gio/gio.h>

typedef struct {
    KlFilterSource *source;
    const KlFilter *filter;
    KlDiagnostics *diagnostics;
} Compilation;

struct KlLiveCompiler {
    KlCompiledFunc compiled;
    void *data;
    KlBackend backend;
    KlChecker *checker; /* made for the first .cl filter */

    /* A request waits for the timer, then for the thread, and perhaps for the checker. */
    Compilation *request;
    guint timer;
    GCancellable *cancel;
};

static void compilation_clear(void *data)
{
    Compilation *self = data;

    kl_filter_source_free(self->source);
    g_clear_pointer(&self->filter, kl_filter_unref);
    g_array_unref(self->diagnostics);
}

static void compilation_unref(void *self)
{
    g_atomic_rc_box_release_full(self, compilation_clear);
}

static void answer(KlLiveCompiler *self)
{
    Compilation *request = g_steal_pointer(&self->request);

    self->compiled(kl_diagnostics_first_error(request->diagnostics) ? NULL : request->filter,
                   request->diagnostics, self->data);
    compilation_unref(request);
}

static void on_checked(const KlFilter *filter, const KlDiagnostics *diagnostics, void *data)
{
    KlLiveCompiler *self = data;

    /* A newer request may not have come as far as the checker. */
    if (!self->request || self->timer || self->cancel || filter != self->request->filter)
        return;
    kl_diagnostics_append(self->request->diagnostics, diagnostics);
    answer(self);
}

static void on_compiled(GObject *object, GAsyncResult *result, void *data)
{
    KlLiveCompiler *self = data;

    if (!g_task_propagate_boolean(G_TASK(result), NULL))
        return; /* cancelled, so @self may be gone */
    g_clear_object(&self->cancel);
    if (!self->request->filter || !kl_filter_is_native(self->request->filter)) {
        answer(self);
        return;
    }
    if (!self->checker)
        self->checker = kl_checker_new(on_checked, self);
    kl_checker_check(self->checker, self->request->filter, self->backend);
}

static void compile_in_thread(GTask *task, void *object, void *data, GCancellable *cancel)
{
    Compilation *request = data;

    request->filter = kl_script_compile(request->source, request->diagnostics);
    g_task_return_boolean(task, TRUE);
}

static void start(void *data)
{
    KlLiveCompiler *self = data;

    self->timer = 0;
    self->cancel = g_cancellable_new();

    g_autoptr(GTask) task = g_task_new(NULL, self->cancel, on_compiled, self);

    g_task_set_task_data(task, g_atomic_rc_box_acquire(self->request), compilation_unref);
    g_task_run_in_thread(task, compile_in_thread);
}

static void drop_request(KlLiveCompiler *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    g_cancellable_cancel(self->cancel);
    g_clear_object(&self->cancel);
    g_clear_pointer(&self->request, compilation_unref);
}

void kl_live_compiler_request(KlLiveCompiler *self, const KlFilterSource *source, KlBackend backend,
                              guint delay_ms)
{
    drop_request(self);
    self->backend = backend;
    self->request = g_atomic_rc_box_new0(Compilation);
    self->request->source = kl_filter_source_copy(source);
    self->request->diagnostics = kl_diagnostics_new();
    self->timer = g_timeout_add_once(delay_ms, start, self);
}

gboolean kl_live_compiler_is_busy(const KlLiveCompiler *self)
{
    return self->request != NULL;
}

KlLiveCompiler *kl_live_compiler_new(KlCompiledFunc compiled, void *data)
{
    return g_memdup2(&(KlLiveCompiler){ compiled, data }, sizeof(KlLiveCompiler));
}

void kl_live_compiler_free(KlLiveCompiler *self)
{
    drop_request(self);
    g_clear_pointer(&self->checker, kl_checker_free);
    g_free(self);
}
