#include "nn-support.h"

#include "base/error.h"
#include "nn/graph.h"
#include "nn/operator.h"

#include <math.h>

/* The numbers of fields and types below are those of onnx.proto. */
enum {
    TYPE_FLOAT = 1,
    TYPE_INT64 = 7,
};

static void put_varint(GByteArray *message, guint64 value)
{
    do {
        guint8 byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);

        g_byte_array_append(message, &byte, 1);
        value >>= 7;
    } while (value);
}

static void put_int(GByteArray *message, int number, gint64 value)
{
    put_varint(message, number << 3);
    put_varint(message, value);
}

static void put_float(GByteArray *message, int number, float value)
{
    guint32 bits = 0;

    memcpy(&bits, &value, sizeof bits);
    bits = GUINT32_TO_LE(bits);
    put_varint(message, number << 3 | 5);
    g_byte_array_append(message, (guint8 *)&bits, sizeof bits);
}

static void put_bytes(GByteArray *message, int number, const void *data, gsize size)
{
    put_varint(message, number << 3 | 2);
    put_varint(message, size);
    g_byte_array_append(message, data, size);
}

static void put_text(GByteArray *message, int number, const char *text)
{
    put_bytes(message, number, text, strlen(text));
}

void test_put_message(GByteArray *message, int number, GByteArray *contents)
{
    put_bytes(message, number, contents->data, contents->len);
    g_byte_array_unref(contents);
}

static gint64 to_int(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

static GStrv split_list(const char *list)
{
    g_autofree char *inside = g_strndup(list + 1, strlen(list) - 2);

    return g_strsplit(inside, ",", -1);
}

static GByteArray *port(const char *name, int type, const char *dims)
{
    GByteArray *info = g_byte_array_new();
    GByteArray *any_type = g_byte_array_new();
    GByteArray *tensor_type = g_byte_array_new();

    put_int(tensor_type, 1, type);
    if (dims) {
        g_auto(GStrv) sizes = split_list(dims);
        GByteArray *shape = g_byte_array_new();

        for (char **size = sizes; *size; size++) {
            GByteArray *dim = g_byte_array_new();

            if (**size == '?')
                put_text(dim, 2, "n");
            else
                put_int(dim, 1, to_int(*size));
            test_put_message(shape, 1, dim);
        }
        test_put_message(tensor_type, 2, shape);
    }
    test_put_message(any_type, 1, tensor_type);
    put_text(info, 1, name);
    test_put_message(info, 2, any_type);
    return info;
}

static GByteArray *pair(const char *key, const char *value)
{
    GByteArray *entry = g_byte_array_new();

    put_text(entry, 1, key);
    put_text(entry, 2, value);
    return entry;
}

static GByteArray *literal(char **words)
{
    GByteArray *tensor = g_byte_array_new();
    g_auto(GStrv) list = split_list(words[2]);
    g_auto(GStrv) sizes = words[3] ? split_list(words[3]) : NULL;
    gboolean ints = g_str_equal(words[0], "ints");

    put_text(tensor, 8, words[1]);
    put_int(tensor, 2, ints ? TYPE_INT64 : TYPE_FLOAT);
    for (char **item = list; *item; item++) {
        if (ints)
            put_int(tensor, 7, to_int(*item));
        else
            put_float(tensor, 4, (float)g_ascii_strtod(*item, NULL));
    }
    for (char **size = sizes; size && *size; size++)
        put_int(tensor, 1, to_int(*size));
    if (!sizes)
        put_int(tensor, 1, g_strv_length(list));
    return tensor;
}

static GByteArray *weights(char **words)
{
    GByteArray *tensor = g_byte_array_new();
    g_auto(GStrv) list = split_list(words[2]);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(words[1]));
    gboolean positive = g_str_equal(words[0], "positive");
    gint64 count = 1;

    put_text(tensor, 8, words[1]);
    put_int(tensor, 2, TYPE_FLOAT);
    for (char **item = list; *item; item++) {
        put_int(tensor, 1, to_int(*item));
        count *= to_int(*item);
    }
    if (g_str_equal(words[0], "external")) {
        put_int(tensor, 14, 1);
        test_put_message(tensor, 13, pair("location", words[3]));
        test_put_message(tensor, 13, pair("offset", words[4]));
    } else {
        for (gint64 i = 0; i < count; i++)
            put_float(tensor, 4,
                      (float)g_rand_double_range(random, positive ? 0.5 : -1, 1 + 0.5 * positive));
    }
    return tensor;
}

static GByteArray *attribute(const char *name, const char *value)
{
    GByteArray *message = g_byte_array_new();

    put_text(message, 1, name);
    if (*value == '[') {
        g_auto(GStrv) list = split_list(value);
        gboolean floats = strchr(value, '.') != NULL;

        for (char **item = list; *item; item++) {
            if (floats)
                put_float(message, 7, (float)g_ascii_strtod(*item, NULL));
            else
                put_int(message, 8, to_int(*item));
        }
        put_int(message, 20, floats ? 6 : 7);
    } else if (g_ascii_isalpha(*value) || g_str_has_prefix(value, "...")) {
        put_text(message, 4, value);
        put_int(message, 20, 3);
    } else if (strchr(value, '.')) {
        put_float(message, 2, (float)g_ascii_strtod(value, NULL));
        put_int(message, 20, 1);
    } else {
        put_int(message, 3, to_int(value));
        put_int(message, 20, 2);
    }
    return message;
}

static GByteArray *node(char **words)
{
    GByteArray *message = g_byte_array_new();
    g_auto(GStrv) outputs = g_strsplit(words[0], ",", -1);

    for (char **output = outputs; *output; output++)
        put_text(message, 2, *output);
    put_text(message, 4, words[2]);
    for (char **word = words + 3; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);

        if (parts[1])
            test_put_message(message, 5, attribute(parts[0], parts[1]));
        else
            put_text(message, 1, g_str_equal(*word, "-") ? "" : *word);
    }
    return message;
}

static int type_of_port(const char *word)
{
    if (strchr(word, ':'))
        return (int)to_int(strchr(word, ':') + 1);
    return g_str_has_suffix(word, "64") ? TYPE_INT64 : TYPE_FLOAT;
}

GBytes *test_onnx(const char *text)
{
    g_auto(GStrv) statements = g_strsplit(text, ";", -1);
    GByteArray *model = g_byte_array_new();
    GByteArray *graph = g_byte_array_new();
    GByteArray *opset = g_byte_array_new();
    gint64 version = 13;

    for (char **statement = statements; *statement; statement++) {
        g_auto(GStrv) words = g_strsplit(g_strstrip(*statement), " ", -1);
        int type = type_of_port(words[0]);

        if (g_str_equal(words[1], "="))
            test_put_message(graph, 1, node(words));
        else if (g_str_equal(words[0], "opset"))
            version = to_int(words[1]);
        else if (g_str_has_prefix(words[0], "out"))
            test_put_message(graph, 12, port(words[1], type, words[2]));
        else if (g_str_equal(words[0], "ints") || g_str_equal(words[0], "floats"))
            test_put_message(graph, 5, literal(words));
        else if (g_str_has_prefix(words[0], "in"))
            test_put_message(graph, 11, port(words[1], type, words[2]));
        else
            test_put_message(graph, 5, weights(words));
    }
    put_int(model, 1, 8);
    put_int(opset, 2, version);
    test_put_message(model, 8, opset);
    test_put_message(model, 7, graph);
    return g_byte_array_free_to_bytes(model);
}

KlModel *test_model(const char *text)
{
    g_autoptr(GBytes) bytes = test_onnx(text);
    g_autoptr(GError) error = NULL;
    KlModel *model = kl_model_new(bytes, NULL, &error);

    if (!model)
        g_error("%s: %s", text, error->message);
    return model;
}

char *test_keep_apart(const char *text)
{
    g_autoptr(GRegex) node = g_regex_new("(\\w+) = ([^;]+)", 0, 0, NULL);
    g_autofree char *spaced =
        g_regex_replace(node, text, -1, 0, "\\1_ = \\2; \\1 = Expand \\1_ no_axes", 0, NULL);

    return g_strconcat("ints no_axes []; ", spaced, NULL);
}

KlTensor *test_random_tensor(KlShape shape)
{
    KlTensor *tensor = kl_tensor_new(NULL, KL_TENSOR_FLOAT, shape, NULL);

    for (int i = 0, count = kl_shape_elements(shape); i < count; i++)
        ((float *)tensor->data)[i] = (float)g_test_rand_double_range(-1, 1);
    return tensor;
}

GPtrArray *test_random_inputs(const KlModel *model, int batch)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    for (int i = 0; i < kl_model_n_inputs(model); i++) {
        const KlPort *input = kl_model_input(model, i);
        KlShape shape = input->shape;

        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = ABS(shape.dims[axis]) * (axis == 0 ? batch : 1);

        KlTensor *tensor = input->type == KL_TENSOR_FLOAT
                               ? test_random_tensor(shape)
                               : kl_tensor_new(NULL, input->type, shape, NULL);

        for (int j = 0; input->type == KL_TENSOR_INT64 && j < kl_shape_elements(shape); j++)
            kl_data_type_set_bits(input->data_type, tensor->data, j, g_test_rand_int_range(-5, 6));
        for (int j = 0; input->data_type == KL_DATA_BOOL && j < kl_shape_elements(shape); j++)
            ((float *)tensor->data)[j] = (float)g_test_rand_bit();
        tensor->data_type = input->data_type;
        g_ptr_array_add(inputs, tensor);
    }
    return inputs;
}

GPtrArray *test_infer(KlModel *model, KlDevice *device, const GPtrArray *inputs)
{
    g_autoptr(KlPlanner) planner = kl_planner_new(model, device);
    g_autoptr(GError) error = NULL;
    GPtrArray *outputs = kl_planner_run(planner, (KlTensor **)inputs->pdata, &error);

    g_assert_no_error(error);
    return outputs;
}

void test_against_reference(const TestBackend *backend, const char *text, TestTensorCheck check)
{
    g_autoptr(KlModel) model = test_model(text);
    g_autoptr(KlPlanner) planner = kl_planner_new(model, test_device(backend));

    /* The second run has the same plan, so it shows anything left over from the first. */
    for (int run = 0; run < 2; run++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) inputs = test_random_inputs(model, 1);
        g_autoptr(GPtrArray) expected = test_infer(model, test_reference(), inputs);
        g_autoptr(GPtrArray) outputs = kl_planner_run(planner, (KlTensor **)inputs->pdata, &error);

        g_assert_no_error(error);
        for (guint i = 0; i < expected->len; i++)
            check(outputs->pdata[i], expected->pdata[i], text);
    }
}

void test_assert_tensor(const KlTensor *actual, const KlTensor *expected, double absolute,
                        double relative, const char *context)
{
    if (actual->type != expected->type || !kl_shape_equal(actual->shape, expected->shape))
        g_error("%s: got %s %s, not %s %s", context, kl_tensor_type_name(actual->type),
                kl_shape_to_string(actual->shape), kl_tensor_type_name(expected->type),
                kl_shape_to_string(expected->shape));
    if (actual->type == KL_TENSOR_INT64) {
        if (memcmp(actual->data, expected->data, kl_tensor_size_bytes(actual)) != 0)
            g_error("%s: the integers differ", context);
        return;
    }
    for (int i = 0, count = kl_shape_elements(actual->shape); i < count; i++) {
        double got = ((const float *)actual->data)[i];
        double wanted = ((const float *)expected->data)[i];

        if (got != wanted && !(isnan(got) && isnan(wanted)) &&
            !(fabs(got - wanted) <= absolute + relative * fabs(wanted)))
            g_error("%s: element %d is %.9g, not %.9g", context, i, got, wanted);
    }
}

void test_assert_refused(GError **error, int code, const char *words)
{
    if (!*error || !strstr((*error)->message, words))
        g_error("Expected “%s”, but got: %s", words, *error ? (*error)->message : "no error");
    g_assert_error(*error, KL_ERROR, code);
    g_assert_true(g_utf8_validate((*error)->message, -1, NULL));
    g_clear_error(error);
}

char *test_describe_model(const KlModel *model)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];

        g_string_append_printf(text, "%s%s", i ? " " : "", node->op->name);
        if (node->activation)
            g_string_append_printf(text, "+%s", node->activation->name);
    }
    return g_string_free(text, FALSE);
}
