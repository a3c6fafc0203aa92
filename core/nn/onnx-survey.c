#include "nn/onnx-survey.h"

#include "base/error.h"
#include "nn/operator.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_LISTED = 100, /* of each kind */
    MAX_NAME_CHARACTERS = 60,
};

/* Each name once, in the order of the file. */
typedef struct {
    GHashTable *seen;
    GString *text;
} List;

typedef struct {
    gint64 opset;
    List operators, types, attributes;
} Survey;

static List list_new(void)
{
    return (List){ g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   g_string_new(NULL) };
}

/* Takes @name, which may be of any length and hold any bytes. */
static void list_add(List *self, char *name)
{
    if (!g_hash_table_add(self->seen, name) || g_hash_table_size(self->seen) > MAX_LISTED)
        return;

    g_autofree char *valid = g_utf8_make_valid(name, -1);
    const char *at = valid;

    g_string_append(self->text, self->text->len ? ", " : "");
    for (int i = 0; *at && i < MAX_NAME_CHARACTERS; i++, at = g_utf8_next_char(at))
        g_string_append_unichar(self->text,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
    g_string_append(self->text, *at ? "…" : "");
}

/* Frees the list, and returns its text, or NULL if it is empty. */
static char *list_finish(List *self)
{
    int rest = (int)g_hash_table_size(self->seen) - MAX_LISTED;

    if (rest > 0)
        /* Translators: the end of a list of names. */
        g_string_append_printf(self->text, ngettext(" and %d more", " and %d more", rest), rest);
    g_hash_table_unref(self->seen);
    return g_string_free(self->text, self->text->len == 0);
}

static const char *or_unknown(const char *name)
{
    return name && *name ? name : "?";
}

static gboolean is_standard_domain(const char *domain)
{
    return !domain || !*domain || g_str_equal(domain, "ai.onnx");
}

static void survey_type(Survey *self, gint64 number)
{
    if (!kl_data_type_from_onnx(number, &(KlDataType){ 0 }))
        list_add(&self->types, kl_onnx_type_name(number));
}

static void survey_port(Survey *self, const Onnx__TypeProto *proto)
{
    KlDataType type = KL_DATA_FLOAT32;

    if (!proto || proto->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET)
        return;
    if (proto->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
        /* Such as "sequence_type". */
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(proto->base.descriptor, proto->value_case);

        list_add(&self->types, g_strndup(field->name, strcspn(field->name, "_")));
    } else if (!proto->tensor_type) {
        return;
    } else if (!kl_data_type_from_onnx(proto->tensor_type->elem_type, &type)) {
        survey_type(self, proto->tensor_type->elem_type);
    } else if (kl_data_type_info(type)->inner) {
        /* Translators: %s is a type, such as bfloat16. */
        list_add(&self->types,
                 g_strdup_printf(_("%s as an input or output"), kl_data_type_name(type)));
    }
}

static void survey_graph(Survey *self, const Onnx__GraphProto *graph);

static void survey_node(Survey *self, const Onnx__NodeProto *node)
{
    const char *name = or_unknown(node->op_type);
    const KlOperator *op = is_standard_domain(node->domain) ? kl_operator_find(name) : NULL;

    if (!is_standard_domain(node->domain))
        list_add(&self->operators, g_strconcat(node->domain, ".", name, NULL));
    else if (!op)
        list_add(&self->operators, g_strdup(name));
    else if (self->opset > 0 && self->opset < op->since)
        /* Translators: %s is an operator, such as Reshape. */
        list_add(&self->operators, g_strdup_printf(_("%s before opset %d"), name, op->since));
    for (gsize i = 0; i < node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->attribute[i];
        const char *key = or_unknown(attribute->name);

        if (op && !kl_operator_attribute_letter(op, key))
            list_add(&self->attributes, g_strconcat(name, ".", key, NULL));
        if (op == &kl_op_cast && g_str_equal(key, "to"))
            survey_type(self, attribute->i);
        if (attribute->t)
            survey_type(self, attribute->t->data_type);
        /* The body of a loop or a branch. kl_onnx_unpack() has limited the depth. */
        if (attribute->g)
            survey_graph(self, attribute->g);
    }
}

static void survey_graph(Survey *self, const Onnx__GraphProto *graph)
{
    for (gsize i = 0; i < graph->n_initializer; i++)
        survey_type(self, graph->initializer[i]->data_type);
    if (graph->n_sparse_initializer > 0)
        list_add(&self->types, g_strdup("sparse"));
    for (gsize i = 0; i < graph->n_node; i++)
        survey_node(self, graph->node[i]);
}

/* Old exporters list the weights as inputs too. */
static void survey_ports(Survey *self, const Onnx__GraphProto *graph)
{
    g_autoptr(GHashTable) weights = g_hash_table_new(g_str_hash, g_str_equal);

    for (gsize i = 0; i < graph->n_initializer; i++)
        g_hash_table_add(weights, (char *)or_unknown(graph->initializer[i]->name));
    for (gsize i = 0; i < graph->n_input; i++) {
        if (!g_hash_table_contains(weights, or_unknown(graph->input[i]->name)))
            survey_port(self, graph->input[i]->type);
    }
    for (gsize i = 0; i < graph->n_output; i++)
        survey_port(self, graph->output[i]->type);
}

gint64 kl_onnx_opset(const Onnx__ModelProto *model)
{
    gint64 opset = 0;

    for (gsize i = 0; i < model->n_opset_import; i++) {
        if (is_standard_domain(model->opset_import[i]->domain))
            opset = model->opset_import[i]->version;
    }
    return opset;
}

G_GNUC_PRINTF(2, 3)
static void add_sentence(GString *message, const char *format, ...)
{
    va_list arguments;

    g_string_append(message, message->len ? ". " : "");
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
}

gboolean kl_onnx_survey(const Onnx__ModelProto *model, GError **error)
{
    Survey survey = { kl_onnx_opset(model), list_new(), list_new(), list_new() };
    g_autoptr(GString) message = g_string_new(NULL);

    survey_ports(&survey, model->graph);
    survey_graph(&survey, model->graph);

    g_autofree char *operators = list_finish(&survey.operators);
    g_autofree char *types = list_finish(&survey.types);
    g_autofree char *attributes = list_finish(&survey.attributes);

    if (survey.opset > KL_MAX_OPSET)
        add_sentence(message, _("The model has opset %lld, but the newest supported is %d"),
                     (long long)survey.opset, KL_MAX_OPSET);
    if (operators)
        add_sentence(message, _("The model needs operators that are not supported: %s"), operators);
    if (types)
        add_sentence(message, _("The model needs types that are not supported: %s"), types);
    if (attributes)
        add_sentence(message, _("The model needs attributes that are not supported: %s"),
                     attributes);
    return message->len == 0 || kl_fail(error, KL_ERROR_FILE, "%s", message->str);
}

gboolean kl_onnx_check_download(const char *text, gsize size_bytes, GError **error)
{
    char start[64] = { 0 };
    gsize length = 0;

    /* Dropping these leaves the same letters in UTF-8 and UTF-16, with or without a BOM. */
    for (gsize i = 0; i < MIN(size_bytes, KL_DOWNLOAD_START_BYTES) && length < sizeof start - 1;
         i++) {
        if (text[i] == '\0' || g_ascii_isspace(text[i]) || strchr("\xef\xbb\xbf\xfe\xff", text[i]))
            continue;
        start[length++] = g_ascii_tolower(text[i]);
    }
    if (g_str_has_prefix(start, "versionhttps://git-lfs."))
        return kl_fail(
            error, KL_ERROR_FILE,
            _("This is a Git LFS pointer, which only names the real file. Run “git lfs pull” "
              "in its repository, or download the file itself"));
    if (g_regex_match_simple("^<(!doctype|!--|\\?xml|html|head|body|meta|title|script|link|div)",
                             start, G_REGEX_RAW, 0))
        return kl_fail(
            error, KL_ERROR_FILE,
            _("This is a web page (HTML), not a model. Open its address in a browser, and use the "
              "page’s download or “raw” link"));
    return TRUE;
}
