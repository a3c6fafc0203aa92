#include "engine/client/export.h"

#include "engine/client/restarts.h"
#include "jobs/processor.h"

#include <unistd.h>

struct KlExport {
    KlExportCallbacks callbacks;
    void *data;
    KlHelper *helper;
    int png_fd;

    /* The request, in case the CPU has to take it over. */
    KlSharedMemory *source;
    KlRecipe *recipe;
    KlBackend backend;
    char *path;
    KlEncodeOptions options;

    KlParts left_out;
};

static void start(KlExport *self);

static void warn(KlExport *self, const char *notice)
{
    if (self->callbacks.fell_back)
        self->callbacks.fell_back(notice, self->data);
}

/* The last helper may have written a part. */
static gboolean empty_png(const KlExport *self)
{
    return self->png_fd < 0 ||
           (ftruncate(self->png_fd, 0) == 0 && lseek(self->png_fd, 0, SEEK_SET) == 0);
}

static void finish(KlExport *self, GBytes *png, const GError *error)
{
    gboolean can_warn = self->callbacks.fell_back != NULL;

    g_clear_pointer(&self->helper, kl_helper_free);
    if (kl_recipe_should_fall_back(self->recipe, error, self->backend, can_warn) &&
        empty_png(self)) {
        g_autofree char *notice = kl_fallback_notice(error);

        self->backend = (KlBackend){ KL_BACKEND_CPU };
        start(self);
        warn(self, notice);
    } else {
        self->callbacks.done(png, &self->left_out, error, self->data);
    }
}

static void on_died(const GError *error, void *data)
{
    finish(data, NULL, error);
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlExport *self = data;
    const char *notice = NULL;
    double fraction = 0;

    if (g_str_equal(name, "Progress")) {
        g_variant_get(args, "(d)", &fraction);
        self->callbacks.progress(fraction, self->data);
    } else if (g_str_equal(name, "GpuFailed")) {
        g_variant_get(args, "(&s)", &notice);
        warn(self, notice);
    }
}

static void on_opened(GVariant *reply, const GError *error, void *data)
{
    if (error)
        finish(data, NULL, error);
}

static void on_exported(GVariant *reply, const GError *error, void *data)
{
    KlExport *self = data;

    if (!error) {
        g_autoptr(GVariant) left_out = g_variant_get_child_value(reply, 0);

        self->left_out = kl_unpack_parts(left_out);
    }
    if (error || self->png_fd < 0) {
        finish(self, NULL, error);
        return;
    }

    g_autoptr(GError) map_error = NULL;
    g_autoptr(KlSharedMemory) memory = kl_shared_memory_map(self->png_fd, FALSE, &map_error);
    g_autoptr(GBytes) png = memory ? kl_shared_memory_bytes(memory) : NULL;

    finish(self, png, map_error);
}

static void start(KlExport *self)
{
    static const KlHelperCallbacks callbacks = { on_died, on_signal };

    self->helper = kl_helper_new(self->backend, &callbacks, self);
    kl_helper_open(self->helper, self->source, on_opened);
    kl_helper_share_filters(self->helper, self->recipe);
    kl_helper_call(self->helper, "Export",
                   g_variant_new("(@*^ay@*)", kl_pack_recipe(self->recipe), self->path,
                                 kl_pack_options(self->options)),
                   self->png_fd, on_exported);
}

KlExport *kl_export_start(const KlExportRequest *request, const KlExportCallbacks *callbacks,
                          void *data, GError **error)
{
    int png_fd = request->path ? -1 : kl_shared_memory_create_fd(error);

    if (!request->path && png_fd < 0)
        return NULL;

    KlExport *self = g_new(KlExport, 1);

    *self = (KlExport){
        .callbacks = *callbacks,
        .data = data,
        .png_fd = png_fd,
        .source = request->source ? kl_shared_memory_ref(request->source) : NULL,
        .recipe = kl_recipe_copy(request->recipe),
        .backend = request->backend,
        .path = g_strdup(request->path ? request->path : ""),
        .options = request->options,
    };
    start(self);
    return self;
}

void kl_export_free(KlExport *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    if (self->png_fd >= 0)
        close(self->png_fd);
    g_clear_pointer(&self->source, kl_shared_memory_unref);
    g_array_unref(self->recipe);
    g_free(self->path);
    g_free(self);
}
