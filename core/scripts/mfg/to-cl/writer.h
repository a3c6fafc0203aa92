/* What the parts of mfg-to-cl.h share.
 *
 *   filter.c       prepares the program, and puts the text together
 *   names.c        makes MFG's names fit for C
 *   params.c       declares the parameters and the pictures
 *   sizes.c        finds the formulas for the sizes of buffers and grids
 *   kernels.c      writes a kernel for each tensor, and binds its arguments
 *   statements.c   writes their bodies
 *   expressions.c  writes one operation, as plainly as is safe */
#pragma once

#include "mfg/ir/survey.h"
#include "scripts/mfg/mfg-filter.h"

/* A top-level value. It is an argument of the kernels, or else a setup makes it. */
typedef struct {
    const char *declaration; /* of the argument, such as "float2 center" */
    const char *formula;     /* for it in a bind line, if it is a whole number; or NULL */
    const char *text;        /* in the kernel that is being written, such as "center.x" */
    const char *name;        /* that MFG gave it, or NULL */
    int task, place;         /* of the setup, and of the EXPORT in it */
    int element;             /* of the setup's buffer, if it has one */
    gboolean is_float;
    gboolean is_used; /* by a kernel so far */
} KlWrittenSlot;

/* A buffer or a table. An element is a scalar, a vector, or else so many scalars in a row. */
typedef struct {
    const char *name; /* or NULL if it is left out */
    const char *type; /* that it is an array of */
    int row_length;   /* of those scalars; else 0 */
    gboolean has_floats_only;
    gboolean is_read;
} KlWrittenArray;

/* Our own functions that a text may need, after those for the operations. */
enum {
    KL_HELPER_NEAREST = KL_N_PURE_OPS,
    KL_HELPER_RUN_ON,
    KL_HELPER_NEGATE,
    KL_N_HELPERS,
};

typedef struct {
    const KlMfgProgram *program;
    KlArena *arena;
    KlSurvey *survey;
    KlBounds **bounds;       /* of each task's operations */
    KlWrittenSlot *slots;    /* for each */
    KlWrittenArray *tensors; /* for each */
    KlWrittenArray *setups;  /* for each task: the buffer, if it is a setup with a kernel */

    GHashTable *taken; /* the names that are in scope */
    GPtrArray *names;  /* the same, in the order that they were taken */
    gboolean needs[KL_N_HELPERS];

    GString *params, *binds, *code; /* the parts of the text */
    const KlTask *task;             /* whose kernel is being written */
    const char *position[2];        /* the names of x and y in it */
    int indent;
} KlWriter;

#define kl_writer_printf(self, ...) kl_arena_printf((self)->arena, __VA_ARGS__)

/* names.c */

/* Takes the names of the functions that the program calls. */
void kl_writer_reserve_names(KlWriter *self);

/* @wanted, or as like it as is free. */
const char *kl_writer_take_name(KlWriter *self, const char *wanted);

/* Frees all but the first @count names, at the end of their scope. */
void kl_writer_drop_names(KlWriter *self, guint count);

/* A user's @text, such that it can stand in quotes within a comment of one line. */
const char *kl_writer_clean_text(KlWriter *self, const char *text);

/* params.c */

void kl_writer_declare_params(KlWriter *self, const KlMfgFilter *filter);

/* sizes.c */

/* A formula, as in a bind line, that is never less than the extent of @tensor along @axis; or NULL.
 * It is in brackets if it is a sum and must be a @factor. */
const char *kl_writer_bound_extent(KlWriter *self, const KlMfgTensor *tensor, int axis,
                                   gboolean factor);

/* kernels.c */

/* Names the tensors and the values that the kernels will share. */
void kl_writer_name_shared(KlWriter *self);

gboolean kl_writer_write_kernels(KlWriter *self, GError **error);

/* statements.c */

void kl_writer_line(KlWriter *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* @code is the body of task @index, in which constants may stand for what is not needed. */
void kl_writer_write_code(KlWriter *self, int index, KlCode code);

/* expressions.c */

/* How loosely an expression binds. */
typedef enum {
    KL_LEVEL_NAME, /* or a call */
    KL_LEVEL_CAST,
    KL_LEVEL_PRODUCT,
    KL_LEVEL_SUM,
    KL_LEVEL_COMPARISON, /* or an operator on bits */
    KL_LEVEL_CHOICE,
} KlLevel;

typedef struct {
    const char *text;
    KlLevel level;
    gboolean is_narrow; /* a uchar or a ushort, with which min() and max() would be ambiguous */
} KlExpression;

/* Its text, in brackets if it binds more loosely than @loosest. */
const char *kl_writer_operand(KlWriter *self, KlExpression expression, KlLevel loosest);

KlExpression kl_writer_constant(KlWriter *self, const KlOp *op);
const char *kl_writer_extent(KlWriter *self, const KlMfgTensor *tensor, int axis);

/* An operation, with all that is known about its code's values. */
typedef struct {
    const KlOp *ops, *op;
    const KlBounds *bounds;
    KlExpression operands[3];
    gboolean is_compared; /* it is an operand of min() or max() */
} KlOperation;

/* Of a pure operation or of a FOLD. */
KlExpression kl_writer_compute(KlWriter *self, const KlOperation *operation);

/* The number of the element that a READ is for; and of the kernel's own. */
KlExpression kl_writer_index(KlWriter *self, const KlOperation *read);
KlExpression kl_writer_own_index(KlWriter *self);

/* The definitions of all that the text has turned out to need. */
void kl_writer_append_helpers(KlWriter *self, GString *text);
