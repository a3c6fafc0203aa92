/* What a program may ask for. Beyond these it is refused at once; docs/mfg.md lists them. */
#pragma once

#include <glib.h>

enum {
    KL_MFG_MAX_NESTING = 200,       /* of brackets, blocks and chained ifel */
    KL_MFG_MAX_DEPTH = 1000,        /* of operators and calls, with functions inlined */
    KL_MFG_MAX_NAMES = 2000,        /* in scope at once */
    KL_MFG_MAX_TUPLE = 1024,        /* elements */
    KL_MFG_MAX_TENSORS = 256,       /* at the top level */
    KL_MFG_MAX_LAYER = 8,           /* above or below the image; one beyond is transparent */
    KL_MFG_MAX_STEPS = 1000000,     /* of the compiler, with functions inlined */
    KL_MFG_MAX_OPERATIONS = 50000,  /* in one kernel */
    KL_MFG_MAX_LOCAL_WORDS = 16384, /* numbers in the local tensors of one kernel */
    KL_MFG_MAX_ERRORS = 50,         /* that one compile reports */
    /* OpenCL promises 1024 bytes of arguments: 4 for a top-level value, 8 for a tensor. */
    KL_MFG_MAX_ARGUMENT_BYTES = 992,
};

/* Of an image or a picture. The passes rely on it. */
#define KL_MFG_MAX_SIDE 65535

/* Of all the intermediate tensors that are needed at one time. */
#define KL_MFG_MAX_TENSOR_BYTES ((guint64)4 << 30)
