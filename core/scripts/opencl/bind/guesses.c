/* A range and a default for a number that no comment declares. Any value of its type can be typed,
 * so a wrong guess costs only the reach of the slider. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>

typedef struct {
    const char *words;
    double initial, whole_initial; /* for a float, and for an integer */
    KlRange slider;
    gboolean is_level; /* so it is a share of white, and the same for both */
} Usual;

/* The first that fits is taken. */
static const Usual usuals[] = {
    { "bin bins", 256, 256, { 2, 256 } },
    { "sin sine", 0.5, 0, { -1, 1 } },
    { "cos cosine", 0.8660254037844386, 1, { -1, 1 } },
    { "deg degree", 30, 30, { -180, 180 } },
    { "angle theta phi rotation", 0.5, 30, { -G_PI, G_PI } },
    { "gamma", 2.2, 2, { 0.1, 5 } },
    { "sigma", 2, 2, { 0.1, 10 } },
    { "half radius rad r reach halo pad padding border", 2, 1, { 0, 20 } },
    { "origin anchor", 1, 1, { 0, 20 } },
    { "low lo min black", 0.2, 0, { 0, 1 }, TRUE },
    { "maxval maxvalue white", 1, 0, { 0, 1 }, TRUE },
    { "high hi max", 0.8, 0, { 0, 1 }, TRUE },
    { "thresh thr cutoff limit toler t", 0.5, 0, { 0, 1 }, TRUE },
    { "offset ofs shift dx dy", 0, 0, { -100, 100 } },
    { "bright bias beta delta", 0.1, 0, { -1, 1 }, TRUE },
    { "levels step", 4, 4, { 2, 32 } },
    { "iter passes", 1, 1, { 1, 20 } },
    { "block cell tile", 8, 8, { 1, 64 } },
    { "size width height dim diameter len length window taps k ks", 3, 3, { 1, 25 } },
    { "alpha opacity mix blend weight amount strength ratio", 0.5, 1, { 0, 1 } },
    { "gain scale factor contrast satur zoom", 1.5, 2, { 0, 4 } },
    { "div divisor norm mode type channel value level", 1, 1, { 0, 10 } },
};

static const Usual *find_usual(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(usuals); i++) {
        if (kl_cl_name_has(name, usuals[i].words))
            return &usuals[i];
    }
    return NULL;
}

gboolean kl_cl_name_is_setting(const char *name)
{
    return find_usual(name) != NULL;
}

static KlRange range_of_type(KlClScalar scalar)
{
    gboolean is_signed = kl_cl_scalar_is_signed(scalar);
    double most = fmin(ldexp(1, 8 * kl_cl_scalar_bytes(scalar) - is_signed) - 1, G_MAXINT32);

    return kl_cl_scalar_is_float(scalar) ? (KlRange){ -1e9, 1e9 }
                                         : (KlRange){ is_signed ? -most - 1 : 0, most };
}

static KlParam guess_number(const KlClArgument *argument, double white)
{
    static const Usual level = { "", 0.5, 0, { 0, 1 }, TRUE }, other = { "", 1, 1, { 0, 10 } };
    gboolean is_whole = !kl_cl_scalar_is_float(argument->type.scalar);
    const Usual *usual = find_usual(argument->name);

    if (!usual || (white && usual->initial == 1 && !usual->is_level))
        usual = white ? &level : &other;

    double scale = !usual->is_level ? 1 : white ? white : is_whole ? G_MAXUINT8 : 1;
    double initial = is_whole && !usual->is_level ? usual->whole_initial : usual->initial * scale;
    KlRange valid = range_of_type(argument->type.scalar);
    KlRange slider = { usual->slider.min * scale, fmax(usual->slider.max * scale, initial) };

    if (is_whole)
        slider = (KlRange){ ceil(slider.min), ceil(fmax(slider.max, 4 * MIN(initial, 30))) };
    return (KlParam){
        .type = is_whole ? KL_PARAM_INTEGER : KL_PARAM_NUMBER,
        .valid = valid,
        .slider = { fmax(slider.min, valid.min), fmin(slider.max, valid.max) },
        .initial = { CLAMP(is_whole || scale > 1 ? round(initial) : initial, valid.min,
                           valid.max) },
    };
}

static KlParam guess_vector(KlBinder *b, const KlClArgument *argument)
{
    int lanes = argument->type.lanes;

    if (lanes >= 3 && kl_cl_name_has(argument->name, "color colour tint key background rgb rgba"))
        return (
            KlParam){ .type = KL_PARAM_COLOR, .valid = { 0, 1 }, .initial = { 1, 0.6, 0.2, 1 } };
    if (lanes == 2 && kl_cl_name_has(argument->name, "center centre pos point"))
        return (KlParam){ .type = KL_PARAM_POINT, .valid = { 0, 1 }, .initial = { 0.5, 0.5 } };

    double each = guess_number(argument, 0).initial[0];
    char *text =
        kl_numbers_format((double[]){ each, each, each, each }, MIN(lanes, KL_MAX_PARAM_VALUES));

    return (KlParam){ .type = KL_PARAM_LIST,
                      .placeholder = kl_arena_take(b->script->script.arena, text) };
}

int kl_binder_guess_param(KlBinder *b, const KlClArgument *argument, const KlClUse *use)
{
    KlParam param = argument->type.lanes > 1 ? guess_vector(b, argument)
                                             : guess_number(argument, use ? use->meets_white : 0);

    param.id = argument->name;

    int index = kl_binder_add_param(b, param, argument->span);

    if (index >= 0 && param.placeholder)
        kl_number_list_parse(param.placeholder, &b->script->lists[index]);
    return index;
}
