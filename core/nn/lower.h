/* For spelling out the node that was added to a model last, as simpler ones before it. */
#pragma once

#include "nn/operator.h"

/* Adds a node of @op, which may have no @second input. Its result has the type of @first. */
KlNnNode *kl_lower_prepend(KlModel *model, const KlOperator *op, KlNnValue *first,
                           KlNnValue *second);

/* The same, returning that result. */
KlNnValue *kl_lower_compute(KlModel *model, const KlOperator *op, KlNnValue *first,
                            KlNnValue *second);
KlNnValue *kl_lower_compute_as(KlModel *model, KlDataType type, const KlOperator *op,
                               KlNnValue *first, KlNnValue *second);

KlNnValue *kl_lower_shape(KlModel *model, KlNnValue *value);
KlNnValue *kl_lower_magnitude(KlModel *model, KlNnValue *x);
KlNnNode *kl_lower_ones_like(KlModel *model, KlNnValue *value);

/* Makes @node, which has any number of inputs, a row of @op with two each. */
void kl_lower_chain(KlModel *model, KlNnNode *node, const KlOperator *op);

/* Constants. */
KlNnValue *kl_lower_number(KlModel *model, float value);
KlNnValue *kl_lower_whole(KlModel *model, KlTensorType type, gint64 value);
KlNnValue *kl_lower_list(KlModel *model, const gint64 *values, int count);
