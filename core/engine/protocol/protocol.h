/* What the helper process and its clients say to each other, over peer-to-peer D-Bus. Both come
 * from one build, so nothing here is a public interface. The helper answers calls in order.
 *
 *   Open()                             with the file's descriptor, or none for the sample
 *   Render(recipe, view, mode, first)  with the descriptor of the memory to draw into
 *   Thumbnails(width, height)
 *   ListDevices()                      loads the OpenCL drivers
 *   DescribeDevices()                  likewise
 *   MeasureFilters(recipe, backend, runs, check)
 *   Export(recipe, path, options)      with a descriptor, writes a PNG there instead
 *   ExportFiles(recipe, inputs, outputs, options)   signals FileDone for each, in order
 *   AddFilter(handle)                  with the descriptor of a packed KlFilterSource
 *   DropFilter(handle)
 *   BuildFilter(handle)                has the driver compile it, and gives the diagnostics
 *   LoadModel(folder, range)           with the file's descriptor, or none for the bundled one
 *   OpenDigit(side)                    with the descriptor of a picture of a digit
 *   Classify(strokes, of_picture, with_maps)
 *   MeasureDigits(batch, backend, runs, check)
 *   Cancel()                           stops the work that was asked for so far
 *
 * If a frame is the first of its image and is slow to come, the helper draws the image without the
 * filters into the same memory, kl_frame_room_bytes() further on, and signals StandIn.
 *
 * A recipe names a user's filter by its handle, which is its address in the client. The filter's
 * text and files travel only once, with AddFilter. */
#pragma once

#include "base/diagnostic.h"
#include "codecs/codec.h"
#include "jobs/bench.h"

#define KL_HELPER_PROGRAM "kernlens-helper"
#define KL_HELPER_SOCKET_FD 3
#define KL_HELPER_PULSE_FD 4
#define KL_HELPER_PATH "/org/kernlens/Helper"
#define KL_HELPER_INTERFACE "org.kernlens.Helper"

#define KL_RECIPE_VARIANT_TYPE "a(staddb)"
#define KL_KERNEL_TIMES_VARIANT_TYPE "a(usd)"
#define KL_DIAGNOSTICS_VARIANT_TYPE "a(iiiis)"

/* The interface as D-Bus introspection data. */
extern const char kl_protocol_xml[];

/* What the largest frame of @view takes. */
static inline gsize kl_frame_room_bytes(const KlView *view)
{
    return kl_rect_pixels(kl_rect_of(view->viewport)) * 4;
}

/* A device as the helper describes it. */
typedef struct {
    char *backend; /* such as "opencl:0" */
    char *name;
    gboolean is_gpu;
} KlDeviceLabel;

void kl_device_label_clear(KlDeviceLabel *self);

/* What one kernel of a filter that is made from text took in a frame. */
typedef struct {
    const KlFilter *filter;
    const char *kernel;
    double elapsed_ms;
} KlKernelTime;

/* An array of KlKernelTime, which frees their kernels' names. */
GArray *kl_kernel_times_new(void);

/* 0 for one of kl_filters(), which every helper has. */
guint64 kl_filter_handle(const KlFilter *filter);

/* In the helper, @filters leads from a pointer to a handle to its KlFilter. */
const KlFilter *kl_shared_filter_find(GHashTable *filters, guint64 handle, GError **error);

/* @shown_tensor is as from kl_script_shown_tensor(). */
GBytes *kl_pack_source(const KlFilterSource *source, const char *shown_tensor);
const KlFilter *kl_unpack_filter(GBytes *bytes, GError **error);

/* Among a filter's belongings: the KlSharedMemory that it was unpacked from, if it has one. */
#define KL_PACKED_SOURCE "packed"

/* Each pack function below returns a floating reference. */
GVariant *kl_pack_recipe(const KlRecipe *recipe);
KlRecipe *kl_unpack_recipe(GVariant *packed, GHashTable *filters, GError **error);

/* Each side gives its own copy of the @recipe that ran. */
GVariant *kl_pack_kernel_times(const GArray *times, const KlRecipe *recipe);
GArray *kl_unpack_kernel_times(GVariant *packed, const KlRecipe *recipe);

GVariant *kl_pack_diagnostics(const KlDiagnostics *diagnostics);
KlDiagnostics *kl_unpack_diagnostics(GVariant *packed);

/* Only the format, and what decides the quality of an export. */
GVariant *kl_pack_origin(const KlMetadata *metadata);
KlMetadata kl_unpack_origin(GVariant *packed);

GVariant *kl_pack_options(KlEncodeOptions options);
KlEncodeOptions kl_unpack_options(GVariant *packed);

GVariant *kl_pack_parts(const KlParts *parts);
KlParts kl_unpack_parts(GVariant *packed);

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
