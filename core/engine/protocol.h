/* What the helper process and its clients say to each other, over peer-to-peer D-Bus. Both come
 * from one build, so nothing here is a public interface. The helper answers calls in order.
 *
 *   Open()                             with the file's descriptor, or none for the sample
 *   Render(recipe, view, mode)         with the descriptor of the memory to draw into
 *   Thumbnails(width, height)
 *   ListDevices()                      loads the OpenCL drivers
 *   MeasureFilters(recipe, backend, runs, check)
 *   Export(recipe, path, quality, strip)   with a descriptor, writes a PNG there instead
 *   LoadModel(folder, range)           with the file's descriptor, or none for the bundled one
 *   OpenDigit(side)                    with the descriptor of a picture of a digit
 *   Classify(strokes, of_picture, with_maps)
 *   MeasureDigits(batch, backend, runs, check)
 *   Cancel()                           stops the renders and measurements asked for so far
 *
 * Recipes travel as their JSON. */
#pragma once

#include "pipeline/bench.h"

#define KL_HELPER_PROGRAM "kernlens-helper"
#define KL_HELPER_SOCKET_FD 3
#define KL_HELPER_PATH "/org/kernlens/Helper"
#define KL_HELPER_INTERFACE "org.kernlens.Helper"

/* The interface as D-Bus introspection data. */
extern const char kl_protocol_xml[];

/* A device as the helper describes it. */
typedef struct {
    char *backend; /* such as "opencl:0" */
    char *name;
    gboolean is_gpu;
} KlDeviceLabel;

void kl_device_label_clear(KlDeviceLabel *self);

/* Each pack function returns a floating reference. */
GVariant *kl_pack_recipe(const KlRecipe *recipe);
KlRecipe *kl_unpack_recipe(GVariant *packed, GError **error);

GVariant *kl_pack_view(const KlView *view);
KlView kl_unpack_view(GVariant *packed);

GVariant *kl_pack_device(KlBackend backend, const char *name, gboolean is_gpu);
KlDeviceLabel kl_unpack_device(GVariant *packed);

/* The layout does not travel: it follows from the @view that was asked for. */
GVariant *kl_pack_frame(const KlFrameInfo *frame);
KlFrameInfo kl_unpack_frame(GVariant *packed, const KlView *view);

/* A small picture in KL_FORMAT_DISPLAY. */
GVariant *kl_pack_picture(const KlPixels *pixels);
GBytes *kl_unpack_picture(GVariant *packed, KlSize *size);

GVariant *kl_pack_bench_result(const KlBenchResult *result);
KlBenchResult kl_unpack_bench_result(GVariant *packed);
