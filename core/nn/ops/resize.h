/* The params of a planned Resize or Upsample. */
#pragma once

#include "nn/step.h"

typedef enum {
    KL_NN_RESIZE_NEAREST,
    KL_NN_RESIZE_LINEAR,
    KL_NN_RESIZE_CUBIC,
} KlNnResizeMode;

/* How the places of the outputs are mapped to those of the inputs. */
typedef enum {
    KL_NN_MAP_HALF_PIXEL,
    KL_NN_MAP_HALF_PIXEL_SYMMETRIC,
    KL_NN_MAP_PYTORCH_HALF_PIXEL,
    KL_NN_MAP_ALIGN_CORNERS,
    KL_NN_MAP_ASYMMETRIC,
    KL_NN_MAP_TF_HALF_PIXEL_FOR_NN,
    KL_NN_MAP_TF_CROP_AND_RESIZE,
} KlNnResizeMap;

/* Output o lies at about o / scale, and is a weighted sum of the @taps inputs around that place.
 * @taps is 0 for an axis that is left as it is. */
typedef struct {
    int input, output, taps;
    double scale;
    double start, end; /* of a crop, from 0 to 1 */
} KlNnResizeAxis;

/* How the nearest input is found. */
typedef enum {
    KL_NN_ROUND_PREFER_FLOOR,
    KL_NN_ROUND_PREFER_CEIL,
    KL_NN_ROUND_FLOOR,
    KL_NN_ROUND_CEIL,
    KL_NN_ROUND_OLD, /* up to opset 10: down when enlarging, and up when reducing */
} KlNnRounding;

typedef struct {
    KlNnResizeMode mode;
    KlNnResizeMap map;
    KlNnRounding rounding;
    gboolean antialias, exclude_outside;
    float cubic_a, extrapolation;
    KlNnResizeAxis axes[KL_MAX_RANK]; /* one for each of the input's */
} KlNnResize;

/* The inputs that make one output, along one axis. */
typedef struct {
    gboolean outside; /* of the input, as only a crop can be */
    gint64 first;
    double place, total;
} KlNnTaps;

KlNnTaps kl_nn_resize_taps(const KlNnResize *self, int axis, int output);

/* The weight of one of @taps. Sets @input to the one that it weighs. */
double kl_nn_resize_weight(const KlNnResize *self, int axis, const KlNnTaps *taps, int tap,
                           int *input);

/* The backends, in resize-run.c. The first sets the step's params, which start with a copy of
 * @self, and its needs for memory. */
gboolean kl_nn_resize_keep(const KlNnResize *self, KlNnStep *step);
void kl_nn_resize_reference(const KlNnStep *step);
void kl_nn_resize_cpu(const KlNnStep *step);
gboolean kl_nn_resize_opencl(const KlNnStep *step, GError **error);
