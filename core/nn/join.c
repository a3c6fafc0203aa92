#include "nn/join.h"

#include "nn/ops/attention-cpu.h"
#include "nn/ops/lines.h"

#define MAX_CHAIN 32

/* How a value is read. */
typedef struct {
    int count;  /* by steps, and as an output */
    guint last; /* of those steps */
} Readers;

/* Steps of which each is the only reader of the one before it. */
typedef struct {
    const KlSchedule *schedule;
    const Readers *readers;
    const KlNnValue *end; /* the result of the last */
    guint steps[MAX_CHAIN];
    int length;
} Chain;

/* Free with g_free(). */
static Readers *find_readers(const KlSchedule *schedule)
{
    const KlModel *model = schedule->model;
    Readers *readers = g_new0(Readers, model->values->len);

    for (guint i = 0; i < model->outputs->len; i++)
        readers[((KlNnValue *)model->outputs->pdata[i])->index].count = G_MININT;
    for (guint i = 0; i < schedule->steps->len; i++) {
        const KlNnNode *node = ((KlNnStep *)schedule->steps->pdata[i])->node;

        for (guint j = 0; j < node->inputs->len; j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);

            if (input)
                readers[input->index] = (Readers){ readers[input->index].count + 1, i };
        }
    }
    return readers;
}

static KlNnStep *step_at(const Chain *chain, guint index)
{
    return chain->schedule->steps->pdata[index];
}

static void extend(Chain *chain, guint index)
{
    chain->steps[chain->length++] = index;
    chain->end = step_at(chain, index)->node->outputs[0];
}

/* The last reader of the chain's end, if it has @count of them, and could be added. */
static KlNnStep *peek(const Chain *chain, int count)
{
    Readers readers = chain->readers[chain->end->index];
    KlNnStep *step = readers.count == count ? step_at(chain, readers.last) : NULL;

    return step && !step->node->activation && chain->length < MAX_CHAIN - 1 ? step : NULL;
}

static void take(Chain *chain)
{
    extend(chain, chain->readers[chain->end->index].last);
}

/* The next step that is no view, or NULL. */
static KlNnStep *skip_views(Chain *chain)
{
    while (peek(chain, 1) && peek(chain, 1)->node->op->kind == KL_OPERATOR_VIEW)
        take(chain);
    return peek(chain, 1);
}

static gboolean is_plain_product(const KlNnStep *step)
{
    return step && step->node->op == &kl_op_mat_mul && step->n_inputs == 2 &&
           !step->node->activation && kl_shape_elements(step->shape) > 0 &&
           kl_shape_elements(step->inputs[0]->shape) > 0;
}

/* FALSE unless @step combines the scores with something whose strides hold for a whole matrix. */
static gboolean find_term(const KlNnStep *step, const Chain *chain, const KlMatMul *scores,
                          KlScoreTerm *term)
{
    const KlOperator *op = step->node->op;
    int source = kl_nn_node_input(step->node, 0) == chain->end;

    if ((op != &kl_op_add && op != &kl_op_mul &&
         !(source == 1 && (op == &kl_op_sub || op == &kl_op_div))) ||
        kl_shape_elements(step->shape) != kl_shape_elements(step->inputs[!source]->shape))
        return FALSE;

    const KlWalk *walk = step->params;
    const int *strides = walk->strides[source];

    *term = (KlScoreTerm){ op->variant, *walk, source, strides[1], strides[0] };
    if (walk->dims[0] % (scores->rows * scores->columns) != 0)
        return walk->dims[0] == scores->columns && walk->dims[1] % scores->rows == 0;
    term->row_stride = scores->columns * term->column_stride;
    return TRUE;
}

/* PyTorch guards against rows that are masked entirely with Where(IsNaN(x), 0, x). Loading makes
 * that IsNaN an Xor of x with itself. */
static gboolean take_nan_guard(Chain *chain)
{
    const KlNnStep *where = peek(chain, 3);

    if (!where || where->node->op != &kl_op_where || kl_nn_node_input(where->node, 2) != chain->end)
        return FALSE;

    const KlNnValue *condition = kl_nn_node_input(where->node, 0);
    const KlTensor *zero = where->inputs[1];
    guint last = chain->readers[chain->end->index].last;

    if (chain->readers[condition->index].count != 1 || !zero->data ||
        kl_shape_elements(zero->shape) != 1 || *(const float *)zero->data != 0)
        return FALSE;
    for (guint i = chain->steps[chain->length - 1]; i < last; i++) {
        const KlNnNode *test = step_at(chain, i) ? step_at(chain, i)->node : NULL;

        if (test && test->outputs[0] == condition && test->op == &kl_op_xor &&
            kl_nn_node_input(test, 0) == chain->end && kl_nn_node_input(test, 1) == chain->end) {
            extend(chain, i);
            extend(chain, last);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean is_softmax_of_rows(const KlNnStep *step, int length)
{
    const KlLines *lines = step && step->node->op == &kl_op_softmax ? step->params : NULL;

    return lines && lines->length == length && lines->stride == 1;
}

/* Follows the product that @chain starts with, and finds the @inputs of the joined step. */
static gboolean find_attention(Chain *chain, KlAttention *found, KlNnValue **inputs)
{
    const KlNnStep *step = step_at(chain, chain->steps[0]);
    const KlMatMul *scores = step->params;

    found->scores = *scores;
    inputs[KL_ATTENTION_QUERIES] = kl_nn_node_input(step->node, 0);
    inputs[KL_ATTENTION_KEYS] = kl_nn_node_input(step->node, 1);
    while ((step = skip_views(chain)) && found->n_terms < KL_MAX_SCORE_TERMS &&
           find_term(step, chain, scores, &found->terms[found->n_terms])) {
        inputs[KL_ATTENTION_TERMS + found->n_terms] =
            kl_nn_node_input(step->node, found->terms[found->n_terms].source);
        found->n_terms++;
        take(chain);
    }
    if (!is_softmax_of_rows(step, scores->columns))
        return FALSE;
    take(chain);
    skip_views(chain);
    found->drops_nan = take_nan_guard(chain);
    step = skip_views(chain);
    if (!is_plain_product(step) || kl_nn_node_input(step->node, 0) != chain->end)
        return FALSE;
    take(chain);
    found->sums = *(const KlMatMul *)step->params;
    inputs[KL_ATTENTION_VALUES] = kl_nn_node_input(step->node, 1);
    return found->sums.matrices == scores->matrices && found->sums.rows == scores->rows &&
           found->sums.depth == scores->columns &&
           kl_shape_elements(step->inputs[0]->shape) ==
               scores->matrices * scores->rows * scores->columns &&
           kl_shape_elements(step->shape) == scores->matrices * scores->rows * found->sums.columns;
}

/* The last step of @chain does the work of all, and the others leave NULL in their places. */
static void join(KlSchedule *self, const Chain *chain, const KlAttention *attention,
                 KlNnValue *const *inputs)
{
    KlNnStep *step = step_at(chain, chain->steps[chain->length - 1]);

    kl_schedule_replace_step(self, step, &kl_op_joined_attention, inputs,
                             KL_ATTENTION_TERMS + attention->n_terms);
    kl_attention_plan(step, attention);
    for (int i = 0; i < chain->length - 1; i++)
        kl_nn_step_free(g_steal_pointer(&self->steps->pdata[chain->steps[i]]));
}

void kl_schedule_join_attention(KlSchedule *self)
{
    g_autofree Readers *readers = find_readers(self);
    guint kept = 0;

    for (guint i = 0; i < self->steps->len; i++) {
        KlNnValue *inputs[KL_ATTENTION_TERMS + KL_MAX_SCORE_TERMS];
        KlAttention attention = { 0 };
        Chain chain = { self, readers };

        if (!is_plain_product(self->steps->pdata[i]))
            continue;
        extend(&chain, i);
        if (find_attention(&chain, &attention, inputs))
            join(self, &chain, &attention, inputs);
    }
    for (guint i = 0; i < self->steps->len; i++) {
        KlNnStep *step = g_steal_pointer(&self->steps->pdata[i]);

        if (step)
            self->steps->pdata[kept++] = step;
    }
    g_ptr_array_set_size(self->steps, (int)kept);
}
