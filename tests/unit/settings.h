/* Values to try any filter with. The steps need no releasing. */
#pragma once

#include "support.h"

/* The defaults; but where those would do nothing for want of a curve, a frame or a file, with one.
 */
KlStep test_usual_step(const KlFilter *filter);

/* Within what can be dragged. */
KlStep test_random_step(const KlFilter *filter);

/* The usual ones; each parameter at every choice, or at its extremes; and random mixtures. */
KlRecipe *test_settings_to_try(const KlFilter *filter);
