/* How a kernel uses its arguments. It is found by walking through the kernel once, down every
 * branch and into every call, with formulas in the place of numbers. That gives evidence and not
 * proof: where two values could reach a variable, the one that moves with the pixel is kept. So an
 * index is seen as it is far from the picture's edges. */
#pragma once

#include "scripts/opencl/study/formula.h"
#include "scripts/opencl/text/outline.h"

#define KL_CL_DIMENSIONS 3

/* A read or a write of what an argument points to. */
typedef struct {
    int argument;
    const KlFormula *x; /* in the scalars of the argument's type; or an image's column */
    const KlFormula *y; /* an image's row; else NULL */
    KlRange slack;      /* what is added to @x that no formula says */
    double count;       /* how many scalars */
    gboolean is_write;
    gboolean is_by_data; /* where it goes depends on what was loaded, as in a histogram */
} KlClAccess;

/* The same for a local array of a fixed size, in its elements. */
typedef struct {
    const KlFormula *index;
    double length;
    gboolean is_write;
} KlClTileAccess;

/* A comparison or a clamp, of something that moves with something that does not. */
typedef struct {
    const KlFormula *value, *limit;
} KlClBound;

/* What the arithmetic on a buffer's values says of their range. Later ones overrule earlier. */
typedef enum {
    KL_CL_HINTS_NOTHING,
    KL_CL_HINTS_LEVELS,      /* they are compared with 128 */
    KL_CL_SHOWS_LEVELS,      /* they are divided by 255 */
    KL_CL_SHOWS_DEEP_LEVELS, /* by 65535 */
    KL_CL_SHOWS_FRACTIONS    /* they are multiplied by 255, or taken from 1 */
} KlClRangeClue;

typedef struct {
    /* Of a buffer or an image: what is read from it. */
    gboolean is_read, is_written, is_atomic;
    KlClScalar texels;    /* the type that an image is read or written as */
    KlClType cast_to;     /* a wider type that it is cast to; with no lanes if none */
    guint used_lanes;     /* a bit for each that reaches a result */
    guint computed_lanes; /* and for each that is not only moved */
    gboolean is_unpacked; /* bytes are taken out of them */
    gboolean is_divided;  /* a sum that they are part of is */
    KlClRangeClue range;
    int red_at, blue_at; /* the offsets that variables of those names were loaded from; or -1 */

    /* And what is written to it. */
    guint filled_lanes; /* those that get anything but zero */
    gboolean gets_packed;
    int gets_raw_from; /* a buffer whose values come here at their own scale; or -1 */
    double gets_at_most;

    /* Of a number. */
    double meets_white;   /* 1 or 255, if it is compared with or added to a pixel; else 0 */
    int meets_buffer;     /* that pixel's; or -1 */
    gboolean divides_sum; /* as the total of a mask does */

    /* Of a sampler. */
    gboolean gets_fractions; /* of the picture's sides */
    gboolean gets_between;   /* places between pixels */
} KlClUse;

typedef struct {
    KlClUse uses[KL_CL_MAX_ARGUMENTS];
    GArray *accesses, *tile_accesses, *bounds;
    GPtrArray *divisors; /* the formulas that get_global_id(0) is divided by */
    gboolean asks_for[KL_CL_DIMENSIONS];
    gboolean asks_for_group_size, has_local_memory;
    gboolean has_thirds;   /* it divides the size of a 1-D grid by three */
    gboolean has_shares;   /* it divides its place by a size */
    KlSize required_group; /* zeros, if it has none or that cannot be worked out */
    gboolean is_whole;     /* the walk did not run out of steps */
} KlClStudy;

#define KL_FOR_ACCESSES(access, study)                                                             \
    for (const KlClAccess *(access) = (const void *)(study)->accesses->data;                       \
         (access) &&                                                                               \
         (access) < (const KlClAccess *)(void *)(study)->accesses->data + (study)->accesses->len;  \
         (access)++)

/* What a walk may take for granted. Zeros leave each open. */
typedef struct {
    KlSize group;                       /* with it, groups are expressed by get_global_id() */
    double whites[KL_CL_MAX_ARGUMENTS]; /* the largest value in each buffer */
} KlClGivens;

/* A file's kernels share @steps, which this counts down. Adds the macros that @kernel lacks to its
 * arguments. */
KlClStudy *kl_cl_study(const char *text, KlClOutline *outline, KlClFunction *kernel,
                       const KlClGivens *givens, KlAlgebra *algebra, int *steps);
void kl_cl_study_free(KlClStudy *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClStudy, kl_cl_study_free)

/* Whether @name, taken apart at capitals, digits and underscores, has one of the @words, which
 * have spaces between them. One of four letters or more may also be part of a longer word. */
gboolean kl_cl_name_has(const char *name, const char *words);

/* What the name of a work-group's side, or of a tile's, has in it. */
#define KL_CL_TILE_WORDS "local tile group shared cache wg ls lws"

/* The side of a group that nothing else settles. */
#define KL_CL_GROUP_SIDE 16
