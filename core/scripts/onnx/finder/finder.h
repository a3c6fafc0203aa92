/* Finds the settings that the user has not given, by trying the model on a small picture.
 *
 *   finder.c    chooses the output, and reads what the graph tells
 *   trial.c     runs the model; samples.c has the statistics
 *   pictures.c  judges an output that should look like the input
 *   maps.c      judges the input of a mask, a depth, classes or features
 *   kinds.c     tells those apart, and chooses how to show them
 *
 * Every rule leaves a default alone unless there is clear evidence against it. */
#pragma once

#include "filter/filter.h"
#include "scripts/onnx/outline.h"

/* As KlFilter's find(). It fails only if it is cancelled: a model that does not run keeps its
 * values, and says why when it is used. */
gboolean kl_model_find_settings(const KlSearch *search, const KlOutline *outline, GError **error);
