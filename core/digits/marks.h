/* The separate shapes of ink in a plane. */
#pragma once

#include "digits/plane.h"

#define KL_NO_MARK (-1)
#define KL_SPECK_SHARE 0.04f /* of the heaviest mark's mass: less is dust */

/* Pixels that touch, if only at a corner. */
typedef struct {
    KlRect bounds;
    float mass, mass_squared; /* the sums of the values, and of their squares */
    float peak;
} KlMark;

typedef struct {
    KlMark *all;
    int count;
    KlMark heaviest; /* all zeros if there are none */
    int *owners;     /* for each pixel, the index of its mark, or KL_NO_MARK */
} KlMarks;

/* Of the values above @threshold. */
KlMarks *kl_marks_find(const KlPlane *plane, float threshold);
void kl_marks_free(KlMarks *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlMarks, kl_marks_free)

/* How many there are of those, specks aside. */
int kl_marks_count(const KlPlane *plane, float threshold);
