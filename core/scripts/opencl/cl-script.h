/* A filter in plain OpenCL C. docs/opencl-filters.md is the reference.
 *
 *   text/   finds the functions and their arguments
 *   study/  finds how each kernel uses them
 *   bind/   decides from that what each is given, which makes the passes that are described here
 *   run/    fills the buffers, launches the passes, and checks what they wrote
 *
 * Only the last needs a driver. */
#pragma once

#include "scripts/opencl/study/study.h"
#include "scripts/script.h"

/* kernels/layouts/convert.cl repeats these numbers, and the struct. */
typedef enum {
    KL_CL_RED,
    KL_CL_GREEN,
    KL_CL_BLUE,
    KL_CL_ALPHA,
    KL_CL_GRAY,
    KL_CL_RGB,
    KL_CL_RGBA,
    KL_CL_PLANAR, /* all the red, then the green, the blue and the alpha; only colour comes back */
} KlClChannels;

typedef struct {
    cl_int scalar;   /* a KlClScalar */
    cl_int channels; /* a KlClChannels */
    cl_int lanes;    /* the scalars of a pixel, which may be more than its channels */
    cl_int red_at;   /* 0 in RGBA, 2 in BGRA, 1 in ARGB, and 3 in ABGR */
    cl_float white;
} KlClLayout;

static inline int kl_cl_layout_bytes(KlClLayout self)
{
    return kl_cl_scalar_bytes(self.scalar) * self.lanes;
}

static inline gboolean kl_cl_layout_equal(KlClLayout a, KlClLayout b)
{
    return a.scalar == b.scalar && a.channels == b.channels && a.lanes == b.lanes &&
           a.red_at == b.red_at && a.white == b.white;
}

/* Up to KL_CL_PICTURE, it has a layout. */
typedef enum {
    KL_CL_SOURCE,
    KL_CL_DESTINATION,
    KL_CL_IN_PLACE,
    KL_CL_ORIGINAL,
    KL_CL_PICTURE, /* a parameter's */
    KL_CL_SCRATCH,
    KL_CL_VALUES,
    KL_CL_LOCAL_MEMORY,
    KL_CL_SAMPLING,
    KL_CL_PARAMETER,
    KL_CL_FORMULA,
    KL_CL_UNBOUND,
} KlClRole;

/* What values are, while their parameter is not set. */
typedef enum {
    KL_CL_FILL_BOX, /* they add up to one */
    KL_CL_FILL_ONES,
    KL_CL_FILL_RAMP, /* a table that changes nothing */
} KlClFill;

/* What one argument is given. */
typedef struct {
    KlClRole role;
    gboolean is_stated; /* by a bind line */
    gboolean is_read, is_written;
    gboolean may_be_transparent; /* a result whose alpha counts even if it is all zero */
    KlClLayout layout;

    /* The lanes of a number. For a picture, its width and its height, where they are not those of
     * the source. For other memory, its elements in a row and its rows; or NULL if not known. */
    const KlFormula *formulas[KL_MAX_PARAM_VALUES];

    int param;   /* for a picture, values or a parameter */
    int scratch; /* the index of its name in the chain */
    KlClFill fill;
    gboolean is_normalized, is_linear; /* of a sampler */
} KlClBinding;

/* A scratch buffer may too. */
static inline gboolean kl_cl_binding_has_pixels(const KlClBinding *self)
{
    return self->role <= KL_CL_PICTURE || self->layout.lanes > 0;
}

static inline gboolean kl_cl_binding_is_result(const KlClBinding *self)
{
    return self->role == KL_CL_DESTINATION || self->role == KL_CL_IN_PLACE;
}

typedef struct {
    const KlClFunction *kernel;
    KlClBinding *bindings; /* one for each of its arguments */
    const KlFormula *grid[KL_CL_DIMENSIONS];
    int dimensions;
    KlSize group;                /* zeros if any will do */
    KlSize multiple;             /* the picture's sides must be padded to multiples of these */
    int only_width;              /* the kernel has this width written into it; or 0 */
    gboolean is_plain;           /* an item is the pixel that has its number */
    gboolean takes_any_group;    /* for measuring, though it may have a usual one */
    gboolean counts_extra_items; /* those that round up its grid would add to a buffer */
    gboolean is_stated;          /* its grid or its group is, by a bind line */
} KlClPass;

static inline gboolean kl_cl_pass_has_result(const KlClPass *self)
{
    for (int i = 0; i < self->kernel->n_arguments; i++) {
        if (kl_cl_binding_is_result(&self->bindings[i]))
            return TRUE;
    }
    return FALSE;
}

/* What runs for one value of the parameter "kernel". */
typedef struct {
    KlClPass *passes;
    int n_passes;
    GPtrArray *scratch_names;
    KlDiagnostics *remarks; /* what is doubtful; with an error, it cannot run */
    gboolean is_simple;     /* its passes are plain, and take only a source and a destination */
    gboolean is_classic;    /* its last kernel is; see bind/binder.h */
} KlClChain;

static inline KlSize kl_cl_chain_padded_size(const KlClChain *self, KlSize size)
{
    for (int i = 0; i < self->n_passes; i++) {
        size.width = kl_round_up(size.width, self->passes[i].multiple.width);
        size.height = kl_round_up(size.height, self->passes[i].multiple.height);
    }
    return size;
}

typedef struct {
    KlScript script;
    GStringChunk *strings;
    KlAlgebra *algebra;
    KlParam params[KL_MAX_PARAMS];
    KlData *lists[KL_MAX_PARAMS]; /* the values or the picture that a comment gives a parameter */
    guint32 blanks; /* a bit for each picture that is transparent until it is chosen */
    int n_params;
    int kernel_param;  /* or -1 */
    KlClChain *chains; /* all the kernels; and if there are several, each by itself */
    int n_chains;
    gboolean sees_grid; /* it could tell if a pass were launched in parts */
} KlClScript;

static inline const KlClChain *kl_cl_script_chain(const KlClScript *self, const KlValue *values)
{
    return &self->chains[self->kernel_param < 0 ? 0 : (int)values[self->kernel_param].numbers[0]];
}

/* The one that runs by default. */
static inline const KlClChain *kl_cl_script_usual_chain(const KlClScript *self)
{
    return &self->chains[self->kernel_param < 0 ? 0
                                                : (int)self->params[self->kernel_param].initial[0]];
}

/* Fills in the parameters and the chains. @tokens and @comments are from kl_cl_preprocess(). */
gboolean kl_cl_script_bind(KlClScript *self, const KlClToken *tokens, const GArray *comments,
                           KlDiagnostics *diagnostics);

/* What formulas are worked out from. Each picture counts as one of @size. */
KlFormulaInputs kl_cl_script_numbers(const KlClScript *self, const KlValue *values, KlSize size);

/* Adds the errors in a driver's @log of building @text; always at least one. */
void kl_cl_log_to_diagnostics(const char *log, const char *text, KlDiagnostics *diagnostics);

/* ---- run/ ---- */

/* Has the driver compile the text for @job, and checks the kernels that it will run. */
KlClProgram *kl_cl_script_build(const KlJob *job, KlDiagnostics *diagnostics, GError **error);

/* The rows of the input that job->area depends on. */
KlRect kl_cl_script_input_rect(const KlJob *job);

KlSize kl_cl_script_result_size(const KlJob *job);

gboolean kl_cl_script_run(const KlJob *job, GError **error);
