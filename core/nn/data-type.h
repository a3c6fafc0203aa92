/* The types that models and files give their elements. The engine holds each as one of two, so that
 * a kernel is written at most twice: integers as int64, and reals and booleans as float32. */
#pragma once

#include <glib.h>

typedef enum {
    KL_TENSOR_FLOAT,
    KL_TENSOR_INT64,
} KlTensorType;

typedef enum {
    KL_DATA_FLOAT32,
    KL_DATA_FLOAT16,
    KL_DATA_BFLOAT16,
    KL_DATA_FLOAT64,
    KL_DATA_BOOL, /* held as 0 or 1 */
    KL_DATA_INT64,
    KL_DATA_INT32,
    KL_DATA_INT16,
    KL_DATA_INT8,
    KL_DATA_UINT32,
    KL_DATA_UINT16,
    KL_DATA_UINT8,
    KL_N_DATA_TYPES,
} KlDataType;

typedef struct {
    const char *name;
    int onnx; /* its number in TensorProto.DataType */
    int kind; /* NumPy's letter: f, b, i or u */
    int size_bytes;
    gboolean inner;   /* only within a model: not of an input, an output or a tensor's file */
    gint64 low, high; /* unless it is real */
} KlDataTypeInfo;

const KlDataTypeInfo *kl_data_type_info(KlDataType type);
const char *kl_data_type_name(KlDataType type);
KlTensorType kl_data_type_held_as(KlDataType type);

/* FALSE if we have no such type. */
gboolean kl_data_type_from_onnx(gint64 number, KlDataType *type);

/* Whether both are real, both integers or both booleans. */
gboolean kl_data_types_alike(KlDataType a, KlDataType b);

/* Whether a tensor of @given can be an input of the type @wanted. */
gboolean kl_data_type_serves_as(KlDataType given, KlDataType wanted);

/* Keeps the bits of @value that the integer @type has. */
gint64 kl_data_type_wrap(KlDataType type, gint64 value);

/* Makes element @index of @held from the lowest @bits, as many as @type has. */
void kl_data_type_set_bits(KlDataType type, void *held, gsize index, guint64 bits);

/* Between @count elements as a file stores them, and as they are held. Packing is little-endian,
 * and not for inner types. */
void kl_data_type_unpack(KlDataType type, void *held, const guint8 *stored, gsize count,
                         int byte_order);
void kl_data_type_pack(KlDataType type, guint8 *stored, const void *held, gsize count);

/* Says that the type called @name is not supported, and which are. Returns FALSE. */
gboolean kl_fail_data_type(const char *name, GError **error);
