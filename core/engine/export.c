#include "engine/export.h"

#include <unistd.h>

struct KlExport {
    KlExportCallbacks callbacks;
    void *data;
    KlHelper *helper;
    int png_fd;
};

static void finish(KlExport *self, GBytes *png, const GError *error)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    self->callbacks.done(png, error, self->data);
}

static void on_died(const GError *error, void *data)
{
    finish(data, NULL, error);
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlExport *self = data;
    double fraction = 0;

    if (!g_str_equal(name, "Progress"))
        return;
    g_variant_get(args, "(d)", &fraction);
    self->callbacks.progress(fraction, self->data);
}

static void on_opened(GVariant *reply, const GError *error, void *data)
{
    if (error)
        finish(data, NULL, error);
}

static void on_exported(GVariant *reply, const GError *error, void *data)
{
    KlExport *self = data;

    if (error || self->png_fd < 0) {
        finish(self, NULL, error);
        return;
    }

    g_autoptr(GError) map_error = NULL;
    g_autoptr(KlSharedMemory) memory = kl_shared_memory_map(self->png_fd, FALSE, &map_error);
    g_autoptr(GBytes) png = memory ? kl_shared_memory_bytes(memory) : NULL;

    finish(self, png, map_error);
}

KlExport *kl_export_start(const KlExportRequest *request, const KlExportCallbacks *callbacks,
                          void *data, GError **error)
{
    static const KlHelperCallbacks helper_callbacks = { on_died, on_signal };
    int png_fd = request->path ? -1 : kl_shared_memory_create_fd(error);

    if (!request->path && png_fd < 0)
        return NULL;

    KlExport *self = g_new(KlExport, 1);

    *self = (KlExport){ *callbacks, data, kl_helper_new(request->backend, &helper_callbacks, self),
                        png_fd };
    kl_helper_open(self->helper, request->source, on_opened);
    kl_helper_share_filters(self->helper, request->recipe);
    kl_helper_call(self->helper, "Export",
                   g_variant_new("(@*^ayib)", kl_pack_recipe(request->recipe),
                                 request->path ? request->path : "", request->options.quality,
                                 request->options.strip_metadata),
                   png_fd, on_exported);
    return self;
}

void kl_export_free(KlExport *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    if (self->png_fd >= 0)
        close(self->png_fd);
    g_free(self);
}
