/* What the steps of binding share. Each takes what a bind line states, and guesses the rest: from
 * an argument's type, then from its use, and last from its name. */
#pragma once

#include "scripts/opencl/cl-script.h"

#include <glib/gi18n-lib.h>

/* A bind line. */
typedef struct {
    const char *kernel; /* NULL for all */
    const char *name;   /* NULL if it is about the kernel itself */
    KlSpan span;
    KlClRole role;
    int channels, red_at;                           /* as in a layout; or -1 */
    double white;                                   /* or 0 */
    const KlFormula *formulas[KL_MAX_PARAM_VALUES]; /* as in a binding, or the grid */
    KlSize group;
    gboolean may_be_transparent;
    gboolean is_normalized, is_linear;
} KlClStatement;

/* A kernel, with all that does not depend on the others. */
typedef struct {
    KlClFunction *function;
    KlClStudy *study;
    KlClGivens givens;
    gboolean needs_group;
    gboolean is_group_guessed; /* it has local arrays, which leave that size open */
    gboolean shows_group;      /* its text has that size in it */
    /* It starts with a source and a destination of uchar, uchar4 or float4, and two integers, and
     * has only declared parameters after them. Where nothing says otherwise, those are the width
     * and the height, bytes are RGB, and floats go up to 1. */
    gboolean is_classic;
} KlClKernel;

/* What a number says about the picture. */
typedef enum {
    KL_MEANS_NOTHING,
    KL_MEANS_WIDTH,
    KL_MEANS_HEIGHT,
    KL_MEANS_NEW_WIDTH,
    KL_MEANS_NEW_HEIGHT,
    KL_MEANS_PITCH, /* from one row to the next, in whatever unit its use needs */
    KL_MEANS_COUNT, /* of the pixels, or of whatever the grid goes through */
    KL_MEANS_CHANNELS,
    KL_MEANS_TILE_WIDTH, /* of what is in a local argument */
    KL_MEANS_TILE_HEIGHT,
} KlClMeaning;

typedef struct {
    KlClScript *script;
    KlAlgebra *algebra;
    KlDiagnostics *diagnostics;
    KlClOutline *outline;
    GArray *statements; /* KlClStatement */
    KlSpan param_spans[KL_MAX_PARAMS];
    int n_declared_params;
    const char *usual_kernel; /* that a bind line names, or "all"; or NULL */

    /* The chain that is being bound, and the pass. */
    KlClChain *chain;
    const KlClKernel *kernels; /* one for each pass */
    const KlClKernel *kernel;
    KlClPass *pass;
    KlClMeaning meanings[KL_CL_MAX_ARGUMENTS][2]; /* of the first two lanes */
} KlBinder;

/* Adds an error about @span of the script's text, and is FALSE. */
#define kl_binder_fail(b, span, ...)                                                               \
    (kl_diagnostics_add((b)->diagnostics, KL_SEVERITY_ERROR, (b)->script->script.source->text,     \
                        span, __VA_ARGS__),                                                        \
     FALSE)

/* These concern only the chain that is being bound. */
#define kl_binder_remark(b, severity, span, ...)                                                   \
    kl_diagnostics_add((b)->chain->remarks, severity, (b)->script->script.source->text, span,      \
                       __VA_ARGS__)
#define kl_binder_doubt(b, span, ...) kl_binder_remark(b, KL_SEVERITY_WARNING, span, __VA_ARGS__)
#define kl_binder_refuse(b, span, ...) kl_binder_remark(b, KL_SEVERITY_ERROR, span, __VA_ARGS__)

static inline const KlClArgument *kl_binder_argument(const KlBinder *b, int index)
{
    return &b->kernel->function->arguments[index];
}

static inline int kl_binder_count(const KlBinder *b)
{
    return b->kernel->function->n_arguments;
}

static inline const KlFormula *kl_binder_side(const KlBinder *b, int axis)
{
    return kl_formula_symbol(b->algebra, axis ? KL_SYMBOL_HEIGHT : KL_SYMBOL_WIDTH, 0, 0);
}

/* The width or the height of a picture argument. */
static inline const KlFormula *kl_binder_side_of(const KlBinder *b, int argument, int axis)
{
    const KlFormula *own = b->pass->bindings[argument].formulas[axis];

    return own ? own : kl_binder_side(b, axis);
}

/* From one pixel of a picture's buffer to the next, in the scalars of the argument's type. */
static inline double kl_binder_pixel_scalars(const KlBinder *b, int argument)
{
    KlClLayout layout = b->pass->bindings[argument].layout;

    if (layout.channels == KL_CL_PLANAR || !kl_binder_argument(b, argument)->type.pointers)
        return 1;
    return (double)kl_cl_layout_bytes(layout) /
           kl_cl_scalar_bytes(kl_binder_argument(b, argument)->type.scalar);
}

/* ---- params.c: the "// param" lines ---- */

gboolean kl_binder_read_params(KlBinder *b, const GArray *comments);

/* Its index, or -1. */
int kl_binder_find_param(const KlBinder *b, const char *name);
int kl_binder_find_declared(const KlBinder *b, const char *name);

/* Gives it a label if it has none. Returns its index, or -1 after an error. */
int kl_binder_add_param(KlBinder *b, KlParam param, KlSpan span);

/* ---- statements.c: the "// bind" lines ---- */

gboolean kl_binder_read_statements(KlBinder *b, const GArray *comments);

/* The one that holds for the argument @name of @kernel, or NULL. */
const KlClStatement *kl_binder_statement(const KlBinder *b, const KlClFunction *kernel,
                                         const char *name);

/* What the lines about @kernel itself say, together. */
KlClStatement kl_binder_kernel_statement(const KlBinder *b, const KlClFunction *kernel);

/* The words of the lines, by KlClRole, and by KlClChannels. */
extern const char *const kl_cl_role_words[];
extern const char *const kl_cl_channel_words[];

/* ---- kernels.c ---- */

/* Studies @function twice: to settle its group and its ranges, and then with those given. */
KlClKernel kl_binder_study(KlBinder *b, KlClFunction *function, int *steps);

/* Whether the argument's 32-bit integers are four bytes each. */
gboolean kl_binder_is_packed(const KlClKernel *kernel, int argument);

/* ---- The steps, in order. The first is for the whole chain, and the others for a pass. ---- */

void kl_binder_cast_roles(KlBinder *b);
void kl_binder_find_meanings(KlBinder *b);
void kl_binder_lay_out(KlBinder *b);
void kl_binder_bind_numbers(KlBinder *b);
void kl_binder_size_result(KlBinder *b);
void kl_binder_find_grid(KlBinder *b);
void kl_binder_size_memory(KlBinder *b);
void kl_binder_look_over(KlBinder *b);

/* The most that @index comes to on the pass's grid; or NULL. */
const KlFormula *kl_binder_most(const KlBinder *b, const KlFormula *index);

/* Parts of finding the meanings: after the names, if the use settles both sizes; and else last. */
gboolean kl_binder_read_classic_use(KlBinder *b);
void kl_binder_read_classic_places(KlBinder *b);

/* The parameter for a number that no comment declares. @use may be NULL. */
int kl_binder_guess_param(KlBinder *b, const KlClArgument *argument, const KlClUse *use);

/* Whether @name is that of a usual setting, such as a radius or a threshold. */
gboolean kl_cl_name_is_setting(const char *name);

/* ---- spacing.c ---- */

/* What the indexes of a picture's buffer show. Zeros where they show nothing. */
typedef struct {
    int lanes; /* the scalars from one pixel to the next */
    gboolean is_planar;
    int only_width; /* as in a pass */
} KlClSpacing;

KlClSpacing kl_binder_find_spacing(const KlBinder *b, int index);

/* ---- contents.c ---- */

#define KL_SOURCE_WORDS "src source in input"
#define KL_RESULT_WORDS "dst dest out output result res target"
#define KL_MASK_WORDS "mask filter kern weight coef coeff matrix"

/* What a buffer holds, as far as its own kernel shows. */
typedef enum {
    KL_HOLDS_NO_BUFFER,
    KL_HOLDS_PIXELS,
    KL_HOLDS_TABLE,
} KlClContent;

gboolean kl_cl_can_hold_pixels(KlClType type);
KlClContent kl_binder_content(const KlBinder *b, const KlClKernel *kernel, int index);

/* ---- strides.c: reading an index ---- */

/* One term of an index: how far it goes for each step of what moves in it. */
typedef struct {
    const KlSymbol *mover; /* NULL in a fixed offset */
    const KlFormula *stride;
    int sides;       /* how many of the picture's sides the stride is a product of */
    double factor;   /* and of what number, without its sign */
    guint meanings;  /* a bit for each KlClMeaning of the numbers in the stride */
    gboolean is_far; /* the mover goes all along a side of the picture */
} KlClStride;

/* FALSE if several things move in @term. */
gboolean kl_binder_read_stride(const KlBinder *b, const KlTerm *term, KlClStride *stride);

/* Of the picture; 1 until it is laid out. */
int kl_binder_count_channels(const KlBinder *b);

/* The accesses to pictures in buffers. */
gboolean kl_binder_is_pixel_access(const KlBinder *b, const KlClAccess *access);

/* Puts what the arguments are given in their place, as far as that is bound. */
const KlFormula *kl_binder_resolve(const KlBinder *b, const KlFormula *formula);

/* For a square picture of this side, and the parameters' defaults. */
double kl_binder_sample(const KlBinder *b, const KlFormula *resolved, int side);
