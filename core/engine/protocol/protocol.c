#include "engine/protocol/protocol.h"

#define VIEW "(iidddb)"
#define DEVICE "(ssb)"
#define FRAME "(iibbdddib)"
#define ORIGIN "(iibb)"
#define OPTIONS "(iib)"
#define PARTS "(us)"
#define PICTURE "(ii@ay)"
#define BENCH_RESULT "(dddbdb)"
#define NUMBER "(i@ay)"
#define HEAT "(@ay)"
#define COST "(ddd)"
#define LAYER "(iii@ay)"

/* Of an empty array, which cannot take it from an element. */
#define LAYER_TYPE G_VARIANT_TYPE("(iiiay)")

GVariant *kl_pack_fd(GUnixFDList *fds, int fd)
{
    int index = fd < 0 ? -1 : g_unix_fd_list_append(fds, fd, NULL);

    /* One that could not be copied must not pass for none, which may mean the sample. */
    return g_variant_new_handle(fd >= 0 && index < 0 ? G_MAXINT : index);
}

int kl_unpack_fd(GUnixFDList *fds, GVariant *packed)
{
    int index = g_variant_get_handle(packed);
    int count = 0;
    const int *received = fds ? g_unix_fd_list_peek_fds(fds, &count) : NULL;

    if (index < 0)
        return -1;
    return index < count ? received[index] : G_MAXINT; /* with which every use fails */
}

void kl_device_label_clear(KlDeviceLabel *self)
{
    g_clear_pointer(&self->backend, g_free);
    g_clear_pointer(&self->name, g_free);
}

GVariant *kl_pack_origin(const KlMetadata *metadata)
{
    const KlCodec *codec = kl_codec_following(metadata->codec);
    int index = 0;

    while (kl_codecs[index] && kl_codecs[index] != codec)
        index++;
    return g_variant_new(ORIGIN, index, metadata->quality, metadata->was_lossy, metadata->can_copy);
}

KlMetadata kl_unpack_origin(GVariant *packed)
{
    KlMetadata metadata = { 0 };
    int index = 0;

    g_variant_get(packed, ORIGIN, &index, &metadata.quality, &metadata.was_lossy,
                  &metadata.can_copy);
    for (int i = 0; kl_codecs[i]; i++)
        metadata.codec = i == index ? kl_codecs[i] : metadata.codec;
    return metadata;
}

GVariant *kl_pack_options(KlEncodeOptions options)
{
    return g_variant_new(OPTIONS, options.quality, options.keep, options.replaces_source);
}

KlEncodeOptions kl_unpack_options(GVariant *packed)
{
    KlEncodeOptions options;

    g_variant_get(packed, OPTIONS, &options.quality, &options.keep, &options.replaces_source);
    return options;
}

GVariant *kl_pack_parts(const KlParts *parts)
{
    return g_variant_new(PARTS, parts->kinds, parts->unknown);
}

KlParts kl_unpack_parts(GVariant *packed)
{
    KlParts parts = { 0 };
    g_autofree char *unknown = NULL;

    g_variant_get(packed, PARTS, &parts.kinds, &unknown);
    g_strlcpy(parts.unknown, unknown, sizeof parts.unknown);
    return parts;
}

GVariant *kl_pack_view(const KlView *view)
{
    return g_variant_new(VIEW, view->viewport.width, view->viewport.height, view->zoom,
                         view->centre_x, view->centre_y, view->marks_clipping);
}

KlView kl_unpack_view(GVariant *packed)
{
    KlView view;

    g_variant_get(packed, VIEW, &view.viewport.width, &view.viewport.height, &view.zoom,
                  &view.centre_x, &view.centre_y, &view.marks_clipping);
    return view;
}

GVariant *kl_pack_device(KlBackend backend, const char *name, gboolean is_gpu)
{
    g_autofree char *backend_name = kl_backend_name(backend);

    return g_variant_new(DEVICE, backend_name, name, is_gpu);
}

KlDeviceLabel kl_unpack_device(GVariant *packed)
{
    KlDeviceLabel label;

    g_variant_get(packed, DEVICE, &label.backend, &label.name, &label.is_gpu);
    return label;
}

GVariant *kl_pack_frame(const KlFrameInfo *frame)
{
    return g_variant_new(FRAME, frame->result.width, frame->result.height, frame->draft,
                         frame->see_through, frame->cost.upload_ms, frame->cost.compute_ms,
                         frame->cost.download_ms, frame->cost.stages_run, frame->cost.interpreted);
}

KlFrameInfo kl_unpack_frame(GVariant *packed, const KlView *view)
{
    KlFrameInfo frame;

    g_variant_get(packed, FRAME, &frame.result.width, &frame.result.height, &frame.draft,
                  &frame.see_through, &frame.cost.upload_ms, &frame.cost.compute_ms,
                  &frame.cost.download_ms, &frame.cost.stages_run, &frame.cost.interpreted);
    frame.layout = kl_view_layout(view, frame.result);
    return frame;
}

GVariant *kl_pack_picture(const KlPixels *pixels)
{
    return g_variant_new(PICTURE, pixels->rect.width, pixels->rect.height,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, pixels->data,
                                                   kl_pixels_size_bytes(pixels), 1));
}

GBytes *kl_unpack_picture(GVariant *packed, KlSize *size)
{
    g_autoptr(GVariant) array = NULL;

    g_variant_get(packed, PICTURE, &size->width, &size->height, &array);
    return g_bytes_new(g_variant_get_data(array), g_variant_get_size(array)); /* aligned */
}

GVariant *kl_pack_bench_result(const KlBenchResult *result)
{
    return g_variant_new(BENCH_RESULT, result->cost.upload_ms, result->cost.compute_ms,
                         result->cost.download_ms, result->cost.interpreted, result->max_difference,
                         result->estimate);
}

KlBenchResult kl_unpack_bench_result(GVariant *packed)
{
    KlBenchResult result = { 0 };

    g_variant_get(packed, BENCH_RESULT, &result.cost.upload_ms, &result.cost.compute_ms,
                  &result.cost.download_ms, &result.cost.interpreted, &result.max_difference,
                  &result.estimate);
    return result;
}

/* D-Bus copies an array of bytes whole, but takes microseconds for each field of a struct. */
static GVariant *pack_plain(const void *data, gsize size_bytes)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, size_bytes, 1);
}

/* Returns how many bytes there were room for. */
static gsize unpack_plain(GVariant *packed, void *data, gsize room_bytes)
{
    gsize size_bytes = MIN(g_variant_get_size(packed), room_bytes);

    memset(data, 0, room_bytes);
    if (size_bytes > 0)
        memcpy(data, g_variant_get_data(packed), size_bytes);
    return size_bytes;
}

GVariant *kl_pack_number(const KlNumber *number)
{
    return g_variant_new(NUMBER, number->newest,
                         pack_plain(number->places, number->count * sizeof(KlDigitPlace)));
}

void kl_unpack_number(GVariant *packed, KlNumber *number)
{
    g_autoptr(GVariant) places = NULL;

    g_variant_get(packed, NUMBER, &number->newest, &places);
    number->count =
        (int)(unpack_plain(places, number->places, sizeof number->places) / sizeof(KlDigitPlace));
}

GVariant *kl_pack_heat(const KlHeat *heat)
{
    return g_variant_new(HEAT, pack_plain(heat, sizeof *heat));
}

void kl_unpack_heat(GVariant *packed, KlHeat *heat)
{
    g_autoptr(GVariant) values = NULL;

    g_variant_get(packed, HEAT, &values);
    unpack_plain(values, heat, sizeof *heat);
}

GVariant *kl_pack_cost(const KlCost *cost)
{
    return g_variant_new(COST, cost->upload_ms, cost->compute_ms, cost->download_ms);
}

KlCost kl_unpack_cost(GVariant *packed)
{
    KlCost cost = { 0 };

    g_variant_get(packed, COST, &cost.upload_ms, &cost.compute_ms, &cost.download_ms);
    return cost;
}

GVariant *kl_pack_layer(const KlLayerMaps *layer)
{
    gsize count = kl_rect_pixels(kl_rect_of(layer->size)) * layer->channels;

    return g_variant_new(LAYER, layer->channels, layer->size.width, layer->size.height,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, layer->values, count, 1));
}

KlLayerMaps kl_unpack_layer(GVariant *packed)
{
    g_autoptr(GVariant) values = NULL;
    KlLayerMaps layer;

    g_variant_get(packed, LAYER, &layer.channels, &layer.size.width, &layer.size.height, &values);
    layer.values = g_variant_get_data(values);
    return layer;
}

GVariant *kl_pack_layers(GVariant *const *layers, int count)
{
    return g_variant_new_array(LAYER_TYPE, layers, count);
}
