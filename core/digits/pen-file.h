/* Drawings as text, one on each line, with a semicolon before each stroke:
 *
 *     7; 0.2,0.2 0.8,0.2 0.4,0.9; 0.4,0.5 0.8,0.5
 *
 * The label in front is optional, and has up to KL_MAX_PLACES digits. A label with no strokes, or a
 * lone semicolon, is a blank. */
#pragma once

#include "digits/strokes.h"

typedef struct {
    GPtrArray *drawings; /* of KlStrokes; at least one */
    GPtrArray *labels;   /* for each drawing its digits as text, or NULL */
} KlPenFile;

/* An error names the line. */
KlPenFile *kl_pen_file_parse(GBytes *text, GError **error);

/* The same from a file, plain or gzipped. An error names the file too. */
KlPenFile *kl_pen_file_load(const char *path, GError **error);
void kl_pen_file_free(KlPenFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPenFile, kl_pen_file_free)
