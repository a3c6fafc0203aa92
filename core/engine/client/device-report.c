#include "engine/client/device-report.h"

#include "compute/describe.h"
#include "engine/client/helper.h"

typedef struct {
    KlHelper *helper;
    GSource *cancelled;
} Inquiry;

/* Takes @text, which is NULL only if @task was cancelled. */
static void finish(GTask *task, char *text)
{
    Inquiry *inquiry = g_task_get_task_data(task);

    kl_helper_free(inquiry->helper);
    g_source_destroy(inquiry->cancelled);
    g_source_unref(inquiry->cancelled);
    g_task_return_pointer(task, text, g_free);
    g_object_unref(task);
}

static void on_died(const GError *error, void *task)
{
    finish(task, kl_describe_devices(error));
}

static void on_described(GVariant *reply, const GError *error, void *task)
{
    char *text = NULL;

    g_variant_get(reply, "(s)", &text); /* the call cannot fail */
    finish(task, text);
}

static gboolean on_cancelled(GCancellable *cancel, void *task)
{
    finish(task, NULL);
    return G_SOURCE_REMOVE;
}

void kl_device_report_async(GCancellable *cancel, GAsyncReadyCallback callback, void *data)
{
    static const KlHelperCallbacks callbacks = { on_died };
    GTask *task = g_task_new(NULL, cancel, callback, data);
    Inquiry *inquiry = g_new(Inquiry, 1);

    g_task_set_task_data(task, inquiry, g_free);
    inquiry->helper = kl_helper_new((KlBackend){ KL_BACKEND_CPU }, &callbacks, task);
    inquiry->cancelled = g_cancellable_source_new(cancel);
    g_source_set_callback(inquiry->cancelled, G_SOURCE_FUNC(on_cancelled), task, NULL);
    g_source_attach(inquiry->cancelled, NULL);
    kl_helper_call(inquiry->helper, "DescribeDevices", NULL, -1, on_described);
}

char *kl_device_report_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
