/* The values that travel between the helper process and its clients. remote.xml has the calls. */
#pragma once

#include "base/diagnostic.h"
#include "codecs/codec.h"
#include "digits/heat.h"
#include "digits/number.h"
#include "engine/protocol/shared-memory.h"
#include "jobs/lap.h"
#include "jobs/probe.h"

#include <gio/gunixfdlist.h>

#define KL_HELPER_PROGRAM "kernlens-helper"
#define KL_HELPER_SOCKET_FD 3
#define KL_HELPER_PULSE_FD 4
#define KL_HELPER_PATH "/org/kernlens/Helper"

/* With this option and a path, the helper only reads a model. Its standard output then gets a
 * packed source; or a packed error, with that exit status. */
#define KL_READ_MODEL_OPTION "--read-model"
#define KL_EXIT_MODEL_REFUSED 3

/* For a model that is no image filter, but takes the picture of a digit. */
#define KL_DIGIT_MODEL_ERROR (kl_digit_model_error_quark())

GQuark kl_digit_model_error_quark(void);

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

/* The places of the recipes in a call that studies a filter. The last two have one step each. */
typedef enum {
    KL_STUDIED_BEFORE,
    KL_STUDIED_SUBJECT,
    KL_STUDIED_YARDSTICK,
} KlStudied;

/* The feature maps of one layer, one after another, each scaled so that its largest is 255. */
typedef struct {
    int channels;
    KlSize size;
    const guint8 *values;
} KlLayerMaps;

#define KL_MAX_SHOWN_LAYERS 4

/* 0 for one of kl_filters(), which every helper has. */
guint64 kl_filter_handle(const KlFilter *filter);

/* What a helper has been sent. */
typedef struct {
    GHashTable *filters; /* from a pointer to a handle to its KlFilter */
    GHashTable *data;    /* from a pointer to a key to its KlData */
} KlShared;

const KlFilter *kl_shared_filter_find(const KlShared *shared, guint64 handle, GError **error);

/* @shown_tensor is as from kl_script_shown_tensor(). */
GBytes *kl_pack_source(const KlFilterSource *source, const char *shown_tensor);
const KlFilter *kl_unpack_filter(GBytes *bytes, GError **error);

GBytes *kl_pack_error(const GError *error);
void kl_unpack_error(GBytes *bytes, GError **error);

/* Among a filter's belongings: the KlSharedMemory that it was unpacked from, if it has one. */
#define KL_PACKED_SOURCE "packed"

/* Each pack function below returns a floating reference. */

/* A copy of @fd, which may be -1, travels in @fds. What is unpacked still belongs to them. */
GVariant *kl_pack_fd(GUnixFDList *fds, int fd);
int kl_unpack_fd(GUnixFDList *fds, GVariant *packed);

/* Four numbers, the key of its data or 0, and whether it is relative. */
#define KL_VALUE_TYPE "(ddddtb)"

/* Id, handle, values, opacity, enabled, blend mode, and whether it is a mask. Masks follow their
 * step, and their settings come before their values. */
#define KL_STEP_TYPE "(sta" KL_VALUE_TYPE "dbib)"

GVariant *kl_pack_recipe(const KlRecipe *recipe);
KlRecipe *kl_unpack_recipe(GVariant *packed, const KlShared *shared, GError **error);

/* For a kl_recipe_list_new(). */
GPtrArray *kl_unpack_recipes(GVariant *packed, const KlShared *shared, GError **error);

/* Each side gives its own copy of the @recipe that ran. */
GVariant *kl_pack_journal(const KlJournal *journal, const KlRecipe *recipe);
KlJournal *kl_unpack_journal(GVariant *packed, const KlRecipe *recipe);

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

GVariant *kl_pack_number(const KlNumber *number);
void kl_unpack_number(GVariant *packed, KlNumber *number);

GVariant *kl_pack_heat(const KlHeat *heat);
void kl_unpack_heat(GVariant *packed, KlHeat *heat);

/* Only the three times. */
GVariant *kl_pack_cost(const KlCost *cost);
KlCost kl_unpack_cost(GVariant *packed);

/* The unpacked values are those of @packed. */
GVariant *kl_pack_layer(const KlLayerMaps *layer);
KlLayerMaps kl_unpack_layer(GVariant *packed);

/* Consumes @count packed @layers. */
GVariant *kl_pack_layers(GVariant *const *layers, int count);
