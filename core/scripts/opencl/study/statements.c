#include "scripts/opencl/study/walk.h"

#include <math.h>

#define match(w, text) kl_cl_match(&(w)->next, text)

/* Where each part starts. A missing condition or step is an empty expression. */
typedef struct {
    const KlClToken *condition, *step, *body;
    const KlClToken *end; /* known once it has been walked */
} Loop;

/* dimensions = { "[" [ expression ] "]" }. Makes @variable point to a new array. */
static void walk_dimensions(KlWalk *w, KlStore *variable)
{
    KlStore *array = kl_walk_new_store(w, variable->name, variable->value.type);
    double lengths[KL_MAX_RANK] = { 0 };
    double size_bytes = kl_cl_type_bytes(array->value.type);
    int rank = 0;

    while (*w->steps > 0 && match(w, "[")) {
        KlVector length = kl_walk_expression(w);

        if (rank < KL_MAX_RANK)
            lengths[rank++] = kl_formula_constant(length.lanes[0].known);
        match(w, "]");
    }
    variable->value = kl_vector_of(array->value.type, kl_number_within(w, 0, 0));
    variable->value.type.pointers++;
    variable->value.target = array;
    while (rank-- > 0) {
        size_bytes *= MAX(lengths[rank], 1);
        if (rank > 0)
            variable->value.row_bytes[rank - 1] = size_bytes;
    }
    array->is_array = TRUE;
    array->local_bytes = array->value.type.space == KL_CL_LOCAL ? size_bytes : 0;
}

/* declaration = type name dimensions [ "=" ( list | assignment ) ] { "," name ... } */
void kl_walk_declaration(KlWalk *w)
{
    KlClType base = kl_cl_parse_type(&w->outline->types, &w->next);

    do {
        KlClType type = base;
        const KlClToken *name = kl_cl_parse_name(&w->outline->types, &w->next, &type);

        if (!name || !kl_walk_enter(w))
            return;

        KlStore *variable = kl_walk_declare(w, name->text, type);
        KlOperand place = kl_place_of(variable);
        gboolean is_array = kl_cl_token_is(w->next, "[");

        w->study->has_local_memory |= type.space == KL_CL_LOCAL;
        if (is_array)
            walk_dimensions(w, variable);
        kl_cl_skip_attributes(&w->outline->types, &w->next);
        if (match(w, "=")) {
            KlVector value = kl_cl_token_is(w->next, "{") ? kl_walk_list(w, type, is_array)
                                                          : kl_walk_assignment(w);

            if (is_array)
                variable->value.target->value = value;
            else
                kl_place_store(w, &place, value, FALSE);
        }
        w->depth--;
    } while (match(w, ","));
}

/* condition = "(" expression ")" */
static void walk_condition(KlWalk *w)
{
    const KlClToken *opening = w->next;

    if (!match(w, "("))
        return;

    KlVector value = kl_walk_expression(w);

    kl_note_used(w, value.lanes);
    w->next = kl_cl_skip_brackets(opening);
}

/* branch = ( "if" | "switch" ) condition statement [ "else" statement ] */
static void walk_branches(KlWalk *w)
{
    const KlClToken *outer = w->branch;

    walk_condition(w);
    w->branch = w->next;
    kl_walk_statement(w);
    w->branch = w->next;
    if (match(w, "else"))
        kl_walk_statement(w);
    w->branch = outer;
}

/* How far the loop is from its end, or NULL. */
static const KlFormula *walk_margin(KlWalk *w, const Loop *loop)
{
    w->next = loop->condition;
    return kl_walk_expression(w).lanes[0].margin;
}

static void walk_round(KlWalk *w, Loop *loop)
{
    guint outer = w->scope->len;

    w->loops++;
    w->next = loop->body;
    kl_walk_statement(w);
    g_ptr_array_set_size(w->scope, (int)outer);
    loop->end = w->next;
    if (loop->step) {
        w->next = loop->step;
        kl_walk_expression(w);
    }
    w->loops--;
}

/* The lanes of the function's variables, which loops change. Free with g_free(). */
static KlNumber *copy_variables(const KlWalk *w, guint *count)
{
    *count = (w->scope->len - w->frame) * KL_LANES;

    KlNumber *copy = g_new(KlNumber, *count);

    for (guint i = 0; i < *count; i++)
        copy[i] = ((KlStore *)w->scope->pdata[w->frame + i / KL_LANES])->value.lanes[i % KL_LANES];
    *w->steps -= (int)*count / KL_LANES;
    return copy;
}

/* What a number is after @rounds, if each adds as much as the first. */
static KlNumber extrapolate(KlWalk *w, KlNumber before, KlNumber after, const KlFormula *rounds)
{
    const KlFormula *gain = kl_formula_add(w->algebra, after.known, -1, before.known);
    double times = kl_formula_is_number(rounds) ? kl_formula_constant(rounds) : INFINITY;
    KlNumber result = after;

    if (!before.is_set || !gain || kl_formula_has(gain, KL_KINDS_MOVING))
        return after;
    if (gain->n_terms > 0)
        result.known = kl_formula_add(w->algebra, before.known, 1,
                                      kl_formula_multiply(w->algebra, gain, rounds));
    if (after.slack.max > before.slack.max && times > 1)
        result.slack.max = before.slack.max + (after.slack.max - before.slack.max) * times;
    return result.known ? result : kl_number_blur(w, before, after);
}

/* A rehearsal of one round shows what each variable gains in it, and how many rounds there are. The
 * round that counts then stands for any of them. */
static void walk_loop(KlWalk *w, Loop loop)
{
    gboolean was_rehearsing = w->is_rehearsing;
    guint n_lanes = 0;
    g_autofree KlNumber *before = copy_variables(w, &n_lanes);

    w->is_rehearsing = TRUE;

    const KlFormula *margin = walk_margin(w, &loop);

    walk_round(w, &loop);

    const KlFormula *pace = kl_formula_add(w->algebra, margin, -1, walk_margin(w, &loop));
    const KlFormula *rounds = kl_formula_divide_up(w->algebra, margin, pace);
    g_autofree KlNumber *after = copy_variables(w, &n_lanes);

    if (kl_formula_is_number(rounds) && kl_formula_constant(rounds) < 1)
        rounds = NULL;

    const KlFormula *step = kl_formula_fresh(w->algebra, KL_SYMBOL_STEP, rounds);
    const KlFormula *moments[] = { step, rounds };

    w->is_rehearsing = was_rehearsing;
    for (int moment = 0; moment < 2; moment++) {
        for (guint i = 0; i < n_lanes; i++) {
            KlStore *variable = w->scope->pdata[w->frame + i / KL_LANES];

            variable->value.lanes[i % KL_LANES] =
                extrapolate(w, before[i], after[i], moments[moment]);
        }
        if (moment == 0) {
            walk_margin(w, &loop);
            walk_round(w, &loop);
        }
    }
    w->next = loop.end;
}

static void skip_past_semicolon(KlWalk *w)
{
    while (*w->next->text && !kl_cl_token_is(w->next, "}") && !match(w, ";"))
        w->next = kl_cl_token_is(w->next, "{") ? kl_cl_skip_brackets(w->next) : w->next + 1;
}

/* for = "for" "(" statement expression ";" expression ")" statement */
static void walk_for(KlWalk *w)
{
    Loop loop = { .body = kl_cl_skip_brackets(w->next) };

    if (!match(w, "("))
        return;
    w->starts_loop = TRUE;
    kl_walk_statement(w);
    w->starts_loop = FALSE;
    loop.condition = w->next;
    skip_past_semicolon(w);
    loop.step = w->next;
    walk_loop(w, loop);
}

/* simple = ( "return" expression | declaration | expression ) ";" */
static void walk_simple(KlWalk *w)
{
    if (match(w, "return")) {
        KlVector value = kl_walk_expression(w);

        *w->result = kl_vector_merge(w, *w->result, value);
    } else if (kl_cl_starts_type(&w->outline->types, w->next)) {
        kl_walk_declaration(w);
    } else if (!KL_CL_IS_ONE_OF(w->next, "break", "continue", "goto")) {
        kl_walk_expression(w);
    }
    skip_past_semicolon(w);
}

/* statement = "{" { statement } "}" | branch | for | "while" condition statement
 *           | "do" statement | LABEL ":" | simple */
void kl_walk_statement(KlWalk *w)
{
    guint outer = w->scope->len;

    if (!kl_walk_enter(w))
        return;
    kl_cl_skip_attributes(&w->outline->types, &w->next);
    if (match(w, "{")) {
        while (*w->steps > 0 && *w->next->text && !match(w, "}"))
            kl_walk_statement(w);
        g_ptr_array_set_size(w->scope, (int)outer);
    } else if (match(w, "if") || match(w, "switch")) {
        walk_branches(w);
    } else if (match(w, "for")) {
        walk_for(w);
        g_ptr_array_set_size(w->scope, (int)outer);
    } else if (match(w, "while")) {
        walk_loop(w, (Loop){ w->next, NULL, kl_cl_skip_brackets(w->next) });
    } else if (match(w, "case") || match(w, "default")) {
        while (*w->next->text && !match(w, ":"))
            w->next++;
    } else if (!match(w, "do")) {
        walk_simple(w);
    }
    w->depth--;
}
