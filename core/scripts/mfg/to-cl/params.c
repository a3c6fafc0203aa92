#include "base/text.h"
#include "scripts/mfg/to-cl/writer.h"

typedef struct {
    KlWriter *writer;
    GPtrArray *ids;   /* that have been declared */
    GString *lengths; /* those of them that are in pixels, for a hint */
} Declaring;

static gboolean equal_in_any_case(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

/* It is also the name of the argument. Unlike MFG, a .cl filter has no two that differ by case. */
static const char *take_id(Declaring *self, const char *wanted)
{
    const char *id = kl_writer_take_name(self->writer, wanted);

    while (g_ptr_array_find_with_equal_func(self->ids, id, equal_in_any_case, NULL))
        id = kl_writer_take_name(self->writer, wanted);
    g_ptr_array_add(self->ids, (void *)id);
    return id;
}

/* In a formula, these are always the image's. */
static gboolean is_side(const char *name)
{
    return kl_name_matches(name, "width") || kl_name_matches(name, "height");
}

static gboolean is_word_of_bind_lines(const char *name)
{
    return g_regex_match_simple("^(source|destination|in|original|picture|scratch|values|local|"
                                "sampler|parameter|grid|group|width|height)$",
                                name, G_REGEX_CASELESS, 0);
}

static const char *format(KlWriter *writer, double number)
{
    return kl_arena_take(writer->arena, kl_text_from_number(number));
}

/* Each choice is one word, and no two are the same. */
static const char *describe_choice(KlWriter *writer, const KlParam *param)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_autoptr(GRegex) gap = g_regex_new("[^\\w-]+|^$", 0, 0, NULL);

    for (int i = 0; param->choices[i].id; i++) {
        const char *word = kl_arena_take(
            writer->arena, g_regex_replace_literal(gap, param->choices[i].id, -1, 0, "_", 0, NULL));

        while (g_ptr_array_find_with_equal_func(words, word, equal_in_any_case, NULL))
            word = kl_writer_printf(writer, "%s_%d", word, i);
        g_ptr_array_add(words, (void *)word);
    }

    g_autofree char *list = g_strjoinv("|", (char **)words->pdata);

    return kl_writer_printf(writer, "choice %s = %s", list,
                            (char *)words->pdata[(int)*param->initial]);
}

/* What stands between the name and the label. */
static const char *describe(KlWriter *writer, const KlParam *param)
{
    const char *initial =
        kl_arena_take(writer->arena, kl_param_format(param, kl_param_initial(param)));

    switch (param->type) {
    case KL_PARAM_CHOICE:
        return describe_choice(writer, param);
    case KL_PARAM_SWITCH:
        return *param->initial != 0 ? "switch = on" : "switch = off";
    case KL_PARAM_ANGLE:
        return kl_writer_printf(writer, "angle = %s", initial);
    case KL_PARAM_POINT:
        return kl_writer_printf(writer, "point = %s", initial);
    case KL_PARAM_COLOR:
        return kl_writer_printf(writer, "color = %s", initial);
    default:
        return kl_writer_printf(
            writer, "%s %s..%s = %s", kl_param_is_whole(param) ? "int" : "float",
            format(writer, param->valid.min), format(writer, param->valid.max), initial);
    }
}

static void declare_value(Declaring *self, const KlParam *param, KlWrittenSlot *slots)
{
    KlWriter *writer = self->writer;
    const char *id = take_id(self, param->id);
    int count = kl_param_count_values(param);
    const char *declaration =
        count > 1
            ? kl_writer_printf(writer, "float%d %s", count, id)
            : kl_writer_printf(writer, "%s %s", kl_param_is_whole(param) ? "int" : "float", id);
    gboolean suits_formulas = param->type == KL_PARAM_INTEGER && !is_side(id);
    KlParam widened = *param;

    /* A control of a .cl filter needs room to move. The code has the one value built in. */
    if (param->valid.min == param->valid.max) {
        widened.type = kl_param_is_whole(param) ? KL_PARAM_INTEGER : param->type;
        widened.valid =
            *param->initial > 0 ? (KlRange){ 0, *param->initial } : (KlRange){ *param->initial, 1 };
    }
    g_string_append_printf(writer->params, "// param %s: %s \"%s\"\n", id,
                           describe(writer, &widened), kl_writer_clean_text(writer, param->label));
    for (int i = 0; i < count; i++) {
        char lane = "xyzw"[param->type == KL_PARAM_COLOR ? kl_mfg_swap_channel(i) : i];

        slots[i] = (KlWrittenSlot){ declaration, suits_formulas ? id : NULL,
                                    count > 1 ? kl_writer_printf(writer, "%s.%c", id, lane) : id };
    }
    if (param->unit == KL_UNIT_PIXELS)
        g_string_append_printf(self->lengths, "%s%s", self->lengths->len ? "," : " pixels=", id);
}

static void declare_layer(Declaring *self, int param)
{
    KlWriter *writer = self->writer;
    const KlMfgProgram *program = writer->program;
    const char *id = take_id(self, program->params[param].id);

    g_string_append_printf(writer->params, "// param %s: picture = transparent \"%s\"\n", id,
                           kl_writer_clean_text(writer, program->params[param].label));
    for (int t = 0; t < program->n_tensors; t++) {
        if (!program->tensors[t].layer || program->tensors[t].param != param)
            continue;
        writer->tensors[t].name = id;
        if (writer->tensors[t].is_read)
            g_string_append_printf(writer->binds, "// bind %s: picture rgba 0..65535\n", id);
    }
}

/* An int that the binder works out from @formula. */
static void declare_size(KlWriter *writer, int slot, const char *wanted, const char *formula)
{
    const char *name = kl_writer_take_name(writer, wanted);

    writer->slots[slot] =
        (KlWrittenSlot){ kl_writer_printf(writer, "int %s", name), formula, name };
}

static void declare_file(Declaring *self, int index)
{
    KlWriter *writer = self->writer;
    const KlMfgTensor *picture = &writer->program->tensors[index];
    const char *id = take_id(self, is_word_of_bind_lines(picture->name)
                                       ? kl_writer_printf(writer, "%s_file", picture->name)
                                       : picture->name);

    writer->tensors[index].name = id;
    g_string_append_printf(writer->params, "// param %s: picture = %s\n", id,
                           kl_writer_clean_text(writer, picture->file));
    if (writer->tensors[index].is_read)
        g_string_append_printf(writer->binds,
                               "// bind %1$s: picture rgba 0..255 %1$s.width x %1$s.height\n", id);
    for (int axis = 0; axis < 2; axis++) {
        const char *side = axis ? "height" : "width";

        declare_size(writer, picture->extents[axis].slot,
                     kl_writer_printf(writer, "%s_%s", id, side),
                     kl_writer_printf(writer, "%s.%s", id, side));
    }
}

void kl_writer_declare_params(KlWriter *self, const KlMfgFilter *filter)
{
    const KlMfgProgram *program = self->program;
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GString) lengths = g_string_new(NULL);
    Declaring declaring = { self, ids, lengths };

    g_ptr_array_add(ids, "kernel"); /* a file of several kernels has this one already */
    for (int p = 0; p < program->n_params; p++) {
        if (program->params[p].type == KL_PARAM_FILE)
            declare_layer(&declaring, p);
        else
            declare_value(&declaring, &program->params[p], &self->slots[program->param_slots[p]]);
    }
    for (int t = 0; t < program->n_tensors; t++) {
        if (program->tensors[t].file)
            declare_file(&declaring, t);
    }
    for (int axis = 0; axis < 2; axis++) {
        const char *side = axis ? "height" : "width";

        declare_size(self, KL_SLOT_WIDTH + axis,
                     g_hash_table_contains(self->taken, side)
                         ? kl_writer_printf(self, "image_%s", side)
                         : side,
                     side);
    }
    /* So a draft and a length in percent work as they did. */
    if (filter->facts.scales)
        g_string_append_printf(self->params, "// kernlens: halo=all%s\n", lengths->str);
}
