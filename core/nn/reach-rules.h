/* How each operator moves the two directions of a picture. Private to reach.c. */
#pragma once

#include "nn/reach.h"
#include "nn/step.h"

/* What is known of one value. */
typedef struct {
    gboolean is_map; /* its elements belong to places in the picture */
    KlTrack tracks[KL_DIRECTIONS];
    guint
        even_axes; /* of any other value: a bit for each long axis along which it stays the same */
} KlTrace;

/* Fills in @result, the trace of the outputs of @step, from those of its @inputs, of which at least
 * one is a map. FALSE if an element of the result may depend on pixels at any distance. */
gboolean kl_trace_map(const KlNnStep *step, const KlTrace *inputs, KlTrace *result);

/* The even_axes of the result of a step that reads no map. */
guint kl_trace_even_axes(const KlNnStep *step, const KlTrace *inputs);
