/* Values and their types. */
#include "mfg/lower/lower.h"

/* A longer tuple's type is cut short in messages. */
enum {
    NAMED_ITEMS = 8
};

KlMfgValue kl_value_new(KlLowering *self, int count)
{
    self->steps += count;
    return (KlMfgValue){ kl_arena_array(self->context->arena, KlItem, count), count };
}

KlMfgValue kl_value_of(KlLowering *self, int id, KlScalar type)
{
    KlMfgValue value = kl_value_new(self, 1);

    value.items[0] = (KlItem){ id, type };
    return value;
}

KlMfgValue kl_value_part(KlMfgValue value, int first, int count)
{
    return (KlMfgValue){ value.items + first, count };
}

KlMfgValue kl_value_copy(KlLowering *self, KlMfgValue value)
{
    KlMfgValue copy = kl_value_new(self, value.count);

    for (int i = 0; i < value.count; i++)
        copy.items[i] = value.items[i];
    return copy;
}

static KlItem zero_of(KlLowering *self, KlScalar type)
{
    return (KlItem){ type == KL_F32 ? kl_build_float(self->builder, 0)
                                    : kl_build_int(self->builder, 0),
                     type };
}

KlMfgValue kl_value_zero(KlLowering *self, KlMfgValue like)
{
    KlMfgValue value = kl_value_new(self, like.count);

    for (int i = 0; i < value.count; i++)
        value.items[i] = zero_of(self, like.items[i].type);
    return value;
}

const char *kl_value_type_name(KlLowering *self, KlMfgValue value)
{
    KlArena *arena = self->context->arena;
    const char *name = kl_scalar_name(value.items[0].type);

    if (value.count == 1)
        return name;
    if (value.count <= 4 && kl_value_is_all(value, value.items[0].type))
        return kl_arena_printf(arena, "%sv%d", name, value.count);
    for (int i = 1; i < MIN(value.count, NAMED_ITEMS); i++)
        name = kl_arena_printf(arena, "%s, %s", name, kl_scalar_name(value.items[i].type));
    return kl_arena_printf(arena, "[%s%s]", name, value.count > NAMED_ITEMS ? ", …" : "");
}

static gboolean find_scalar(const char *name, KlScalar *type)
{
    for (KlScalar i = KL_I32; i <= KL_U16; i++) {
        if (g_str_equal(name, kl_scalar_name(i))) {
            *type = i;
            return TRUE;
        }
    }
    return FALSE;
}

KlMfgValue kl_value_of_type(KlLowering *self, const KlNode *name)
{
    char *scalar = kl_arena_printf(self->context->arena, "%s", name->name);
    char *suffix = strchr(scalar, 'v');
    gboolean vector = suffix && suffix[1] >= '2' && suffix[1] <= '4' && !suffix[2];
    KlMfgValue value = kl_value_new(self, vector ? suffix[1] - '0' : 1);
    KlScalar type = KL_I32;

    if (vector)
        *suffix = '\0';
    if (!find_scalar(scalar, &type))
        kl_lower_fail(self, name,
                      _("There is no type “%s”. Use i32, u32, f32, u8 or u16, or a vector of 2 to "
                        "4, such as f32v3"),
                      name->name);
    for (int i = 0; i < value.count; i++)
        value.items[i] = zero_of(self, type);
    return value;
}

gboolean kl_value_is_all(KlMfgValue value, KlScalar type)
{
    for (int i = 0; i < value.count; i++) {
        if (value.items[i].type != type)
            return FALSE;
    }
    return TRUE;
}

gboolean kl_value_is_integer(KlMfgValue value)
{
    for (int i = 0; i < value.count; i++) {
        if (value.items[i].type == KL_F32)
            return FALSE;
    }
    return TRUE;
}

gboolean kl_value_types_equal(KlMfgValue a, KlMfgValue b)
{
    for (int i = 0; i < MIN(a.count, b.count); i++) {
        if (a.items[i].type != b.items[i].type)
            return FALSE;
    }
    return a.count == b.count;
}

void kl_value_require(KlLowering *self, KlMfgValue value, KlMfgValue wanted, const KlNode *node,
                      const char *what)
{
    if (kl_value_types_equal(value, wanted))
        return;

    const char *needed = kl_value_type_name(self, wanted);
    const char *given = kl_value_type_name(self, value);

    if (value.count == wanted.count && kl_value_is_all(wanted, wanted.items[0].type))
        kl_lower_fail(self, node, _("%s must be %s, but this is %s. Convert it with %s(…)"), what,
                      needed, given, kl_scalar_name(wanted.items[0].type));
    kl_lower_fail(self, node, _("%s must be %s, but this is %s"), what, needed, given);
}

int kl_value_integer(KlLowering *self, KlMfgValue value, const KlNode *node, const char *what)
{
    if (value.count > 1)
        kl_lower_fail(self, node, _("%s must be one integer, but this is %s"), what,
                      kl_value_type_name(self, value));
    if (!kl_value_is_integer(value))
        kl_lower_fail(self, node,
                      _("%s must be an integer, but this is f32. Convert it with i32(…)"), what);
    return value.items[0].id;
}
