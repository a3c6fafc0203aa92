#include "engine/client/export.h"

#include "engine/client/supervisor.h"

#include <unistd.h>

struct KlExport {
    KlExportCallbacks callbacks;
    void *data;
    KlSupervisor *supervisor;
    int png_fd;

    /* The request, in case the CPU has to take it over. */
    KlSharedMemory *source;
    KlRecipe *recipe;
    char *path;
    KlEncodeOptions options;
};

static void on_failed(const GError *error, void *data)
{
    KlExport *self = data;

    self->callbacks.done(NULL, &(KlParts){ 0 }, error, self->data);
}

static void deliver(KlExport *self, KlParts left_out)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlSharedMemory) memory =
        self->png_fd >= 0 ? kl_shared_memory_map(self->png_fd, FALSE, &error) : NULL;
    g_autoptr(GBytes) png = memory ? kl_shared_memory_bytes(memory) : NULL;

    self->callbacks.done(png, &left_out, error, self->data);
}

static void on_exported(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlExport *self = data;
    g_autoptr(GVariant) left_out = NULL;

    kl_supervisor_drop(self->supervisor);
    if (reply) {
        kl_remote_call_export_finish(remote, &left_out, NULL, reply, NULL);
        deliver(self, kl_unpack_parts(left_out));
    } else if (!kl_supervisor_try_cpu(self->supervisor, error)) {
        on_failed(error, self);
    }
}

static void send_export(KlCall *call, void *data)
{
    const KlExport *self = data;

    kl_remote_call_export(call->remote, kl_call_pack_recipe(call, self->recipe),
                          kl_call_pack_memory(call, self->source), self->path,
                          kl_pack_fd(call->fds, self->png_fd), kl_pack_options(self->options),
                          call->fds, KL_REPLY_TO(call));
}

static void start(void *data)
{
    kl_supervisor_call(((KlExport *)data)->supervisor, send_export, on_exported);
}

static gboolean bars_cpu(void *data)
{
    return kl_recipe_opencl_filter(((KlExport *)data)->recipe) != NULL;
}

KlExport *kl_export_start(const KlExportRequest *request, const KlExportCallbacks *callbacks,
                          void *data, GError **error)
{
    static const KlClient client = { .failed = on_failed, .resume = start, .bars_cpu = bars_cpu };
    KlAudience audience = { .fell_back = callbacks->fell_back,
                            .progress = callbacks->progress,
                            .data = data };
    int png_fd = request->path ? -1 : kl_shared_memory_create_fd(error);

    if (!request->path && png_fd < 0)
        return NULL;

    KlExport *self = g_new(KlExport, 1);

    *self = (KlExport){
        .callbacks = *callbacks,
        .data = data,
        .supervisor = kl_supervisor_new(request->backend, &client, self, audience),
        .png_fd = png_fd,
        .source = request->source ? kl_shared_memory_ref(request->source) : NULL,
        .recipe = kl_recipe_copy(request->recipe),
        .path = g_strdup(request->path ? request->path : ""),
        .options = request->options,
    };
    start(self);
    return self;
}

void kl_export_free(KlExport *self)
{
    kl_supervisor_free(self->supervisor);
    if (self->png_fd >= 0)
        close(self->png_fd);
    g_clear_pointer(&self->source, kl_shared_memory_unref);
    g_array_unref(self->recipe);
    g_free(self->path);
    g_free(self);
}
