/* Finds the values in a loop that depend on its counter i only by way of x + i, or of y - i, or the
 * like. Such a value is an image that is merely shifted from one trip to the next: it can be
 * computed once, into a tensor of its own, and read from there. The passes "windows" and "taps" do
 * that.
 *
 * Each integer is followed as so many times x, y and each counter, plus a rest. Any other operation
 * must be given these in step, as in 2 x + 2 i + r. So spelling does not matter, nor do functions,
 * which have been inlined. */
#pragma once

#include "mfg/passes/rewrite.h"

/* The loop and those around it, the innermost first. */
#define KL_MAX_SHIFTING_LOOPS 4

typedef enum {
    KL_OBSTACLE_NONE,
    KL_OBSTACLE_WEIGHT,  /* it depends on a counter by itself */
    KL_OBSTACLE_CENTRE,  /* it mixes places that move differently, such as x + i and x */
    KL_OBSTACLE_STRIDE,  /* it moves by more than one element, or along both axes */
    KL_OBSTACLE_CARRIED, /* it depends on earlier trips */
} KlObstacle;

/* The value is f(x + steps[0] · counters, y + steps[1] · counters). */
typedef struct {
    KlObstacle obstacle;
    gboolean uses_axis[2];
    int steps[2][KL_MAX_SHIFTING_LOOPS]; /* -1, 0 or 1 */
} KlShift;

typedef struct KlShifts KlShifts;

/* Whether the loop at @place has the same bounds for all elements, which are not too far apart; and
 * is not costly work in a branch. */
gboolean kl_loop_can_shift(KlEdit *edit, const KlBounds *bounds, int place);

/* For such a loop of the edit's task. */
KlShifts *kl_shifts_find(KlEdit *edit, const KlBounds *bounds, int loop);
void kl_shifts_free(KlShifts *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlShifts, kl_shifts_free)

/* Of a value before the loop's end. */
KlShift kl_shifts_get(const KlShifts *self, int place);

static inline gboolean kl_shift_moves(const KlShift *self)
{
    return !self->obstacle && (self->steps[0][0] || self->steps[1][0]);
}

static inline gboolean kl_shift_equal(const KlShift *a, const KlShift *b)
{
    return memcmp(a->steps, b->steps, sizeof a->steps) == 0;
}

/* Adds an endless tensor with the values at @places as its fields, and the task that fills it. */
int kl_shifts_stage(const KlShifts *self, const int *places, int count, const char *suffix);

/* Where to read that tensor. Without @own_loop, it is as if that loop's counter were zero. */
void kl_shifts_build_place(const KlShifts *self, KlRewrite *rewrite, const KlShift *shift,
                           gboolean own_loop, int at[2]);

/* Calls @func for each loop of the edit's task, inner ones first, and starts again whenever it says
 * that it has changed the code. */
void kl_edit_each_loop(KlEdit *edit,
                       gboolean (*func)(KlEdit *edit, const KlBounds *bounds, int loop));

/* terms.c: takes apart the folds of @loop whose terms are made of shifted values and of ones that
 * the loop does not change. Returns whether there were any. */
gboolean kl_split_terms(KlEdit *edit, const KlBounds *bounds, const KlShifts *shifts, int loop);
