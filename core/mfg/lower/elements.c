/* Reading and writing elements. A local tensor's index is clamped here; that of any other stays as
 * it was written, for the passes to see. */
#include "mfg/lower/lower.h"

void kl_tensor_set_fields(KlLowering *self, KlMfgTensor *tensor, KlMfgValue element)
{
    tensor->fields = kl_arena_array(self->output, KlField, element.count);
    tensor->n_fields = element.count;
    for (int i = 0; i < element.count; i++)
        tensor->fields[i] =
            (KlField){ element.items[i].type, kl_scalar_bits(element.items[i].type) };
}

void kl_tensor_set_pixel_fields(KlLowering *self, KlMfgTensor *tensor)
{
    KlMfgValue pixel = kl_value_new(self, tensor->kind == KL_TENSOR_INPUT ? 8 : 4);

    for (int i = 0; i < pixel.count; i++)
        pixel.items[i].type = i < 4 ? KL_U8 : KL_U16;
    kl_tensor_set_fields(self, tensor, pixel);
}

static int place_in_array(KlBuilder *b, const KlSource *local, const int index[2])
{
    int length = kl_build2(b, KL_OP_MUL, local->extents[0], local->extents[1]);
    int flat =
        kl_build2(b, KL_OP_ADD, kl_build2(b, KL_OP_MUL, index[1], local->extents[0]), index[0]);

    return kl_build2(b, KL_OP_MIN, kl_build_with(b, flat, KL_OP_MAX, 0),
                     kl_build_with(b, length, KL_OP_SUB, 1));
}

KlMfgValue kl_element_read(KlLowering *self, const KlSource *source, const int index[2],
                           KlAddress address)
{
    KlBuilder *b = self->builder;
    KlMfgValue value = kl_value_zero(self, source->zero);
    KlEdge edge = address == KL_ADDRESS_NONE && source->rank == 2 ? KL_EDGE_RUN_ON : KL_EDGE_CLAMP;

    for (int i = 0; i < value.count; i++) {
        KlItem *item = &value.items[i];

        if (source->arrays) {
            KlOp get = { KL_OP_GET_AT,
                         item->type == KL_F32,
                         { source->arrays[i], place_in_array(b, source, index) } };

            item->id = kl_build_op(b, get, 2);
        } else if (source->tensor != KL_NO_TENSOR) {
            item->id = kl_build_read(b, self->program, source->tensor, source->first_field + i,
                                     index, edge);
            /* A layer is held in 16 bits only. */
            if (self->program->tensors[source->tensor].layer && item->type == KL_U8)
                item->id = kl_build_with(b, item->id, KL_OP_SHR, 8);
        }
    }
    return value;
}

void kl_element_write(KlLowering *self, const KlSource *source, const int index[2],
                      KlMfgValue value)
{
    int place = place_in_array(self->builder, source, index);

    for (int i = 0; i < value.count; i++) {
        int cut = kl_item_cast(self, value.items[i], source->zero.items[i].type).id;

        kl_build_op(self->builder,
                    (KlOp){ KL_OP_SET_AT, .operands = { source->arrays[i], place, cut } }, 3);
    }
}

void kl_element_store(KlLowering *self, KlMfgValue value)
{
    for (int i = 0; i < value.count; i++)
        kl_build_write(self->builder, i,
                       kl_item_cast(self, value.items[i], value.items[i].type).id);
}
