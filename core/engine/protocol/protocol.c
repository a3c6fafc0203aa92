#include "engine/protocol/protocol.h"

#include "digits/strokes.h"

#define RECIPE KL_RECIPE_VARIANT_TYPE
#define VIEW "(iiddd)"
#define DEVICE "(ssb)"
#define FRAME "(iibbdddib)"
#define ORIGIN "(iibb)"
#define OPTIONS "(iib)"
#define PARTS "(us)"
#define PICTURE "(iiay)"
#define BENCH_RESULT "(dddbdb)"

#define METHOD(name, args) "<method name='" name "'>" args "</method>"
#define IN(type) "<arg direction='in' type='" type "'/>"
#define OUT(type) "<arg direction='out' type='" type "'/>"

/* clang-format off */
const char kl_protocol_xml[] =
    "<node><interface name='" KL_HELPER_INTERFACE "'>"
    METHOD("Open", OUT("i") OUT("i") OUT("i") OUT(ORIGIN) OUT("s"))
    METHOD("Render", IN(RECIPE) IN(VIEW) IN("i") IN("b")
           OUT(FRAME) OUT(DEVICE) OUT(KL_KERNEL_TIMES_VARIANT_TYPE))
    METHOD("Thumbnails", IN("i") IN("i") OUT("a" PICTURE))
    METHOD("ListDevices", OUT("a" DEVICE))
    METHOD("DescribeDevices", OUT("s"))
    METHOD("MeasureFilters", IN(RECIPE) IN("s") IN("i") IN("b") OUT(BENCH_RESULT))
    METHOD("Export", IN(RECIPE) IN("ay") IN(OPTIONS) OUT(PARTS))
    METHOD("ExportFiles", IN(RECIPE) IN("aay") IN("aay") IN(OPTIONS))
    METHOD("AddFilter", IN("t"))
    METHOD("DropFilter", IN("t"))
    METHOD("BuildFilter", IN("t") OUT(KL_DIAGNOSTICS_VARIANT_TYPE))
    METHOD("LoadModel", IN("ay") IN("i"))
    METHOD("OpenDigit", IN("i") OUT(PICTURE))
    METHOD("Classify", IN(KL_STROKES_VARIANT_TYPE) IN("b") IN("b")
           OUT("i") OUT("ad") OUT("ay") OUT("a(iiiay)") OUT("(ddd)") OUT(DEVICE))
    METHOD("MeasureDigits", IN("i") IN("s") IN("i") IN("b") OUT(BENCH_RESULT))
    METHOD("Cancel", "")
    "<signal name='Progress'><arg name='fraction' type='d'/></signal>"
    "<signal name='StandIn'><arg name='frame' type='" FRAME "'/></signal>"
    "<signal name='FileDone'><arg name='index' type='i'/><arg name='cancelled' type='b'/>"
    "<arg name='failure' type='s'/><arg name='left_out' type='" PARTS "'/></signal>"
    "<signal name='GpuReady'/>"
    "<signal name='GpuFailed'><arg name='notice' type='s'/></signal>"
    "<signal name='GpuMissing'/>"
    "</interface></node>";
/* clang-format on */

void kl_device_label_clear(KlDeviceLabel *self)
{
    g_clear_pointer(&self->backend, g_free);
    g_clear_pointer(&self->name, g_free);
}

GVariant *kl_pack_origin(const KlMetadata *metadata)
{
    int index = 0;

    while (kl_codecs[index] && kl_codecs[index] != metadata->codec)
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
    const char *unknown = NULL;

    g_variant_get(packed, "(u&s)", &parts.kinds, &unknown);
    g_strlcpy(parts.unknown, unknown, sizeof parts.unknown);
    return parts;
}

GVariant *kl_pack_view(const KlView *view)
{
    return g_variant_new(VIEW, view->viewport.width, view->viewport.height, view->zoom,
                         view->centre_x, view->centre_y);
}

KlView kl_unpack_view(GVariant *packed)
{
    KlView view;

    g_variant_get(packed, VIEW, &view.viewport.width, &view.viewport.height, &view.zoom,
                  &view.centre_x, &view.centre_y);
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
    return g_variant_new("(ii@ay)", pixels->rect.width, pixels->rect.height,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, pixels->data,
                                                   kl_pixels_size_bytes(pixels), 1));
}

GBytes *kl_unpack_picture(GVariant *packed, KlSize *size)
{
    g_autoptr(GVariant) array = NULL;

    g_variant_get(packed, "(ii@ay)", &size->width, &size->height, &array);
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
