/* Which of a kernel's numbers describe the picture. */
#include "scripts/opencl/bind/binder.h"

#define WIDTH_WORDS "width w cols col columns ncol nx wid wd iw dimx sizex xsize xdim xres"
#define HEIGHT_WORDS "height heigth hight h rows row nrow ny hei ht ih dimy sizey ysize ydim yres"
#define EXTENT_WORDS "size dim dims n num len res"
#define PITCH_WORDS "pitch stride step widthstep bytes"
#define COUNT_WORDS "n m num count size len length total elem pixels npix area"
#define CHANNEL_WORDS "channel chan c ch nch nc cn comp bpp depth bands"
#define MASK_WORDS                                                                                 \
    "filter kern mask window win k f half blur box patch border line radius block "                \
    "cell stripe conv stencil neigh crop roi rect"
#define RESULT_WORDS "dst dest out output new target"

static gboolean is_integer(const KlClArgument *argument)
{
    return argument->type.scalar < KL_CL_HALF;
}

/* Whether it is a number that is free to mean something. */
static gboolean is_open(const KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);

    return b->pass->bindings[index].role == KL_CL_UNBOUND && argument->type.scalar < KL_CL_IMAGE &&
           kl_binder_find_declared(b, argument->name) < 0;
}

static int find_meaning(const KlBinder *b, KlClMeaning meaning)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (b->meanings[i][0] == meaning || b->meanings[i][1] == meaning)
            return i;
    }
    return -1;
}

/* 0 for a width, 1 for a height, and else -1. */
static int axis_by_name(const KlClArgument *argument)
{
    const char *name = argument->name;
    gboolean is_extent = kl_cl_name_has(name, EXTENT_WORDS " img image");

    if (!is_integer(argument) && !kl_cl_name_has(name, "width height cols rows img image"))
        return -1;
    if (kl_cl_name_has(name, WIDTH_WORDS) || (is_extent && kl_cl_name_has(name, "x")))
        return 0;
    return kl_cl_name_has(name, HEIGHT_WORDS) || (is_extent && kl_cl_name_has(name, "y")) ? 1 : -1;
}

static KlClMeaning meaning_by_name(const KlBinder *b, const KlClArgument *argument)
{
    const char *name = argument->name;
    int axis = axis_by_name(argument);
    gboolean is_of_pixel = kl_cl_name_has(name, "pixel pix px");

    if (is_integer(argument) && is_of_pixel && kl_cl_name_has(name, "per stride bytes"))
        return kl_cl_name_has(name, "item thread row") ? KL_MEANS_NOTHING : KL_MEANS_CHANNELS;
    if (is_integer(argument) && kl_cl_name_has(name, CHANNEL_WORDS) &&
        !kl_cl_name_has(name, "size"))
        return KL_MEANS_CHANNELS;
    if (axis >= 0 && kl_cl_name_has(name, KL_CL_TILE_WORDS))
        return b->kernel->study->has_local_memory ? KL_MEANS_TILE_WIDTH + axis : KL_MEANS_NOTHING;
    if (kl_cl_name_has(name, MASK_WORDS " offset shift bandwidth") ||
        (axis == 1 && kl_cl_name_has(name, "row") && kl_cl_name_has(name, "size len length")))
        return KL_MEANS_NOTHING;
    if (kl_cl_name_has(name, "pitch stride") || (axis >= 0 && kl_cl_name_has(name, PITCH_WORDS)))
        return KL_MEANS_NOTHING; /* its use says */
    if (axis >= 0)
        return (kl_cl_name_has(name, RESULT_WORDS) ? KL_MEANS_NEW_WIDTH : KL_MEANS_WIDTH) + axis;
    if (kl_cl_name_has(name, "pixels npix numpix area total") ||
        (kl_cl_name_has(name, COUNT_WORDS) && (kl_cl_name_has(name, "img image data plane") ||
                                               (is_of_pixel && !kl_cl_name_has(name, "size")))))
        return KL_MEANS_COUNT;
    return KL_MEANS_NOTHING;
}

static void read_names(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);
        gboolean is_size_slot = b->kernel->is_classic && i < 4 && i >= 2 &&
                                !b->pass->bindings[i].is_stated && axis_by_name(argument) >= 0;

        b->meanings[i][0] = b->meanings[i][1] = KL_MEANS_NOTHING;
        if (!is_open(b, i) && !is_size_slot)
            continue;
        if (argument->type.lanes == 1) {
            b->meanings[i][0] = meaning_by_name(b, argument);
        } else if (argument->type.lanes == 2 && !kl_cl_name_has(argument->name, MASK_WORDS) &&
                   kl_cl_name_has(argument->name,
                                  EXTENT_WORDS " dimension resolution extent shape")) {
            b->meanings[i][0] =
                kl_cl_name_has(argument->name, RESULT_WORDS) ? KL_MEANS_NEW_WIDTH : KL_MEANS_WIDTH;
            b->meanings[i][1] = b->meanings[i][0] + 1;
        }
    }

    /* With no other size, that of the result is the picture's. */
    gboolean has_other = find_meaning(b, KL_MEANS_WIDTH) >= 0;

    for (int i = 0; i < kl_binder_count(b); i++)
        has_other |= kl_binder_argument(b, i)->type.scalar == KL_CL_IMAGE;
    for (int i = 0; !has_other && i < 2 * kl_binder_count(b); i++) {
        KlClMeaning *each = &b->meanings[i / 2][i % 2];

        if (*each == KL_MEANS_NEW_WIDTH || *each == KL_MEANS_NEW_HEIGHT)
            *each -= KL_MEANS_NEW_WIDTH - KL_MEANS_WIDTH;
    }
}

/* The one integer in @formula that means nothing so far, or only a count; else -1. */
static int lone_number(const KlBinder *b, const KlFormula *formula)
{
    int found = -1;

    for (int i = 0; i < kl_binder_count(b); i++) {
        if (!kl_formula_mentions(formula, KL_SYMBOL_ARGUMENT, i) ||
            b->meanings[i][0] == KL_MEANS_CHANNELS)
            continue;
        if (found >= 0 || !is_open(b, i) || b->meanings[i][0] != KL_MEANS_NOTHING ||
            !is_integer(kl_binder_argument(b, i)) || kl_binder_argument(b, i)->type.lanes > 1)
            return -1;
        found = i;
    }
    return found;
}

static gboolean has_rows(const KlBinder *b, const KlFormula *index)
{
    KlClStride stride;

    KL_FOR_TERMS (term, index) {
        if (kl_binder_read_stride(b, term, &stride) && stride.sides == 1)
            return TRUE;
    }
    return FALSE;
}

/* Whatever it is called, the number that leads from one row to the next is a pitch. */
static void read_pitches(KlBinder *b)
{
    KL_FOR_ACCESSES (access, b->kernel->study) {
        KlClStride stride;
        int pitch = -1, movers = 0;

        if (!kl_binder_is_pixel_access(b, access) || has_rows(b, access->x))
            continue;
        KL_FOR_TERMS (term, access->x) {
            if (!kl_binder_read_stride(b, term, &stride) || !stride.mover)
                continue;

            int number = lone_number(b, stride.stride);

            movers++;
            if (number >= 0 &&
                (pitch < 0 || kl_cl_name_has(kl_binder_argument(b, number)->name, PITCH_WORDS)))
                pitch = number;
        }

        const char *name = pitch < 0 ? "" : kl_binder_argument(b, pitch)->name;

        if (pitch >= 0 && movers > 1 &&
            (b->kernel->study->asks_for[1] || kl_cl_name_has(name, PITCH_WORDS " row line") ||
             (find_meaning(b, KL_MEANS_WIDTH) < 0 && !kl_cl_name_has(name, "chunk per block"))))
            b->meanings[pitch][0] = KL_MEANS_PITCH;
    }
    for (guint i = 0; i < b->kernel->study->divisors->len; i++) {
        int number = lone_number(b, b->kernel->study->divisors->pdata[i]);

        if (number >= 0 && !b->kernel->study->asks_for[1] && find_meaning(b, KL_MEANS_WIDTH) < 0 &&
            find_meaning(b, KL_MEANS_PITCH) < 0)
            b->meanings[number][0] = KL_MEANS_WIDTH;
    }
}

/* Where the source's rows are as long as the "height", the kernel thinks of it by columns. */
static void read_orientation(KlBinder *b)
{
    guint meanings = 0;
    KlClStride stride;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        KlClRole role = b->pass->bindings[access->argument].role;

        KL_FOR_TERMS (term, access->x) {
            if (!access->y && (role == KL_CL_SOURCE || role == KL_CL_IN_PLACE) &&
                kl_binder_read_stride(b, term, &stride) && stride.is_far && stride.sides == 1)
                meanings |= stride.meanings;
        }
    }
    if (!(meanings & 1U << KL_MEANS_HEIGHT) ||
        meanings & (1U << KL_MEANS_WIDTH | 1U << KL_MEANS_PITCH))
        return;
    for (int i = 0; i < 2 * kl_binder_count(b); i++) {
        KlClMeaning *each = &b->meanings[i / 2][i % 2];

        if (*each >= KL_MEANS_WIDTH && *each <= KL_MEANS_NEW_HEIGHT)
            *each += *each % 2 ? 1 : -1;
    }
}

/* What a limit on @mover would be, going by what that does in the index of a picture. */
static KlClMeaning extent_of(const KlBinder *b, const KlSymbol *mover)
{
    const KlFormula *alone = kl_formula_of_term(b->algebra, (KlTerm){ 1, { mover } });

    KL_FOR_ACCESSES (access, b->kernel->study) {
        const KlFormula *step = kl_formula_coefficient(b->algebra, access->x, alone);
        const KlFormula *down = kl_formula_coefficient(b->algebra, access->y, alone);
        gboolean is_flat = !b->kernel->study->asks_for[1] && !access->y;
        KlClStride stride;

        if (!kl_cl_binding_has_pixels(&b->pass->bindings[access->argument]) || !step)
            continue;
        if ((down && down->n_terms > 0) || has_rows(b, step))
            return KL_MEANS_HEIGHT;
        KL_FOR_TERMS (term, access->x) {
            if (kl_binder_read_stride(b, term, &stride) && stride.sides == 1 && stride.mover)
                is_flat &= mover->kind == KL_SYMBOL_ITEM &&
                           !(stride.is_far && stride.mover->kind == KL_SYMBOL_STEP);
        }
        if (step->n_terms > 0)
            return is_flat ? KL_MEANS_COUNT : KL_MEANS_WIDTH;
    }
    if (mover->kind == KL_SYMBOL_QUOTIENT && !b->kernel->study->asks_for[1])
        return KL_MEANS_HEIGHT;
    if (mover->kind != KL_SYMBOL_ITEM)
        return KL_MEANS_NOTHING;
    return b->kernel->study->asks_for[1] ? KL_MEANS_WIDTH + MIN(mover->index, 1) : KL_MEANS_COUNT;
}

static KlClMeaning meaning_as_limit(const KlBinder *b, const KlFormula *value)
{
    KlClMeaning meaning = KL_MEANS_NOTHING;
    KlClStride stride;

    if (has_rows(b, value) && b->kernel->study->asks_for[1])
        return KL_MEANS_COUNT;
    KL_FOR_TERMS (term, value) {
        if (!kl_binder_read_stride(b, term, &stride))
            return KL_MEANS_NOTHING;
        if (!stride.mover)
            continue;
        if (stride.mover->kind == KL_SYMBOL_QUOTIENT && stride.sides == 1)
            return KL_MEANS_WIDTH; /* it is i % width */
        /* Beside a grid that covers the picture, a loop is over a neighbourhood. */
        if (stride.mover->kind == KL_SYMBOL_STEP &&
            (b->kernel->study->asks_for[1] || kl_formula_has(value, KL_KINDS_PLACED)))
            continue;
        if (!meaning && stride.mover->kind != KL_SYMBOL_PLACE)
            meaning = extent_of(b, stride.mover);
    }
    return meaning;
}

/* In i < a * b, those are the sides. */
static void read_product(KlBinder *b, const KlClBound *bound)
{
    KL_FOR_TERMS (term, bound->limit) {
        int sides[2] = { 0 }, count = 0;

        KL_FOR_SYMBOLS (symbol, term) {
            int number = lone_number(b, kl_formula_of_term(b->algebra, (KlTerm){ 1, { symbol } }));

            if (number >= 0 && count < 2)
                sides[count++] = number;
        }
        if (count < 2 || sides[0] == sides[1] || !kl_formula_has(bound->value, KL_KIND(ITEM)) ||
            find_meaning(b, KL_MEANS_WIDTH) >= 0)
            continue;
        b->meanings[MIN(sides[0], sides[1])][0] = KL_MEANS_WIDTH;
        b->meanings[MAX(sides[0], sides[1])][0] = KL_MEANS_HEIGHT;
    }
}

/* A number that the items are kept below is a size, if none was found yet. */
static void read_limits(KlBinder *b)
{
    for (guint i = 0; i < b->kernel->study->bounds->len; i++) {
        const KlClBound *bound = &g_array_index(b->kernel->study->bounds, KlClBound, i);
        int number = lone_number(b, bound->limit);

        read_product(b, bound);
        if (number < 0 || kl_binder_sample(b, kl_binder_resolve(b, bound->limit), 1) <
                              kl_formula_constant(bound->limit))
            continue;

        const char *name = kl_binder_argument(b, number)->name;
        KlClMeaning meaning = meaning_as_limit(b, bound->value);
        gboolean is_named =
            kl_cl_name_has(name, COUNT_WORDS) && !kl_cl_name_has(name, MASK_WORDS " bin bins");
        gboolean is_sized =
            find_meaning(b, KL_MEANS_WIDTH) >= 0 || find_meaning(b, KL_MEANS_COUNT) >= 0;

        if (meaning == KL_MEANS_COUNT && !kl_formula_has(bound->value, KL_KIND(ITEM)) &&
            (is_sized || b->kernel->study->asks_for[0]) &&
            !kl_formula_has(bound->value, KL_KIND(LOCAL_ITEM)))
            continue;
        if (meaning && find_meaning(b, meaning) < 0 &&
            (is_named || meaning == KL_MEANS_COUNT || !kl_cl_name_is_setting(name)) &&
            (meaning != KL_MEANS_COUNT || is_named || !is_sized) &&
            !kl_cl_name_has(name, "bin bins"))
            b->meanings[number][0] = meaning;
    }
}

/* A loop that steps by whole pictures goes through the channels. */
static void read_planes(KlBinder *b)
{
    KlClStride stride;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        KL_FOR_TERMS (term, access->x) {
            if (!kl_binder_read_stride(b, term, &stride) || stride.sides != 2 || !stride.mover ||
                stride.mover->kind != KL_SYMBOL_STEP)
                continue;

            int number = lone_number(b, stride.mover->a);

            if (number >= 0)
                b->meanings[number][0] = KL_MEANS_CHANNELS;
        }
    }
}

/* The "n" that one pass counts pixels up to is the "n" that another divides by. */
static void read_earlier_passes(KlBinder *b)
{
    const KlFormula *pixels =
        kl_formula_multiply(b->algebra, kl_binder_side(b, 0), kl_binder_side(b, 1));

    for (const KlClPass *pass = b->chain->passes; pass < b->pass; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments * kl_binder_count(b); i++) {
            int theirs = i / kl_binder_count(b), ours = i % kl_binder_count(b);

            if (is_open(b, ours) && b->meanings[ours][0] == KL_MEANS_NOTHING &&
                g_str_equal(pass->kernel->arguments[theirs].name,
                            kl_binder_argument(b, ours)->name) &&
                kl_formula_equal(pass->bindings[theirs].formulas[0], pixels))
                b->meanings[ours][0] = KL_MEANS_COUNT;
        }
    }
}

/* A "channel" that no index is multiplied by picks one, and does not count them. */
static void check_channels(KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        gboolean counts = kl_cl_name_has(kl_binder_argument(b, i)->name,
                                         "channels n num count bpp cn nc nch per");

        KL_FOR_ACCESSES (access, b->kernel->study) {
            const KlFormula *symbol = kl_formula_symbol(b->algebra, KL_SYMBOL_ARGUMENT, i, 0);

            counts |= b->meanings[i][0] == KL_MEANS_CHANNELS &&
                      kl_formula_has(kl_formula_coefficient(b->algebra, access->x, symbol),
                                     KL_KINDS_MOVING);
        }
        if (b->meanings[i][0] == KL_MEANS_CHANNELS && !counts)
            b->meanings[i][0] = KL_MEANS_NOTHING;
    }
}

void kl_binder_find_meanings(KlBinder *b)
{
    read_names(b);
    check_channels(b);
    if (b->kernel->is_classic && kl_binder_read_classic_use(b))
        return;
    read_pitches(b);
    read_orientation(b);
    read_limits(b);
    read_planes(b);
    read_earlier_passes(b);
    if (b->kernel->is_classic)
        kl_binder_read_classic_places(b);
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (is_open(b, i) && !b->meanings[i][0] && is_integer(kl_binder_argument(b, i)) &&
            kl_cl_name_has(kl_binder_argument(b, i)->name, "pitch stride"))
            b->meanings[i][0] = KL_MEANS_PITCH;
    }
}
