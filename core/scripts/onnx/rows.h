/* What feed.c and show.c do pixel by pixel, done a row at a time with vectors, for the usual cases
 * on the cpu backend. rows.c is compiled once for each instruction set. */
#pragma once

#include "filter/job.h"
#include "scripts/onnx/settings.h"

#include <math.h>

/* Where in a tensor a run of pixels lies. */
typedef struct {
    float *colors[3]; /* red, green and blue; or only the first, for luma or gray */
    int x_stride, y_stride;
    KlLevels levels;
} KlModelRows;

typedef struct {
    KlModelRows rows;  /* with one element for each pixel, from the corner of the job's area on */
    KlShow show;       /* color, gray, luma or alpha */
    float source_step; /* the input's pixels for each of the result's */
    gboolean reads_source, keeps_gray;
} KlModelRowShowing;

typedef struct {
    /* Fills one row from the @count pixels of @src that start at (@x, @y). If any of them is wholly
     * transparent, it returns FALSE, and the row is undefined. */
    gboolean (*feed)(const KlModelRows *rows, const KlPixels *src, int x, int y, int count);

    KlTileFunc show; /* takes a KlModelRowShowing */
} KlModelRowOps;

extern const KlModelRowOps kl_model_row_ops_baseline, kl_model_row_ops_avx2;

static inline const KlModelRowOps *kl_model_row_ops(const KlDevice *device)
{
    return KL_TABLE_FOR_LEVEL(kl_model_row_ops, kl_device_info(device)->cpu_level);
}

/* That of JPEG's YCbCr, on which models of one channel are commonly trained. */
static inline float kl_model_luma(float red, float green, float blue)
{
    return 0.299f * red + 0.587f * green + 0.114f * blue;
}

/* The first of the four pixels of the input that make one of the result, and their weights. */
typedef struct {
    int first;
    float weights[4];
} KlModelTaps;

/* By Catmull-Rom. */
static inline KlModelTaps kl_model_taps(int pixel, float step)
{
    float place = ((float)pixel + 0.5f) * step - 0.5f, whole = floorf(place);
    KlModelTaps taps = { (int)whole - 1 };

    for (int k = 0; k < 4; k++) {
        float x = fabsf(place - whole + 1 - (float)k);

        taps.weights[k] =
            x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : ((-0.5f * x + 2.5f) * x - 4) * x + 2;
    }
    return taps;
}
