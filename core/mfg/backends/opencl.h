/* Prints a program's kernels as OpenCL C 1.2 that needs no other file. */
#pragma once

#include "mfg/ir/program.h"

/* Free with g_free(). */
char *kl_mfg_emit_opencl(const KlMfgProgram *program);

/* A launch: a kernel whose tensor is stored, with any window that is fused into it.
 *
 * Its arguments are the tensors; the area to fill, as a KlRect; the interior likewise, if the task
 * has one; for a window, the length of a segment, and unless it sums integers, a buffer with its
 * words for each element; and last the slots, or a buffer of all slots if they are too many. */
typedef struct {
    char *name;
    const KlTask *task;
    const KlTask *slide, *terms; /* or NULL */
    GArray *tensors;             /* of int; the last is the one to fill */
    GArray *slots;               /* of KlOp */
    gboolean slots_in_buffer;
    int item_rows;    /* that one work-item fills, if there is no slide */
    int window_items; /* in a group, unless the build defines MOST_ITEMS as a lower power of two */
} KlMfgLaunch;

static inline gboolean kl_task_has_launch(const KlMfgProgram *program, const KlTask *task)
{
    return task->kind == KL_TASK_KERNEL && !program->tensors[task->tensor].fused;
}

KlMfgLaunch *kl_mfg_launch_new(const KlMfgProgram *program, int task);
void kl_mfg_launch_free(KlMfgLaunch *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlMfgLaunch, kl_mfg_launch_free)

/* A window's group takes one segment of so many rows or columns, with at most so many items. */
#define KL_WINDOW_LINES 32
#define KL_WINDOW_ITEMS 256

/* The definition of the function that the formula of a pure operation calls, unless OpenCL has it.
 */
const char *kl_opencl_helper(KlOpcode code);

/* The text of the CONSTANT @op. */
const char *kl_opencl_constant(KlArena *arena, const KlOp *op);

/* What follows is for the printer's own files. */

typedef struct {
    const KlMfgProgram *program;
    const KlMfgLaunch *launch;
    GString *out;
    KlArena *arena;
    int indent;
    const KlOp *ops; /* of the code that is being printed */
} KlPrinter;

/* The operations, as statements that have x and y, the tensors and the slots at hand. The fields of
 * a fused tensor are term[] to the code that writes them, and window[] to the code that reads them.
 */
void kl_printer_print_code(KlPrinter *self, KlCode code);

/* The body of a launch with a window. */
void kl_printer_print_window(KlPrinter *self);

void kl_printer_line(KlPrinter *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* No such name is a word of the language, or equals another. */
const char *kl_printer_name(const KlPrinter *self, const char *name, const char *tag, int number);
const char *kl_printer_slot_name(const KlPrinter *self, int slot);

/* The type of a tensor's memory: of a whole element, if that is a scalar or fits a vector. */
const char *kl_printer_element_type(const KlPrinter *self, const KlMfgTensor *tensor);

/* The formula of @op if it negates an integer; else NULL. NVIDIA's compiler for the H100 drops the
 * sign in max(max(-a, b), c), so negate() hides from the driver that it subtracts from zero. */
static inline const char *kl_op_negation(const KlOp *ops, const KlOp *op)
{
    if (op->code != KL_OP_SUB && op->code != KL_OP_MUL && op->code != KL_OP_DIV)
        return NULL;
    if (op->code != KL_OP_SUB && kl_op_is_int(&ops[op->operands[1]], -1))
        return "negate(a)";
    return op->code != KL_OP_DIV &&
                   kl_op_is_int(&ops[op->operands[0]], op->code == KL_OP_SUB ? 0 : -1)
               ? "negate(b)"
               : NULL;
}

static inline const char *kl_op_type_name(const KlOp *op)
{
    return op->is_float ? "float" : "int";
}
