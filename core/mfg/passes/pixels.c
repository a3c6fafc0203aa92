/* Fits the input and the result to the image. A filter reads and writes either depth; from here on,
 * the program has only that of the image. In an opaque image, alpha is a constant, and the later
 * passes take away all the work that it caused. */
#include "mfg/passes/rewrite.h"

static int change_depth(KlBuilder *b, int value, int from_bits, int to_bits)
{
    if (from_bits == to_bits)
        return value;
    return to_bits == 16 ? kl_build_with(b, value, KL_OP_MUL, 257)
                         : kl_build_with(b, value, KL_OP_SHR, 8);
}

static int result_bits(const KlPassOptions *options)
{
    return options->result_bits ? options->result_bits : options->depth_bits;
}

static gboolean visit(KlRewrite *self, int place)
{
    const KlPassOptions *options = self->edit->options;
    const KlMfgProgram *program = self->edit->program;
    const KlMfgTensor *filled = &program->tensors[kl_edit_task(self->edit)->tensor];
    const KlOp *op = &self->old.ops[place];
    KlBuilder *b = self->builder;
    int full = (1 << options->depth_bits) - 1;

    if (op->code == KL_OP_READ && op->index == 0) {
        int at[] = { kl_rewrite_operand(self, place, 0), kl_rewrite_operand(self, place, 1) };
        int channel = op->word % 4;
        int value = channel == 3 && options->opaque_input
                        ? kl_build_int(b, full)
                        : kl_build_read(b, program, 0, channel, at, op->edge);

        return kl_rewrite_replace(
            self, place, change_depth(b, value, options->depth_bits, op->word < 4 ? 8 : 16));
    }
    if (op->code != KL_OP_WRITE || filled->kind != KL_TENSOR_RESULT)
        return FALSE;
    kl_build_write(b, op->word,
                   op->word == 3 && options->opaque_result
                       ? kl_build_int(b, (1 << result_bits(options)) - 1)
                       : change_depth(b, kl_rewrite_operand(self, place, 0),
                                      filled->fields[op->word].bits, result_bits(options)));
    return TRUE;
}

static void fit_task(KlEdit *edit)
{
    kl_rewrite_task(edit, NULL, visit, NULL);
}

void kl_pass_pixels(KlEdit *edit)
{
    kl_edit_each_task(edit, fit_task);
    for (int t = 0; t < edit->program->n_tensors; t++) {
        KlMfgTensor *tensor = &edit->program->tensors[t];
        int bits = t == 0 ? edit->options->depth_bits : result_bits(edit->options);

        if (tensor->kind != KL_TENSOR_INPUT && tensor->kind != KL_TENSOR_RESULT)
            continue;
        tensor->n_fields = 4;
        for (int i = 0; i < 4; i++)
            tensor->fields[i] = (KlField){ bits == 8 ? KL_U8 : KL_U16, bits };
    }
}
