#include "scripts/onnx/params.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_CHANNEL_CHOICES = 1000,
    MAX_SCALAR = 1000000,
    USUAL_SIZE = 1024,
    /* Transformers are trained at about this size, and their work grows with its fourth power. */
    ATTENTION_SIZE = 512,
};

/* Those after the first are in the order of KlModelRange. */
static const KlChoice ranges[] = {
    { "auto", N_("Automatic") },
    { "1", N_("0 to 1") },
    { "255", N_("0 to 255") },
    { "signed", N_("−1 to 1") },
    { "imagenet", N_("ImageNet") },
    { "100", N_("0 to 100") },
    { "stretch", N_("Least to Greatest") },
    { 0 },
};

/* In the order of KlShowAs. */
static const KlChoice shows[] = {
    { "auto", N_("Automatic") },
    { "gray", N_("Gray") },
    { "alpha", N_("Cutout") },
    { "luma", N_("Brightness") },
    { "classes", N_("Classes") },
    { "color", N_("Color, Even on Gray") },
    { "channels", N_("Three Channels") },
    { "lab", N_("Lab Color") },
    { "each", N_("Each Color") },
    { 0 },
};

static const KlChoice residuals[] = {
    { "none", N_("The Picture") },
    { "subtract", N_("Noise to Subtract") },
    { "add", N_("Detail to Add") },
    { 0 },
};

static const KlChoice orders[] = { { "rgb", N_("RGB") }, { "bgr", N_("BGR") }, { 0 } };
static const KlChoice layouts[] = { { "nchw", N_("Channels First") },
                                    { "nhwc", N_("Channels Last") } };
static const KlChoice modes[] = { { "tile", N_("In Tiles") }, { "fit", N_("Fitted") }, { 0 } };

/* The parameters that make a difference to a model, and those that do not. */
typedef struct {
    KlArena *arena;
    GArray *shown, *idle;
} Params;

static void add(Params *params, gboolean applies, KlParam param)
{
    g_array_append_val(applies ? params->shown : params->idle, param);
}

static void add_choice(Params *params, gboolean applies, const char *id, const char *label,
                       const KlChoice *choices, int initial)
{
    add(params, applies,
        (KlParam){ id, label, KL_PARAM_CHOICE, .initial = { initial }, .choices = choices });
}

/* What is true of at least one output. */
typedef struct {
    int channels; /* the most */
    gboolean has_color, is_raw, tiles, has_free_size;
    gboolean is_like_input, is_one_from_one;
} Outputs;

static Outputs look_at_outputs(const KlOutline *outline)
{
    Outputs any = { 0 };

    for (int i = 0; i < outline->n_layouts; i++) {
        const KlLayoutOutline *layout = &outline->layouts[i];

        any.has_free_size |= !layout->fixed[KL_ACROSS];
        any.has_color |= layout->picture.channels > 1;
        for (int j = 0; j < layout->n_outputs; j++) {
            const KlOutputOutline *output = &layout->outputs[j];

            any.channels = MAX(any.channels, output->picture.channels);
            any.has_color |= output->picture.channels == 3;
            any.is_raw |= !output->is_probability;
            any.is_like_input |= output->picture.channels == layout->picture.channels;
            any.is_one_from_one |= output->picture.channels == 1 && layout->picture.channels == 1;
            any.tiles |= output->tiling != KL_TILES_NEVER;
        }
    }
    return any;
}

static void add_outputs(Params *params, const KlLayoutOutline *layout)
{
    KlChoice *choices = kl_arena_array(params->arena, KlChoice, layout->n_outputs + 1);

    for (int i = 0; i < layout->n_outputs; i++) {
        const KlOutputOutline *output = &layout->outputs[i];

        choices[i].id = kl_arena_printf(params->arena, "%d", output->port);
        choices[i].label = *output->name ? output->name : choices[i].id;
    }
    add_choice(params, layout->n_outputs > 1, "output", _("Output"), choices, 0);
}

/* "all", and then the numbers. */
static const KlChoice *list_channels(Params *params, int channels)
{
    int count = CLAMP(channels, 1, MAX_CHANNEL_CHOICES);
    KlChoice *choices = kl_arena_array(params->arena, KlChoice, count + 2);

    choices[0] = (KlChoice){ "all", _("All") };
    for (int i = 1; i <= count; i++)
        choices[i].id = choices[i].label = kl_arena_printf(params->arena, "%d", i - 1);
    return choices;
}

/* A user's filter is shown as it is, so its words are translated here. Stops at a NULL id. */
static const KlChoice *translate(Params *params, const KlChoice *choices, int count)
{
    KlChoice *copy = kl_arena_array(params->arena, KlChoice, count + 1);

    for (int i = 0; i < count && choices[i].id; i++)
        copy[i] = (KlChoice){ choices[i].id, _(choices[i].label) };
    return copy;
}

#define TRANSLATE_ALL(params, choices) translate(params, choices, G_N_ELEMENTS(choices))

/* A model that finds things in a picture of a fixed size must see all of it. */
static gboolean prefers_tiles(const KlLayoutOutline *layout)
{
    const KlOutputOutline *output = &layout->outputs[0];

    return output->tiling == KL_TILES_EXACTLY &&
           (!layout->fixed[KL_ACROSS] || !output->has_statistics ||
            output->picture.channels == layout->picture.channels);
}

static gboolean is_taken(const GArray *params, const char *id)
{
    for (guint i = 0; i < params->len; i++) {
        if (kl_name_matches(id, g_array_index(params, KlParam, i).id))
            return TRUE;
    }
    return FALSE;
}

/* @name, made fit to be typed after a colon or a comma, and unlike any other. */
static const char *free_id(Params *params, const char *name)
{
    char *id = kl_arena_take(params->arena, g_strdup(name));

    g_strdelimit(id, ":,= \t\r\n", '_');
    while (is_taken(params->shown, id) || is_taken(params->idle, id))
        id = kl_arena_printf(params->arena, "%s_", id);
    return id;
}

/* They come first, as what people change most. */
static void add_scalars(Params *params, const KlOutline *outline)
{
    for (int i = 0; i < outline->n_scalars; i++) {
        const KlScalarOutline *scalar = &outline->scalars[i];
        const char *id = free_id(params, *scalar->name ? scalar->name : "input");
        KlParam param = { id,
                          *scalar->name ? scalar->name : id,
                          scalar->is_whole ? KL_PARAM_INTEGER : KL_PARAM_NUMBER,
                          .valid = { -MAX_SCALAR, MAX_SCALAR },
                          .slider = { 0, scalar->is_whole ? 10 : 2 },
                          .initial = { 1 } };

        g_array_insert_val(params->shown, i, param);
    }
}

static int usual_size(const KlOutputOutline *output)
{
    return output->ends.has_attention && output->tiling == KL_TILES_NEVER
               ? kl_round_up(ATTENTION_SIZE, output->alignment[KL_ACROSS])
               : USUAL_SIZE;
}

static void add_settings(Params *params, const KlOutline *outline, Outputs any)
{
    const KlLayoutOutline *first = &outline->layouts[0];

    add_outputs(params, first);
    add_choice(params, any.channels > 1, "channel", _("Channel"),
               list_channels(params, any.channels), 0);
    add_choice(params, TRUE, "show", _("Show As"),
               translate(params, shows, KL_SHOW_AS_EACH + any.is_one_from_one), 0);
    add(params, any.is_raw,
        (KlParam){ "sigmoid", _("Sigmoid"), KL_PARAM_SWITCH, .valid = { 0, 1 } });
    add_choice(params, TRUE, "range", _("Input Range"),
               translate(params, ranges + 1, KL_RANGE_STRETCH), KL_RANGE_1);
    add_choice(params, any.is_raw, "output-range", _("Output Range"), TRANSLATE_ALL(params, ranges),
               0);
    add_choice(params, any.has_color, "order", _("Color Order"), TRANSLATE_ALL(params, orders), 0);
    add_choice(params, outline->n_layouts > 1, "layout", _("Layout"),
               translate(params, &layouts[first->channels_last], outline->n_layouts), 0);
    add_choice(params, any.tiles, "mode", _("Run"), TRANSLATE_ALL(params, modes) + !any.tiles,
               any.tiles && !prefers_tiles(first));
    add(params, any.has_free_size,
        (KlParam){ "size", _("Fitted Size"), KL_PARAM_INTEGER, .valid = { 16, 16384 },
                   .slider = { 128, 2048 }, .initial = { usual_size(&first->outputs[0]) } });
}

/* Puts @param in front of the setting @next, or last if there is no such. */
static void add_rare(Params *params, gboolean applies, const char *next, KlParam param)
{
    guint place = 0;

    param.id = free_id(params, param.id);
    param.is_rare = TRUE;
    while (place < params->shown->len &&
           !g_str_equal(g_array_index(params->shown, KlParam, place).id, next))
        place++;
    if (applies && params->shown->len < KL_MAX_PARAMS)
        g_array_insert_val(params->shown, place, param);
    else
        add(params, FALSE, param);
}

static void add_rare_settings(Params *params, Outputs any)
{
    const char *const colors[][2] = { { "red", _("Red") },
                                      { "green", _("Green") },
                                      { "blue", _("Blue") } };
    const KlChoice *numbers = list_channels(params, any.channels) + 1;
    const char *after_input = any.is_raw ? "output-range" : "order";

    add_rare(params, TRUE, after_input,
             (KlParam){ "mean", _("Mean"), KL_PARAM_LIST, .per_color = TRUE, .placeholder = "0" });
    add_rare(
        params, TRUE, after_input,
        (KlParam){ "scale", _("Scale"), KL_PARAM_LIST, .per_color = TRUE, .placeholder = "1" });
    for (int c = 0; c < 3; c++)
        add_rare(params, any.channels > 1, any.is_raw ? "sigmoid" : "range",
                 (KlParam){ colors[c][0], colors[c][1], KL_PARAM_CHOICE,
                            .initial = { MIN(c, any.channels - 1) }, .choices = numbers });
    add_rare(params, any.is_raw && any.channels > 1, "range",
             (KlParam){ "softmax", _("Softmax"), KL_PARAM_SWITCH, .valid = { 0, 1 } });
    add_rare(params, any.is_raw && any.is_like_input, "range",
             (KlParam){ "residual", _("Output Is"), KL_PARAM_CHOICE,
                        .choices = TRANSLATE_ALL(params, residuals) });
}

/* The order decides who gets a name that two want, and stored recipes depend on that. */
void kl_model_params_describe(KlFilter *filter, const KlOutline *outline, KlArena *arena)
{
    Params params = { arena, g_array_new(FALSE, FALSE, sizeof(KlParam)),
                      g_array_new(FALSE, FALSE, sizeof(KlParam)) };
    Outputs any = look_at_outputs(outline);

    add_settings(&params, outline, any);
    add_scalars(&params, outline);
    add_rare_settings(&params, any);
    filter->n_params = (int)params.shown->len;
    filter->n_idle_params = (int)params.idle->len;
    g_array_append_vals(params.shown, params.idle->data, params.idle->len);
    g_array_unref(params.idle);
    filter->params = kl_arena_take(arena, g_array_free(params.shown, FALSE));
}

int kl_model_param_index(const KlFilter *filter, const KlOutline *outline, const char *id)
{
    for (int i = outline->n_scalars; i < filter->n_params; i++) {
        const char *own = filter->params[i].id;

        if (g_str_has_prefix(own, id) && strspn(own + strlen(id), "_") == strlen(own) - strlen(id))
            return i;
    }
    return -1;
}
