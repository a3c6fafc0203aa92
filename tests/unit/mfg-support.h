/* What the tests of the MFG language share. */
#pragma once

#include "scripts/script.h"
#include "support.h"

/* Integers, and sums and products of floats, are the same to the bit on every backend. Division and
 * the library's functions may be off by as much as OpenCL allows, which is 16 ulp for pow(). This
 * is twice that, as a share of the value, or of 1 if the value is smaller. */
#define TEST_MFG_TOLERANCE (32.0 / (1 << 23))

/* Fails the test unless @text compiles. */
const KlFilter *test_mfg_compile(const char *text);
const KlFilter *test_mfg_compile_source(const KlFilterSource *source);

/* @settings is "name=value name=value", or NULL. */
KlRecipe *test_mfg_recipe(const KlFilter *filter, const char *settings);
KlImage *test_mfg_apply(KlDevice *device, const KlFilter *filter, KlImage *image,
                        const char *settings);

/* Compiles @text and runs it. */
KlImage *test_mfg_run(KlDevice *device, const char *text, KlImage *image, const char *settings);

/* Unlike test_assert_close(), this minds the colour of transparent pixels too. */
void test_mfg_assert_same(const KlImage *actual, const KlImage *expected, const char *context);

/* @code is any statements, each ended by ";", and then an expression. @expected lists the scalars
 * of its value. A type holds for the numbers after it, and "near" is an f32 within the tolerance:
 * "i32 1 2 near 0.5". */
typedef struct {
    const char *code;
    const char *expected;
} TestMfgCase;

/* The input is 16 x 128, and its pixel (x, y) is [B, G, R, A] = [x, y, 10 x + 5, 255 - y].
 * The package holds "tile.png", which is the top left 3 x 2 of that. */
typedef struct {
    const char *top_level; /* items that the cases use */
    const char *settings;
    const TestMfgCase *cases;
    int n_cases;
} TestMfgTable;

#define TEST_MFG_CASES(array) .cases = (array), .n_cases = G_N_ELEMENTS(array)

/* Adds /GROUP/BACKEND/@name. Each case runs as it is written, and again with its numbers hidden
 * from the compiler, which would otherwise work most of them out itself. On OpenCL, the first is
 * left to the slow tests. */
void test_mfg_add_table(const char *group, const char *name, const TestMfgTable *table);
