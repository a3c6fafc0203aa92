/* The built-in functions that convert colours. Each is some of these stages, in this order. */
#include "mfg/lower/layers.h"

enum {
    FROM_BYTES = 1 << 0,
    TO_LINEAR = 1 << 1,
    TO_XYZ = 1 << 2,
    FROM_XYZ = 1 << 3,
    TO_GAMMA = 1 << 4,
    TO_BYTES = 1 << 5,
};

/* Columns are blue, green and red, as in a pixel. */
static const float xyz_of_bgr[3][3] = {
    { 0.1804f, 0.3576f, 0.4125f },
    { 0.0722f, 0.7152f, 0.2127f },
    { 0.9502f, 0.1192f, 0.0193f },
};

static const float bgr_of_xyz[3][3] = {
    { 0.05564f, -0.2040f, 1.0572f },
    { -0.9693f, 1.8760f, 0.04156f },
    { 3.2405f, -1.5371f, -0.4985f },
};

static int with(KlBuilder *b, int value, KlOpcode code, float constant)
{
    return kl_build2(b, code, value, kl_build_float(b, constant));
}

static int to_linear(KlBuilder *b, int c)
{
    int base = with(b, with(b, c, KL_OP_ADD_F, 0.055f), KL_OP_DIV_F, 1.055f);
    int curve = with(b, base, KL_OP_POWER_F, 2.4f);
    int line = with(b, c, KL_OP_DIV_F, 12.9231f);

    return kl_build_select(b, with(b, c, KL_OP_LESS_F, 0.04045f), line, curve);
}

static int to_gamma(KlBuilder *b, int c)
{
    int root = with(b, c, KL_OP_POWER_F, 1 / 2.4f);
    int curve = with(b, with(b, root, KL_OP_MUL_F, 1.055f), KL_OP_SUB_F, 0.055f);
    int line = with(b, c, KL_OP_MUL_F, 12.9231f);

    return kl_build_select(b, with(b, c, KL_OP_LESS_F, 0.0031308f), line, curve);
}

/* The nudge keeps a round trip through linear light from losing a level. */
static KlItem to_byte(KlLowering *self, int c)
{
    int level =
        with(self->builder, with(self->builder, c, KL_OP_MUL_F, 255), KL_OP_ADD_F, 1 / 256.0f);

    return kl_item_cast(self, (KlItem){ level, KL_F32 }, KL_U8);
}

static void multiply(KlBuilder *b, const float matrix[3][3], KlItem *items)
{
    int column[] = { items[0].id, items[1].id, items[2].id };

    for (int row = 0; row < 3; row++) {
        items[row].id = with(b, column[0], KL_OP_MUL_F, matrix[row][0]);
        for (int k = 1; k < 3; k++)
            items[row].id = kl_build2(b, KL_OP_ADD_F, items[row].id,
                                      with(b, column[k], KL_OP_MUL_F, matrix[row][k]));
    }
}

static KlMfgValue convert(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    KlBuilder *b = self->builder;
    KlMfgValue value = kl_value_copy(self, call->args[0]);
    KlItem *items = value.items;
    int stages = builtin->detail;
    int colors = *builtin->signature == 'F' ? value.count : 3; /* the rest is alpha */

    for (int i = 0; stages & FROM_BYTES && i < value.count; i++)
        items[i] =
            (KlItem){ with(b, kl_item_cast(self, items[i], KL_F32).id, KL_OP_DIV_F, 255), KL_F32 };
    for (int i = 0; stages & TO_LINEAR && i < colors; i++)
        items[i].id = to_linear(b, items[i].id);
    if (stages & (TO_XYZ | FROM_XYZ))
        multiply(b, stages & TO_XYZ ? xyz_of_bgr : bgr_of_xyz, items);
    for (int i = 0; stages & TO_GAMMA && i < colors; i++)
        items[i].id = to_gamma(b, items[i].id);
    for (int i = 0; stages & TO_BYTES && i < value.count; i++)
        items[i] = to_byte(self, items[i].id);
    return value;
}

/* There is no paint program, so the foreground is black and the background white. */
static KlMfgValue current_color(const KlCall *call, const KlBuiltin *builtin)
{
    return kl_use_current_color(call->lowering, builtin->detail);
}

const KlBuiltin kl_color_builtins[] = {
    { "to_ncolor", "P", convert, FROM_BYTES },
    { "to_u8color", "4", convert, TO_BYTES },
    { "gamma2linear", "F", convert, TO_LINEAR },
    { "linear2gamma", "F", convert, TO_GAMMA },
    { "gamma2linearA", "4", convert, TO_LINEAR },
    { "linear2gammaA", "4", convert, TO_GAMMA },
    { "to_lbgra", "P", convert, FROM_BYTES | TO_LINEAR },
    { "lbgra_to_u8color", "4", convert, TO_GAMMA | TO_BYTES },
    { "lbgr_to_xyz", "3", convert, TO_XYZ },
    { "xyz_to_lbgr", "3", convert, FROM_XYZ },
    { "to_xyza", "P", convert, FROM_BYTES | TO_LINEAR | TO_XYZ },
    { "xyza_to_u8color", "4", convert, FROM_XYZ | TO_GAMMA | TO_BYTES },
    { "fore_color", "", current_color, 0 },
    { "back_color", "", current_color, 1 },
    { NULL },
};
