/* A program grows from templates, which are MFG with these additions:
 *
 *   $rule       one of the rule's forms that suits the wanted type, or what its function gives
 *   $rule:i     the same for another type: i is an i32, s a scalar of the wanted kind; and in the
 *               wanted width, b is u8, n is i32, x any exact kind, and m one that may be summed
 *   $NAME       the text that is bound to that name, itself expanded
 *   $NAME={…}   expands the braces now, and binds the text to the name
 *   ?{a;b;c}    one of these
 *   ~1 to ~4    names that are new in this template
 *   ~+1i, ~+2T  that name is now a variable: an i32, or one of the wanted type
 *   ~{…}        a top-level item, which goes before the one that is being written
 *
 * Most templates use $t, the cast to the wanted kind, and $v(…), which repeats a scalar to the
 * wanted width. Bindings and variables last to the end of their template, or of their MFG block. */
#pragma once

#include "mfg-generate.h"

/* MFG's scalar types, with f32 divided by what is known of the value. */
typedef enum {
    I32 = 1 << 0,
    U32 = 1 << 1,
    U8 = 1 << 2,
    U16 = 1 << 3,
    WILD = 1 << 4, /* any exact float, even NaN. It is never summed. */
    TAME = 1 << 5, /* a multiple of 1/16 from -64 to 64, so 2^14 of them have an exact sum */
    UNIT = 1 << 6, /* about 0 to 1, and rounded. No integer may depend on it. */
} Kind;

/* A form's conditions: the kinds that it suits, and whatever else it needs. */
enum {
    INTS = I32 | U32 | U8 | U16,
    EXACT = INTS | WILD | TAME,
    SUMMABLE = INTS | TAME | UNIT,
    ANY = EXACT | UNIT,

    IF_SCALAR = 1 << 7,
    IF_VECTOR = 1 << 8,
    IF_FOUR = 1 << 9,    /* a vector of four */
    IF_KERNEL = 1 << 10, /* in the formula of a 2-D tensor */
    IF_FLOATS = 1 << 11, /* in a program that has some */
};

enum {
    MAX_COMPONENTS = 6,
    MAX_NEW_NAMES = 4,
};

typedef struct {
    Kind kind;
    int width;
} Type;

/* A variable, or with a rank a tensor. */
typedef struct Name {
    const char *text;
    int rank, count;
    Kind kinds[MAX_COMPONENTS];
    const struct Name *previous;
} Name;

typedef struct Binding {
    const char *name, *text;
    const struct Binding *previous;
} Binding;

typedef struct Generator Generator;

/* What a template sees. Changing a copy leaves the original as it was. */
typedef struct {
    Generator *generator;
    Type type; /* that is wanted */
    int depth; /* of operators, that an expression may still have */
    gboolean in_kernel;
    const Binding *bindings;
    const Name *variables;
    const Name *source; /* the tensor that $read reads */
    const char *reader; /* a template for its element at ($PX, $PY) */
} Scope;

struct Generator {
    TestMfgKind kind;
    GString *items;
    GPtrArray *memory; /* all texts, names and bindings */
    int n_names;
    Scope top;
    const Name *input, *tensors; /* the latest first, and the input last */
};

typedef struct {
    int weight;
    guint conditions;
    const char *text;
} Form;

/* Either forms or a function. A function may change the scope of the template that calls it. */
typedef struct {
    const char *name;
    const Form *forms; /* ends with a weight of 0 */
    const char *(*write)(Scope *scope);
} Rule;

/* Each ends with a NULL name. */
extern const Rule gen_expression_rules[], gen_value_rules[], gen_read_rules[], gen_window_rules[],
    gen_statement_rules[];

static inline int gen_below(int end)
{
    return g_test_rand_int_range(0, end);
}

static inline gboolean gen_one_in(int count)
{
    return gen_below(count) == 0;
}

/* For a choice by weight in one pass: whether this candidate replaces the one chosen so far. */
static inline gboolean gen_takes_over(int weight, int *total)
{
    *total += weight;
    return gen_below(*total) < weight;
}

/* mfg-generate-templates.c. The generator owns all that these return. */
void *gen_copy(const Scope *scope, const void *data, gsize size_bytes);
const char *gen_format(const Scope *scope, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *gen_new_name(const Scope *scope, const char *prefix);
void gen_bind(Scope *scope, const char *name, const char *text);
const char *gen_pick(const Scope *scope, const Form *forms);
const char *gen_expand(Scope scope, const char *template);

/* mfg-generate-values.c */
Kind gen_exact_kind(const Scope *scope);
const Name *gen_declare(Scope *scope, const char *text, Type type);
gboolean gen_can_give(const Name *name, Kind kind);
/* Selects from @text, which has the components of @name, and converts that to the wanted type. */
const char *gen_fit(Scope scope, const Name *name, const char *text);

/* mfg-generate-reads.c. Makes @tensor the source, with a new way to read it. */
void gen_use_source(Scope *scope, const Name *tensor);
