#include "nn/ops/attention-cpu.h"

#include "base/parallel.h"

enum {
    BLOCK_ROWS = 6 * KL_PANEL_ROWS,
    /* A task packs the keys and values for itself, which takes about as long as six queries. */
    MIN_TASK_ROWS = 4 * BLOCK_ROWS,
    TASKS_PER_THREAD = 12,
    COST_OF_SCORE = 24,
};

typedef struct {
    KlAttention attention;
    int task_rows, bands;
} Params;

/* Where the parts of a task's scratch memory start, in floats. The packed keys come first. */
typedef struct {
    gsize values, scores, end;
} Layout;

static Layout lay_out(const KlAttention *self)
{
    Layout layout = { kl_packed_floats(self->scores.depth, self->scores.columns) };

    layout.scores = layout.values + kl_packed_floats(self->sums.depth, self->sums.columns);
    layout.end = layout.scores + (gsize)MIN(BLOCK_ROWS, self->scores.rows) * self->scores.columns;
    return layout;
}

void kl_attention_plan(KlNnStep *step, const KlAttention *attention)
{
    const KlMatMul *scores = &attention->scores;
    int bands = kl_ceil_div(TASKS_PER_THREAD * kl_parallel_threads(), scores->matrices);
    int rows = kl_ceil_div(scores->rows, CLAMP(scores->rows / MIN_TASK_ROWS, 1, bands));
    Params params = { *attention, kl_round_up(rows, KL_PANEL_ROWS) };

    params.bands = kl_ceil_div(scores->rows, params.task_rows);
    step->params = g_memdup2(&params, sizeof params);
    step->scratch_bytes = sizeof(float) * lay_out(attention).end;
    step->products = (double)scores->matrices * scores->rows * scores->columns *
                     (scores->depth + attention->sums.columns + COST_OF_SCORE);
}

/* To @rows of @scores, the first of which is row @first of them all. */
static void apply_term(const KlNnStep *step, int index, float *scores, int first, int rows)
{
    const KlAttention *self = step->params;
    const KlScoreTerm *term = &self->terms[index];
    int keys = self->scores.columns;
    const float *operand = kl_nn_step_floats(step, KL_ATTENTION_TERMS + index) +
                           kl_walk_offset(&term->walk, term->source, first * keys);
    int together = term->row_stride == keys * term->column_stride ? rows : 1;

    for (int y = 0; y < rows; y += together)
        kl_nn_step_element_ops(step)->combine(scores + y * keys, scores + y * keys, 1,
                                              operand + y * term->row_stride, term->column_stride,
                                              together * keys, term->binary);
}

/* There are fewer results than weights to divide by their sums. */
static void attend(const KlNnStep *step, float *scratch, int matrix, int top, int rows)
{
    const KlAttention *self = step->params;
    const KlMatrixOps *ops = kl_nn_step_matrix_ops(step);
    Layout layout = lay_out(self);
    int depth = self->scores.depth, keys = self->scores.columns, width = self->sums.columns;
    int first = matrix * self->scores.rows + top;
    int query = kl_walk_offset(&self->scores.stack, 0, matrix) * self->scores.rows + top;
    const float *queries = kl_nn_step_floats(step, KL_ATTENTION_QUERIES) + query * depth;
    float *scores = scratch + layout.scores;
    float *result = (float *)step->outputs[0]->data + first * width;
    float sums[BLOCK_ROWS];

    ops->multiply(&(KlPackedProduct){
        rows, depth, keys, { queries, depth, 1 }, scratch, NULL, scores, keys });
    for (int i = 0; i < self->n_terms; i++)
        apply_term(step, i, scores, first, rows);
    ops->softmax(scores, scores, keys, rows, sums);
    for (int y = 0; self->drops_nan && y < rows; y++) {
        if (isnan(sums[y])) {
            memset(scores + y * keys, 0, sizeof(float) * keys);
            sums[y] = 1;
        }
    }
    ops->multiply(&(KlPackedProduct){
        rows, keys, width, { scores, keys, 1 }, scratch + layout.values, NULL, result, width });
    ops->divide_rows(result, width, rows, sums);
}

static void pack(const KlNnStep *step, int input, const KlMatMul *p, int matrix, float *packed)
{
    const float *b = kl_nn_step_floats(step, input) +
                     kl_walk_offset(&p->stack, 1, matrix) * p->depth * p->columns;

    kl_nn_step_matrix_ops(step)->pack(
        packed, (KlMatrix){ b, p->b_depth_stride, p->b_column_stride }, p->depth, p->columns);
}

static void run_task(const KlNnStep *step, int task, void *scratch)
{
    const Params *params = step->params;
    const KlAttention *self = &params->attention;
    int matrix = task / params->bands;
    int top = task % params->bands * params->task_rows;
    int end = MIN(top + params->task_rows, self->scores.rows);

    pack(step, KL_ATTENTION_KEYS, &self->scores, matrix, scratch);
    pack(step, KL_ATTENTION_VALUES, &self->sums, matrix, (float *)scratch + lay_out(self).values);
    for (; top < end; top += BLOCK_ROWS)
        attend(step, scratch, matrix, top, MIN(BLOCK_ROWS, end - top));
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;

    kl_nn_step_share(step, params->attention.scores.matrices * params->bands, step->products,
                     run_task);
}

const KlOperator kl_op_joined_attention = { .name = "Attention", .inputs = "f+", .cpu = run_cpu };
