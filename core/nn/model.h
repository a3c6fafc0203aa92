/* An ONNX model: checked, simplified, and not yet tied to a device or to input sizes. */
#pragma once

#include "nn/tensor.h"

#define KL_MAX_OPSET 29

/* Reference counted, and never changed once loaded, so any thread may use it. */
typedef struct KlModel KlModel;

/* An input or output, as the model declares it. Declared output shapes are sometimes wrong: a plan
 * has the true ones. */
typedef struct {
    char *name;
    KlTensorType type;
    gboolean has_shape;     /* else even the rank is unknown */
    KlShape shape;          /* with KL_DIM_UNKNOWN for a symbolic dimension */
    gboolean carries_shape; /* an input whose values decide sizes, so that a plan needs them */
    KlDataType data_type;   /* of which @type is how it is held */
} KlPort;

/* A damaged or unsupported model fails with KL_ERROR_FILE, and one beyond our limits with
 * KL_ERROR_TOO_LARGE. External data are read only from within @folder, which may be NULL. */
KlModel *kl_model_new(GBytes *bytes, const char *folder, GError **error);

/* The same for a file, with external data beside it. Errors name the file. */
KlModel *kl_model_load(const char *path, GError **error);

KlModel *kl_model_ref(KlModel *self);
void kl_model_unref(KlModel *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlModel, kl_model_unref)

/* Weights that the file also lists as inputs do not count. Ports are owned by @self. */
int kl_model_n_inputs(const KlModel *self);
int kl_model_n_outputs(const KlModel *self);
const KlPort *kl_model_input(const KlModel *self, int index);
const KlPort *kl_model_output(const KlModel *self, int index);

/* The operator that computes the values of an output, such as "Softmax", looking through those that
 * only rearrange them, such as Identity, Reshape and Transpose. NULL if there is none. */
const char *kl_model_output_operator(const KlModel *self, int index);
