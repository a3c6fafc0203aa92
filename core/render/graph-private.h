/* How a graph is built.
 *
 *   graph-nodes.c  makes single nodes
 *   graph-masks.c  makes a step's mask, and mixes the step with its input
 *   graph.c        goes through the steps */
#pragma once

#include "builtins/builtins.h"
#include "render/graph.h"

static inline KlStep kl_step_with(const KlFilter *filter, KlValue value)
{
    return (KlStep){ filter, { value } };
}

KlStep kl_step_scaling(KlSize size, KlEnlarging enlarging);

/* Plans @step for @input, which may be NULL. The node is not yet in the graph. */
KlNode *kl_graph_begin_node(KlGraph *self, const KlStep *step, KlNode *input);

/* Once it has all its inputs. */
KlNode *kl_graph_end_node(KlGraph *self, KlNode *node);

/* Both, and the further inputs that the plan asks for. @near are those that it reads like the
 * first; that list ends with NULL, and may be NULL. */
KlNode *kl_graph_add_node(KlGraph *self, KlStep step, KlNode *input, KlNode *const *near);

void kl_graph_add_constant(KlGraph *self, KlNode *reader, KlStep step);

/* With its lengths in the pixels of the graph's result so far. */
KlStep kl_graph_fit_step(const KlGraph *self, const KlStep *step);

/* All the masks of @step in one, for the graph's result so far. Fails if one would have another
 * size.
 */
KlNode *kl_graph_add_masks(KlGraph *self, const KlStep *step, GError **error);

/* Makes the result that of @step, mixed with its input. @step is in pixels, and @mask may be NULL.
 */
void kl_graph_add_mixed(KlGraph *self, const KlStep *step, KlNode *mask);
