/* The functions of a .cl file, with their arguments. Their bodies are left for study/. */
#pragma once

#include "scripts/opencl/text/types.h"

#define KL_CL_MAX_KERNELS 64
#define KL_CL_MAX_ARGUMENTS 64

typedef struct {
    const char *name; /* empty if it has none */
    KlSpan span;
    KlClType type;
    gboolean is_indirect;  /* a number, or two, that the kernel takes a pointer to */
    gboolean counts_bytes; /* it is declared as bytes, and only then cast to @type */
    gboolean is_macro;     /* not an argument, but a name that the text leaves for -D to define */
} KlClArgument;

static inline gboolean kl_cl_argument_is_memory(const KlClArgument *self)
{
    return self->type.pointers > 0 || self->type.scalar == KL_CL_IMAGE;
}

typedef struct {
    const char *name;
    KlSpan span;
    KlClType result;
    KlClArgument *arguments; /* a kernel's has room for KL_CL_MAX_ARGUMENTS */
    int n_arguments;
    const KlClToken *body;       /* its "{" */
    const KlClToken *group_size; /* the "(" of its reqd_work_group_size, or NULL */
} KlClFunction;

typedef struct {
    KlClTypes types;
    GPtrArray *kernels;    /* KlClFunction, in the order of the text */
    GHashTable *functions; /* name → KlClFunction, for kernels too */
    GPtrArray *constants;  /* the first token of each declaration outside the functions */
    gboolean sees_grid;    /* a kernel could tell if it were launched in parts */
} KlClOutline;

/* @tokens are from kl_cl_preprocess() of @text. The functions belong to @arena. NULL after an
 * error. */
KlClOutline *kl_cl_outline_read(const char *text, const KlClToken *tokens, KlArena *arena,
                                KlDiagnostics *diagnostics);
void kl_cl_outline_free(KlClOutline *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClOutline, kl_cl_outline_free)
