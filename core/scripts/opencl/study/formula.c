#include "scripts/opencl/study/formula.h"

#include <math.h>
#include <string.h>

enum {
    MAX_TERMS = 24,
    MAX_WEIGHT = 400,
};

/* Fractions such as a tenth do not cancel exactly. */
#define NEXT_TO_NOTHING 1e-9

struct KlAlgebra {
    KlArena *arena;
    GHashTable *symbols;
    int n_fresh;
};

/* A formula while it is being added up. */
typedef struct {
    int n_terms; /* more than MAX_TERMS once it has overflowed */
    KlTerm terms[MAX_TERMS];
} Sum;

static const KlFormula zero;

static guint hash_formula(const KlFormula *self)
{
    guint hash = 0;

    for (int i = 0; self && i < self->n_terms; i++)
        hash += g_double_hash(&self->terms[i].factor) ^ g_direct_hash(self->terms[i].symbols[0]);
    return hash;
}

static guint hash_symbol(const void *key)
{
    const KlSymbol *self = key;

    return self->kind + 31U * self->index + 997U * self->lane + 7 * hash_formula(self->a) +
           hash_formula(self->b);
}

static gboolean equal_symbols(const void *left, const void *right)
{
    const KlSymbol *a = left, *b = right;

    return a->kind == b->kind && a->index == b->index && a->lane == b->lane &&
           kl_formula_equal(a->a, b->a) && kl_formula_equal(a->b, b->b);
}

KlAlgebra *kl_algebra_new(void)
{
    KlAlgebra *self = g_new0(KlAlgebra, 1);

    self->arena = kl_arena_new();
    self->symbols = g_hash_table_new_full(hash_symbol, equal_symbols, g_free, NULL);
    return self;
}

void kl_algebra_free(KlAlgebra *self)
{
    g_hash_table_unref(self->symbols);
    g_ptr_array_unref(self->arena);
    g_free(self);
}

static gboolean are_alike(const KlTerm *a, const KlTerm *b)
{
    return memcmp((const void *)a->symbols, (const void *)b->symbols, sizeof a->symbols) == 0;
}

gboolean kl_formula_equal(const KlFormula *a, const KlFormula *b)
{
    int matches = 0;

    if (a == b || !a || !b || a->n_terms != b->n_terms)
        return a == b;
    KL_FOR_TERMS (left, a) {
        KL_FOR_TERMS (right, b)
            matches += are_alike(left, right) && left->factor == right->factor;
    }
    return matches == a->n_terms;
}

static void add_term(Sum *sum, KlTerm term)
{
    for (int i = 0; i < MIN(sum->n_terms, MAX_TERMS); i++) {
        if (are_alike(&sum->terms[i], &term)) {
            sum->terms[i].factor += term.factor;
            return;
        }
    }
    if (sum->n_terms++ < MAX_TERMS)
        sum->terms[sum->n_terms - 1] = term;
}

static int weight_of(const KlFormula *self)
{
    return self ? self->weight : 0;
}

static const KlFormula *finish(KlAlgebra *algebra, const Sum *sum)
{
    if (sum->n_terms > MAX_TERMS || sum->n_terms == 0)
        return sum->n_terms ? NULL : &zero;

    KlFormula *self =
        kl_arena_take(algebra->arena, g_malloc0(sizeof *self + sum->n_terms * sizeof(KlTerm)));

    for (const KlTerm *term = sum->terms; term < sum->terms + sum->n_terms; term++) {
        if (!isfinite(term->factor))
            return NULL;
        if (fabs(term->factor) < NEXT_TO_NOTHING)
            continue;
        self->terms[self->n_terms++] = *term;
        KL_FOR_SYMBOLS (symbol, term) {
            self->kinds |= symbol->kinds;
            self->weight += 1 + weight_of(symbol->a) + weight_of(symbol->b);
        }
    }
    return self->weight <= MAX_WEIGHT ? self : NULL;
}

const KlFormula *kl_formula_of_term(KlAlgebra *algebra, KlTerm term)
{
    Sum sum;

    sum.n_terms = term.factor != 0;
    sum.terms[0] = term;
    return finish(algebra, &sum);
}

const KlFormula *kl_formula_number(KlAlgebra *algebra, double number)
{
    return kl_formula_of_term(algebra, (KlTerm){ number });
}

static const KlFormula *of_symbol(KlAlgebra *algebra, KlSymbol wanted)
{
    KlSymbol *symbol = g_hash_table_lookup(algebra->symbols, &wanted);

    if (!symbol) {
        symbol = g_memdup2(&wanted, sizeof wanted);
        symbol->serial = (int)g_hash_table_size(algebra->symbols);
        symbol->kinds = 1U << wanted.kind;
        /* A loop that is shorter near the picture's edge is not a place in it. */
        if (wanted.a && wanted.b)
            symbol->kinds |= wanted.a->kinds | wanted.b->kinds;
        g_hash_table_add(algebra->symbols, symbol);
    }
    return kl_formula_of_term(algebra, (KlTerm){ 1, { symbol } });
}

const KlFormula *kl_formula_symbol(KlAlgebra *algebra, KlSymbolKind kind, int index, int lane)
{
    return of_symbol(algebra, (KlSymbol){ kind, index, lane });
}

const KlFormula *kl_formula_fresh(KlAlgebra *algebra, KlSymbolKind kind, const KlFormula *count)
{
    return of_symbol(algebra, (KlSymbol){ kind, ++algebra->n_fresh, .a = count });
}

const KlFormula *kl_formula_add(KlAlgebra *algebra, const KlFormula *a, double factor,
                                const KlFormula *b)
{
    Sum sum;

    if (!a || !b || b->n_terms == 0)
        return b ? a : NULL;
    sum.n_terms = a->n_terms;
    memcpy(sum.terms, a->terms, a->n_terms * sizeof(KlTerm));
    KL_FOR_TERMS (term, b) {
        KlTerm scaled = *term;

        scaled.factor *= factor;
        add_term(&sum, scaled);
    }
    return finish(algebra, &sum);
}

const KlFormula *kl_formula_plus(KlAlgebra *algebra, const KlFormula *a, double number)
{
    return kl_formula_add(algebra, a, 1, kl_formula_number(algebra, number));
}

const KlFormula *kl_formula_scale(KlAlgebra *algebra, const KlFormula *a, double factor)
{
    return factor == 1 ? a : kl_formula_add(algebra, &zero, factor, a);
}

static gboolean multiply_terms(const KlTerm *a, const KlTerm *b, KlTerm *product)
{
    const KlSymbol *const *left = a->symbols, *const *right = b->symbols;

    *product = (KlTerm){ a->factor * b->factor };
    for (int i = 0; i < KL_TERM_SYMBOLS && (*left || *right); i++) {
        gboolean is_left = !*right || (*left && (*left)->serial < (*right)->serial);

        product->symbols[i] = is_left ? *left++ : *right++;
    }
    return !*left && !*right;
}

const KlFormula *kl_formula_multiply(KlAlgebra *algebra, const KlFormula *a, const KlFormula *b)
{
    Sum sum;
    KlTerm product;

    if (!a || !b)
        return NULL;
    sum.n_terms = 0;
    KL_FOR_TERMS (left, a) {
        KL_FOR_TERMS (right, b) {
            if (!multiply_terms(left, right, &product))
                return NULL;
            add_term(&sum, product);
        }
    }
    return finish(algebra, &sum);
}

/* Takes one @symbol out of @term, if it is there. */
static gboolean remove_symbol(KlTerm *term, const KlSymbol *symbol)
{
    gboolean found = FALSE;

    for (int i = 0; i < KL_TERM_SYMBOLS; i++) {
        found |= term->symbols[i] == symbol;
        term->symbols[i] = term->symbols[i + found];
    }
    return found;
}

/* NULL unless each term of @a is a whole multiple of @b. */
static const KlFormula *divide_exactly(KlAlgebra *algebra, const KlFormula *a, const KlFormula *b)
{
    Sum sum;

    if (b->n_terms != 1)
        return NULL;
    sum.n_terms = 0;
    KL_FOR_TERMS (term, a) {
        KlTerm rest = *term;

        rest.factor /= b->terms->factor;
        if (fabs(rest.factor - round(rest.factor)) > NEXT_TO_NOTHING)
            return NULL;
        KL_FOR_SYMBOLS (symbol, b->terms) {
            if (!remove_symbol(&rest, symbol))
                return NULL;
        }
        add_term(&sum, rest);
    }
    return finish(algebra, &sum);
}

const KlFormula *kl_formula_apply(KlAlgebra *algebra, KlSymbolKind kind, const KlFormula *a,
                                  const KlFormula *b)
{
    if (!a || !b)
        return NULL;

    const KlFormula *exact = kind == KL_SYMBOL_QUOTIENT ? divide_exactly(algebra, a, b) : NULL;

    if (exact || (kind >= KL_SYMBOL_MIN && kl_formula_equal(a, b)))
        return exact ? exact : a;

    const KlFormula *result = of_symbol(algebra, (KlSymbol){ kind, .a = a, .b = b });

    if (result && kl_formula_is_number(a) && kl_formula_is_number(b))
        return kl_formula_number(algebra, kl_formula_value(result, NULL));
    return result;
}

const KlFormula *kl_formula_divide_up(KlAlgebra *algebra, const KlFormula *a, const KlFormula *b)
{
    const KlFormula *exact = a && b ? divide_exactly(algebra, a, b) : NULL;

    if (exact)
        return exact;
    return kl_formula_apply(algebra, KL_SYMBOL_QUOTIENT,
                            kl_formula_plus(algebra, kl_formula_add(algebra, a, 1, b), -1), b);
}

double kl_formula_constant(const KlFormula *self)
{
    KL_FOR_TERMS (term, self) {
        if (!term->symbols[0])
            return term->factor;
    }
    return 0;
}

const KlFormula *kl_formula_coefficient(KlAlgebra *algebra, const KlFormula *self,
                                        const KlFormula *symbol)
{
    Sum sum;

    if (!self || !symbol)
        return NULL;
    sum.n_terms = 0;
    KL_FOR_TERMS (term, self) {
        KlTerm rest = *term;

        if (remove_symbol(&rest, symbol->terms->symbols[0]))
            add_term(&sum, rest);
    }
    return finish(algebra, &sum);
}

gboolean kl_formula_mentions(const KlFormula *self, KlSymbolKind kind, int index)
{
    if (!self)
        return FALSE;
    KL_FOR_TERMS (term, self) {
        KL_FOR_SYMBOLS (symbol, term) {
            if ((symbol->kind == kind && symbol->index == index) ||
                (symbol->b && (kl_formula_mentions(symbol->a, kind, index) ||
                               kl_formula_mentions(symbol->b, kind, index))))
                return TRUE;
        }
    }
    return FALSE;
}

static const KlFormula *replace_symbol(KlAlgebra *algebra, const KlSymbol *symbol,
                                       KlReplaceFunc replace, void *data)
{
    const KlFormula *replacement = replace(symbol, data);

    if (replacement)
        return replacement;

    const KlFormula *a = kl_formula_replace(algebra, symbol->a, replace, data);

    if (symbol->b)
        return kl_formula_apply(algebra, symbol->kind, a,
                                kl_formula_replace(algebra, symbol->b, replace, data));
    return of_symbol(algebra, (KlSymbol){ symbol->kind, symbol->index, symbol->lane, a });
}

const KlFormula *kl_formula_replace(KlAlgebra *algebra, const KlFormula *self,
                                    KlReplaceFunc replace, void *data)
{
    const KlFormula *sum = &zero;

    if (!self || kl_formula_is_number(self))
        return self;
    KL_FOR_TERMS (term, self) {
        const KlFormula *product = kl_formula_number(algebra, term->factor);

        KL_FOR_SYMBOLS (symbol, term)
            product = kl_formula_multiply(algebra, product,
                                          replace_symbol(algebra, symbol, replace, data));
        sum = kl_formula_add(algebra, sum, 1, product);
    }
    return sum;
}

static const KlFormula *extreme(KlAlgebra *algebra, const KlFormula *self, gboolean is_most);

static const KlFormula *extreme_of_symbol(KlAlgebra *algebra, const KlSymbol *symbol,
                                          gboolean is_most)
{
    if (!(symbol->kinds & KL_KINDS_MOVING))
        return kl_formula_of_term(algebra, (KlTerm){ 1, { symbol } });
    if (symbol->kind == KL_SYMBOL_STEP || symbol->kind == KL_SYMBOL_REMAINDER) {
        const KlFormula *count = symbol->b ? symbol->b : symbol->a;

        return is_most ? kl_formula_plus(algebra, extreme(algebra, count, TRUE), -1) : &zero;
    }
    return kl_formula_apply(algebra, symbol->kind, extreme(algebra, symbol->a, is_most),
                            extreme(algebra, symbol->b, is_most));
}

static const KlFormula *extreme(KlAlgebra *algebra, const KlFormula *self, gboolean is_most)
{
    const KlFormula *sum = &zero;

    if (!kl_formula_has(self, KL_KINDS_MOVING))
        return self;
    KL_FOR_TERMS (term, self) {
        const KlFormula *product = kl_formula_number(algebra, term->factor);

        KL_FOR_SYMBOLS (symbol, term)
            product = kl_formula_multiply(
                algebra, product,
                extreme_of_symbol(algebra, symbol, is_most == (term->factor > 0)));
        sum = kl_formula_add(algebra, sum, 1, product);
    }
    return sum;
}

const KlFormula *kl_formula_most(KlAlgebra *algebra, const KlFormula *self)
{
    return extreme(algebra, self, TRUE);
}
