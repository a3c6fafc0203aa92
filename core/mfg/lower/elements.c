/* Where a tensor's elements lie in memory. Every address of every program is made here, and each is
 * either clamped to its buffer or is that of the element being computed. */
#include "mfg/lower/lower.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* a pixel is read as whole words */

static int bits_of(KlScalar type)
{
    return type == KL_U8 ? 8 : type == KL_U16 ? 16 : 32;
}

void kl_tensor_lay_out(KlLowering *self, KlMfgTensor *tensor, KlValue element)
{
    KlField *fields = kl_arena_array(self->output, KlField, element.count);
    int used_bits = 0;

    for (int i = 0; i < element.count; i++) {
        int bits = bits_of(element.items[i].type);

        used_bits = kl_round_up(used_bits, bits);
        fields[i] = (KlField){ element.items[i].type, used_bits / 32, used_bits % 32 };
        used_bits += bits;
    }
    tensor->fields = fields;
    tensor->n_fields = element.count;
    tensor->words = kl_ceil_div(used_bits, 32);
    tensor->words += tensor->words == 3; /* a GPU loads four at once */
}

void kl_tensor_lay_out_pixels(KlLowering *self, KlMfgTensor *tensor, int depth_bits)
{
    KlField *fields = kl_arena_array(self->output, KlField, 4);

    for (int i = 0; i < 4; i++) {
        int bit = kl_mfg_swap_channel(i) * depth_bits;

        fields[i] = (KlField){ depth_bits == 8 ? KL_U8 : KL_U16, bit / 32, bit % 32 };
    }
    tensor->fields = fields;
    tensor->n_fields = 4;
    tensor->words = depth_bits / 8;
}

static int with(KlBuilder *b, int value, KlOpcode code, int constant)
{
    return kl_build2(b, code, value, kl_build_int(b, constant));
}

static int clamp_to(KlBuilder *b, int value, int first, int count)
{
    int last = with(b, kl_build2(b, KL_OP_ADD, first, count), KL_OP_SUB, 1);

    return kl_build2(b, KL_OP_MIN, kl_build2(b, KL_OP_MAX, value, first), last);
}

/* The place of column 0 in row @y, whether or not the window holds that column. */
static int row_start(KlBuilder *b, const int window[4], int y)
{
    int corner = kl_build2(b, KL_OP_ADD, kl_build2(b, KL_OP_MUL, window[1], window[2]), window[0]);

    return kl_build2(b, KL_OP_SUB, kl_build2(b, KL_OP_MUL, y, window[2]), corner);
}

/* Whether the window is sure to hold @index, because a tensor of the same size is computed there.
 */
static gboolean is_own(const KlLowering *self, const KlSource *source, const int index[2])
{
    return self->filling && !source->arrays &&
           memcmp(index, self->position, sizeof self->position) == 0 &&
           memcmp(source->extents, self->filling->extents, sizeof source->extents) == 0;
}

/* An element's place, as two parts to be added, so that a row's elements can be seen to follow
 * each other. */
static void find_place(KlLowering *self, const KlSource *source, const int index[2],
                       KlAddress address, int place[2])
{
    KlBuilder *b = self->builder;
    const int *window = source->window;

    if (is_own(self, source, index)) {
        place[0] = row_start(b, window, index[1]);
        place[1] = index[0];
    } else if (address == KL_ADDRESS_NONE) {
        int flat = kl_build2(b, KL_OP_ADD, row_start(b, window, index[1]), index[0]);

        place[0] = kl_build_int(b, 0);
        place[1] = clamp_to(b, flat, place[0], kl_build2(b, KL_OP_MUL, window[2], window[3]));
    } else {
        int row = source->rank == 1 ? index[1] : clamp_to(b, index[1], window[1], window[3]);

        int column = clamp_to(b, index[0], window[0], window[2]);

        place[0] = kl_build_int(b, 0);
        place[1] = kl_build2(b, KL_OP_ADD, row_start(b, window, row), column);
    }
}

/* Between the depths of an image and of a filter; for any other types this changes nothing. */
static int change_depth(KlBuilder *b, int value, KlScalar from, KlScalar to)
{
    if (from == to)
        return value;
    return to == KL_U16 ? with(b, value, KL_OP_MUL, 257) : with(b, value, KL_OP_SHR, 8);
}

static int load_field(KlBuilder *b, int tensor, KlField field, const int place[2])
{
    KlOp load = { KL_OP_LOAD,
                  field.type == KL_F32,
                  { place[0], place[1] },
                  .index = tensor,
                  .word = field.word };
    int value = kl_build_op(b, load, 2);
    int bits = bits_of(field.type);

    if (bits == 32)
        return value;
    return kl_build1(b, (bits == 8 ? KL_OP_BYTE_0 : KL_OP_HALF_0) + field.shift / bits, value);
}

KlValue kl_element_read(KlLowering *self, const KlSource *source, const int index[2],
                        KlAddress address)
{
    KlBuilder *b = self->builder;
    KlValue value = kl_value_zero(self, source->zero);
    int place[2];

    find_place(self, source, index, address, place);
    for (int i = 0; i < value.count; i++) {
        KlItem *item = &value.items[i];

        if (source->arrays) {
            KlOp get = { KL_OP_GET_AT, item->type == KL_F32, { source->arrays[i], place[1] } };

            item->id = kl_build_op(b, get, 2);
        } else if (source->tensor != KL_NO_TENSOR) {
            KlField field = self->program->tensors[source->tensor].fields[i];

            item->id = change_depth(b, load_field(b, source->tensor, field, place), field.type,
                                    item->type);
        }
    }
    return value;
}

void kl_element_write(KlLowering *self, const KlSource *source, const int index[2], KlValue value)
{
    int place[2];

    find_place(self, source, index, KL_ADDRESS_NONE, place);
    for (int i = 0; i < value.count; i++) {
        int cut = kl_item_cast(self, value.items[i], source->zero.items[i].type).id;

        kl_build_op(self->builder,
                    (KlOp){ KL_OP_SET_AT, .operands = { source->arrays[i], place[1], cut } }, 3);
    }
}

void kl_element_store(KlLowering *self, KlValue value)
{
    KlBuilder *b = self->builder;
    const KlMfgTensor *tensor = &self->program->tensors[self->filling->tensor];
    int *words = kl_arena_array(self->context->arena, int, tensor->words);
    int place[2];

    find_place(self, self->filling, self->position, KL_ADDRESS_NONE, place);
    for (int w = 0; w < tensor->words; w++)
        words[w] = kl_build_int(b, 0);
    for (int i = 0; i < value.count; i++) {
        KlField field = tensor->fields[i];
        KlItem item = value.items[i];

        if (tensor->kind == KL_TENSOR_RESULT && i == 3)
            item.id = kl_build2(b, KL_OP_OR, item.id,
                                kl_build_global(b, KL_SLOT_OPAQUE, FALSE, "opaque"));

        int bits = change_depth(b, kl_item_cast(self, item, item.type).id, item.type, field.type);

        words[field.word] =
            bits_of(field.type) == 32
                ? bits
                : kl_build2(b, KL_OP_OR, words[field.word], with(b, bits, KL_OP_SHL, field.shift));
    }
    for (int w = 0; w < tensor->words; w++) {
        KlOp store = { KL_OP_STORE,
                       kl_builder_op(b, words[w])->is_float,
                       { place[0], place[1], words[w] },
                       .index = self->filling->tensor,
                       .word = w };

        kl_build_op(b, store, 3);
    }
}
