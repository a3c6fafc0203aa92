/* Prints a program's kernels as source code. */
#pragma once

#include "mfg/ir/program.h"

/* OpenCL C 1.2 that needs no other file. A kernel's arguments are the tensors that it reads, the
 * one that it fills, the area to fill as a KlRect, and its globals in the order of its operations.
 * Free with g_free(). */
char *kl_mfg_emit_opencl(const KlMfgProgram *program);

/* What the kernel of task number @index is called there. Free with g_free(). */
char *kl_mfg_kernel_name(const KlMfgProgram *program, int index);

/* C, to follow an include of mfg/program.h and mfg/arithmetic.h: a static array called @name, with
 * a KlNativeKernel for each task that is a kernel. Free with g_free(). */
char *kl_mfg_emit_c(const KlMfgProgram *program, const char *name);

/* What follows is for those two. */

typedef struct KlPrinter KlPrinter;

typedef struct {
    gboolean opencl;
    /* The text of the word that a LOAD reads, given that of the two parts of its place. */
    const char *(*load)(KlPrinter *printer, const KlOp *op, const char *row, const char *column);
    /* Prints the STOREs of a whole element; @words has the text of each. */
    void (*store)(KlPrinter *printer, const KlOp *const *ops, const char *row, const char *column,
                  const char *const *words);
} KlDialect;

struct KlPrinter {
    const KlDialect *dialect;
    const KlMfgProgram *program;
    const KlTask *task;
    GString *out;
    KlArena *arena;
    int indent;
};

/* The task's operations, as statements that have x and y, the tensors and the globals at hand. */
void kl_printer_print_body(KlPrinter *self);

void kl_printer_line(KlPrinter *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* No such name is a word of either language, or equals another. */
const char *kl_printer_op_name(const KlPrinter *self, int place);
const char *kl_printer_tensor_name(const KlPrinter *self, int index);

static inline const char *kl_op_type_name(const KlOp *op)
{
    return op->is_float ? "float" : "int";
}
