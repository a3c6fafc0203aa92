/* What the tests of inference share. */
#pragma once

#include "nn/planner.h"
#include "support.h"

/* An ONNX file, from statements with a semicolon between them:
 *
 *     opset 11                          13 if there is none
 *     in x [?,2,5,5]                    a float32 input; "in64" for int64, "in:9" for ONNX's type 9
 *     random w [4,2,3,3]                weights from -1 to 1; "positive" for 0.5 to 1.5
 *     ints s [1,-1]                     a list of int64; "floats" for float32
 *     floats k [2,0.5] [2,1,1]          the same in a shape, which is [] for one number
 *     external w [4] FILE OFFSET        float32 weights in another file
 *     y,i = MaxPool x strides=[2,2]     a node; values are 1, 1.5, [1,2], [1.5,2] or WORD,
 *                                       and - is an input that is left out
 *     out y                             a float32 output; likewise "out64" and "out:9"
 *
 * The weights depend only on their names. */
GBytes *test_onnx(const char *text);
KlModel *test_model(const char *text);

/* The same statements with a copy after each node, so that no rule applies. Free with g_free(). */
char *test_keep_apart(const char *text);

/* Protocol buffers: appends field @number, with @contents, which it frees. */
void test_put_message(GByteArray *message, int number, GByteArray *contents);

/* The operators left after folding and fusion, as "Conv+Relu MaxPool Gemm". Free with g_free(). */
char *test_describe_model(const KlModel *model);

/* Seeded noise from -1 to 1. */
KlTensor *test_random_tensor(KlShape shape);

/* Random inputs in the declared shapes, whose first axes are multiplied by @batch. */
GPtrArray *test_random_inputs(const KlModel *model, int batch);

/* The outputs of a run that must succeed. */
GPtrArray *test_infer(KlModel *model, KlDevice *device, const GPtrArray *inputs);

typedef void (*TestTensorCheck)(const KlTensor *actual, const KlTensor *expected,
                                const char *context);

/* Runs the model of @text on random inputs, and has each output checked against the reference's. */
void test_against_reference(const TestBackend *backend, const char *text, TestTensorCheck check);

/* Within @absolute + @relative x |expected|. On failure it prints @context and the element. */
void test_assert_tensor(const KlTensor *actual, const KlTensor *expected, double absolute,
                        double relative, const char *context);

/* Checks the error's code and that its message contains @words, and then clears it. */
void test_assert_refused(GError **error, int code, const char *words);
