#include "nn/data-type.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

static const KlDataTypeInfo types[KL_N_DATA_TYPES] = {
    [KL_DATA_FLOAT32] = { "float32", 1, 'f', 4 },
    [KL_DATA_FLOAT16] = { "float16", 10, 'f', 2 },
    [KL_DATA_BFLOAT16] = { "bfloat16", 16, 'f', 2, .inner = TRUE },
    [KL_DATA_FLOAT64] = { "float64", 11, 'f', 8 },
    [KL_DATA_BOOL] = { "bool", 9, 'b', 1, .low = 0, .high = 1 },
    [KL_DATA_INT64] = { "int64", 7, 'i', 8, .low = G_MININT64, .high = G_MAXINT64 },
    [KL_DATA_INT32] = { "int32", 6, 'i', 4, .low = G_MININT32, .high = G_MAXINT32 },
    [KL_DATA_INT16] = { "int16", 5, 'i', 2, .low = G_MININT16, .high = G_MAXINT16 },
    [KL_DATA_INT8] = { "int8", 3, 'i', 1, .low = G_MININT8, .high = G_MAXINT8 },
    [KL_DATA_UINT32] = { "uint32", 12, 'u', 4, .low = 0, .high = G_MAXUINT32 },
    [KL_DATA_UINT16] = { "uint16", 4, 'u', 2, .low = 0, .high = G_MAXUINT16 },
    [KL_DATA_UINT8] = { "uint8", 2, 'u', 1, .low = 0, .high = G_MAXUINT8 },
};

const KlDataTypeInfo *kl_data_type_info(KlDataType type)
{
    return &types[type];
}

const char *kl_data_type_name(KlDataType type)
{
    return types[type].name;
}

KlTensorType kl_data_type_held_as(KlDataType type)
{
    return types[type].kind == 'i' || types[type].kind == 'u' ? KL_TENSOR_INT64 : KL_TENSOR_FLOAT;
}

gboolean kl_data_type_from_onnx(gint64 number, KlDataType *type)
{
    for (KlDataType each = 0; each < KL_N_DATA_TYPES; each++) {
        if (types[each].onnx == number) {
            *type = each;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean kl_data_types_alike(KlDataType a, KlDataType b)
{
    return kl_data_type_held_as(a) == kl_data_type_held_as(b) &&
           (a == KL_DATA_BOOL) == (b == KL_DATA_BOOL);
}

gboolean kl_data_type_serves_as(KlDataType given, KlDataType wanted)
{
    if (given == KL_DATA_FLOAT64)
        return wanted == KL_DATA_FLOAT64;
    return kl_data_types_alike(given, wanted) && types[given].low >= types[wanted].low &&
           types[given].high <= types[wanted].high;
}

gint64 kl_data_type_wrap(KlDataType type, gint64 value)
{
    guint64 low = types[type].low;

    return (gint64)(low + ((value - low) & (types[type].high - low)));
}

gboolean kl_fail_data_type(const char *name, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE,
                   _("The type %s is not supported; use float32, float16, int64, int32 or bool"),
                   name);
}

/* ---- Bits ---- */

typedef union {
    guint32 bits;
    float value;
} Single;

typedef union {
    guint64 bits;
    double value;
} Double;

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_ONE = 0x400, /* the leading bit, which is not stored */
};

static float from_half(guint16 bits)
{
    int magnitude = bits & ~HALF_SIGN;
    /* The fields line up with a float's, whose exponent is 112 higher. */
    float value = (Single){ (magnitude << 13) + (112 << 23) }.value;

    if (magnitude < HALF_ONE)
        value = (float)magnitude * 0x1p-24f;
    else if (magnitude >= HALF_INFINITY)
        value = magnitude == HALF_INFINITY ? INFINITY : NAN;
    return bits & HALF_SIGN ? -value : value;
}

/* To the nearest, or else the even one. */
static guint16 to_half(float value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;

    if (!(fabsf(value) < 0x1p16f))
        return sign | (isnan(value) ? HALF_NAN : HALF_INFINITY);

    int exponent = ilogbf(fmaxf(fabsf(value), 0x1p-14f));

    /* Rounding up may carry into the exponent, and from there to infinity. */
    return sign | ((exponent + 14) * HALF_ONE + lrintf(ldexpf(fabsf(value), 10 - exponent)));
}

void kl_data_type_set_bits(KlDataType type, void *held, gsize index, guint64 bits)
{
    float *reals = held;

    switch (type) {
    case KL_DATA_FLOAT32:
        reals[index] = (Single){ (guint32)bits }.value;
        break;
    case KL_DATA_FLOAT16:
        reals[index] = from_half((guint16)bits);
        break;
    case KL_DATA_BFLOAT16:
        reals[index] = (Single){ (guint32)bits << 16 }.value;
        break;
    case KL_DATA_FLOAT64:
        reals[index] = (float)(Double){ bits }.value;
        break;
    case KL_DATA_BOOL:
        reals[index] = bits ? 1 : 0;
        break;
    default:
        ((gint64 *)held)[index] = kl_data_type_wrap(type, (gint64)bits);
    }
}

static guint64 get_bits(KlDataType type, const void *held, gsize index)
{
    const float *reals = held;

    switch (type) {
    case KL_DATA_FLOAT32:
        return (Single){ .value = reals[index] }.bits;
    case KL_DATA_FLOAT64:
        return (Double){ .value = reals[index] }.bits;
    case KL_DATA_FLOAT16:
        return to_half(reals[index]);
    case KL_DATA_BOOL:
        return reals[index] != 0;
    default:
        return ((const gint64 *)held)[index];
    }
}

static gboolean is_held_as_stored(KlDataType type, int byte_order)
{
    return byte_order == G_BYTE_ORDER && (type == KL_DATA_FLOAT32 || type == KL_DATA_INT64);
}

void kl_data_type_unpack(KlDataType type, void *held, const guint8 *stored, gsize count,
                         int byte_order)
{
    int size = types[type].size_bytes;

    if (count > 0 && is_held_as_stored(type, byte_order)) {
        memcpy(held, stored, count * size);
        return;
    }
    for (gsize i = 0; i < count; i++, stored += size) {
        guint64 bits = 0;

        for (int byte = 0; byte < size; byte++)
            bits = bits << 8 | stored[byte_order == G_BIG_ENDIAN ? byte : size - 1 - byte];
        kl_data_type_set_bits(type, held, i, bits);
    }
}

void kl_data_type_pack(KlDataType type, guint8 *stored, const void *held, gsize count)
{
    int size = types[type].size_bytes;

    g_assert(!types[type].inner);
    if (count > 0 && is_held_as_stored(type, G_LITTLE_ENDIAN)) {
        memcpy(stored, held, count * size);
        return;
    }
    for (gsize i = 0; i < count; i++) {
        guint64 bits = get_bits(type, held, i);

        for (int byte = 0; byte < size; byte++, bits >>= 8)
            *stored++ = (guint8)bits;
    }
}
