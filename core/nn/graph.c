#include "nn/graph.h"

#include "nn/operator.h"

#include <glib/gi18n-lib.h>

/* ---- Nodes ---- */

static void clear_attribute(void *data)
{
    KlAttribute *attribute = data;

    g_free(attribute->name);
    g_free(attribute->text);
    kl_tensor_unref(attribute->tensor);
}

KlNnNode *kl_nn_node_new(const KlOperator *op, const char *name, int opset)
{
    KlNnNode *self = g_new0(KlNnNode, 1);

    self->op = op;
    self->name = g_utf8_make_valid(name, -1);
    self->opset = opset;
    self->inputs = g_ptr_array_new();
    self->attributes = g_array_new(FALSE, FALSE, sizeof(KlAttribute));
    g_array_set_clear_func(self->attributes, clear_attribute);
    return self;
}

void kl_nn_node_free(KlNnNode *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->inputs);
    g_array_unref(self->attributes);
    g_free(self->name);
    g_free(self);
}

KlNnValue *kl_nn_node_input(const KlNnNode *self, guint index)
{
    return index < self->inputs->len ? self->inputs->pdata[index] : NULL;
}

KlTensor *kl_nn_node_constant(const KlNnNode *self, guint index)
{
    return kl_nn_node_input(self, index) ? kl_nn_node_input(self, index)->constant : NULL;
}

const KlAttribute *kl_nn_node_attribute(const KlNnNode *self, const char *name)
{
    for (guint i = 0; i < self->attributes->len; i++) {
        const KlAttribute *attribute = &g_array_index(self->attributes, KlAttribute, i);

        if (g_str_equal(attribute->name, name))
            return attribute;
    }
    return NULL;
}

const KlTensor *kl_nn_node_list(const KlNnNode *self, const char *name)
{
    const KlAttribute *attribute = kl_nn_node_attribute(self, name);

    return attribute ? attribute->tensor : NULL;
}

gint64 kl_nn_node_int(const KlNnNode *self, const char *name, gint64 fallback)
{
    const KlTensor *number = kl_nn_node_list(self, name);

    return number ? *(const gint64 *)number->data : fallback;
}

float kl_nn_node_float(const KlNnNode *self, const char *name, float fallback)
{
    const KlTensor *number = kl_nn_node_list(self, name);

    return number ? *(const float *)number->data : fallback;
}

const char *kl_nn_node_text(const KlNnNode *self, const char *name, const char *fallback)
{
    const KlAttribute *attribute = kl_nn_node_attribute(self, name);

    return attribute ? attribute->text : fallback;
}

int kl_nn_node_choice(const KlNnNode *self, const char *name, const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], kl_nn_node_text(self, name, choices[0])))
            return i;
    }
    return -1;
}

void kl_nn_node_set_tensor(KlNnNode *self, const char *name, KlTensor *tensor)
{
    const KlAttribute *old = kl_nn_node_attribute(self, name);
    KlAttribute attribute = { g_strdup(name), tensor };

    if (old)
        g_array_remove_index(self->attributes, old - (KlAttribute *)self->attributes->data);
    g_array_append_val(self->attributes, attribute);
}

void kl_nn_node_set_int(KlNnNode *self, const char *name, gint64 value)
{
    kl_nn_node_set_tensor(self, name,
                          kl_tensor_new_from(KL_TENSOR_INT64, (KlShape){ 0 }, &value, NULL));
}

void kl_nn_node_set_float(KlNnNode *self, const char *name, float value)
{
    kl_nn_node_set_tensor(self, name,
                          kl_tensor_new_from(KL_TENSOR_FLOAT, (KlShape){ 0 }, &value, NULL));
}

void kl_nn_node_set_text(KlNnNode *self, const char *name, const char *text)
{
    kl_nn_node_set_tensor(self, name, NULL);
    g_array_index(self->attributes, KlAttribute, self->attributes->len - 1).text = g_strdup(text);
}

void kl_nn_node_copy_attributes(KlNnNode *self, const KlNnNode *other)
{
    for (guint i = 0; i < other->attributes->len; i++) {
        const KlAttribute *attribute = &g_array_index(other->attributes, KlAttribute, i);

        if (attribute->text)
            kl_nn_node_set_text(self, attribute->name, attribute->text);
        else
            kl_nn_node_set_tensor(self, attribute->name, kl_tensor_ref(attribute->tensor));
    }
}

void kl_nn_node_become(KlNnNode *self, const KlOperator *op, KlNnValue *first, KlNnValue *second)
{
    self->op = op;
    g_array_set_size(self->attributes, 0);
    g_ptr_array_set_size(self->inputs, 0);
    g_ptr_array_add(self->inputs, first);
    if (second)
        g_ptr_array_add(self->inputs, second);
}

gboolean kl_nn_node_prefix_error(const KlNnNode *self, GError **error)
{
    /* Translators: an operator and the name of its node, before a message. */
    g_prefix_error(error, _("%s “%s”: "), self->op->name, self->name);
    return FALSE;
}

/* ---- Models ---- */

static void free_value(void *data)
{
    KlNnValue *value = data;

    kl_tensor_unref(value->constant);
    g_free(value);
}

static void clear_port(void *port)
{
    g_free(((KlPort *)port)->name);
}

KlModel *kl_model_new_empty(void)
{
    KlModel *self = g_atomic_rc_box_new0(KlModel);

    self->values = g_ptr_array_new_with_free_func(free_value);
    self->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)kl_nn_node_free);
    self->inputs = g_ptr_array_new();
    self->outputs = g_ptr_array_new();
    self->input_ports = g_array_new(FALSE, FALSE, sizeof(KlPort));
    self->output_ports = g_array_new(FALSE, FALSE, sizeof(KlPort));
    g_array_set_clear_func(self->input_ports, clear_port);
    g_array_set_clear_func(self->output_ports, clear_port);
    return self;
}

KlNnValue *kl_model_add_value_of(KlModel *self, KlDataType data_type, KlTensor *constant)
{
    KlNnValue *value = g_new(KlNnValue, 1);

    *value =
        (KlNnValue){ (int)self->values->len, kl_data_type_held_as(data_type), constant, data_type };
    g_ptr_array_add(self->values, value);
    return value;
}

KlNnValue *kl_model_add_value(KlModel *self, KlTensorType type, KlTensor *constant)
{
    return kl_model_add_value_of(self, type == KL_TENSOR_INT64 ? KL_DATA_INT64 : KL_DATA_FLOAT32,
                                 constant);
}

KlModel *kl_model_ref(KlModel *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_model(void *data)
{
    KlModel *self = data;

    g_ptr_array_unref(self->values);
    g_ptr_array_unref(self->nodes);
    g_ptr_array_unref(self->inputs);
    g_ptr_array_unref(self->outputs);
    g_array_unref(self->input_ports);
    g_array_unref(self->output_ports);
}

void kl_model_unref(KlModel *self)
{
    g_atomic_rc_box_release_full(self, clear_model);
}

int kl_model_n_inputs(const KlModel *self)
{
    return (int)self->inputs->len;
}

int kl_model_n_outputs(const KlModel *self)
{
    return (int)self->outputs->len;
}

const KlPort *kl_model_input(const KlModel *self, int index)
{
    return &g_array_index(self->input_ports, KlPort, index);
}

const KlPort *kl_model_output(const KlModel *self, int index)
{
    return &g_array_index(self->output_ports, KlPort, index);
}

const char *kl_model_output_operator(const KlModel *self, int index)
{
    const KlNnValue *value = self->outputs->pdata[index];

    for (int i = (int)self->nodes->len - 1; i >= 0; i--) {
        const KlNnNode *node = self->nodes->pdata[i];

        if (node->outputs[0] != value && node->outputs[1] != value)
            continue;
        if (node->op->kind != KL_OPERATOR_VIEW && node->op->kind != KL_OPERATOR_REORDER)
            return node->activation ? node->activation->name : node->op->name;
        value = kl_nn_node_input(node, 0);
    }
    return NULL;
}
