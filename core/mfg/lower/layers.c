#include "mfg/lower/layers.h"

#include "mfg/limits.h"

/* Or 0, which is the input. */
static int find_layer(const KlMfgProgram *program, double number)
{
    for (int t = 1; number != 0 && t < program->n_tensors; t++) {
        if (program->tensors[t].layer == number)
            return t;
    }
    return 0;
}

static void add_layer(KlLowering *self, int number)
{
    KlMfgProgram *program = self->program;
    KlMfgTensor *tensor = &program->tensors[program->n_tensors++];
    KlMfgValue pixel = kl_value_new(self, 4);
    const char *name = number < 0 ? "layer_below" : "layer_above";

    *tensor = (KlMfgTensor){
        ABS(number) == 1 ? name : kl_arena_printf(self->output, "%s_%d", name, ABS(number)),
        KL_TENSOR_PICTURE,
        .rank = 2,
        .extents = { { KL_SLOT_WIDTH }, { KL_SLOT_HEIGHT } },
        .layer = number,
        .param = -1,
    };
    for (int i = 0; i < pixel.count; i++)
        pixel.items[i].type = KL_U16;
    kl_tensor_set_fields(self, tensor, pixel);
}

/* A chain of operators can be too deep for recursion. */
void kl_add_layers(KlLowering *self, const KlNode *items)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();

    g_ptr_array_add(waiting, (void *)items);
    while (waiting->len > 0) {
        const KlNode *node = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);

        if (!node)
            continue;

        KlNode *const parts[] = { node->next,  node->left, node->value,     node->source,
                                  node->block, node->args, node->statements };

        if (node->kind == KL_NODE_NAME && kl_name_is_input(node->name) && node->number != 0 &&
            fabs(node->number) <= KL_MFG_MAX_LAYER && !find_layer(self->program, node->number))
            add_layer(self, (int)node->number);
        for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
            g_ptr_array_add(waiting, parts[i]);
    }
}

/* One place stays free for the seed, and one for each parameter that is still to be declared. */
static gboolean has_room(const KlLowering *self)
{
    int count = self->program->n_params;

    for (const KlNode *item = self->item; item; item = item->next)
        count += item->kind == KL_NODE_PARAM;
    return count < KL_MAX_PARAMS - 1;
}

/* The program's own parameter keeps a name that both want. None of those can have a hyphen. */
static const char *find_free_id(KlLowering *self, const char *id)
{
    gboolean taken = FALSE;

    for (int p = 0; p < self->program->n_params; p++)
        taken |= g_ascii_strcasecmp(self->program->params[p].id, id) == 0;
    for (const KlNode *item = self->item; item; item = item->next)
        taken |= item->kind == KL_NODE_PARAM && g_ascii_strcasecmp(item->name, id) == 0;
    return taken ? g_strdelimit(kl_arena_printf(self->output, "%s", id), "_", '-') : id;
}

/* Returns its number; or -1 if there is no room, as such a program must still run. */
static int add_param(KlLowering *self, KlParam param)
{
    KlMfgProgram *program = self->program;

    if (!has_room(self))
        return -1;
    param.id = find_free_id(self, param.id);
    program->params[program->n_params] = param;
    program->param_slots[program->n_params] = program->n_slots;
    program->n_slots += kl_param_count_values(&param);
    return program->n_params++;
}

static const char *label_of_layer(KlLowering *self, int number)
{
    if (ABS(number) == 1)
        return number < 0 ? _("Layer Below") : _("Layer Above");
    /* Translators: the layer that is so many places below or above the image. */
    return kl_arena_printf(self->output, number < 0 ? _("Layer %d Below") : _("Layer %d Above"),
                           ABS(number));
}

int kl_use_layer(KlLowering *self, double number)
{
    int index = find_layer(self->program, number);
    KlMfgTensor *tensor = &self->program->tensors[index];

    if (index > 0 && tensor->param < 0)
        tensor->param =
            add_param(self, (KlParam){ tensor->name, label_of_layer(self, tensor->layer),
                                       KL_PARAM_FILE, .is_optional = TRUE });
    return index > 0 && tensor->param >= 0 ? index : KL_NO_TENSOR;
}

KlMfgValue kl_use_current_color(KlLowering *self, gboolean is_back)
{
    static const KlParam colors[] = {
        { "fore_color", N_("Foreground"), KL_PARAM_COLOR, .valid = { 0, 1 }, .slider = { 0, 1 },
          .initial = { 0, 0, 0, 1 } },
        { "back_color", N_("Background"), KL_PARAM_COLOR, .valid = { 0, 1 }, .slider = { 0, 1 },
          .initial = { 1, 1, 1, 1 } },
    };
    KlBuilder *b = self->builder;
    KlMfgValue color = kl_value_new(self, 4);
    int *slot = &self->color_slots[is_back];

    if (!*slot) {
        KlParam param = colors[is_back];

        param.label = _(param.label);

        int index = add_param(self, param);

        *slot = index >= 0 ? self->program->param_slots[index] : 0;
    }
    for (int i = 0; i < 3; i++)
        color.items[i] = (KlItem){ *slot ? kl_build_global(b, *slot + i, TRUE, NULL)
                                         : kl_build_float(b, (float)colors[is_back].initial[i]),
                                   KL_F32 };
    color.items[3] = (KlItem){ kl_build_float(b, 1), KL_F32 }; /* the language says so */
    return color;
}
