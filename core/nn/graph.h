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
    KlTensor *constant; /* if it is the same in every run */
} KlValue;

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
    GPtrArray *inputs;                     /* KlValue; NULL for one that is left out */
    KlValue *outputs[KL_MAX_NODE_OUTPUTS]; /* the first is never NULL */
    GArray *attributes;                    /* KlAttribute */
} KlNode;

struct KlModel {
    GPtrArray *values;
    GPtrArray *nodes; /* each after those that it reads from */
    GArray *input_ports, *output_ports;
    GPtrArray *inputs, *outputs; /* the KlValue of each port */
};

KlModel *kl_model_new_empty(void);

/* Owned by @self, which takes @constant, if there is one. */
KlValue *kl_model_add_value(KlModel *self, KlTensorType type, KlTensor *constant);

/* Folds constants, drops what no output needs, and fuses operators. */
gboolean kl_model_optimise(KlModel *self, GError **error);

KlNode *kl_node_new(const KlOperator *op, const char *name, int opset);
void kl_node_free(KlNode *self);

/* NULL if it is left out. */
KlValue *kl_node_input(const KlNode *self, guint index);

/* Attributes have the types that the operator's table row declares. */
const KlAttribute *kl_node_attribute(const KlNode *self, const char *name);
const KlTensor *kl_node_list(const KlNode *self, const char *name); /* NULL if absent */
gint64 kl_node_int(const KlNode *self, const char *name, gint64 fallback);
float kl_node_float(const KlNode *self, const char *name, float fallback);
const char *kl_node_text(const KlNode *self, const char *name, const char *fallback);

/* Names the node in front of the message of *@error. Returns FALSE. */
gboolean kl_node_prefix_error(const KlNode *self, GError **error);
