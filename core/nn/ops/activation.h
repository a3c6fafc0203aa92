/* The operators that are a function of one number. */
#pragma once

#include "nn/step.h"

/* What such a @node computes. FALSE if that depends on the run, as the bounds of a Clip may. */
gboolean kl_nn_node_get_activation(const KlNnNode *node, KlActivation *activation);

gboolean kl_operator_is_unary(const KlOperator *op);
