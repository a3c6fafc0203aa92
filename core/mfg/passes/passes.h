/* From a program as it was written to one that a backend runs well. passes.c lists the passes. */
#pragma once

#include "mfg/ir/program.h"

typedef enum {
    KL_TARGET_HOST, /* the interpreter, and native code */
    KL_TARGET_OPENCL,
} KlTarget;

typedef struct {
    KlTarget target;
    int depth_bits; /* of the image: 8 or 16 */
    gboolean opaque_input, opaque_result;
    int shown; /* a tensor to make the goal, or 0 */
    /* Optional. After the pass of this name, only those run that a backend cannot do without; or,
     * with @unfinished, none. */
    const char *last_pass;
    gboolean unfinished;
    int result_bits; /* if the result has another depth than the image; else 0 */
} KlPassOptions;

/* A name for last_pass that comes before all passes. */
#define KL_NO_PASS "lower"

/* KL_NO_PASS, and then the passes in order. Ends with NULL. */
const char *kl_pass_name(int index);

/* The result lives in @arena, and borrows from @program. */
const KlMfgProgram *kl_mfg_optimise(const KlMfgProgram *program, const KlPassOptions *options,
                                    KlArena *arena);
