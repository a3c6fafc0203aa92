/* Which buffers are the picture that comes in and the one that goes out, and which carry something
 * else from one pass to another. */
#include "scripts/opencl/bind/binder.h"

#include <string.h>

static gboolean is_only_read(const KlClKernel *kernel, int index)
{
    return kernel->study->uses[index].is_read && !kernel->study->uses[index].is_written;
}

/* How many pictures a pass after the present one reads, if one of them is called @name; else 0. */
static int company_later(const KlBinder *b, const char *name)
{
    int most = 0;

    for (const KlClKernel *later = b->kernel + 1; later < b->kernels + b->chain->n_passes;
         later++) {
        gboolean has_name = FALSE;
        int count = 0;

        for (int i = 0; i < later->function->n_arguments; i++) {
            if (kl_binder_content(b, later, i) != KL_HOLDS_PIXELS || !is_only_read(later, i))
                continue;
            has_name |= g_str_equal(later->function->arguments[i].name, name);
            count++;
        }
        most = MAX(most, has_name ? count : 0);
    }
    return most;
}

static int find_scratch(const KlBinder *b, const char *name)
{
    guint index = 0;

    return g_ptr_array_find_with_equal_func(b->chain->scratch_names, name, g_str_equal, &index)
               ? (int)index
               : -1;
}

static void make_scratch(KlBinder *b, int index)
{
    const char *name = kl_binder_argument(b, index)->name;

    if (find_scratch(b, name) < 0)
        g_ptr_array_add(b->chain->scratch_names, (char *)name);
    b->pass->bindings[index].role = KL_CL_SCRATCH;
    b->pass->bindings[index].scratch = find_scratch(b, name);
}

static gboolean is_taken_up(const KlBinder *b, int scratch)
{
    for (const KlClPass *pass = b->chain->passes; pass <= b->pass; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            const KlClBinding *each = &pass->bindings[i];

            if (each->role == KL_CL_SCRATCH && each->scratch == scratch && !each->is_written)
                return TRUE;
        }
    }
    return company_later(b, b->chain->scratch_names->pdata[scratch]) > 0;
}

/* One kernel's "hist" may be the next one's "histogram". */
static gboolean adopt_orphan(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);

    for (const KlClPass *pass = b->chain->passes; pass < b->pass; pass++) {
        const KlClKernel *kernel = b->kernels + (pass - b->chain->passes);

        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            KlClType type = pass->kernel->arguments[i].type;

            if (pass->bindings[i].role != KL_CL_SCRATCH || type.lanes != argument->type.lanes ||
                kl_cl_type_bytes(type) != kl_cl_type_bytes(argument->type) ||
                kl_cl_scalar_is_float(type.scalar) !=
                    kl_cl_scalar_is_float(argument->type.scalar) ||
                kl_binder_content(b, kernel, i) != kl_binder_content(b, b->kernel, index) ||
                is_taken_up(b, pass->bindings[i].scratch))
                continue;
            b->pass->bindings[index].role = KL_CL_SCRATCH;
            b->pass->bindings[index].scratch = pass->bindings[i].scratch;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean is_table_anywhere(const KlBinder *b, const char *name)
{
    for (const KlClKernel *each = b->kernels; each < b->kernels + b->chain->n_passes; each++) {
        for (int i = 0; i < each->function->n_arguments; i++) {
            if (g_str_equal(each->function->arguments[i].name, name) &&
                each->study->uses[i].is_written && kl_binder_content(b, each, i) == KL_HOLDS_TABLE)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean role_fits(KlClRole role, const KlClArgument *argument)
{
    KlClType type = argument->type;

    if (type.pointers && type.space == KL_CL_LOCAL)
        return role == KL_CL_LOCAL_MEMORY;
    if (type.scalar == KL_CL_SAMPLER)
        return role == KL_CL_SAMPLING;
    if (!kl_cl_argument_is_memory(argument))
        return role >= KL_CL_PARAMETER;
    if (role <= KL_CL_PICTURE)
        return kl_cl_can_hold_pixels(type);
    return role == KL_CL_SCRATCH || (role == KL_CL_VALUES && type.pointers);
}

/* KL_CL_UNBOUND for a picture, which depends on the others, and for a number. */
static KlClRole cast_alone(KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClStatement *stated = kl_binder_statement(b, b->kernel->function, argument->name);
    int param = b->kernel->is_classic ? -1 : kl_binder_find_declared(b, argument->name);
    KlClBinding *binding = &b->pass->bindings[index];
    KlClContent content = kl_binder_content(b, b->kernel, index);

    if (stated && !role_fits(stated->role, argument))
        kl_binder_refuse(b, stated->span, _("This does not fit the type of “%s”"), argument->name);
    binding->is_stated = stated && role_fits(stated->role, argument);
    binding->may_be_transparent = stated && stated->may_be_transparent;
    if (stated && binding->is_stated)
        return stated->role;
    if (content == KL_HOLDS_NO_BUFFER)
        return argument->type.pointers                  ? KL_CL_LOCAL_MEMORY
               : argument->type.scalar == KL_CL_SAMPLER ? KL_CL_SAMPLING
                                                        : KL_CL_UNBOUND;
    if (param >= 0 && b->script->params[param].type == KL_PARAM_FILE &&
        kl_cl_can_hold_pixels(argument->type))
        return KL_CL_PICTURE;
    if (param >= 0 && b->script->params[param].type == KL_PARAM_LIST && argument->type.pointers)
        return KL_CL_VALUES;
    if (b->kernel->is_classic)
        return KL_CL_UNBOUND;
    if (find_scratch(b, argument->name) >= 0 || is_table_anywhere(b, argument->name))
        return KL_CL_SCRATCH;
    if (content == KL_HOLDS_TABLE)
        return adopt_orphan(b, index) ? KL_CL_SCRATCH : KL_CL_VALUES;
    return binding->is_written && company_later(b, argument->name) > 1 ? KL_CL_SCRATCH
                                                                       : KL_CL_UNBOUND;
}

static gboolean is_open(const KlBinder *b, int index)
{
    return b->pass->bindings[index].role == KL_CL_UNBOUND &&
           kl_cl_argument_is_memory(kl_binder_argument(b, index));
}

static gboolean has_role(const KlBinder *b, KlClRole role)
{
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (b->pass->bindings[i].role == role)
            return TRUE;
    }
    return FALSE;
}

/* Whether @name has the letter of @channel, where the names of other arguments have those of the
 * other two, as inputRchannel does. */
static gboolean has_siblings(const KlBinder *b, const char *name, int channel)
{
    for (gsize at = 0; channel < 3 && name[at]; at++) {
        const char *letters = g_ascii_isupper(name[at]) ? "RGB" : "rgb";
        int count = 0;

        for (int i = 0; i < kl_binder_count(b) && name[at] == letters[channel]; i++) {
            const char *other = kl_binder_argument(b, i)->name;

            count += strncmp(other, name, at) == 0 && other[at] && strchr(letters, other[at]) &&
                     g_str_equal(other + at + 1, name + at + 1);
        }
        if (count == 3)
            return TRUE;
    }
    return FALSE;
}

/* Three buffers, read or written alike, whose names say red, green and blue. */
static void cast_channels(KlBinder *b, gboolean are_written)
{
    static const char *const words[] = { "r red", "g green", "b blue", "a alpha" };
    int found[] = { -1, -1, -1, -1 };

    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClArgument *argument = kl_binder_argument(b, i);

        for (int c = 0; c < 4 && is_open(b, i) && argument->type.lanes == 1; c++) {
            if (b->pass->bindings[i].is_written == are_written &&
                (kl_cl_name_has(argument->name, words[c]) || has_siblings(b, argument->name, c)))
                found[c] = i;
        }
    }
    for (int c = 0; c < 4 && MIN(MIN(found[0], found[1]), found[2]) >= 0 && found[c] >= 0; c++) {
        KlClBinding *binding = &b->pass->bindings[found[c]];

        binding->role = !are_written       ? KL_CL_SOURCE
                        : binding->is_read ? KL_CL_IN_PLACE
                                           : KL_CL_DESTINATION;
        binding->layout.channels = c;
    }
}

/* Above zero for what could be the destination; the higher, the likelier. */
static int rate_as_result(const KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClBinding *binding = &b->pass->bindings[index];
    gboolean is_named = kl_cl_name_has(argument->name, KL_RESULT_WORDS " mag magnitude edge");

    if (b->kernel->is_classic)
        return index == 1;
    if (!binding->is_written)
        return !binding->is_read && !argument->type.is_const &&
               (argument->type.is_write_only || is_named || (index > 0 && argument->type.pointers));
    if (company_later(b, argument->name) > 0)
        return 2;
    return 3 + 2 * is_named + !binding->is_read;
}

static gboolean is_original(const KlBinder *b, int index)
{
    const char *name = kl_binder_argument(b, index)->name;
    const KlClPass *first = b->chain->passes;
    int pictures = 0;

    for (int i = 0; i < kl_binder_count(b); i++)
        pictures +=
            kl_binder_content(b, b->kernel, i) == KL_HOLDS_PIXELS && is_only_read(b->kernel, i);
    if (b->pass == first || b->kernel->is_classic)
        return FALSE;
    if (kl_cl_name_has(name, "orig"))
        return TRUE;
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (is_only_read(b->kernel, i) && kl_cl_name_has(kl_binder_argument(b, i)->name, "orig"))
            return FALSE;
    }
    for (int i = 0; pictures > 1 && i < first->kernel->n_arguments; i++) {
        if (first->bindings[i].role == KL_CL_SOURCE &&
            g_str_equal(first->kernel->arguments[i].name, name))
            return TRUE;
    }
    return FALSE;
}

static int rate_as_source(const KlBinder *b, int index)
{
    const KlClArgument *argument = kl_binder_argument(b, index);
    const KlClBinding *binding = &b->pass->bindings[index];

    if (binding->is_written && !binding->is_read && !b->kernel->is_classic)
        return 0;
    return 1 + 4 * binding->is_read + 2 * !binding->is_written -
           (kl_cl_name_has(argument->name, KL_MASK_WORDS " overlay map alpha 2") ? 1 : 0) +
           kl_cl_name_has(argument->name, KL_SOURCE_WORDS);
}

/* The first open buffer with the highest rating; or -1. */
static int choose(const KlBinder *b, int (*rate)(const KlBinder *b, int index), int *rival)
{
    int best = -1, top = 0;

    for (int i = 0; i < kl_binder_count(b); i++) {
        int rating = is_open(b, i) ? rate(b, i) : 0;

        if (rival && rating >= top && rating > 2)
            *rival = rating == top ? i : -1;
        if (rating > top) {
            best = i;
            top = rating;
        }
    }
    return best;
}

static void cast_result(KlBinder *b)
{
    int rival = -1;
    int result = choose(b, rate_as_result, &rival);

    if (result < 0 || has_role(b, KL_CL_DESTINATION) || has_role(b, KL_CL_IN_PLACE))
        return;

    const char *name = kl_binder_argument(b, result)->name;
    KlClBinding *binding = &b->pass->bindings[result];

    binding->role = KL_CL_DESTINATION;
    if (binding->is_read && !b->kernel->is_classic && !has_role(b, KL_CL_SOURCE) &&
        (choose(b, rate_as_source, NULL) < 0 || kl_cl_name_has(name, "img image src a 1 base")))
        binding->role = KL_CL_IN_PLACE;
    if (rival >= 0 && b->pass == b->chain->passes + b->chain->n_passes - 1)
        kl_binder_doubt(
            b, kl_binder_argument(b, rival)->span,
            _("“%s” is shown, though “%s” is written too. To show that instead, add: %s"), name,
            kl_binder_argument(b, rival)->name,
            kl_arena_printf(b->script->script.arena, "// bind %s: destination",
                            kl_binder_argument(b, rival)->name));
}

/* A kernel whose items go through a table, and which has no picture to read, makes other tables. */
static gboolean works_on_tables(const KlBinder *b)
{
    gboolean has_table = FALSE;

    KL_FOR_ACCESSES (access, b->kernel->study) {
        const char *name = kl_binder_argument(b, access->argument)->name;

        if (access->is_write)
            continue;
        if (!is_table_anywhere(b, name) &&
            kl_binder_content(b, b->kernel, access->argument) == KL_HOLDS_PIXELS)
            return FALSE;
        has_table |= b->pass->bindings[access->argument].role == KL_CL_SCRATCH;
    }
    return has_table && b->pass < b->chain->passes + b->chain->n_passes - 1;
}

static void cast_pictures(KlBinder *b)
{
    KlClBinding *bindings = b->pass->bindings;

    cast_channels(b, FALSE);
    cast_channels(b, TRUE);
    if (!works_on_tables(b))
        cast_result(b);
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (is_open(b, i) && !bindings[i].is_written && is_original(b, i))
            bindings[i].role = KL_CL_ORIGINAL;
        else if (is_open(b, i) && is_only_read(b->kernel, i) && !b->kernel->is_classic &&
                 !kl_cl_name_has(kl_binder_argument(b, i)->name, KL_SOURCE_WORDS " img image"))
            adopt_orphan(b, i);
    }

    int source = choose(b, rate_as_source, NULL);

    if (source >= 0 && !has_role(b, KL_CL_SOURCE) && !has_role(b, KL_CL_IN_PLACE))
        bindings[source].role = KL_CL_SOURCE;
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (is_open(b, i) && is_only_read(b->kernel, i))
            bindings[i].role = KL_CL_PICTURE;
        else if (is_open(b, i))
            make_scratch(b, i);
    }
}

static void cast_pass(KlBinder *b)
{
    KlClBinding *bindings = b->pass->bindings;

    for (int i = 0; i < kl_binder_count(b); i++) {
        const KlClUse *use = &b->kernel->study->uses[i];

        bindings[i] = (KlClBinding){ KL_CL_UNBOUND,
                                     .is_read = use->is_read,
                                     .is_written = use->is_written,
                                     .layout.channels = -1,
                                     .param = -1,
                                     .scratch = -1 };
    }
    for (int i = 0; i < kl_binder_count(b); i++) {
        bindings[i].role = cast_alone(b, i);
        if (bindings[i].role == KL_CL_SCRATCH && bindings[i].scratch < 0)
            make_scratch(b, i);
    }
    cast_pictures(b);

    /* A scratch buffer with a layout has a pixel's worth for each pixel. */
    for (int i = 0; i < kl_binder_count(b); i++) {
        if (bindings[i].role == KL_CL_SCRATCH &&
            kl_binder_content(b, b->kernel, i) == KL_HOLDS_PIXELS &&
            !is_table_anywhere(b, kl_binder_argument(b, i)->name) && !works_on_tables(b))
            bindings[i].layout.lanes = 1;
    }
}

void kl_binder_cast_roles(KlBinder *b)
{
    for (int i = 0; i < b->chain->n_passes; i++) {
        b->kernel = &b->kernels[i];
        b->pass = &b->chain->passes[i];
        cast_pass(b);
    }
}
