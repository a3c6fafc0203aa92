/* Drawings as text, one on each line, with a semicolon before each stroke:
 *
 *     7; 0.2,0.2 0.8,0.2 0.4,0.9; 0.4,0.5 0.8,0.5
 *
 * The label in front is optional. A label with no strokes, or a lone semicolon, is a blank. */
#pragma once

#include "digits/strokes.h"

#define KL_NO_LABEL (-1)

typedef struct {
    GPtrArray *drawings; /* of KlStrokes; at least one */
    GArray *labels;      /* an int for each drawing: 0 to 9, or KL_NO_LABEL */
} KlPenFile;

/* An error names the line. */
KlPenFile *kl_pen_file_parse(GBytes *text, GError **error);

/* The same from a file, plain or gzipped. An error names the file too. */
KlPenFile *kl_pen_file_load(const char *path, GError **error);
void kl_pen_file_free(KlPenFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPenFile, kl_pen_file_free)
