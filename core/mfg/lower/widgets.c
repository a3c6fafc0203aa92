/* Parameters, and the texts that label them. */
#include "mfg/lower/lower.h"

enum {
    MAX_SEED = 99999
};

typedef struct {
    const char *attribute, *name;
    KlParamType type;
    const char *keys[5];
    KlRange range;
    double initial[KL_MAX_PARAM_VALUES];
} Widget;

static const Widget widgets[] = {
    { "param_i32",
      "SLIDER",
      KL_PARAM_INTEGER,
      { "label", "min", "max", "init" },
      { 1, 300 },
      { 10 } },
    { "param_i32", "CHECKBOX", KL_PARAM_SWITCH, { "label", "init" }, { 0, 1 } },
    { "param_i32", "DROPDOWN", KL_PARAM_CHOICE, { "label", "items" } },
    { "param_f32",
      "SLIDER",
      KL_PARAM_NUMBER,
      { "label", "min", "max", "init" },
      { 0.5, 300 },
      { 3 } },
    { "param_f32", "DIRECTION", KL_PARAM_ANGLE, { "init" }, { -G_PI, G_PI } },
    { "param_f32v2", "POINTER", KL_PARAM_POINT, { "label" }, { 0, 1 }, { 0.5, 0.5 } },
    { "param_pos", "POINTER", KL_PARAM_POINT, { "label" }, { 0, 1 }, { 0.5, 0.5 } },
    { "param_f32v4",
      "COLOR_PICKER",
      KL_PARAM_COLOR,
      { "label", "init" },
      { 0, 1 },
      { 1, 0, 0, 1 } },
};

/* LABEL_LINE_WIDTH becomes "Line Width". */
static const char *id_as_words(KlLowering *self, const char *id)
{
    gboolean prefixed = (g_str_has_prefix(id, "LABEL_") || g_str_has_prefix(id, "TITLE_")) && id[6];
    char *words = kl_arena_take(self->output, g_ascii_strdown(prefixed ? id + 6 : id, -1));

    g_strdelimit(words, "_", ' ');
    for (char *c = words; *c; c++)
        *c = c == words || c[-1] == ' ' ? g_ascii_toupper(*c) : *c;
    return words;
}

const char *kl_lower_text(KlLowering *self, const KlNode *node)
{
    const KlMfgOptions *options = self->options;

    if (node->kind == KL_NODE_STRING)
        return kl_arena_printf(self->output, "%s", node->name);
    if (node->kind != KL_NODE_TEXT_ID)
        kl_lower_fail(self, node, _("A text in quotes is needed here"));

    const char *text = options->find_text ? options->find_text(node->name, options->data) : NULL;

    return text ? text : id_as_words(self, node->name);
}

static const Widget *find_widget(KlLowering *self, const KlNode *node)
{
    const char *offered = NULL;

    for (guint i = 0; i < G_N_ELEMENTS(widgets); i++) {
        if (!g_str_equal(widgets[i].attribute, node->source->name))
            continue;
        if (g_str_equal(widgets[i].name, node->left->name))
            return &widgets[i];
        offered = offered
                      ? kl_arena_printf(self->context->arena, "%s, %s", offered, widgets[i].name)
                      : widgets[i].name;
    }
    if (!offered)
        kl_lower_fail(self, node->source, _("There is no attribute “%s”. Choose from: %s"),
                      node->source->name,
                      "param_i32, param_f32, param_f32v2, param_f32v4, param_pos");
    kl_lower_fail(self, node->left, _("@%s has no widget “%s”. Choose from: %s"),
                  node->source->name, node->left->name, offered);
}

static double read_number(KlLowering *self, const KlParam *param, const KlNode *node)
{
    if (kl_param_is_whole(param))
        return kl_literal_integer(self, node, _("A setting of @param_i32"));
    if (node->kind != KL_NODE_NUMBER)
        kl_lower_fail(self, node, _("A number is needed here"));
    return CLAMP(node->number, -G_MAXFLOAT, G_MAXFLOAT);
}

static void read_color(KlLowering *self, KlParam *param, const KlNode *list)
{
    int channel = 0;

    if (list->kind != KL_NODE_TUPLE || kl_node_count(list->args) != 4)
        kl_lower_fail(self, list, _("A color is [blue, green, red, alpha], each from 0.0 to 1.0"));
    for (const KlNode *number = list->args; number; number = number->next)
        param->initial[kl_mfg_swap_channel(channel++)] = read_number(self, param, number);
}

static void read_items(KlLowering *self, KlParam *param, const KlNode *list)
{
    int count = kl_node_count(list->args);
    KlChoice *choice = kl_arena_array(self->output, KlChoice, count + 1);

    if (list->kind != KL_NODE_TUPLE || count == 0)
        kl_lower_fail(self, list, _("The items are a list of texts, such as [\"Soft\", \"Hard\"]"));
    param->choices = choice;
    param->valid.max = count - 1;
    for (const KlNode *item = list->args; item; item = item->next, choice++) {
        const char *text = kl_lower_text(self, item);

        choice->label =
            *text ? text : kl_arena_printf(self->output, "%d", (int)(choice - param->choices));
        /* A recipe must open in any language. */
        choice->id = item->kind == KL_NODE_TEXT_ID ? id_as_words(self, item->name) : choice->label;
    }
}

static void read_setting(KlLowering *self, KlParam *param, const char *key, const KlNode *value)
{
    if (g_str_equal(key, "label"))
        param->label = kl_lower_text(self, value);
    else if (g_str_equal(key, "items"))
        read_items(self, param, value);
    else if (g_str_equal(key, "min"))
        param->valid.min = read_number(self, param, value);
    else if (g_str_equal(key, "max"))
        param->valid.max = read_number(self, param, value);
    else if (param->type == KL_PARAM_COLOR)
        read_color(self, param, value);
    else if (param->type == KL_PARAM_SWITCH)
        param->initial[0] = read_number(self, param, value) != 0;
    else if (param->type == KL_PARAM_ANGLE)
        param->initial[0] = kl_angle_wrap(read_number(self, param, value));
    else
        param->initial[0] = read_number(self, param, value);
}

static KlParam read_param(KlLowering *self, const KlNode *node)
{
    static const KlChoice two_items[] = { { "A", "A" }, { "B", "B" }, { NULL } };
    const Widget *widget = find_widget(self, node);
    KlParam param = { kl_arena_printf(self->output, "%s", node->name), "", widget->type,
                      .valid = widget->range };
    const KlNode *found[G_N_ELEMENTS(widget->keys)] = { 0 };

    memcpy(param.initial, widget->initial, sizeof param.initial);
    if (param.type == KL_PARAM_CHOICE) {
        param.choices = two_items;
        param.valid.max = 1;
    }
    kl_sort_arguments(self, node, widget->keys, 0, found);
    for (int i = 0; widget->keys[i]; i++) {
        if (found[i])
            read_setting(self, &param, widget->keys[i], found[i]);
    }
    if (param.valid.min > param.valid.max)
        kl_lower_fail(self, node, _("The slider's min, %g, is above its max, %g"), param.valid.min,
                      param.valid.max);
    for (int i = 0; i < kl_param_count_values(&param); i++)
        param.initial[i] = CLAMP(param.initial[i], param.valid.min, param.valid.max);
    param.slider = param.valid;
    param.label = *param.label ? param.label : param.id;
    return param;
}

static void add_param(KlMfgProgram *program, KlParam param, int slot)
{
    program->params[program->n_params] = param;
    program->param_slots[program->n_params++] = slot;
}

void kl_lower_param(KlLowering *self, const KlNode *node)
{
    KlMfgProgram *program = self->program;
    KlParam param = read_param(self, node);
    KlMfgValue value = kl_value_new(self, kl_param_count_values(&param));
    gboolean is_float = !kl_param_is_whole(&param);

    /* One place stays free for the seed. */
    if (program->n_params == KL_MAX_PARAMS - 1)
        kl_lower_fail(self, node, _("There are too many parameters: the limit is %d"),
                      KL_MAX_PARAMS - 1);
    add_param(program, param, program->n_slots);
    for (int i = 0; i < value.count; i++)
        value.items[i] =
            (KlItem){ kl_build_global(self->builder, program->n_slots++, is_float, NULL),
                      is_float ? KL_F32 : KL_I32 };
    kl_scope_bind(self, node, (KlBinding){ .value = value });
}

static gboolean reads_seed(const KlTask *task)
{
    for (int i = 0; i < task->body.n_ops; i++) {
        if (task->body.ops[i].code == KL_OP_GLOBAL && task->body.ops[i].index == KL_SLOT_SEED)
            return TRUE;
    }
    return FALSE;
}

void kl_add_seed_param(KlLowering *self)
{
    KlMfgProgram *program = self->program;
    KlParam seed = { "seed", N_("Seed"), KL_PARAM_INTEGER, .valid = { 0, MAX_SEED },
                     .slider = { 0, MAX_SEED } };
    gboolean needed = FALSE;

    for (int i = 0; i < program->n_tasks; i++)
        needed |= reads_seed(&program->tasks[i]);
    for (int i = 0; i < program->n_params; i++) {
        if (g_ascii_strcasecmp(program->params[i].id, seed.id) == 0)
            seed.id = "random-seed"; /* which no name in a program can be */
    }
    if (needed)
        add_param(program, seed, KL_SLOT_SEED);
}
