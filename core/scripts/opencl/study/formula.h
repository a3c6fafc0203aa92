/* Whole numbers as algebra: a formula is a sum of terms, and a term is a factor times symbols.
 * However a kernel spells (y * width + x) * 3, it comes out as 3·y·width + 3·x, where the layout
 * can be read off. Formulas are immutable. NULL is one that grew too large, and stays NULL. */
#pragma once

#include "base/arena.h"
#include "base/param.h"

#define KL_TERM_SYMBOLS 4

typedef enum {
    /* What a kernel sees. The index is that of an argument, or a dimension of the grid. */
    KL_SYMBOL_ARGUMENT, /* a lane of a number; or for an image, its width and its height */
    KL_SYMBOL_ITEM,     /* get_global_id() */
    KL_SYMBOL_GRID,     /* get_global_size() */
    KL_SYMBOL_LOCAL_ITEM,
    KL_SYMBOL_GROUP,
    KL_SYMBOL_GROUP_SIZE,
    KL_SYMBOL_PLACE, /* something that moves with the item, in a way that is not followed */
    KL_SYMBOL_STEP,  /* counts the rounds of a loop, of which there are a; or a is NULL */

    /* What a run knows. */
    KL_SYMBOL_WIDTH,
    KL_SYMBOL_HEIGHT,
    KL_SYMBOL_PARAM, /* a lane of a parameter; or for a picture, its width and its height */

    /* Of a and b. */
    KL_SYMBOL_QUOTIENT,
    KL_SYMBOL_REMAINDER,
    KL_SYMBOL_MIN,
    KL_SYMBOL_MAX,
    KL_SYMBOL_EITHER, /* a, unless that is zero */
} KlSymbolKind;

#define KL_KIND(name) (1U << KL_SYMBOL_##name)

/* The kinds that differ between the items of a grid. */
#define KL_KINDS_PLACED (KL_KIND(ITEM) | KL_KIND(GROUP) | KL_KIND(PLACE))

/* And those that change at all while a kernel runs. */
#define KL_KINDS_MOVING (KL_KINDS_PLACED | KL_KIND(LOCAL_ITEM) | KL_KIND(STEP))

typedef struct KlFormula KlFormula;

/* Equal symbols are one object. */
typedef struct {
    KlSymbolKind kind;
    int index, lane;
    const KlFormula *a, *b;
    guint kinds; /* its own, and all that are inside it */
    int serial;
} KlSymbol;

typedef struct {
    double factor;
    const KlSymbol *symbols[KL_TERM_SYMBOLS + 1]; /* by their serials; ends with NULL */
} KlTerm;

struct KlFormula {
    guint kinds;
    int weight; /* how much work it is to walk through */
    int n_terms;
    KlTerm terms[];
};

#define KL_FOR_TERMS(term, formula)                                                                \
    for (const KlTerm *(term) = (formula)->terms; (term) < (formula)->terms + (formula)->n_terms;  \
         (term)++)

#define KL_FOR_SYMBOLS(symbol, term)                                                               \
    for (const KlSymbol *const *symbol##_at = (term)->symbols, *(symbol) = *symbol##_at; (symbol); \
         (symbol) = *++symbol##_at)

/* Makes formulas, and owns them. */
typedef struct KlAlgebra KlAlgebra;

KlAlgebra *kl_algebra_new(void);
void kl_algebra_free(KlAlgebra *self);

const KlFormula *kl_formula_number(KlAlgebra *algebra, double number);
const KlFormula *kl_formula_symbol(KlAlgebra *algebra, KlSymbolKind kind, int index, int lane);
const KlFormula *kl_formula_of_term(KlAlgebra *algebra, KlTerm term);

/* A KL_SYMBOL_STEP, with a @count; or a KL_SYMBOL_PLACE. It is unlike all others. */
const KlFormula *kl_formula_fresh(KlAlgebra *algebra, KlSymbolKind kind, const KlFormula *count);

/* @a + @factor × @b */
const KlFormula *kl_formula_add(KlAlgebra *algebra, const KlFormula *a, double factor,
                                const KlFormula *b);
const KlFormula *kl_formula_plus(KlAlgebra *algebra, const KlFormula *a, double number);
const KlFormula *kl_formula_scale(KlAlgebra *algebra, const KlFormula *a, double factor);
const KlFormula *kl_formula_multiply(KlAlgebra *algebra, const KlFormula *a, const KlFormula *b);

/* For the kinds from KL_SYMBOL_QUOTIENT on. */
const KlFormula *kl_formula_apply(KlAlgebra *algebra, KlSymbolKind kind, const KlFormula *a,
                                  const KlFormula *b);

/* @a / @b, rounded up. */
const KlFormula *kl_formula_divide_up(KlAlgebra *algebra, const KlFormula *a, const KlFormula *b);

gboolean kl_formula_equal(const KlFormula *a, const KlFormula *b);

static inline gboolean kl_formula_is_number(const KlFormula *self)
{
    return self && self->kinds == 0;
}

static inline gboolean kl_formula_has(const KlFormula *self, guint kinds)
{
    return self && (self->kinds & kinds);
}

/* Its term that has no symbol, or 0. */
double kl_formula_constant(const KlFormula *self);

/* What @symbol is multiplied by, in the terms that have it. */
const KlFormula *kl_formula_coefficient(KlAlgebra *algebra, const KlFormula *self,
                                        const KlFormula *symbol);

/* Whether a symbol of that @kind and @index is anywhere inside it. */
gboolean kl_formula_mentions(const KlFormula *self, KlSymbolKind kind, int index);

/* Puts what @replace returns in the place of each symbol, also inside others. NULL keeps one. */
typedef const KlFormula *(*KlReplaceFunc)(const KlSymbol *symbol, void *data);

const KlFormula *kl_formula_replace(KlAlgebra *algebra, const KlFormula *self,
                                    KlReplaceFunc replace, void *data);

/* The most that it can be as its steps run, if nothing in it is negative. NULL if that is not
 * known, or if anything else in it moves. */
const KlFormula *kl_formula_most(KlAlgebra *algebra, const KlFormula *self);

/* ---- formula-values.c: for formulas of what a run knows ---- */

typedef struct {
    KlSize size;
    double params[KL_MAX_PARAMS][KL_MAX_PARAM_VALUES];
} KlFormulaInputs;

double kl_formula_value(const KlFormula *self, const KlFormulaInputs *inputs);

/* As a bind line would have it. */
void kl_formula_print(const KlFormula *self, const KlParam *params, GString *text);
