/* libjpeg reports errors by longjmp(), so whatever needs freeing belongs to the caller of the
 * function that calls setjmp(). */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    GError **error;
    gboolean ran_out; /* the file ended, and libjpeg has made up an end marker */
} KlJpegErrors;

struct jpeg_error_mgr *kl_jpeg_errors_init(KlJpegErrors *self, GError **error);
