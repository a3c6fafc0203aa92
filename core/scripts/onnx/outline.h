/* What a model's graph reveals about it as an image filter. These are plain values, so that one
 * process can work them out and another make a filter of them without reading the model. */
#pragma once

#include "nn/ends.h"
#include "nn/reach.h"

#define KL_MAX_MODEL_OUTPUTS 16
#define KL_MAX_MODEL_SCALARS 16
#define KL_PORT_NAME_BYTES 48

/* Where a picture lies in a tensor. Every other axis has one element. */
typedef struct {
    int rank;
    int axes[KL_DIRECTIONS];
    int channel_axis; /* -1 if there is none */
    int channels;
} KlPictureAxes;

typedef enum {
    KL_TILES_NEVER,
    KL_TILES_ROUGHLY, /* a tile's size is fixed, and too small for all that a pixel depends on */
    KL_TILES_EXACTLY,
    KL_TILES_ON_TRUST, /* it may look anywhere, but models of its kind mind only what is near */
} KlTiling;

typedef struct {
    int port;
    char name[KL_PORT_NAME_BYTES];
    KlPictureAxes picture;
    /* A length of n pixels becomes n x scale - trim elements. The scale is 0 if it stays the same.
     */
    KlRatio scale[KL_DIRECTIONS];
    int trim[KL_DIRECTIONS];
    int alignment[KL_DIRECTIONS];
    int probe[KL_DIRECTIONS]; /* a size that the model takes */
    KlRatio zoom;             /* of the filter's result: the scale if that enlarges, or else 1 */
    KlTiling tiling;
    int trusted_tile[KL_DIRECTIONS]; /* the size of the tiles of KL_TILES_ON_TRUST */
    gboolean has_statistics;
    gboolean is_probability; /* it ends in a sigmoid or a softmax */
    KlModelEnds ends;
} KlOutputOutline;

/* One way to give the model a picture, and the outputs that are then pictures too. */
typedef struct {
    gboolean channels_last;
    KlPictureAxes picture;
    int fixed[KL_DIRECTIONS]; /* zeros if the size is free */
    int n_outputs;
    KlOutputOutline outputs[KL_MAX_MODEL_OUTPUTS];
} KlLayoutOutline;

typedef struct {
    int port;
    char name[KL_PORT_NAME_BYTES];
    gboolean is_whole;
} KlScalarOutline;

typedef struct {
    int picture_port;
    int n_layouts; /* two if the graph takes both */
    KlLayoutOutline layouts[2];
    int n_scalars;
    KlScalarOutline scalars[KL_MAX_MODEL_SCALARS];
} KlOutline;

/* Loads a model for use as a filter, which has only outputs of real numbers. */
KlModel *kl_outline_load_model(GBytes *bytes, GError **error);

/* A model that is no image filter fails with KL_ERROR_FILE, and a message with its shapes. */
gboolean kl_outline_init(KlOutline *self, KlModel *model, GError **error);

/* Fills in an entry of @inputs for each input of the outlined @model. */
void kl_outline_inputs(const KlOutline *self, const KlLayoutOutline *layout, const KlModel *model,
                       const int size[KL_DIRECTIONS], KlPlanInput *inputs);

/* What @part, which has the inputs of the outlined model, does with a picture of @size. */
KlReach *kl_outline_reach(const KlOutline *self, const KlLayoutOutline *layout, KlModel *part,
                          const int size[KL_DIRECTIONS], GError **error);

/* How many pixels on each side of a tile of @length are only there for the others to look at.
 * @reach is that of such a tile. */
int kl_outline_margin(const KlOutputOutline *output, const KlReach *reach, int direction,
                      int length);
