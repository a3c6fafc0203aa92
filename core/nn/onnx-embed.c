#include "nn/onnx-embed.h"

#include "base/error.h"
#include "nn/onnx-proto.h"

#include <glib/gi18n-lib.h>

/* A tensor of the file, while another stands in its place. */
typedef struct {
    Onnx__TensorProto **place;
    Onnx__TensorProto *original, embedded;
    GBytes *contents;
} Swap;

static void undo_swap(void *data)
{
    Swap *swap = data;

    *swap->place = swap->original;
    g_bytes_unref(swap->contents);
    g_free(swap);
}

static gboolean embed(GPtrArray *swaps, Onnx__TensorProto **place, KlOnnxSource *source,
                      GError **error)
{
    if (!*place || (*place)->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return TRUE;
    /* Loading names this type, with all else that is missing. */
    if (!kl_data_type_from_onnx((*place)->data_type, &(KlDataType){ 0 }))
        return TRUE;

    GBytes *contents = kl_onnx_read_external(*place, source, error);

    if (!contents)
        return FALSE;

    Swap *swap = g_new(Swap, 1);
    Onnx__TensorProto *proto = &swap->embedded;

    *swap = (Swap){ place, *place, ONNX__TENSOR_PROTO__INIT, contents };
    proto->name = swap->original->name;
    proto->n_dims = swap->original->n_dims;
    proto->dims = swap->original->dims;
    proto->has_data_type = proto->has_raw_data = TRUE;
    proto->data_type = swap->original->data_type;
    proto->raw_data.data = (guint8 *)g_bytes_get_data(contents, &proto->raw_data.len);
    *place = proto;
    g_ptr_array_add(swaps, swap);
    return TRUE;
}

static gboolean embed_all(GPtrArray *swaps, Onnx__GraphProto *graph, const char *folder,
                          GError **error)
{
    KlOnnxSource source = { folder };
    gboolean ok = TRUE;

    for (gsize i = 0; ok && i < graph->n_initializer; i++)
        ok = embed(swaps, &graph->initializer[i], &source, error);
    for (gsize i = 0; i < graph->n_node; i++) {
        for (gsize j = 0; ok && j < graph->node[i]->n_attribute; j++)
            ok = embed(swaps, &graph->node[i]->attribute[j]->t, &source, error);
    }
    return ok;
}

GBytes *kl_onnx_embed(GBytes *bytes, const char *folder, GError **error)
{
    g_autoptr(ProtobufCMessage) message = kl_onnx_unpack(&onnx__model_proto__descriptor, bytes);
    const Onnx__ModelProto *proto = (Onnx__ModelProto *)message;
    g_autoptr(GPtrArray) swaps = g_ptr_array_new_with_free_func(undo_swap);

    if (proto && proto->graph && !embed_all(swaps, proto->graph, folder, error))
        return NULL;
    if (swaps->len == 0)
        return g_bytes_ref(bytes);

    gsize size_bytes = protobuf_c_message_get_packed_size(message);
    guint8 *packed = size_bytes <= G_MAXINT32 ? g_try_malloc(size_bytes) : NULL;

    if (packed)
        return g_bytes_new_take(packed, protobuf_c_message_pack(message, packed));
    g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                _("The model and its external data are too large to be a filter"));
    return NULL;
}
