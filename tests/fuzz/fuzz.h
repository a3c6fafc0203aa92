/* The libFuzzer targets. They share one program, which takes --target=NAME; run.py drives it. */
#pragma once

#include "recipe/recipe.h"

/* Each takes any bytes at all, and aborts if a promise of its parser is broken. */
void fuzz_arguments(GBytes *input);
void fuzz_bmp(GBytes *input);
void fuzz_codecs(GBytes *input);
void fuzz_containers(GBytes *input);
void fuzz_cube(GBytes *input);
void fuzz_equation(GBytes *input);
void fuzz_idx(GBytes *input);
void fuzz_list(GBytes *input);
void fuzz_mfg(GBytes *input);
void fuzz_assist(GBytes *input);
void fuzz_netpbm(GBytes *input);
void fuzz_onnx(GBytes *input);
void fuzz_opencl(GBytes *input);
void fuzz_package(GBytes *input);
void fuzz_recipe(GBytes *input);
void fuzz_strokes(GBytes *input);
void fuzz_tensor(GBytes *input);

/* Aborts unless @text is UTF-8. */
void fuzz_check_text(const char *text);

/* Returns @succeeded, having checked that there is an @error just if it is false, and that the
 * window could show its message. */
static inline gboolean fuzz_check(gboolean succeeded, const GError *error)
{
    g_assert_true(succeeded == (error == NULL));
    if (error) {
        g_assert_cmpstr(error->message, !=, "");
        fuzz_check_text(error->message);
    }
    return succeeded;
}

/* The bytes before the first NUL. @rest, which may be NULL, gets those after it. */
char *fuzz_text(GBytes *input, GBytes **rest);

/* The path of a file in memory that holds @bytes until the next call with this @slot, 0 or 1. */
const char *fuzz_file(GBytes *bytes, int slot);

/* A host device with little memory. */
KlDevice *fuzz_device(void);
