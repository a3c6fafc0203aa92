/* What can be told of a program as it was written, so that its author need not say it in hints. */
#pragma once

#include "mfg/ir/regions.h"

/* What @area of the result needs of the input; perhaps nothing. @values is as for
 * kl_program_fill_slots(), and @halo as in KlRegionRequest. */
KlRect kl_mfg_find_input_rect(const KlMfgProgram *program, KlSize image, const KlValue *values,
                              KlRect area, int halo);

/* How far from a pixel of the result the input is read: at most, and for certain. */
typedef struct {
    int most, certain;
} KlReach;

/* For a pixel far from the edges of a square image. @unsettled is as in KlRegionRequest. */
KlReach kl_mfg_find_reach(const KlMfgProgram *program, int side, const KlValue *values,
                          guint32 unsettled);

/* Large enough for any reach that is not of the whole image to be far less. */
#define KL_MFG_PROBED_SIDE 32000

typedef struct {
    gboolean reads_all;   /* a band of the result needs most of the input, at the initial values */
    gboolean keeps_alpha; /* an opaque image always stays so */
    /* It looks the same on a smaller copy of the image, if the parameters that have a bit in
     * @lengths shrink with that. */
    gboolean scales;
    guint32 lengths;
} KlMfgFacts;

/* @halo is for the initial values. */
KlMfgFacts kl_mfg_find_facts(const KlMfgProgram *program, int halo);

/* A proof that an opaque image sometimes does not stay so. */
gboolean kl_mfg_loses_alpha(const KlMfgProgram *program);

/* For facts.c: the last two of those. */
gboolean kl_mfg_find_lengths(const KlMfgProgram *program, guint32 *lengths);
