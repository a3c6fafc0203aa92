/* Changed bytes nearly always spoil the lengths in a protocol buffer, and the loader never sees the
 * result. So an input that is a model mostly gets one of its fields changed instead. */
#include "base/arena.h"
#include "nn/data-type.h"
#include "onnx.pb-c.h"

#include <string.h>

size_t LLVMFuzzerMutate(guint8 *data, size_t size_bytes, size_t max_bytes);
size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size_bytes, size_t max_bytes, unsigned seed);

enum {
    MAX_MODEL_BYTES = 1 << 14, /* so that its nesting cannot overflow the stack */
    MAX_WORDS = 300,
};

/* The values of one field of one message. */
typedef struct {
    const ProtobufCFieldDescriptor *field;
    guint8 *values;
    size_t *count; /* NULL unless it is a list */
    void **list;
    gsize value_bytes;
} Slot;

static gsize value_bytes(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_FLOAT:
        return sizeof(gint32);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(gint64); /* or a pointer */
    }
}

static gboolean is_set(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);

    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)quantifier > 0;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const guint32 *)quantifier == field->id;
    if (field->quantifier_offset)
        return *(const protobuf_c_boolean *)quantifier;
    return G_STRUCT_MEMBER(void *, message, field->offset) != NULL;
}

static void collect_slots(ProtobufCMessage *message, GArray *slots)
{
    for (guint i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        Slot slot = { field, G_STRUCT_MEMBER_P(message, field->offset),
                      .value_bytes = value_bytes(field->type) };

        if (!is_set(message, field))
            continue;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            slot.count = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
            slot.list = (void **)slot.values;
            slot.values = *slot.list;
        }
        g_array_append_val(slots, slot);
        for (gsize j = 0;
             field->type == PROTOBUF_C_TYPE_MESSAGE && j < (slot.count ? *slot.count : 1); j++)
            collect_slots(((ProtobufCMessage **)slot.values)[j], slots);
    }
}

static gint64 pick_number(GRand *random)
{
    static const gint64 extremes[] = {
        63,         255,        46341,      65536,      1 << 30,
        G_MAXINT32, G_MININT32, G_MAXINT64, G_MININT64, (gint64)1 << 32,
    };

    if (g_rand_int_range(random, 0, 5) > 0)
        return g_rand_int_range(random, -3, 14);
    return extremes[g_rand_int_range(random, 0, G_N_ELEMENTS(extremes))];
}

/* What this field held in any model so far, such as another operator's name. */
static const char *pick_word(const ProtobufCFieldDescriptor *field, const char *seen, GRand *random)
{
    static GHashTable *known; /* field → words */

    if (!known)
        known = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(known, field))
        g_hash_table_insert(known, (void *)field, g_ptr_array_new());

    GPtrArray *words = g_hash_table_lookup(known, field);

    if (words->len < MAX_WORDS && !g_ptr_array_find_with_equal_func(words, seen, g_str_equal, NULL))
        g_ptr_array_add(words, g_strdup(seen));
    return words->pdata[g_rand_int_range(random, 0, (int)words->len)];
}

/* An attribute's text, or else a tensor's elements. */
static void change_bytes(const Slot *slot, ProtobufCBinaryData *bytes, GRand *random)
{
    gint64 number = pick_number(random);

    if (g_str_equal(slot->field->name, "s")) {
        g_autofree char *seen = g_strndup(bytes->len ? (char *)bytes->data : "", bytes->len);

        bytes->data = (guint8 *)pick_word(slot->field, seen, random);
        bytes->len = strlen((char *)bytes->data);
    } else if (bytes->len >= sizeof number) {
        gsize index = g_rand_int(random) % (bytes->len / sizeof number);

        memcpy(bytes->data + index * sizeof number, &number, sizeof number);
    }
}

static void change_value(const Slot *slot, void *value, GRand *random)
{
    ProtobufCType type = slot->field->type;

    if (type == PROTOBUF_C_TYPE_STRING)
        *(const char **)value = pick_word(slot->field, *(const char **)value, random);
    else if (type == PROTOBUF_C_TYPE_BYTES)
        change_bytes(slot, value, random);
    else if (type == PROTOBUF_C_TYPE_FLOAT)
        *(float *)value = (float)pick_number(random) / (float)g_rand_int_range(random, 0, 4);
    else if (type == PROTOBUF_C_TYPE_INT32 || type == PROTOBUF_C_TYPE_ENUM)
        *(gint32 *)value = (gint32)pick_number(random);
    else if (type == PROTOBUF_C_TYPE_INT64)
        *(gint64 *)value = pick_number(random);
}

/* In a list, it may also repeat or drop a value. */
static void change_slot(const Slot *slot, GRand *random, KlArena *arena)
{
    gsize count = slot->count ? *slot->count : 1;
    gsize at = g_rand_int(random) % count * slot->value_bytes;
    gsize after_bytes = count * slot->value_bytes - at - slot->value_bytes;
    int choice = slot->count ? g_rand_int_range(random, 0, 4) : 2;

    if (choice == 0) {
        guint8 *longer = kl_arena_array(arena, guint8, (count + 1) * slot->value_bytes);

        memcpy(longer, slot->values, count * slot->value_bytes);
        memcpy(longer + count * slot->value_bytes, slot->values + at, slot->value_bytes);
        *slot->list = longer;
        ++*slot->count;
    } else if (choice == 1) {
        memmove(slot->values + at, slot->values + at + slot->value_bytes, after_bytes);
        --*slot->count;
    } else {
        change_value(slot, slot->values + at, random);
    }
}

/* One type changed alone is mostly refused, so this changes it in all the inputs and outputs. */
static void change_type(const GArray *slots, GRand *random)
{
    int number = kl_data_type_info(g_rand_int_range(random, 0, KL_N_DATA_TYPES))->onnx;
    int old = 0;

    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = &g_array_index(slots, Slot, i);
        gint32 *type = (gint32 *)slot->values;

        if (!g_str_equal(slot->field->name, "elem_type"))
            continue;
        old = old ? old : *type;
        *type = *type == old ? number : *type;
    }
}

static void *allocate(void *arena, size_t size_bytes)
{
    return kl_arena_array(arena, guint8, size_bytes + 1);
}

static void keep(void *arena, void *memory)
{
}

size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size_bytes, size_t max_bytes, unsigned seed)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    ProtobufCAllocator allocator = { allocate, keep, arena };
    Onnx__ModelProto *model = seed % 8 > 0 && size_bytes <= MAX_MODEL_BYTES
                                  ? onnx__model_proto__unpack(&allocator, size_bytes, data)
                                  : NULL;

    if (!model || !model->graph)
        return LLVMFuzzerMutate(data, size_bytes, max_bytes);

    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);

    collect_slots(&model->base, slots);
    if (g_rand_int_range(random, 0, 16) == 0)
        change_type(slots, random);
    else
        change_slot(&g_array_index(slots, Slot, g_rand_int(random) % slots->len), random, arena);
    if (onnx__model_proto__get_packed_size(model) > max_bytes)
        return LLVMFuzzerMutate(data, size_bytes, max_bytes);
    return onnx__model_proto__pack(model, data);
}
