/* Small random MFG programs, rich in what an optimiser rewrites and in what it must leave alone. */
#pragma once

#include <glib.h>

typedef enum {
    /* No floats. The result is the same to the bit everywhere. */
    TEST_MFG_INTEGERS,
    /* So is this one's: it has only the operations that OpenCL defines to the bit, and its sums are
     * exact in any order, on images of up to 10,000 pixels. */
    TEST_MFG_EXACT_FLOATS,
    /* The result moves by at most 1/255 of its range if sums are reordered, or if functions differ
     * in their last bits. */
    TEST_MFG_ROUNDED_FLOATS,
} TestMfgKind;

/* From the test's seed. It is quick with any values of its parameters. Free with g_free(). */
char *test_mfg_generate(TestMfgKind kind);
