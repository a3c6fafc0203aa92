/* The rules by which optimise.c rewrites a graph whose constants are folded. */
#pragma once

#include "nn/graph.h"

/* Rewrites nodes to do the same with less. The nodes that they no longer read stay, to be pruned.
 */
void kl_model_simplify(KlModel *self);

/* Makes @self do the work of @next, which is the only reader of its result, if it can. Adds the
 * size of any weights that it copies to @copied_bytes. */
gboolean kl_nn_node_absorb(KlNnNode *self, const KlNnNode *next, KlModel *model,
                           gsize *copied_bytes);
