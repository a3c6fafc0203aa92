/* What a model is made of. Private to core/nn. */
#pragma once

#include "nn/arithmetic.h"
#include "nn/model.h"

#define KL_MAX_NODE_OUTPUTS 2

typedef struct KlOperator KlOperator;

/* What flows along an edge of the graph. */
typedef struct {
    int index; /* in the model's values */
    KlTensorType type;
    KlTensor *constant;   /* if it is the same in every run */
    KlDataType data_type; /* of which @type is how it is held */
} KlNnValue;

/* Numbers and lists of numbers are tensors too, so that a list can be an attribute in one opset and
 * an input in the next. */
typedef struct {
    char *name;
    KlTensor *tensor;
    char *text;
} KlAttribute;

typedef struct {
    const KlOperator *op;
    const KlOperator *activation; /* fused into it, or NULL */
    KlActivation fused;           /* what that one computes */
    char *name;                   /* for messages */
    int opset;
    GPtrArray *inputs;                       /* KlNnValue; NULL for one that is left out */
    KlNnValue *outputs[KL_MAX_NODE_OUTPUTS]; /* the first is never NULL */
    GArray *attributes;                      /* KlAttribute */
} KlNnNode;

struct KlModel {
    GPtrArray *values;
    GPtrArray *nodes; /* each after those that it reads from */
    GArray *input_ports, *output_ports;
    GPtrArray *inputs, *outputs; /* the KlNnValue of each port */
};

KlModel *kl_model_new_empty(void);

/* Owned by @self, which takes @constant, if there is one. */
KlNnValue *kl_model_add_value(KlModel *self, KlTensorType type, KlTensor *constant);
KlNnValue *kl_model_add_value_of(KlModel *self, KlDataType data_type, KlTensor *constant);

/* Rewrites the node that was added last into the forms that run, and gives them its @outputs, of
 * which those that nothing reads may be NULL. */
void kl_model_lower_last(KlModel *self, KlNnValue *const *outputs, int n_outputs);

/* Folds constants, drops what no output needs, and fuses operators. */
gboolean kl_model_optimise(KlModel *self, GError **error);

KlNnNode *kl_nn_node_new(const KlOperator *op, const char *name, int opset);
void kl_nn_node_free(KlNnNode *self);

/* NULL if it is left out. */
KlNnValue *kl_nn_node_input(const KlNnNode *self, guint index);

/* NULL if it is left out, or not a constant. */
KlTensor *kl_nn_node_constant(const KlNnNode *self, guint index);

/* Attributes have the types that the operator's table row declares. */
const KlAttribute *kl_nn_node_attribute(const KlNnNode *self, const char *name);
const KlTensor *kl_nn_node_list(const KlNnNode *self, const char *name); /* NULL if absent */
gint64 kl_nn_node_int(const KlNnNode *self, const char *name, gint64 fallback);
float kl_nn_node_float(const KlNnNode *self, const char *name, float fallback);
const char *kl_nn_node_text(const KlNnNode *self, const char *name, const char *fallback);

/* The place in @choices, which ends with NULL, of the text @name: 0 if it is absent, and -1 if it
 * is none of them. */
int kl_nn_node_choice(const KlNnNode *self, const char *name, const char *const *choices);

/* These replace any attribute of that name. The first takes @tensor. */
void kl_nn_node_set_tensor(KlNnNode *self, const char *name, KlTensor *tensor);
void kl_nn_node_set_int(KlNnNode *self, const char *name, gint64 value);
void kl_nn_node_set_float(KlNnNode *self, const char *name, float value);
void kl_nn_node_set_text(KlNnNode *self, const char *name, const char *text);

/* Gives @self all the attributes of @other. */
void kl_nn_node_copy_attributes(KlNnNode *self, const KlNnNode *other);

/* Makes @self a node of another operator, with no attributes. @second may be NULL. */
void kl_nn_node_become(KlNnNode *self, const KlOperator *op, KlNnValue *first, KlNnValue *second);

/* Names the node in front of the message of *@error. Returns FALSE. */
gboolean kl_nn_node_prefix_error(const KlNnNode *self, GError **error);
