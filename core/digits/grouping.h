/* Where the digits of a number are. It starts from **pieces**: strokes, or the connected marks of a
 * picture. Those that lie over each other make a **part**, as the lines of a crossed 7 do. Parts
 * side by side may be two digits or one, as in an open 4, and their shapes cannot tell. So each run
 * of parts that is narrow enough is a **candidate**, and the model's opinion of them decides. */
#pragma once

#include "digits/number.h"

typedef struct {
    int first, last; /* parts */
    KlDigitBox box;
    gboolean is_sign; /* by its shape, such as a minus, a point or a colon */
    double cost;      /* of taking it for one place, by shape alone; in natural log-odds */
} KlCandidate;

typedef struct KlGrouping KlGrouping;

/* For ink that lies from @top to @bottom. With @as_written, the pieces are numbered in time. */
KlGrouping *kl_grouping_new(int n_pieces, double top, double bottom, gboolean as_written);
void kl_grouping_free(KlGrouping *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlGrouping, kl_grouping_free)

/* Adds a straight line of ink to @piece. Pieces that get none are left out. */
void kl_grouping_add_line(KlGrouping *self, int piece, double x0, double y0, double x1, double y1);

/* After the last line: the KlCandidates, owned by @self. Those of one part come last. There are
 * none if there are more parts than KL_MAX_PLACES. */
const GArray *kl_grouping_find_candidates(KlGrouping *self);

/* After that. A stray dot or an underline is in no candidate. */
gboolean kl_grouping_holds(const KlGrouping *self, const KlCandidate *candidate, int piece);

/* Given a prediction for each of @candidates, fills @chosen with the numbers of those that make the
 * likeliest row, from left to right. Returns how many they are. */
int kl_grouping_choose(const GArray *candidates, const KlPrediction *predictions,
                       int chosen[KL_MAX_PLACES]);
