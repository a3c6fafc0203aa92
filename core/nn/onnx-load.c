/* From an ONNX file to a graph in which every name, type and attribute has been checked.
 * onnx-survey.c has seen to it that we have all the operators and attributes. */
#include "base/error.h"
#include "base/file.h"
#include "nn/onnx-order.h"
#include "nn/onnx-survey.h"
#include "nn/schedule.h"

#include <glib/gi18n-lib.h>

#define MAX_FILE_BYTES ((gsize)2 << 30)

enum {
    MAX_NODES = 50000,  /* an export of Swin2SR can have 30,000 */
    MAX_OUTPUTS = 1000, /* of one node */
};

typedef struct {
    KlModel *model;
    KlOnnxSource source;
    GHashTable *values; /* name → KlNnValue; NULL for an output that we cannot compute */
    int opset;
} Loader;

/* The file may leave out any string. */
static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* @format takes @name, which need not be UTF-8. */
#define fail_with_name(error, format, name)                                                        \
    ({                                                                                             \
        g_autofree char *valid = g_utf8_make_valid(or_empty(name), -1);                            \
        kl_fail(error, KL_ERROR_FILE, format, valid);                                              \
    })

static gboolean define(Loader *self, const char *name, KlNnValue *value, GError **error)
{
    if (!g_hash_table_insert(self->values, (char *)or_empty(name), value))
        return fail_with_name(error, _("The value “%s” is defined twice"), name);
    return TRUE;
}

static gboolean look_up(Loader *self, const char *name, KlNnValue **value, GError **error)
{
    if (!g_hash_table_lookup_extended(self->values, or_empty(name), NULL, (void **)value))
        return fail_with_name(error, _("The value “%s” is used before it is defined"), name);
    if (!*value)
        return fail_with_name(error, _("The value “%s” exists only in training"), name);
    return TRUE;
}

/* ---- Nodes ---- */

static char attribute_letter(const Onnx__AttributeProto *proto)
{
    switch (proto->type) {
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT:
        return 'i';
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS:
        return 'I';
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT:
        return 'f';
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS:
        return 'F';
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING:
        return 's';
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR:
        return proto->t ? 't' : '?';
    default:
        return '?';
    }
}

static KlTensor *attribute_tensor(Loader *self, const Onnx__AttributeProto *proto, GError **error)
{
    switch (attribute_letter(proto)) {
    case 'i':
        return kl_tensor_new_from(KL_TENSOR_INT64, (KlShape){ 0 }, &proto->i, error);
    case 'I':
        return kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(proto->n_ints), proto->ints, error);
    case 'f':
        return kl_tensor_new_from(KL_TENSOR_FLOAT, (KlShape){ 0 }, &proto->f, error);
    case 'F':
        return kl_tensor_new_from(KL_TENSOR_FLOAT, KL_SHAPE(proto->n_floats), proto->floats, error);
    default:
        return kl_onnx_read_tensor(proto->t, &self->source, error);
    }
}

static gboolean read_attribute(Loader *self, KlNnNode *node, const Onnx__AttributeProto *proto,
                               GError **error)
{
    char letter = kl_operator_attribute_letter(node->op, or_empty(proto->name));
    KlAttribute attribute = { 0 };

    if (letter != attribute_letter(proto) || kl_nn_node_attribute(node, proto->name))
        return fail_with_name(error, _("The attribute “%s” is repeated or has the wrong type"),
                              proto->name);
    if (letter == 's')
        attribute.text = g_utf8_make_valid(or_empty((char *)proto->s.data), (gssize)proto->s.len);
    else
        attribute.tensor = attribute_tensor(self, proto, error);
    attribute.name = g_strdup(proto->name);
    g_array_append_val(node->attributes, attribute);
    return attribute.text || attribute.tensor;
}

/* That of the first input t or p so far, or else of the first input. */
static KlDataType shared_type(const KlNnNode *node)
{
    for (guint i = 0; i < node->inputs->len; i++) {
        if (strchr("tp", kl_operator_input_letter(node->op, i)) && kl_nn_node_input(node, i))
            return kl_nn_node_input(node, i)->data_type;
    }
    return kl_nn_node_input(node, 0)->data_type;
}

static KlDataType type_for_letter(const KlNnNode *node, char letter)
{
    if (letter == 't' || letter == 'p')
        return shared_type(node);
    if (letter == 'b')
        return KL_DATA_BOOL;
    return letter == 'f' || letter == 'c' ? KL_DATA_FLOAT32 : KL_DATA_INT64;
}

static gboolean read_inputs(Loader *self, KlNnNode *node, const Onnx__NodeProto *proto,
                            GError **error)
{
    guint required = kl_operator_required_inputs(node->op);

    for (guint i = 0; i < MAX(proto->n_input, required); i++) {
        const char *name = i < proto->n_input ? proto->input[i] : "";
        char letter = kl_operator_input_letter(node->op, i);
        KlNnValue *value = NULL;

        if (!letter)
            return kl_fail(error, KL_ERROR_FILE, _("It has too many inputs"));
        if (!*name && (i < required || strchr(node->op->inputs, '+')))
            return kl_fail(error, KL_ERROR_FILE, _("Input %u is missing"), i + 1);
        if (*name && !look_up(self, name, &value, error))
            return FALSE;
        g_ptr_array_add(node->inputs, letter == 'x' ? NULL : value);
        if (value && letter != 'x' && letter != 'a' &&
            !kl_data_types_alike(value->data_type, type_for_letter(node, letter)))
            return kl_fail(error, KL_ERROR_FILE, _("Input %u must be %s"), i + 1,
                           kl_data_type_name(type_for_letter(node, letter)));
    }
    return TRUE;
}

static char output_letter(const KlNnNode *node, guint index)
{
    /* In training, a batch norm also gives its running mean and variance. */
    if (index <= 2 && kl_nn_node_int(node, "training_mode", 0) != 0)
        return 'f';
    return kl_operator_output_letter(node->op, index);
}

static gboolean read_outputs(Loader *self, KlNnNode *node, const Onnx__NodeProto *proto,
                             GError **error)
{
    if (proto->n_output == 0)
        return kl_fail(error, KL_ERROR_FILE, _("It has no output"));
    if (proto->n_output > MAX_OUTPUTS || !output_letter(node, proto->n_output - 1))
        return kl_fail(error, KL_ERROR_FILE, _("It has too many outputs"));

    g_autofree KlNnValue **outputs = g_new0(KlNnValue *, proto->n_output);

    for (guint i = 0; i < proto->n_output; i++) {
        char letter = output_letter(node, i);
        gboolean named = *proto->output[i] != '\0';
        KlDataType type =
            node->op->result_type ? node->op->result_type(node) : type_for_letter(node, letter);

        if (i == 0 || (named && letter != 'x'))
            outputs[i] = kl_model_add_value_of(self->model, type, NULL);
        if (named && !define(self, proto->output[i], outputs[i], error))
            return FALSE;
    }
    kl_model_lower_last(self->model, outputs, (int)proto->n_output);
    return TRUE;
}

static gboolean check_node_count(gsize count, GError **error)
{
    return count <= MAX_NODES ||
           kl_fail(error, KL_ERROR_TOO_LARGE, _("The model has more than %d nodes"), MAX_NODES);
}

static gboolean read_node(Loader *self, const Onnx__NodeProto *proto, GError **error)
{
    const KlOperator *op = kl_operator_find(proto->op_type);
    gboolean by_output = !*or_empty(proto->name) && proto->n_output > 0;
    KlNnNode *node =
        kl_nn_node_new(op, by_output ? proto->output[0] : or_empty(proto->name), self->opset);

    g_ptr_array_add(self->model->nodes, node);
    for (gsize i = 0; i < proto->n_attribute; i++) {
        if (!read_attribute(self, node, proto->attribute[i], error))
            return kl_nn_node_prefix_error(node, error);
    }
    /* Lowering may make a node of each input. */
    if (!check_node_count(proto->n_input, error))
        return FALSE;
    if (!read_inputs(self, node, proto, error) || (op->check && !op->check(node, error)) ||
        !read_outputs(self, node, proto, error))
        return kl_nn_node_prefix_error(node, error);
    return check_node_count(self->model->nodes->len, error);
}

/* ---- The graph ---- */

static gboolean read_port_type(KlPort *port, const Onnx__TypeProto *type, GError **error)
{
    if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE || !type->tensor_type)
        return kl_fail(error, KL_ERROR_FILE, _("Only tensors are supported"));

    const Onnx__TensorShapeProto *shape = type->tensor_type->shape;

    if (shape && shape->n_dim > KL_MAX_RANK)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("A tensor has more than %d axes"), KL_MAX_RANK);
    port->has_shape = shape != NULL;
    port->shape.rank = shape ? (int)shape->n_dim : 0;

    gint64 known[KL_MAX_RANK] = { 0 };
    KlShape checked;

    for (int i = 0; i < port->shape.rank; i++) {
        const Onnx__TensorShapeProto__Dimension *dim = shape->dim[i];
        gboolean fixed = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
                         dim->dim_value >= 0;

        known[i] = fixed ? dim->dim_value : 1;
        port->shape.dims[i] = fixed ? (int)dim->dim_value : KL_DIM_UNKNOWN;
    }
    if (!kl_onnx_read_port_type(type->tensor_type->elem_type, &port->data_type, error))
        return FALSE;
    port->type = kl_data_type_held_as(port->data_type);
    return kl_shape_init(&checked, known, port->shape.rank, error);
}

/* Appends to @ports. NULL on failure. */
static KlPort *read_port(GArray *ports, const Onnx__ValueInfoProto *proto, GError **error)
{
    KlPort port = { .name = g_utf8_make_valid(or_empty(proto->name), -1) };
    gboolean ok = read_port_type(&port, proto->type, error);

    g_array_append_val(ports, port);
    if (ok)
        return &g_array_index(ports, KlPort, ports->len - 1);
    g_prefix_error(error, "%s: ", port.name);
    return NULL;
}

static gboolean read_weights(Loader *self, const Onnx__TensorProto *proto, GError **error)
{
    KlTensor *tensor = kl_onnx_read_tensor(proto, &self->source, error);

    if (tensor)
        return define(self, proto->name,
                      kl_model_add_value_of(self->model, tensor->data_type, tensor), error);
    kl_file_prefix_error(error, or_empty(proto->name));
    return FALSE;
}

static gboolean read_input(Loader *self, const Onnx__ValueInfoProto *proto, GError **error)
{
    KlNnValue *value = g_hash_table_lookup(self->values, or_empty(proto->name));

    if (value && value->constant)
        return TRUE;

    const KlPort *port = read_port(self->model->input_ports, proto, error);

    if (!port)
        return FALSE;
    value = kl_model_add_value_of(self->model, port->data_type, NULL);
    g_ptr_array_add(self->model->inputs, value);
    return define(self, proto->name, value, error);
}

static gboolean read_output(Loader *self, const Onnx__ValueInfoProto *proto, GError **error)
{
    const KlPort *port = read_port(self->model->output_ports, proto, error);
    KlNnValue *value = NULL;

    if (!port || !look_up(self, proto->name, &value, error))
        return FALSE;
    g_ptr_array_add(self->model->outputs, value);
    if (!kl_data_types_alike(value->data_type, port->data_type))
        return kl_fail(error, KL_ERROR_FILE, _("The output “%s” is not of its declared type"),
                       port->name);
    return TRUE;
}

static gboolean read_graph(Loader *self, const Onnx__GraphProto *graph, GError **error)
{
    gboolean ok = TRUE;

    if (self->opset < 1)
        return kl_fail(error, KL_ERROR_FILE, _("The model does not name its opset"));
    if (graph->n_output == 0)
        return kl_fail(error, KL_ERROR_FILE, _("The model has no output"));
    for (gsize i = 0; ok && i < graph->n_initializer; i++)
        ok = read_weights(self, graph->initializer[i], error);
    for (gsize i = 0; ok && i < graph->n_input; i++)
        ok = read_input(self, graph->input[i], error);
    for (gsize i = 0; ok && i < graph->n_node; i++)
        ok = read_node(self, graph->node[i], error);
    for (gsize i = 0; ok && i < graph->n_output; i++)
        ok = read_output(self, graph->output[i], error);
    return ok;
}

/* Where the model leaves no size open, sizes that do not fit together show at load. */
static gboolean check_fixed_shapes(KlModel *model, GError **error)
{
    g_autofree KlPlanInput *inputs = g_new0(KlPlanInput, kl_model_n_inputs(model));

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *port = kl_model_input(model, i);

        if (!port->has_shape || port->carries_shape || !kl_shape_check(port->shape, NULL))
            return TRUE;
        inputs[i].shape = port->shape;
    }

    g_autoptr(KlSchedule) schedule = kl_schedule_new(model, NULL, inputs, 1, error);

    return schedule != NULL;
}

KlModel *kl_model_new(GBytes *bytes, const char *folder, GError **error)
{
    g_autoptr(ProtobufCMessage) message = kl_onnx_unpack(&onnx__model_proto__descriptor, bytes);
    const Onnx__ModelProto *proto = (Onnx__ModelProto *)message;
    g_autoptr(KlModel) model = kl_model_new_empty();
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    Loader loader = { model, { folder }, values };

    if (!proto || !proto->graph) {
        if (kl_onnx_check_download(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                        _("This is not an ONNX model, or it is damaged"));
        return NULL;
    }
    kl_onnx_order_nodes(proto->graph);
    if (!check_node_count(proto->graph->n_node, error) || !kl_onnx_survey(proto, error))
        return NULL;
    loader.opset = (int)MAX(kl_onnx_opset(proto), 0);
    if (!read_graph(&loader, proto->graph, error) || !kl_model_optimise(model, error) ||
        !check_fixed_shapes(model, error))
        return NULL;
    return g_steal_pointer(&model);
}

KlModel *kl_model_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read(path, MAX_FILE_BYTES, error);
    g_autofree char *folder = g_path_get_dirname(path);
    KlModel *self = bytes ? kl_model_new(bytes, folder, error) : NULL;

    if (!self)
        kl_file_prefix_error(error, path);
    return self;
}
