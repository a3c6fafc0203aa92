/* Vectors and pointers, and the variables and the memory that hold them. */
#include "scripts/opencl/study/walk.h"

#include <math.h>
#include <string.h>

KlVector kl_vector_of(KlClType type, KlNumber number)
{
    return (KlVector){ type, { number, number, number, number } };
}

KlVector kl_vector_unknown(KlWalk *w)
{
    return kl_vector_of((KlClType){ KL_CL_OTHER, 1 }, kl_number_unknown(w));
}

static KlNumber lane_of(const KlVector *self, int lane)
{
    return self->lanes[lane % kl_vector_lanes(self)];
}

KlVector kl_vector_convert(KlWalk *w, KlVector self, KlClType type)
{
    KlVector result = self;

    result.type = type;
    if (type.pointers || self.type.pointers)
        return result;
    for (int i = 0; i < KL_LANES; i++)
        result.lanes[i] = i < type.lanes && (i == 0 || self.type.lanes > 1)
                              ? kl_number_convert(w, lane_of(&self, i), type.scalar)
                              : result.lanes[0];
    return result;
}

static KlVector move_pointer(KlWalk *w, const char *symbol, KlVector pointer, KlNumber count)
{
    double step = pointer.row_bytes[0] ? pointer.row_bytes[0] : kl_cl_type_bytes(pointer.type);

    kl_note_used(w, &count);
    count.raw = 0;
    count = kl_number_apply(w, "*", count, kl_number_within(w, step, step), FALSE);
    pointer.lanes[0] = kl_number_apply(w, symbol, pointer.lanes[0], count, FALSE);
    return pointer;
}

KlVector kl_vector_apply(KlWalk *w, const char *symbol, KlVector a, KlVector b)
{
    gboolean adds = *symbol == '+' || *symbol == '-';

    if (adds && !a.type.pointers != !b.type.pointers)
        return a.type.pointers ? move_pointer(w, symbol, a, b.lanes[0])
                               : move_pointer(w, symbol, b, a.lanes[0]);

    KlVector result = { { MAX(a.type.scalar, b.type.scalar) } };

    result.type.scalar = MAX(result.type.scalar, KL_CL_INT);
    result.type.lanes = MAX(kl_vector_lanes(&a), kl_vector_lanes(&b));
    for (int i = 0; i < KL_LANES; i++)
        result.lanes[i] = i < result.type.lanes
                              ? kl_number_apply(w, symbol, lane_of(&a, i), lane_of(&b, i),
                                                kl_cl_scalar_is_float(result.type.scalar))
                              : result.lanes[0];
    return result;
}

KlVector kl_vector_merge(KlWalk *w, KlVector old, KlVector new)
{
    KlVector result = old.target || (!new.target &&old.type.lanes >= new.type.lanes) ? old : new;

    for (int i = 0; i < KL_LANES; i++)
        result.lanes[i] = kl_number_merge(w, lane_of(&old, i), lane_of(&new, i));
    return result;
}

KlStore *kl_walk_new_store(KlWalk *w, const char *name, KlClType type)
{
    KlStore *self = kl_arena_array(w->arena, KlStore, 1);
    KlNumber unset = kl_number_unknown(w);

    unset.is_set = FALSE;
    *self =
        (KlStore){ name, kl_vector_of(type, unset), -1, .branch = w->branch, .loops = w->loops };
    return self;
}

KlStore *kl_walk_declare(KlWalk *w, const char *name, KlClType type)
{
    KlStore *self = kl_walk_new_store(w, name, type);

    g_ptr_array_add(w->scope, self);
    return self;
}

KlOperand kl_place_of(KlStore *variable)
{
    return (KlOperand){ variable->value, variable, .lanes = { 0, 1, 2, 3 } };
}

KlOperand kl_place_behind(KlWalk *w, KlVector pointer)
{
    if (!pointer.type.pointers || !pointer.target)
        return (
            KlOperand){ kl_vector_of((KlClType){ KL_CL_OTHER, 1 },
                                     kl_number_blur(w, kl_number_unknown(w), pointer.lanes[0])) };
    if (pointer.row_bytes[0]) {
        memmove(pointer.row_bytes, pointer.row_bytes + 1, (KL_MAX_RANK - 1) * sizeof(double));
        return (KlOperand){ pointer };
    }

    KlOperand place = kl_place_of(pointer.target);

    place.value.type = pointer.type;
    place.value.type.pointers--;
    place.offset = pointer.lanes[0];
    if (pointer.target->is_indirect)
        place.lanes[0] = kl_formula_constant(place.offset.known) > 0;
    return place;
}

/* Fills in the lanes that a name such as "xyz", "s01" or "hi" picks, and counts them. */
static int pick_lanes(KlClType type, const char *name, int *picked)
{
    int count = 0;

    for (int i = 0; type.fields && i < type.lanes; i++) {
        if (g_str_equal(type.fields[i], name))
            picked[count++] = i;
    }
    if (type.fields || type.scalar == KL_CL_OTHER)
        return count;

    gboolean is_half = g_str_equal(name, "lo") || g_str_equal(name, "hi");
    gboolean is_every_other = g_str_equal(name, "even") || g_str_equal(name, "odd");
    gboolean by_number = g_ascii_tolower(*name) == 's';

    for (; (is_half || is_every_other) && count < MIN(type.lanes / 2, KL_LANES); count++)
        picked[count] =
            is_half ? count + (*name == 'h') * type.lanes / 2 : 2 * count + (*name == 'o');
    for (name += by_number; !is_half && !is_every_other && *name && count < KL_LANES; name++) {
        const char *letter = strchr("xyzwrgba", *name);

        picked[count++] = by_number ? MAX(g_ascii_xdigit_value(*name), 0)
                          : letter  ? KL_LANES * 2 - (int)strlen(letter)
                                    : 0;
    }
    return count;
}

KlOperand kl_place_member(KlWalk *w, KlOperand whole, const char *name)
{
    int picked[KL_LANES] = { 0 };
    int count = pick_lanes(whole.value.type, name, picked);
    KlOperand part = whole;

    part.value.type.lanes = MAX(count, 1);
    part.value.type.fields = NULL;
    for (int i = 0; i < KL_LANES; i++) {
        part.lanes[i] = whole.lanes[picked[i] % KL_LANES];
        part.value.lanes[i] = whole.value.lanes[picked[i] % KL_LANES];
    }
    return part;
}

static void note_access(KlWalk *w, const KlOperand *place, gboolean is_write)
{
    const KlStore *store = place->store;
    double unit = kl_cl_scalar_bytes(store->value.type.scalar);
    KlRange slack = place->offset.slack;

    if (store->local_bytes && !w->is_rehearsing) {
        double element = kl_cl_type_bytes(store->value.type);
        KlClTileAccess access = { kl_formula_scale(w->algebra, place->offset.known, 1 / element),
                                  store->local_bytes / element, is_write };

        g_array_append_val(w->study->tile_accesses, access);
    }
    if (store->argument < 0)
        return;
    kl_note_access(w, (KlClAccess){
                          store->argument,
                          kl_formula_scale(w->algebra, place->offset.known, 1 / unit),
                          .slack = { slack.min / unit, slack.max / unit },
                          .count = MAX(kl_cl_type_bytes(place->value.type),
                                       kl_cl_type_bytes(store->value.type)) /
                                   unit,
                          .is_write = is_write,
                          .is_by_data = place->offset.reads != 0,
                      });
    if (kl_cl_scalar_bytes(place->value.type.scalar) > unit ||
        (store->value.type.scalar == KL_CL_OTHER && place->value.type.scalar < KL_CL_IMAGE))
        w->study->uses[store->argument].cast_to = place->value.type;
    if (kl_cl_scalar_bytes(place->value.type.scalar) < unit)
        w->study->uses[store->argument].is_unpacked = TRUE;
}

KlVector kl_walk_loaded(KlWalk *w, const KlStore *buffer, KlClType type, int first)
{
    double white = type.scalar <= KL_CL_CHAR ? G_MAXUINT8 : w->givens->whites[buffer->argument];
    KlVector value =
        kl_vector_of(type, white ? kl_number_within(w, 0, white) : kl_number_unknown(w));

    for (int i = 0; i < KL_LANES; i++) {
        KlNumber *lane = &value.lanes[i];

        lane->reads = lane->raw = (guint64)1 << (buffer->buffer * KL_LANES + i);
        lane->offset = white > G_MAXUINT16 ? 1 : 1 + first + i;
        lane->is_fractional = kl_cl_scalar_is_float(type.scalar);
        lane->is_packed = white > G_MAXUINT16;
    }
    return value;
}

static gboolean is_global(const KlStore *store)
{
    return store->argument >= 0 && store->value.type.space != KL_CL_LOCAL;
}

KlVector kl_place_load(KlWalk *w, const KlOperand *self)
{
    if (!self->store)
        return self->value;

    KlVector held = self->store->value;

    if (self->store->is_array)
        note_access(w, self, FALSE);
    if (is_global(self->store)) {
        double first =
            kl_formula_constant(self->offset.known) / kl_cl_scalar_bytes(self->value.type.scalar);

        /* Twelve is whole pixels, of three channels or of four. */
        held = kl_walk_loaded(w, self->store, self->value.type, ((int)fmod(first, 12) + 12) % 12);
    }

    KlVector value = held;

    value.type = self->value.type;
    for (int i = 0; i < KL_LANES; i++) {
        value.lanes[i] = held.lanes[self->lanes[i]];
        value.lanes[i].reads |= self->offset.reads;
    }
    return value;
}

void kl_place_store(KlWalk *w, const KlOperand *self, KlVector value, gboolean is_update)
{
    KlStore *store = self->store;

    if (!store)
        return;

    /* It is a choice between two values if it is in a branch that the last one was not in. But a
     * counter that a loop moves on under a condition still counts the rounds. */
    gboolean is_sure =
        !store->is_array && store->value.type.scalar != KL_CL_OTHER &&
        (store->branch >= w->branch || w->starts_loop || (is_update && w->loops > store->loops));

    store->branch = w->branch;
    value = kl_vector_convert(w, value, self->value.type);
    if (store->is_array)
        note_access(w, self, TRUE);
    if (!store->is_array && (is_sure || !store->value.target)) {
        store->value.target = value.target;
        memcpy(store->value.row_bytes, value.row_bytes, sizeof value.row_bytes);
    }
    for (int i = 0; i < kl_vector_lanes(&value); i++) {
        KlNumber *held = &store->value.lanes[self->lanes[i]];

        if (is_global(store))
            kl_note_stored(w, store->argument, self->lanes[i], &value.lanes[i]);
        else
            *held = is_sure ? value.lanes[i] : kl_number_merge(w, *held, value.lanes[i]);
    }
    if (!store->is_array && store->value.type.lanes == 1)
        kl_note_naming(w, store->name, &value.lanes[0]);
}
