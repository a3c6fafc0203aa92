/* What a recipe makes of a picture, as rows. Where every filter reads only near its own pixel, they
 * are made in strips, from only so many rows of the source as each needs. */
#pragma once

#include "image/rows.h"
#include "jobs/processor.h"

typedef struct {
    const KlRecipe *recipe;
    int depth_bits; /* 0 for that of the source */
    KlProcessor *processor;
    const KlProgress *progress; /* or NULL */
    int later_images;           /* that the processor will get */
} KlFiltering;

/* With the source's metadata; pixels that a filter has made wholly transparent have no colour. Its
 * last row comes only if the source is whole. It borrows all that @filtering points to. */
KlRows *kl_result_new(KlRows *source, const KlFiltering *filtering, GError **error);

/* A rough guess for a CPU, and 0 for a recipe that will fail. */
double kl_result_guess_ms(const KlPixels *source, const KlFiltering *filtering);
