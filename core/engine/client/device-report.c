#include "engine/client/device-report.h"

#include "compute/describe.h"
#include "engine/client/supervisor.h"

typedef struct {
    KlSupervisor *supervisor;
    GSource *cancelled;
} Inquiry;

/* Takes @answer, which is NULL only if @task was cancelled. */
static void finish(GTask *task, void *answer, GDestroyNotify free_answer)
{
    Inquiry *inquiry = g_task_get_task_data(task);

    kl_supervisor_free(inquiry->supervisor);
    g_source_destroy(inquiry->cancelled);
    g_source_unref(inquiry->cancelled);
    g_task_return_pointer(task, answer, free_answer);
    g_object_unref(task);
}

static void on_died(const GError *error, void *task)
{
    finish(task, kl_describe_devices(error), g_free);
}

static void on_described(KlRemote *remote, GAsyncResult *reply, const GError *error, void *task)
{
    char *text = NULL;

    kl_remote_call_describe_devices_finish(remote, &text, reply, NULL); /* the call cannot fail */
    finish(task, text, g_free);
}

static gboolean on_cancelled(GCancellable *cancel, void *task)
{
    finish(task, NULL, NULL);
    return G_SOURCE_REMOVE;
}

static void inquire(const KlClient *client, KlSendFunc send, KlReplyFunc on_reply,
                    GCancellable *cancel, GAsyncReadyCallback callback, void *data)
{
    GTask *task = g_task_new(NULL, cancel, callback, data);
    Inquiry *inquiry = g_new(Inquiry, 1);

    g_task_set_task_data(task, inquiry, g_free);
    inquiry->supervisor =
        kl_supervisor_new((KlBackend){ KL_BACKEND_CPU }, client, task, (KlAudience){ 0 });
    inquiry->cancelled = g_cancellable_source_new(cancel);
    g_source_set_callback(inquiry->cancelled, G_SOURCE_FUNC(on_cancelled), task, NULL);
    g_source_attach(inquiry->cancelled, NULL);
    kl_supervisor_call(inquiry->supervisor, send, on_reply);
}

static void send_describing(KlCall *call, void *task)
{
    kl_remote_call_describe_devices(call->remote, KL_REPLY_TO(call));
}

void kl_device_report_async(GCancellable *cancel, GAsyncReadyCallback callback, void *data)
{
    static const KlClient client = { .failed = on_died };

    inquire(&client, send_describing, on_described, cancel, callback, data);
}

char *kl_device_report_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}

static void on_listed(KlRemote *remote, GAsyncResult *reply, const GError *error, void *task)
{
    g_autoptr(GVariant) list = NULL;
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(KlDeviceLabel));

    if (reply)
        kl_remote_call_list_devices_finish(remote, &list, reply, NULL);
    g_array_set_clear_func(devices, (GDestroyNotify)kl_device_label_clear);
    for (gsize i = 0; list && i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
        KlDeviceLabel device = kl_unpack_device(packed);

        g_array_append_val(devices, device);
    }
    finish(task, devices, (GDestroyNotify)g_array_unref);
}

static void on_died_listing(const GError *error, void *task)
{
    on_listed(NULL, NULL, error, task);
}

static void send_listing(KlCall *call, void *task)
{
    kl_remote_call_list_devices(call->remote, KL_REPLY_TO(call));
}

void kl_device_list_async(GCancellable *cancel, GAsyncReadyCallback callback, void *data)
{
    static const KlClient client = { .failed = on_died_listing };

    inquire(&client, send_listing, on_listed, cancel, callback, data);
}

GArray *kl_device_list_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
