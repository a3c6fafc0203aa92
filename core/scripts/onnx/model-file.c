#include "scripts/onnx/model-file.h"

#include "nn/onnx-embed.h"
#include "scripts/onnx/outline.h"

KlFilterSource *kl_model_filter_source_new(const char *path, GBytes *bytes, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GBytes) whole = kl_onnx_embed(bytes, folder, error);
    g_autoptr(KlModel) model = whole ? kl_outline_load_model(whole, error) : NULL;
    KlOutline outline;

    if (!model || !kl_outline_init(&outline, model, error))
        return NULL;

    KlFilterSource *self = kl_filter_source_new(path, "");

    self->packaged = TRUE;
    g_hash_table_insert(self->files, g_strdup(KL_MODEL_FILE), g_steal_pointer(&whole));
    g_hash_table_insert(self->files, g_strdup(KL_OUTLINE_FILE),
                        g_bytes_new(&outline, sizeof outline));
    return self;
}
