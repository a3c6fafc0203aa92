/* Einsum takes its inputs two at a time, from the left. Each pair is a MatMul between copies:
 *
 *     left    [stack, rows, depth]      stack: the axes that both have, and the result keeps
 *     right   [stack, depth, columns]   rows, columns: those that only one has
 *     result  in the order asked for    depth: those that are summed over
 *
 * A sum within one input is a product with the number 1. */
#include "nn/lower.h"
#include "nn/ops/copy.h"
#include "nn/ops/equation.h"

#include <glib/gi18n-lib.h>

/* The parts of a pair. */
enum {
    LEFT,
    RIGHT,
    RESULT,
    PARTS,
};

static const char *const part_names[PARTS] = { "left", "right", "result" };

/* ---- Planning a pair, once its shapes are known ---- */

typedef enum {
    STACK,
    ROWS,
    COLUMNS,
    DEPTH,
} Role;

typedef struct {
    char label; /* a letter, or for an axis of the ellipsis, 1 for its last, and so on */
    int size;
    int strides[PARTS];
    guint owners; /* a bit for each part that has it */
} Axis;

typedef struct {
    int count;
    Axis axes[2 * KL_MAX_RANK];
    int ellipsis_rank;
} Pair;

static Axis *find_axis(Pair *pair, char label)
{
    for (int i = 0; i < pair->count; i++) {
        if (pair->axes[i].label == label)
            return &pair->axes[i];
    }
    pair->axes[pair->count] = (Axis){ label, 1 };
    return &pair->axes[pair->count++];
}

/* A label for each axis. Free with g_free(). */
static char *spell_out(const char *term, int ellipsis_rank)
{
    GString *labels = g_string_new(NULL);

    for (; *term; term++) {
        for (int i = ellipsis_rank; *term == KL_ELLIPSIS && i > 0; i--)
            g_string_append_c(labels, (char)i);
        if (*term != KL_ELLIPSIS)
            g_string_append_c(labels, *term);
    }
    return g_string_free(labels, FALSE);
}

/* An axis of size 1 stretches. A label that comes twice is a diagonal, which steps along both. */
static gboolean add_operand(Pair *pair, int part, const char *term, KlShape shape, GError **error)
{
    gboolean has_ellipsis = strchr(term, KL_ELLIPSIS) != NULL;
    int further = shape.rank - ((int)strlen(term) - has_ellipsis);

    if (further < 0 || (further > 0 && !has_ellipsis))
        return kl_fail(error, KL_ERROR_FILE,
                       _("The equation does not name as many axes as an input has"));

    g_autofree char *labels = spell_out(term, further);

    pair->ellipsis_rank = MAX(pair->ellipsis_rank, further);
    for (int i = 0; i < shape.rank; i++) {
        Axis *axis = find_axis(pair, labels[i]);
        int size = shape.dims[i];
        int known = shape.dims[strchr(labels, labels[i]) - labels];

        if (size != known || (size != axis->size && size != 1 && axis->size != 1))
            return kl_fail(error, KL_ERROR_FILE, _("The sizes %d and %d do not broadcast"),
                           size != known ? known : axis->size, size);
        axis->owners |= 1U << part;
        if (size != 1) {
            axis->size = size;
            axis->strides[part] += kl_shape_product(shape, i + 1, shape.rank);
        }
    }
    return TRUE;
}

static Role role_of(const Axis *axis)
{
    if (!(axis->owners & 1U << RESULT))
        return DEPTH;
    if (!(axis->owners & 1U << RIGHT))
        return ROWS;
    return axis->owners & 1U << LEFT ? STACK : COLUMNS;
}

/* Walks through the source of @part along the axes of three @roles, each of which becomes one. */
static gboolean plan_operand(KlNnStep *step, const Pair *pair, int part, const Role *roles,
                             GError **error)
{
    gint64 dims[G_N_ELEMENTS(pair->axes)];
    int strides[G_N_ELEMENTS(pair->axes)];
    int ends[3];
    int rank = 0;
    KlCopy copy = { 0 };
    KlShape apart;

    for (int r = 0; r < 3; r++) {
        for (const Axis *axis = pair->axes; axis < pair->axes + pair->count; axis++) {
            if (role_of(axis) == roles[r] && axis->size != 1) {
                dims[rank] = axis->size;
                strides[rank++] = axis->strides[part];
            }
        }
        ends[r] = rank;
    }
    if (!kl_shape_init(&apart, dims, rank, error))
        return FALSE;
    kl_walk_strided(&copy.walk, apart, strides);
    step->shape =
        KL_SHAPE(kl_shape_product(apart, 0, ends[0]), kl_shape_product(apart, ends[0], ends[1]),
                 kl_shape_product(apart, ends[1], ends[2]));
    return kl_nn_step_keep(step, copy);
}

static gboolean plan_result(KlNnStep *step, Pair *pair, const char *labels, GError **error)
{
    gint64 dims[G_N_ELEMENTS(pair->axes)];
    int strides[G_N_ELEMENTS(pair->axes)];
    int rank = (int)strlen(labels);
    int stride = 1;
    KlCopy copy = { 0 };

    for (int i = 0; i < rank; i++)
        dims[i] = find_axis(pair, labels[i])->size;
    if (!kl_shape_init(&step->shape, dims, rank, error))
        return FALSE;
    for (int role = COLUMNS; role >= STACK; role--) {
        for (int i = pair->count - 1; i >= 0; i--) {
            if (role_of(&pair->axes[i]) == (Role)role) {
                pair->axes[i].strides[RESULT] = stride;
                stride *= pair->axes[i].size;
            }
        }
    }
    if (stride != kl_shape_elements(step->inputs[0]->shape))
        return kl_nn_step_fail_shapes(step, error);
    for (int i = 0; i < rank; i++)
        strides[i] = find_axis(pair, labels[i])->strides[RESULT];
    kl_walk_strided(&copy.walk, step->shape, strides);
    return kl_nn_step_keep(step, copy);
}

/* Inputs 1 and 2 are the shapes of the two operands. */
static gboolean plan(KlNnStep *step, GError **error)
{
    int own = step->node->op->variant;
    Pair pair = { 0 };

    for (int part = LEFT; part <= RIGHT; part++) {
        const KlTensor *list = step->inputs[1 + part];
        KlShape shape;

        if (!kl_shape_init(&shape, list->data, kl_shape_elements(list->shape), error) ||
            !add_operand(&pair, part, kl_nn_node_text(step->node, part_names[part], ""), shape,
                         error))
            return FALSE;
    }

    g_autofree char *labels =
        spell_out(kl_nn_node_text(step->node, part_names[RESULT], ""), pair.ellipsis_rank);

    for (const char *label = labels; *label; label++)
        find_axis(&pair, *label)->owners |= 1U << RESULT;
    if (own == RESULT)
        return plan_result(step, &pair, labels, error);
    return plan_operand(
        step, &pair, own,
        own == LEFT ? (Role[]){ STACK, ROWS, DEPTH } : (Role[]){ STACK, DEPTH, COLUMNS }, error);
}

#define ARRANGE(part)                                                                              \
    {                                                                                              \
        .name = "Einsum", .variant = (part), .inputs = "fss", .plan = plan, KL_COPY_BACKENDS       \
    }

static const KlOperator arrange[PARTS] = { ARRANGE(LEFT), ARRANGE(RIGHT), ARRANGE(RESULT) };

/* ---- Making pairs ---- */

typedef struct {
    KlNnValue *value;
    KlTerm term;
} Operand;

static Operand multiply(KlModel *model, Operand left, Operand right, KlTerm result)
{
    const KlTerm *terms[PARTS] = { &left.term, &right.term, &result };
    KlNnValue *shapes[] = { kl_lower_shape(model, left.value), kl_lower_shape(model, right.value) };
    KlNnValue *values[PARTS] = { left.value, right.value };

    for (int part = LEFT; part < PARTS; part++) {
        if (part == RESULT)
            values[part] = kl_lower_compute(model, &kl_op_mat_mul, values[LEFT], values[RIGHT]);

        KlNnNode *node = kl_lower_prepend(model, &arrange[part], values[part], shapes[LEFT]);

        g_ptr_array_add(node->inputs, shapes[RIGHT]);
        for (int i = 0; i < PARTS; i++)
            kl_nn_node_set_text(node, part_names[i], terms[i]->labels);
        values[part] = node->outputs[0];
    }
    return (Operand){ values[RESULT], result };
}

/* Whether the output, or an input from @first on other than @but, has @label. */
static gboolean is_needed(const KlEquation *equation, char label, int first, int but)
{
    for (int i = first; i < equation->n_inputs; i++) {
        if (i != but && kl_term_has(&equation->inputs[i], label))
            return TRUE;
    }
    return kl_term_has(&equation->output, label);
}

/* The labels that are left once the inputs from @first to @last are one. FALSE for too many. */
static gboolean find_kept(const KlEquation *equation, int first, int last, KlTerm *kept)
{
    *kept = (KlTerm){ 0 };
    for (int i = first; i <= last; i++) {
        for (const char *label = equation->inputs[i].labels; *label; label++) {
            if (!kl_term_has(kept, *label) &&
                is_needed(equation, *label, first == 0 ? last : 0, last) &&
                !kl_term_append(kept, *label))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean check(const KlNnNode *node, GError **error)
{
    KlEquation equation;
    KlTerm kept;

    if (!kl_nn_node_attribute(node, "equation"))
        return kl_fail_attribute("equation", error);
    if (!kl_equation_parse(&equation, kl_nn_node_text(node, "equation", ""), error))
        return FALSE;
    if (equation.n_inputs != (int)node->inputs->len)
        return kl_fail(error, KL_ERROR_FILE, _("The equation needs one term for each input"));
    for (int i = 0; i < equation.n_inputs; i++) {
        if (!find_kept(&equation, 0, i, &kept))
            return kl_fail(error, KL_ERROR_TOO_LARGE, _("A tensor has more than %d axes"),
                           KL_MAX_RANK);
    }
    return TRUE;
}

/* Input @index, summed over the labels that only it has. */
static Operand take_input(KlModel *model, const KlNnNode *node, const KlEquation *equation,
                          int index)
{
    Operand input = { kl_nn_node_input(node, index), equation->inputs[index] };
    KlTerm kept = equation->output;

    if (equation->n_inputs > 1)
        find_kept(equation, index, index, &kept);
    if (equation->n_inputs > 1 && g_str_equal(kept.labels, input.term.labels))
        return input;
    return multiply(model, input, (Operand){ kl_lower_number(model, 1) }, kept);
}

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlEquation equation;

    kl_equation_parse(&equation, kl_nn_node_text(node, "equation", ""), NULL);

    Operand so_far = take_input(model, node, &equation, 0);

    for (int i = 1; i < equation.n_inputs; i++) {
        KlTerm kept = equation.output;

        if (i < equation.n_inputs - 1)
            find_kept(&equation, 0, i, &kept);
        so_far = multiply(model, so_far, take_input(model, node, &equation, i), kept);
    }
    kl_nn_node_become(node, &kl_op_identity, so_far.value, NULL);
}

const KlOperator kl_op_einsum = {
    .name = "Einsum",
    .inputs = "f+",
    .outputs = "f",
    .attributes = "equation:s",
    .check = check,
    .lower = lower,
};
