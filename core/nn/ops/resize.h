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

typedef struct {
    KlNnResizeMode mode;
    KlNnResizeMap map;
    KlNnResizeAxis axes[KL_MAX_RANK]; /* one for each of the input's */
} KlNnResize;
