/* Models that are cut out of another, and share its weights. */
#pragma once

#include "nn/model.h"

/* What it takes to compute @output, which becomes the only one. All inputs stay. */
KlModel *kl_model_part_for_output(const KlModel *whole, int output);

/* In these two, @values is an array of int, such as KlReach.statistics. The first also gives those
 * values, as further outputs. The second takes them as further inputs, and does not compute them.
 */
KlModel *kl_model_part_giving(const KlModel *whole, const GArray *values);
KlModel *kl_model_part_taking(const KlModel *whole, const GArray *values);
