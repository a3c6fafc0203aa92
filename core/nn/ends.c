#include "nn/ends.h"

#include "nn/ops/activation.h"

#include <math.h>

/* A model that normalises its input has done so within this many operators. */
#define MAX_STEPS 16

/* A formula may have several layers too, such as gray, a blur and two gradients. A trained model
 * has so many in a row with an activation between each two, or else a great many. */
#define TRAINED_DEPTH 3
#define TRAINED_LAYERS 8

static gboolean keeps_values(const KlOperator *op)
{
    return op->kind == KL_OPERATOR_VIEW || op->kind == KL_OPERATOR_REORDER || op == &kl_op_cast;
}

static gboolean is_layer(const KlOperator *op)
{
    return op == &kl_op_conv || op == &kl_op_conv_transpose || op == &kl_op_mat_mul ||
           op == &kl_op_gemm;
}

/* The first node that computes with the elements of @value, or NULL. */
static const KlNnNode *find_reader(const KlModel *model, const KlNnValue *value)
{
    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];

        if (node->op->kind != KL_OPERATOR_STATIC && g_ptr_array_find(node->inputs, value, NULL))
            return node;
    }
    return NULL;
}

static const KlNnNode *find_writer(const KlModel *model, const KlNnValue *value)
{
    for (guint i = model->nodes->len; i-- > 0;) {
        const KlNnNode *node = model->nodes->pdata[i];

        if (node->outputs[0] == value)
            return node;
    }
    return NULL;
}

/* For each of three channels, a value is the input times its gain plus its offset. */
typedef struct {
    double gains[3], offsets[3];
} Line;

/* FALSE unless @node is arithmetic on @value with one number, or with one for each channel. */
static gboolean extend_line(Line *line, const KlNnNode *node, const KlNnValue *value)
{
    const KlOperator *op = node->op;
    gboolean is_first = kl_nn_node_input(node, 0) == value;
    const KlTensor *numbers = kl_nn_node_constant(node, is_first);
    int count = numbers && numbers->type == KL_TENSOR_FLOAT ? kl_shape_elements(numbers->shape) : 0;

    if ((count != 1 && count != 3) || !(op == &kl_op_add || op == &kl_op_mul ||
                                        (is_first && (op == &kl_op_sub || op == &kl_op_div))))
        return FALSE;
    for (int c = 0; c < 3; c++) {
        double number = ((const float *)numbers->data)[c % count];
        double factor = op == &kl_op_mul ? number : op == &kl_op_div ? 1 / number : 1;
        double term = op == &kl_op_add ? number : op == &kl_op_sub ? -number : 0;

        line->gains[c] *= factor;
        line->offsets[c] = line->offsets[c] * factor + term;
    }
    return TRUE;
}

static void follow_input(KlModelEnds *self, const KlModel *model, const KlNnValue *value)
{
    Line line = { { 1, 1, 1 } };
    const KlNnNode *node = NULL;

    for (int i = 0; i < MAX_STEPS && (node = find_reader(model, value)); i++) {
        if (extend_line(&line, node, value))
            self->normalises = TRUE;
        else if (!keeps_values(node->op) && node->op != &kl_op_pad && node->op != &kl_op_resize)
            break;
        value = node->outputs[0];
    }
    self->gain = (float)line.gains[1];
    for (int c = 0; c < 3; c++)
        self->centres[c] = (float)(-line.offsets[c] / line.gains[c]);
}

/* Of the longest way to a value. Layers with no activation between them count as one. */
typedef struct {
    int begun, activated;
} Depth;

static gboolean is_trained(const KlModel *model)
{
    g_autofree Depth *depths = g_new0(Depth, model->values->len);
    int layers = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];
        Depth own = { 0 };

        for (guint j = 0; j < node->inputs->len; j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);
            Depth other = input ? depths[input->index] : own;

            own = (Depth){ MAX(own.begun, other.begun), MAX(own.activated, other.activated) };
        }
        if (is_layer(node->op)) {
            layers++;
            own.begun = own.activated + 1;
        }
        if (node->activation || node->op == &kl_op_prelu || kl_operator_is_unary(node->op))
            own.activated = own.begun;
        if (own.begun >= TRAINED_DEPTH || layers >= TRAINED_LAYERS)
            return TRUE;
        depths[node->outputs[0]->index] = own;
    }
    return FALSE;
}

KlModelEnds kl_model_ends(const KlModel *model, int input)
{
    const char *last = kl_model_output_operator(model, 0);
    KlModelEnds self = { .is_trained = is_trained(model),
                         .ends_in_tanh = g_strcmp0(last, "Tanh") == 0,
                         .ends_in_relu = g_strcmp0(last, "Relu") == 0 };
    g_autofree gboolean *is_weight = g_new0(gboolean, model->values->len);

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];
        gboolean weighs = FALSE;

        for (guint j = 0; j < node->inputs->len; j++)
            weighs |= kl_nn_node_input(node, j) && is_weight[kl_nn_node_input(node, j)->index];
        self.has_attention |= weighs && node->op == &kl_op_mat_mul;
        is_weight[node->outputs[0]->index] =
            node->op == &kl_op_softmax || (weighs && !is_layer(node->op));
    }
    follow_input(&self, model, model->inputs->pdata[input]);
    return self;
}

/* What an ArgMax has made @value of, or NULL. */
static KlNnValue *find_scores(const KlModel *model, const KlNnValue *value)
{
    const KlNnNode *node = NULL;

    for (int i = 0; i < MAX_STEPS && (node = find_writer(model, value)); i++) {
        KlNnValue *first = kl_nn_node_input(node, 0);

        if (node->op == &kl_op_arg_max)
            return first->type == KL_TENSOR_FLOAT ? first : NULL;
        if (!keeps_values(node->op) && node->op != &kl_op_resize)
            break;
        value = first;
    }
    return NULL;
}

static KlNnValue *add_cast(KlModel *model, KlNnValue *value, const char *name)
{
    KlNnNode *cast = kl_nn_node_new(&kl_op_cast, name, KL_MAX_OPSET);

    g_ptr_array_add(cast->inputs, value);
    cast->outputs[0] = kl_model_add_value(model, KL_TENSOR_FLOAT, NULL);
    g_ptr_array_add(model->nodes, cast);
    return cast->outputs[0];
}

void kl_model_make_outputs_real(KlModel *model, int count)
{
    for (int i = 0; i < MIN(count, kl_model_n_outputs(model)); i++) {
        KlPort *port = &g_array_index(model->output_ports, KlPort, i);
        KlNnValue *value = model->outputs->pdata[i];
        KlNnValue *scores = find_scores(model, value);

        if (scores)
            model->outputs->pdata[i] = scores;
        else if (value->type != KL_TENSOR_FLOAT)
            model->outputs->pdata[i] = add_cast(model, value, port->name);
        port->type = KL_TENSOR_FLOAT;
    }
}
