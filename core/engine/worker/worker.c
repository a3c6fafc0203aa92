/* The main thread only listens, which lets it hear Cancel while another thread works. */
#include "engine/worker/worker-private.h"

/* How long cancelled work gets to tidy up once the client has gone. */
enum {
    GRACE_MS = 1000,
    POLL_MS = 5
};

static void remote_init(KlRemoteIface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE(KlWorker, kl_worker, KL_TYPE_REMOTE_SKELETON,
                              G_IMPLEMENT_INTERFACE(KL_TYPE_REMOTE, remote_init))

gboolean kl_worker_fail(KlWorker *self, GDBusMethodInvocation *call, const GError *error)
{
    /* A message may quote a damaged file, and D-Bus carries only UTF-8. */
    g_autofree char *message = g_utf8_make_valid(error->message, -1);

    self->pulse->failed = self->pulse->running;
    kl_worker_reset_watch(self);
    g_dbus_method_invocation_return_error_literal(call, error->domain, error->code, message);
    return TRUE;
}

GBytes *kl_worker_read_file(int fd, GError **error)
{
    g_autoptr(KlSharedMemory) file = kl_shared_memory_map(fd, FALSE, error);

    return file ? kl_shared_memory_bytes(file) : NULL;
}

/* The generated code unpacks the arguments, and calls the handler. */
static void dispatch(KlWorker *self, GDBusMethodInvocation *call)
{
    GDBusInterfaceSkeletonClass *generated = kl_worker_parent_class;

    generated->get_vtable(G_DBUS_INTERFACE_SKELETON(self))
        ->method_call(g_dbus_method_invocation_get_connection(call), NULL, KL_HELPER_PATH,
                      g_dbus_method_invocation_get_interface_name(call),
                      g_dbus_method_invocation_get_method_name(call),
                      g_dbus_method_invocation_get_parameters(call), call, self);
}

static void answer(void *call, void *data)
{
    KlWorker *self = data;

    self->cancel = g_object_steal_data(call, "cancel");
    dispatch(self, call);
    g_clear_object(&self->cancel);
    kl_worker_reset_watch(self);
    g_atomic_int_add(&self->unanswered, -1);
}

static void on_call(GDBusConnection *connection, const char *sender, const char *path,
                    const char *interface, const char *method, GVariant *args,
                    GDBusMethodInvocation *call, void *data)
{
    KlWorker *self = data;
    const GDBusMethodInfo *info = g_dbus_method_invocation_get_method_info(call);

    if (g_dbus_annotation_info_lookup(info->annotations, "org.kernlens.AtOnce")) {
        dispatch(self, call);
        return;
    }
    g_object_set_data(G_OBJECT(call), "cancel", g_object_ref(self->next_cancel));
    g_atomic_int_inc(&self->unanswered);
    g_thread_pool_push(self->queue, call, NULL);
}

static gboolean cancel(KlRemote *remote, GDBusMethodInvocation *call)
{
    KlWorker *self = KL_WORKER(remote);

    g_cancellable_cancel(self->next_cancel);
    g_object_unref(self->next_cancel);
    self->next_cancel = g_cancellable_new();
    kl_remote_complete_cancel(remote, call);
    return TRUE;
}

static void remote_init(KlRemoteIface *iface)
{
    iface->handle_cancel = cancel;
    kl_worker_handle_devices(iface);
    kl_worker_handle_digits(iface);
    kl_worker_handle_export(iface);
    kl_worker_handle_glance(iface);
    kl_worker_handle_image(iface);
    kl_worker_handle_render(iface);
    kl_worker_handle_scripts(iface);
    kl_worker_handle_study(iface);
}

static GDBusInterfaceVTable *get_vtable(GDBusInterfaceSkeleton *skeleton)
{
    static GDBusInterfaceVTable vtable = { .method_call = on_call };

    return &vtable;
}

static void kl_worker_class_init(KlWorkerClass *class)
{
    G_DBUS_INTERFACE_SKELETON_CLASS(class)->get_vtable = get_vtable;
}

static void kl_worker_init(KlWorker *self)
{
    self->next_cancel = g_cancellable_new();
    self->bench_devices = g_hash_table_new(g_str_hash, g_str_equal);
    self->shared.data =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)kl_data_unref);
    self->shared.filters =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)kl_filter_unref);
    kl_worker_init_watch(self);
}

void kl_worker_serve(GDBusConnection *connection, KlBackend backend, KlPulse *pulse)
{
    KlWorker *self = g_object_new(kl_worker_get_type(), NULL);

    self->backend = backend;
    self->gpu_wanted = backend.kind == KL_BACKEND_AUTO;
    self->pulse = pulse;
    kl_worker_catch_printing(self);
    self->queue = g_thread_pool_new(answer, self, 1, TRUE, NULL);
    g_dbus_interface_skeleton_export(G_DBUS_INTERFACE_SKELETON(self), connection, KL_HELPER_PATH,
                                     NULL);
    g_dbus_connection_start_message_processing(connection);
    while (!g_dbus_connection_is_closed(connection))
        g_main_context_iteration(NULL, TRUE);

    g_cancellable_cancel(self->next_cancel);
    for (int ms = 0; ms < GRACE_MS && g_atomic_int_get(&self->unanswered) > 0; ms += POLL_MS)
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
}
