/* Interval arithmetic: what an operation can give, from what its operands can be. Bounds may be too
 * wide, but never too narrow. An integer counts as signed. */
#pragma once

#include "base/param.h"
#include "mfg/ir/ops.h"

#include <math.h>

#define KL_RANGE_EMPTY ((KlRange){ INFINITY, -INFINITY })

static inline gboolean kl_range_is_empty(KlRange self)
{
    return self.min > self.max;
}

static inline gboolean kl_range_within(KlRange self, double min, double max)
{
    return self.min >= min && self.max <= max;
}

static inline KlRange kl_range_hull(KlRange a, KlRange b)
{
    return (KlRange){ MIN(a.min, b.min), MAX(a.max, b.max) };
}

static inline KlRange kl_range_add(KlRange a, KlRange b)
{
    return (KlRange){ a.min + b.min, a.max + b.max };
}

static inline KlRange kl_range_negate(KlRange self)
{
    return (KlRange){ -self.max, -self.min };
}

/* Each end is moved into @limits, so that something is always left. */
static inline KlRange kl_range_clamp(KlRange self, KlRange limits)
{
    return (KlRange){ CLAMP(self.min, limits.min, limits.max),
                      CLAMP(self.max, limits.min, limits.max) };
}

typedef struct {
    KlRange range; /* empty where the code is never reached */
    gboolean may_be_nan;
    gboolean tight;    /* both ends are sure to occur */
    KlRange offset[2]; /* of an integer: the value less x, and less y */
} KlBounds;

static inline gboolean kl_bounds_are_exact(const KlBounds *self)
{
    return self->range.min == self->range.max && !self->may_be_nan;
}

KlBounds kl_bounds_of_word(KlWord word, gboolean is_float);
KlBounds kl_bounds_of_anything(gboolean is_float);

/* The value of exact bounds. */
KlWord kl_bounds_word(const KlBounds *self, gboolean is_float);

/* Widens @self to hold @other. Returns whether that changed its range. */
gboolean kl_bounds_include(KlBounds *self, const KlBounds *other);

/* Of a pure operation, without the offsets. Only with @by_libm is a function such as sin() known to
 * the bit. */
KlBounds kl_bounds_compute(KlOpcode code, const KlBounds *const operands[3], gboolean by_libm);

/* Of @start, after a FOLD of @code has been given @term a number of times that is in @count. */
KlBounds kl_bounds_fold(KlOpcode code, const KlBounds *start, const KlBounds *term, KlRange count);
