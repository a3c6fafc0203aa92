/* How the pixels lie in each picture's buffer. */
#include "scripts/opencl/bind/binder.h"

#include <math.h>
#include <string.h>

#define GRAY_WORDS "gray grey mono lum luma thresh binar diff mask bw"

static gboolean counts_channels(const KlBinder *b)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (b->meanings[i][0] == KL_MEANS_CHANNELS)
            return TRUE;
    }
    return FALSE;
}

/* -1 if nothing says. */
static int find_red(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClUse *use = &b->kernel->study->uses[index];
    int lanes = b->pass->bindings[index].layout.lanes;
    int red = use->red_at < 0 ? -1 : use->red_at % lanes;
    int blue = use->blue_at < 0 ? -1 : use->blue_at % lanes;

    for (int i = 0; argument->type.fields && i < argument->type.lanes; i++) {
        red = kl_cl_name_has(argument->type.fields[i], "r red") ? i : red;
        blue = kl_cl_name_has(argument->type.fields[i], "b blue") ? i : blue;
    }
    if (red < 0 || blue < 0 || abs(red - blue) != 2)
        red = kl_cl_name_has(argument->name, "bgr bgra") ? 2 : -1;
    if (red <= 0 || !b->kernel->is_classic)
        return red;

    /* The classic form has red first, so whoever wrote it for Kernlens means a swap. */
    if (argument->type.lanes > 1 || b->n_declared_params > 0 || red != 2 ||
        strstr(b->script->script.source->text, "kernlens:"))
        return -1;
    if (index == 0)
        kl_binder_doubt(
            b, argument->span,
            _("Going by the names in the kernel, “%s” has blue first. For red first, add: %s"),
            argument->name,
            kl_arena_printf(b->script->script.arena, "// bind %s: source %s", argument->name,
                            lanes == 3 ? "rgb" : "rgba"));
    return red;
}

static KlClChannels channels_of(int lanes, KlClType type)
{
    return lanes == 1 ? KL_CL_GRAY : lanes == 3 || type.lanes == 3 ? KL_CL_RGB : KL_CL_RGBA;
}

static void lay_out_buffer(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    KlClLayout *layout = &b->pass->bindings[index].layout;
    const KlClUse *use = &b->kernel->study->uses[index];
    KlClSpacing spacing = kl_binder_find_spacing(b, index);
    int lanes = spacing.lanes;

    if (spacing.only_width && b->pass->bindings[index].role != KL_CL_SCRATCH)
        b->pass->only_width = spacing.only_width;
    if (layout->channels >= 0)
        return;
    if (spacing.is_planar)
        layout->channels = KL_CL_PLANAR;
    else if (lanes <= 1 && (use->is_read ? b->kernel->givens.whites[index] > G_MAXUINT16
                                         : kl_binder_is_packed(b->kernel, index)))
        layout->channels = KL_CL_RGBA;
    else if (lanes)
        layout->channels = channels_of(lanes, argument->type);
    /* Four integers for each pixel are not four packed pixels. */
    layout->lanes = lanes > 1 ? lanes : 0;
}

static gboolean is_source(const KlClBinding *binding)
{
    return binding->role == KL_CL_SOURCE || binding->role == KL_CL_IN_PLACE;
}

/* Whether the kernel works on .x alone, and at most hands the rest on. */
static gboolean heeds_only_x(const KlClUse *use)
{
    return use->used_lanes == 1 || (use->computed_lanes == 1 && use->used_lanes == 0xf);
}

/* Books keep gray pictures in images of one channel. */
static void lay_out_image(KlBinder *b, int index)
{
    const KlClUse *uses = b->kernel->study->uses;
    const KlClArgument *argument = kl_binder_argument(b, index);
    KlClBinding *binding = &b->pass->bindings[index];
    gboolean is_gray =
        binding->is_written ? uses[index].filled_lanes == 1 : heeds_only_x(&uses[index]);

    for (int i = 0; i < kl_binder_count(b) && binding->is_written; i++) {
        const KlClBinding *source = &b->pass->bindings[i];

        if (is_source(source) && heeds_only_x(&uses[i]) &&
            (!source->is_stated || source->layout.channels <= KL_CL_GRAY))
            is_gray |= uses[index].filled_lanes == 9 || uses[i].used_lanes == 0xf;
    }
    if (binding->layout.channels >= 0)
        return;
    is_gray &= !kl_cl_name_has(b->kernel->function->name, "red r channel");
    binding->layout.channels = is_gray ? KL_CL_GRAY : KL_CL_RGBA;
    if (is_gray && is_source(binding) && uses[index].used_lanes == 0xf)
        kl_binder_doubt(
            b, argument->span,
            _("Only .x of “%s” is changed, so it is taken for gray. For color, add: %s"),
            argument->name,
            kl_arena_printf(b->script->script.arena, "// bind %s: source rgba", argument->name));
}

static gboolean is_same_type(KlClType a, KlClType b)
{
    return a.scalar == b.scalar && a.lanes == b.lanes;
}

static const KlFormula *first_index(const KlBinder *b, int argument)
{
    KL_FOR_ACCESSES (access, b->kernel->study) {
        if (access->argument == argument)
            return access->x;
    }
    return NULL;
}

/* One bind line does for the buffers of one type that have the same index. */
static void follow_statement(KlBinder *b, int index)
{
    KlClBinding *binding = &b->pass->bindings[index];

    for (int i = 0; i < kl_binder_count(b) && !binding->is_stated; i++) {
        const KlClBinding *other = &b->pass->bindings[i];

        if (other->is_stated && other->role <= KL_CL_PICTURE &&
            other->layout.channels >= KL_CL_GRAY && kl_binder_argument(b, i)->type.pointers &&
            kl_cl_type_bytes(kl_binder_argument(b, i)->type) == 1 &&
            is_same_type(kl_binder_argument(b, i)->type, kl_binder_argument(b, index)->type) &&
            kl_formula_equal(first_index(b, i), first_index(b, index)))
            binding->layout.channels = other->layout.channels;
    }
}

/* For a buffer whose indexes show nothing: as another of its type. */
static void lay_out_by_example(KlBinder *b, int index)
{
    KlClType type = kl_binder_argument(b, index)->type;
    KlClLayout *layout = &b->pass->bindings[index].layout;

    for (int i = 0; i < kl_binder_count(b) && layout->channels < 0; i++) {
        if (kl_cl_binding_has_pixels(&b->pass->bindings[i]) &&
            b->pass->bindings[i].layout.channels >= KL_CL_GRAY &&
            is_same_type(kl_binder_argument(b, i)->type, type))
            *layout = b->pass->bindings[i].layout;
    }
    if (layout->channels < 0)
        layout->channels = (b->kernel->is_classic || counts_channels(b)) && type.lanes == 1
                               ? KL_CL_RGB
                               : KL_CL_GRAY;
}

/* A kernel that does the same to each byte, and knows nothing of rows, could have either layout. */
static void lay_out_bytes(KlBinder *b)
{
    const KlFormula *item = kl_formula_symbol(b->algebra, KL_SYMBOL_ITEM, 0, 0);
    gboolean is_open = b->chain->scratch_names->len == 0 && b->kernel->study->divisors->len == 0 &&
                       b->kernel->study->accesses->len > 0 && !b->kernel->study->asks_for[1] &&
                       !kl_cl_name_has(b->kernel->function->name, GRAY_WORDS);
    int source = -1;

    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);
        const KlClBinding *binding = &b->pass->bindings[i];

        is_open &= !kl_cl_name_has(argument->name, GRAY_WORDS) && !binding->is_stated &&
                   (b->meanings[i][0] == KL_MEANS_NOTHING ||
                    (b->meanings[i][0] == KL_MEANS_COUNT &&
                     !kl_cl_name_has(argument->name, "pixel npix")));
        if (kl_cl_binding_has_pixels(binding))
            is_open &= binding->layout.channels == KL_CL_GRAY &&
                       kl_cl_type_bytes(argument->type) == 1 && argument->type.pointers;
        source = is_source(binding) ? i : source;
    }
    KL_FOR_ACCESSES (access, b->kernel->study)
        is_open &= !kl_binder_is_pixel_access(b, access) || kl_formula_equal(access->x, item);
    if (!is_open || source < 0)
        return;
    for (int i = 0; i < kl_binder_count(b); i++)
        b->pass->bindings[i].layout.channels = KL_CL_RGB;

    const KlClArgument *argument = kl_binder_argument(b, source);

    kl_binder_doubt(
        b, argument->span,
        _("“%s” could hold gray or color; it gets red, green and blue in turn. For gray, add: %s"),
        argument->name,
        kl_arena_printf(b->script->script.arena, "// bind %s: %s gray", argument->name,
                        kl_cl_role_words[b->pass->bindings[source].role]));
}

static double find_white(const KlBinder *b, int index)
{
    const KlClBinding *binding = &b->pass->bindings[index];
    const KlClUse *use = &b->kernel->study->uses[index];
    KlClType type = kl_binder_argument(b, index)->type;
    const double *whites = b->kernel->givens.whites;
    double raw = use->gets_raw_from < 0 ? 0 : whites[use->gets_raw_from];

    if (binding->is_read || !binding->is_written || binding->layout.scalar <= KL_CL_CHAR)
        return whites[index] > G_MAXUINT16 || !whites[index] ? G_MAXUINT8 : whites[index];
    if (binding->layout.scalar == KL_CL_USHORT)
        return raw == G_MAXUINT16 || use->gets_at_most > 4 * G_MAXUINT8 ? G_MAXUINT16 : G_MAXUINT8;
    if (!kl_cl_scalar_is_float(binding->layout.scalar))
        return G_MAXUINT8;

    /* A mask's weights do not set the scale of a sum, so the source is asked. */
    for (int i = 0; raw && i < kl_binder_count(b); i++) {
        if (is_source(&b->pass->bindings[i]) &&
            !kl_cl_binding_has_pixels(&b->pass->bindings[use->gets_raw_from]))
            raw = b->kernel->study->uses[i].range == KL_CL_SHOWS_LEVELS ? 1 : whites[i];
    }
    if (raw)
        return raw > G_MAXUINT16 ? G_MAXUINT8 : raw;
    for (int i = 0; use->gets_at_most == 0 && i < kl_binder_count(b); i++) {
        if (is_source(&b->pass->bindings[i]) &&
            is_same_type(kl_binder_argument(b, i)->type, type) && type.pointers)
            return whites[i];
    }
    return use->gets_at_most >= G_MAXUINT8 / 2.0 && type.scalar != KL_CL_IMAGE &&
                   !b->kernel->is_classic
               ? G_MAXUINT8
               : 1;
}

/* The result of the last pass that has one. */
static const KlClBinding *find_last_result(const KlBinder *b)
{
    const KlClBinding *last = NULL;

    for (const KlClPass *pass = b->chain->passes; pass < b->pass; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++)
            last = kl_cl_binding_is_result(&pass->bindings[i]) ? &pass->bindings[i] : last;
    }
    return last;
}

static void complete(KlBinder *b, int index, const KlClStatement *stated)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClUse *use = &b->kernel->study->uses[index];
    KlClLayout *layout = &b->pass->bindings[index].layout;
    int stored = kl_cl_type_stored_lanes(argument->type);
    gboolean is_word = argument->type.scalar == KL_CL_UINT || argument->type.scalar == KL_CL_INT;

    layout->scalar = (int)argument->type.scalar;
    if (argument->type.scalar == KL_CL_IMAGE) {
        layout->scalar = (int)use->texels;
        layout->lanes = 4;
    } else if (is_word && stored == 1 && layout->lanes <= 1 &&
               (layout->channels == KL_CL_RGBA || layout->channels == KL_CL_RGB)) {
        layout->scalar = KL_CL_UCHAR;
        layout->lanes = 4;
    } else if (layout->channels == KL_CL_RGB) {
        layout->lanes = stored == 4 ? 4 : 3;
    } else {
        layout->lanes = layout->channels == KL_CL_RGBA || layout->channels == KL_CL_PLANAR ? 4 : 1;
    }
    layout->white = (float)(stated && stated->white ? stated->white : find_white(b, index));
    if (layout->channels != KL_CL_RGB && layout->channels != KL_CL_RGBA)
        layout->red_at = 0;
    else
        layout->red_at = stated && stated->red_at >= 0 ? stated->red_at : find_red(b, index);
}

/* Passes hand on their values as they are, and a result has the order of its source. */
static void agree(KlBinder *b, int index, const KlClStatement *stated)
{
    KlClBinding *binding = &b->pass->bindings[index];
    const KlClBinding *last = find_last_result(b);
    int raw_from = b->kernel->study->uses[index].gets_raw_from;

    if (is_source(binding) && last && last->layout.scalar == binding->layout.scalar &&
        last->layout.channels == binding->layout.channels) {
        binding->layout.white =
            stated && stated->white ? binding->layout.white : last->layout.white;
        binding->layout.red_at =
            binding->layout.red_at < 0 ? last->layout.red_at : binding->layout.red_at;
    }
    for (int i = 0; i < kl_binder_count(b) && !is_source(binding); i++) {
        const KlClBinding *source = &b->pass->bindings[i];

        if (!is_source(source))
            continue;
        if (binding->layout.red_at < 0 && source->layout.lanes > 1)
            binding->layout.red_at =
                source->layout.red_at % 2 && binding->layout.lanes < 4 ? 0 : source->layout.red_at;
        if ((raw_from == i || !binding->is_written) &&
            source->layout.scalar == binding->layout.scalar && !(stated && stated->white))
            binding->layout.white = source->layout.white;
    }
    binding->layout.red_at = MAX(binding->layout.red_at, 0);
}

void kl_binder_lay_out(KlBinder *b)
{
    const KlClStatement *stated[KL_CL_MAX_ARGUMENTS] = { NULL };
    int pictures[KL_CL_MAX_ARGUMENTS];
    int count = 0;

    for (int i = 0; i < kl_binder_count(b); i++) {
        KlClBinding *binding = &b->pass->bindings[i];
        const KlClArgument *argument = kl_binder_argument(b, i);

        if (!kl_cl_binding_has_pixels(binding))
            continue;
        pictures[count++] = i;
        stated[i] =
            binding->is_stated ? kl_binder_statement(b, b->kernel->function, argument->name) : NULL;
        if (stated[i] && stated[i]->channels >= 0)
            binding->layout.channels = stated[i]->channels;
    }
    for (int i = 0; i < count; i++)
        (kl_binder_argument(b, pictures[i])->type.pointers ? lay_out_buffer
                                                           : lay_out_image)(b, pictures[i]);
    for (int i = 0; i < count; i++)
        follow_statement(b, pictures[i]);
    for (int i = 0; i < count; i++)
        lay_out_by_example(b, pictures[i]);
    lay_out_bytes(b);
    for (int i = 0; i < count; i++)
        complete(b, pictures[i], stated[pictures[i]]);
    for (int i = 0; i < 2 * count; i++) {
        if (is_source(&b->pass->bindings[pictures[i % count]]) == (i < count))
            agree(b, pictures[i % count], stated[pictures[i % count]]);
    }
}
