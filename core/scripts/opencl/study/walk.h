/* What the parts of a study share. The walk reads tokens directly, and reads a loop's or a
 * function's again for each visit. It passes over what it does not understand. */
#pragma once

#include "scripts/opencl/study/study.h"

/* Wider vectors wrap round. */
#define KL_LANES 4
#define KL_MAX_BUFFERS 16
#define KL_MAX_RANK 3

/* One lane of a value: @known, plus something within @slack. */
typedef struct {
    const KlFormula *known;  /* never NULL */
    KlRange slack;           /* zeros, unless it comes from memory or was lost sight of */
    const KlFormula *margin; /* for a comparison: it holds while this is above zero */
    guint64 reads;           /* bit KL_LANES × buffer + lane, for each that it depends on */
    guint64 raw;             /* those whose scale it still has */
    int offset;              /* 1 + where in a pixel it is an unchanged copy of; else 0 */
    gboolean is_set, is_fractional, is_packed;
    gboolean is_share; /* of the picture's side */
} KlNumber;

typedef struct KlStore KlStore;

typedef struct {
    KlClType type;
    KlNumber lanes[KL_LANES];      /* a pointer has its offset in bytes in the first */
    KlStore *target;               /* of a pointer, an image or a sampler; or NULL */
    double row_bytes[KL_MAX_RANK]; /* of the inner dimensions of an array; then zeros */
} KlVector;

/* A variable; or an array or a buffer, for which one value stands for all. */
struct KlStore {
    const char *name;
    KlVector value;
    int argument; /* the kernel's, for a buffer; else -1 */
    int buffer;   /* counts those */
    gboolean is_array;
    double local_bytes;      /* of a local array of a fixed size */
    const KlClToken *branch; /* where the one starts that last assigned it */
    int loops;               /* around its declaration */
};

/* A value, or a place that may be loaded or assigned. */
typedef struct {
    KlVector value; /* for a place, only its type */
    KlStore *store; /* NULL if it is not a place */
    KlNumber offset;
    int lanes[KL_LANES]; /* of the store, for each of its own */
} KlOperand;

typedef struct {
    const char *text;
    KlClOutline *outline;
    KlClFunction *kernel;
    const KlClGivens *givens;
    KlAlgebra *algebra;
    KlClStudy *study;

    const KlClToken *next;
    int *steps;
    int depth;
    gboolean is_rehearsing;  /* so nothing is noted */
    const KlClToken *branch; /* where the innermost starts */
    gboolean starts_loop;
    int loops;

    KlArena *arena;
    GPtrArray *scope;      /* KlStore */
    guint n_global, frame; /* a function sees those before the one, and from the other on */
    KlVector *result;
    int buffers[KL_MAX_BUFFERS]; /* the argument that each is */
} KlWalk;

/* Every rule that can lead back to itself starts with this, and if it holds ends with depth--. */
gboolean kl_walk_enter(KlWalk *w);

/* ---- numbers.c ---- */

KlNumber kl_number_of(KlWalk *w, const KlFormula *formula);
KlNumber kl_number_within(KlWalk *w, double least, double most);
KlNumber kl_number_unknown(KlWalk *w);

static inline gboolean kl_number_is_exact(const KlNumber *self)
{
    return self->slack.min == 0 && self->slack.max == 0;
}

static inline gboolean kl_number_is_constant(const KlNumber *self)
{
    return kl_number_is_exact(self) && kl_formula_is_number(self->known);
}

/* All that it may be. */
KlRange kl_number_range(const KlNumber *self);

/* The result of something that is not followed. */
KlNumber kl_number_blur(KlWalk *w, KlNumber a, KlNumber b);

/* @symbol is a binary operator of C, or "min" or "max". */
KlNumber kl_number_apply(KlWalk *w, const char *symbol, KlNumber a, KlNumber b, gboolean is_float);

/* For a variable that holds either. */
KlNumber kl_number_merge(KlWalk *w, KlNumber old, KlNumber new);
KlNumber kl_number_convert(KlWalk *w, KlNumber self, KlClScalar scalar);

/* ---- clues.c: what goes into the study ---- */

void kl_note_operation(KlWalk *w, const char *symbol, const KlNumber *a, const KlNumber *b);
void kl_note_range(KlWalk *w, const KlNumber *number, KlClRangeClue clue);
void kl_note_unpacking(KlWalk *w, const KlNumber *number);
void kl_note_used(KlWalk *w, const KlNumber *number);
void kl_note_naming(KlWalk *w, const char *name, const KlNumber *number);
void kl_note_access(KlWalk *w, KlClAccess access);
void kl_note_stored(KlWalk *w, int argument, int lane, const KlNumber *number);

/* ---- places.c ---- */

KlVector kl_vector_of(KlClType type, KlNumber number);
KlVector kl_vector_unknown(KlWalk *w);
KlVector kl_vector_convert(KlWalk *w, KlVector self, KlClType type);
KlVector kl_vector_apply(KlWalk *w, const char *symbol, KlVector a, KlVector b);
KlVector kl_vector_merge(KlWalk *w, KlVector old, KlVector new);

static inline int kl_vector_lanes(const KlVector *self)
{
    return self->type.pointers ? 1 : MIN(self->type.lanes, KL_LANES);
}

KlStore *kl_walk_new_store(KlWalk *w, const char *name, KlClType type);
KlStore *kl_walk_declare(KlWalk *w, const char *name, KlClType type);

KlOperand kl_place_of(KlStore *variable);
KlOperand kl_place_behind(KlWalk *w, KlVector pointer);
KlOperand kl_place_member(KlWalk *w, KlOperand whole, const char *name);
KlVector kl_place_load(KlWalk *w, const KlOperand *self);

/* With @is_update, @value was worked out from what the place held. */
void kl_place_store(KlWalk *w, const KlOperand *self, KlVector value, gboolean is_update);

/* What the lanes of a buffer or an image hold, from @first on. */
KlVector kl_walk_loaded(KlWalk *w, const KlStore *buffer, KlClType type, int first);

/* ---- The grammar ---- */

KlVector kl_walk_expression(KlWalk *w);
KlVector kl_walk_assignment(KlWalk *w);

/* A list in brackets of any kind, joined into one value of @type; or for an array, merged. */
KlVector kl_walk_list(KlWalk *w, KlClType type, gboolean is_array);
KlVector kl_walk_call(KlWalk *w, const char *name);
KlOperand kl_walk_name(KlWalk *w, const KlClToken *name);
void kl_walk_statement(KlWalk *w);
void kl_walk_declaration(KlWalk *w);
