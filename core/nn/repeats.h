/* Steps that do not depend on a model's inputs are left in a schedule only for their size. */
#pragma once

#include "nn/schedule.h"

/* Where such a step repeats an earlier one, as each layer of a Swin transformer makes the same
 * mask, it becomes a view of that one's result. */
void kl_schedule_drop_repeats(KlSchedule *self);
