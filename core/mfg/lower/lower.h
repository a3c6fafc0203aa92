/* From the tree to operations. Types are checked on the way: every type follows from those before
 * it, so one walk does both. Tuples dissolve into scalars, and functions are inlined. */
#pragma once

#include "mfg/ir/builder.h"
#include "mfg/lower/compile.h"
#include "mfg/syntax/syntax.h"

#include <glib/gi18n-lib.h>

/* One scalar: the operation that gives it, and its type in the language. */
typedef struct {
    int id;
    KlScalar type;
} KlItem;

/* A tuple; or with one item, a scalar. Once made, it is not changed. */
typedef struct {
    KlItem *items;
    int count;
} KlMfgValue;

typedef enum {
    KL_COORD_PIXEL,
    KL_COORD_NEAREST,
    KL_COORD_LINEAR,
} KlCoord;

typedef enum {
    KL_ADDRESS_NONE,
    KL_ADDRESS_EDGE,
    KL_ADDRESS_BORDER,
} KlAddress;

#define KL_NO_TENSOR (-1)

/* What can be read at an index: a tensor of any kind, or a sampler of one. */
typedef struct {
    int rank;
    int extents[2];  /* operations */
    KlMfgValue zero; /* of the element's type */
    int tensor;      /* or KL_NO_TENSOR for a local one, or a layer that is not there */
    int first_field; /* of the tensor, for the first item */
    int *arrays;     /* of a local one: one for each item of an element */
    gboolean is_sampler;
    KlCoord coord;
    KlAddress address;
    KlMfgValue border;
} KlSource;

/* A variable's name is apart from that of a source or a function, which can be called. */
typedef struct KlBinding {
    const char *name;
    KlMfgValue value;
    const KlSource *source;
    const KlNode *function; /* its block; it sees the bindings outside this one */
    int body;               /* the number of the body that made it */
    gboolean repeats;       /* an earlier top-level name, for a while */
    gboolean broken;        /* its definition has an error, so nothing is known of it */
    struct KlBinding *outer;
} KlBinding;

typedef struct {
    KlContext *context;
    KlBuilder *builder;
    const KlMfgOptions *options;
    KlMfgProgram *program;
    KlArena *output; /* where the program lives */

    const KlNode *item; /* at the top level */
    KlBinding *scope;
    int body, bodies;
    int depth, steps;
    gboolean in_function;
    int color_slots[2]; /* the first of fore_color() and of back_color(), once used; else 0 */

    /* Of the task that is being built. */
    int tasks_begun;
    const KlSource *filling; /* NULL outside a top-level tensor */
    int position[2];
    int draws; /* a variable that counts calls of rand() */
    int local_words;
} KlLowering;

#define kl_lower_fail(self, node, ...) kl_context_fail((self)->context, (node)->span, __VA_ARGS__)

/* value.c */

KlMfgValue kl_value_new(KlLowering *self, int count);
KlMfgValue kl_value_of(KlLowering *self, int id, KlScalar type);
KlMfgValue kl_value_part(KlMfgValue value, int first, int count);
KlMfgValue kl_value_copy(KlLowering *self, KlMfgValue value);
KlMfgValue kl_value_zero(KlLowering *self, KlMfgValue like);

/* Such as "f32v3". */
const char *kl_value_type_name(KlLowering *self, KlMfgValue value);

/* Zeros of the scalar or vector type that @name names. */
KlMfgValue kl_value_of_type(KlLowering *self, const KlNode *name);

gboolean kl_value_is_all(KlMfgValue value, KlScalar type);
gboolean kl_value_is_integer(KlMfgValue value);
gboolean kl_value_types_equal(KlMfgValue a, KlMfgValue b);

/* Fails unless @value has the type of @wanted. @what is such as "The result". */
void kl_value_require(KlLowering *self, KlMfgValue value, KlMfgValue wanted, const KlNode *node,
                      const char *what);

/* The operation of @value, which must be one integer. */
int kl_value_integer(KlLowering *self, KlMfgValue value, const KlNode *node, const char *what);

/* Item @index of a tuple, or the scalar itself. */
static inline KlItem kl_value_item(KlMfgValue value, int index)
{
    return value.items[value.count == 1 ? 0 : index];
}

/* operators.c */

KlItem kl_item_cast(KlLowering *self, KlItem item, KlScalar type);
KlItem kl_item_add(KlLowering *self, KlItem a, KlItem b);
KlItem kl_item_least(KlLowering *self, KlItem a, KlItem b);
KlItem kl_item_greatest(KlLowering *self, KlItem a, KlItem b);

/* 1 or 0. */
int kl_item_is_true(KlLowering *self, KlItem item);
int kl_item_is_less(KlLowering *self, KlItem a, KlItem b);

KlMfgValue kl_lower_unary(KlLowering *self, const KlNode *node, KlMfgValue value);

/* Errors are about @node. */
KlMfgValue kl_lower_binary(KlLowering *self, const char *symbol, const KlNode *node,
                           KlMfgValue left, KlMfgValue right);

/* scope.c */

/* NULL if there is none. Abandons the attempt if it is broken. */
KlBinding *kl_scope_find(const KlLowering *self, const char *name, gboolean callable);

/* Binds the name of @node, which must be new in this body, to what @binding holds. */
void kl_scope_bind(KlLowering *self, const KlNode *node, KlBinding binding);

void kl_scope_bind_broken(KlLowering *self, const KlNode *node);

/* Suggests what may have been meant. */
G_GNUC_NORETURN void kl_scope_fail_unknown(KlLowering *self, const KlNode *node, gboolean callable);

/* recovery.c */

/* The value has no items after an error. The caller can look for more, and must then abandon. */
KlMfgValue kl_try_expression(KlLowering *self, const KlNode *node);

/* Calls @lower for a statement or an item, and returns whatever errors that has. */
void kl_try_statement(KlLowering *self, const KlNode *node,
                      void (*lower)(KlLowering *self, const KlNode *node));

/* expressions.c */

KlMfgValue kl_lower_expression(KlLowering *self, const KlNode *node);

/* The values of a call's arguments, with splats spread. */
KlMfgValue *kl_lower_arguments(KlLowering *self, const KlNode *call, int *count);

/* Sorts the arguments of @call into @found by the @names, which end with NULL. The first
 * @n_positional may come without their names, and are required. Ranges are left out. */
void kl_sort_arguments(KlLowering *self, const KlNode *call, const char *const *names,
                       int n_positional, const KlNode **found);

/* The whole number that @node spells. */
int kl_literal_integer(KlLowering *self, const KlNode *node, const char *what);

/* statements.c */

/* Runs @block with its parameters bound to @args. @usage, such as "|i, acc|", is for errors. */
KlMfgValue kl_lower_block(KlLowering *self, const KlNode *block, const KlMfgValue *args, int count,
                          const char *usage);

/* The same for a block that must have no value. */
void kl_lower_effects(KlLowering *self, const KlNode *block, const KlMfgValue *args, int count,
                      const char *usage);

/* Binds the names of a let, given its @value. */
void kl_bind_let(KlLowering *self, const KlNode *let, KlMfgValue value);

/* builtins.c and colors.c */

/* A call of a built-in function, with its arguments worked out. */
typedef struct {
    KlLowering *lowering;
    const KlNode *node;
    const KlMfgValue *args;
    int count;
} KlCall;

typedef struct KlBuiltin KlBuiltin;

struct KlBuiltin {
    const char *name;
    const char *signature; /* a letter for each argument; see check_signature() */
    KlMfgValue (*lower)(const KlCall *call, const KlBuiltin *builtin);
    int detail; /* for a function that serves several */
};

/* Each ends with a NULL name. */
extern const KlBuiltin kl_math_builtins[], kl_color_builtins[];

/* calls.c */

KlMfgValue kl_lower_call(KlLowering *self, const KlNode *node);

/* sources.c */

/* The tensor, layer or sampler that @name names. */
const KlSource *kl_source_find(KlLowering *self, const KlNode *name);

/* For the program's tensor number @index. */
KlSource *kl_source_of_tensor(KlLowering *self, int index);

KlSource *kl_lower_sampler(KlLowering *self, const KlNode *node);
KlMfgValue kl_lower_read(KlLowering *self, const KlSource *source, const KlNode *call);
KlMfgValue kl_lower_method(KlLowering *self, const KlNode *node);

/* The axis of @source that @node spells. */
int kl_literal_axis(KlLowering *self, const KlNode *node, const KlSource *source);

/* The arguments of @call as an integer for each axis; the second is 0 if there is only one. */
void kl_lower_index(KlLowering *self, const KlSource *source, const KlNode *call, int index[2]);

/* elements.c */

/* The fields of @tensor, for elements like @element. */
void kl_tensor_set_fields(KlLowering *self, KlMfgTensor *tensor, KlMfgValue element);

/* Four of u8; and for the input, then four of u16. */
void kl_tensor_set_pixel_fields(KlLowering *self, KlMfgTensor *tensor);

/* An index may be anything, and is brought inside as @address says; but not to a border. */
KlMfgValue kl_element_read(KlLowering *self, const KlSource *source, const int index[2],
                           KlAddress address);

/* Only in a local tensor. */
void kl_element_write(KlLowering *self, const KlSource *source, const int index[2],
                      KlMfgValue value);

/* To the tensor that is being filled, at the present position. */
void kl_element_store(KlLowering *self, KlMfgValue value);

/* loops.c */

/* Variables for a value that changes in a loop, and their use. */
KlMfgValue kl_variables_new(KlLowering *self, KlMfgValue initial);
KlMfgValue kl_variables_get(KlLowering *self, KlMfgValue variables);
void kl_variables_set(KlLowering *self, KlMfgValue variables, KlMfgValue value);

/* Loops over all of @source, with axis @inner innermost, from @first along that axis. */
void kl_loop_over(KlLowering *self, const KlSource *source, int inner, int first, int index[2]);
void kl_loop_end(KlLowering *self, int loops);

/* Puts a value for each axis in @args, then the element there. Returns how many that makes. */
int kl_element_arguments(KlLowering *self, const KlSource *source, const int index[2],
                         KlMfgValue *args);

KlMfgValue kl_lower_rsum(KlLowering *self, const KlNode *node);
KlMfgValue kl_lower_reduce(KlLowering *self, const KlNode *node);
KlMfgValue kl_lower_sum(KlLowering *self, const KlNode *node);
void kl_lower_for_each(KlLowering *self, const KlNode *node);

/* local-tensors.c */

void kl_lower_local_tensor(KlLowering *self, const KlNode *node);
void kl_lower_add_to(KlLowering *self, const KlNode *node);
void kl_lower_transform(KlLowering *self, const KlNode *node);
void kl_lower_def_fold(KlLowering *self, const KlNode *node);
KlMfgValue kl_lower_fold(KlLowering *self, const KlNode *node);

/* widgets.c */

/* What a STRING or TEXT_ID stands for; it lives with the program. */
const char *kl_lower_text(KlLowering *self, const KlNode *node);

void kl_lower_param(KlLowering *self, const KlNode *node);

/* Gives a finished program that calls rand() a parameter for the seed. */
void kl_add_seed_param(KlLowering *self);
