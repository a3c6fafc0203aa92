/* Binds all the kernels as the passes of one chain, and each as a chain by itself. */
#include "scripts/opencl/bind/binder.h"

/* For all the walks of a file: some tens of milliseconds. */
#define STUDY_STEPS 400000

#define PASS_WORDS                                                                                 \
    "x y h v horiz vert hor ver row rows col cols column pass step stage first second 1 2"

static void bind_pass(KlBinder *b)
{
    kl_binder_find_meanings(b);
    kl_binder_lay_out(b);
    kl_binder_bind_numbers(b);
    kl_binder_size_result(b);
    kl_binder_find_grid(b);
    kl_binder_size_memory(b);
    kl_binder_look_over(b);
}

static gboolean is_simple(const KlClPass *pass)
{
    gboolean is_so = (pass->is_plain || kl_formula_is_number(pass->grid[0])) &&
                     pass->multiple.width == 1 && pass->multiple.height == 1;

    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        const KlClBinding *each = &pass->bindings[i];

        is_so &= each->role >= KL_CL_PARAMETER || each->role == KL_CL_VALUES ||
                 (each->role <= KL_CL_IN_PLACE && pass->kernel->arguments[i].type.pointers &&
                  each->layout.channels != KL_CL_PLANAR && !each->formulas[0]);
        is_so &= !pass->kernel->arguments[i].is_macro && !pass->kernel->arguments[i].is_indirect;
    }
    return is_so;
}

/* Whether @pass takes up the one before by name, or reads the original beside it. */
static gboolean follows_on(const KlClPass *pass)
{
    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        for (int j = 0; j < pass[-1].kernel->n_arguments; j++) {
            if (pass->bindings[i].role == KL_CL_ORIGINAL ||
                (pass->bindings[i].is_read && pass[-1].bindings[j].role == KL_CL_DESTINATION &&
                 g_str_equal(pass->kernel->arguments[i].name, pass[-1].kernel->arguments[j].name)))
                return TRUE;
        }
    }
    return FALSE;
}

/* A file from a course often has several ways to do one thing. */
static void check_sequence(KlBinder *b)
{
    const KlClChain *chain = b->chain;
    gboolean has_result = FALSE, is_linked = FALSE, is_meant = TRUE, is_classic = TRUE;

    for (int i = 0; i < chain->n_passes; i++) {
        has_result |= kl_cl_pass_has_result(&chain->passes[i]);
        is_meant &= kl_cl_name_has(chain->passes[i].kernel->name, PASS_WORDS);
        is_linked |= i > 0 && follows_on(&chain->passes[i]);
        is_classic &= b->kernels[i].is_classic;
    }
    if (!has_result)
        kl_binder_doubt(
            b, chain->passes->kernel->span,
            _("No kernel writes a picture, so it stays as it is. The editor shows the buffers"));
    else if (chain->n_passes > 1 && !is_meant && !is_linked && !is_classic && !b->usual_kernel &&
             chain->scratch_names->len == 0 && b->n_declared_params == 0)
        kl_binder_doubt(
            b, chain->passes[1].kernel->span,
            _("All %d kernels run, each on the result of the last; “kernel=%s” runs one. If "
              "all are meant, add: %s"),
            chain->n_passes, chain->passes->kernel->name, "// bind kernel: all");
}

static void bind_chain(KlBinder *b, KlClChain *chain, const KlClKernel *kernels, int count)
{
    KlArena *arena = b->script->script.arena;

    *chain = (KlClChain){ kl_arena_array(arena, KlClPass, count), count, g_ptr_array_new(),
                          kl_diagnostics_new(), TRUE };
    b->chain = chain;
    b->kernels = kernels;
    for (int i = 0; i < count; i++)
        chain->passes[i] =
            (KlClPass){ kernels[i].function,
                        kl_arena_array(arena, KlClBinding, kernels[i].function->n_arguments + 1) };
    kl_binder_cast_roles(b);
    for (int i = 0; i < count; i++) {
        b->kernel = &kernels[i];
        b->pass = &chain->passes[i];
        bind_pass(b);
        chain->is_simple &= is_simple(b->pass);
        chain->is_classic = kernels[i].is_classic;
    }
    check_sequence(b);
}

/* By itself, a kernel takes for its source what another would have written; but not a table. */
static const KlClArgument *find_missing_table(const KlClPass *pass)
{
    for (int i = 0; i < pass->kernel->n_arguments; i++) {
        const KlClBinding *each = &pass->bindings[i];

        if (each->role == KL_CL_SCRATCH && each->is_read && !each->is_written &&
            (each->is_stated || !kl_cl_binding_has_pixels(each)))
            return &pass->kernel->arguments[i];
    }
    return NULL;
}

static void bind_alone(KlBinder *b, const KlClKernel *kernel, const KlClPass *among_all,
                       KlClChain *chain)
{
    const KlClArgument *table = find_missing_table(among_all);
    int pictures = 0;

    for (int i = 0; i < among_all->kernel->n_arguments; i++) {
        const KlClBinding *each = &among_all->bindings[i];

        pictures += kl_cl_binding_has_pixels(each) && each->is_read && !each->is_written &&
                    each->role != KL_CL_PICTURE;
    }
    if (!table && pictures <= 1) {
        bind_chain(b, chain, kernel, 1);
        return;
    }
    *chain = (KlClChain){ .passes = b->script->chains->passes,
                          .scratch_names = g_ptr_array_new(),
                          .remarks = kl_diagnostics_new() };
    b->chain = chain;
    kl_binder_refuse(b, table ? table->span : kernel->function->span,
                     _("“%s” reads what another kernel writes, so it cannot run by itself"),
                     kernel->function->name);
}

static void add_kernel_param(KlBinder *b)
{
    KlClScript *script = b->script;
    KlChoice *choices = kl_arena_array(script->script.arena, KlChoice, script->n_chains + 1);
    KlParam param = { "kernel", _("Kernel"), KL_PARAM_CHOICE, .valid = { 0, script->n_chains - 1 },
                      .choices = choices };

    choices[0] = (KlChoice){ "all", _("All, in Order") };
    for (int i = 1; i < script->n_chains; i++) {
        const KlClFunction *kernel = b->outline->kernels->pdata[i - 1];

        choices[i] = (KlChoice){ kernel->name, kernel->name };
        if (g_strcmp0(b->usual_kernel, kernel->name) == 0)
            param.initial[0] = i;
    }
    if (script->n_params < KL_MAX_PARAMS && kl_binder_find_param(b, "kernel") < 0)
        script->kernel_param = kl_binder_add_param(b, param, (KlSpan){ 0 });
}

/* Those of the chain that runs by default. Its errors are only warnings if another can run. */
static void pass_on_remarks(KlBinder *b)
{
    const KlClScript *script = b->script;
    guint first = b->diagnostics->len;
    gboolean one_runs = FALSE;

    for (int i = 1; i < script->n_chains && script->kernel_param >= 0; i++)
        one_runs |= !kl_diagnostics_first_error(script->chains[i].remarks);
    kl_diagnostics_append(b->diagnostics, kl_cl_script_usual_chain(script)->remarks);
    for (guint i = first; one_runs && i < b->diagnostics->len; i++)
        g_array_index(b->diagnostics, KlDiagnostic, i).severity = KL_SEVERITY_WARNING;
}

static gboolean is_used(const KlBinder *b, int param)
{
    const KlClChain *all = b->script->chains;

    for (const KlClPass *pass = all->passes; pass < all->passes + all->n_passes; pass++) {
        for (int i = 0; i < pass->kernel->n_arguments; i++) {
            if (pass->bindings[i].param == param)
                return TRUE;
        }
    }
    for (guint i = 0; i < b->statements->len * KL_MAX_PARAM_VALUES; i++) {
        const KlClStatement *each =
            &g_array_index(b->statements, KlClStatement, i / KL_MAX_PARAM_VALUES);

        if (kl_formula_mentions(each->formulas[i % KL_MAX_PARAM_VALUES], KL_SYMBOL_PARAM, param))
            return TRUE;
    }
    return FALSE;
}

static void bind_chains(KlBinder *b)
{
    KlClScript *script = b->script;
    int count = (int)b->outline->kernels->len;
    g_autofree KlClKernel *kernels = g_new(KlClKernel, count);
    int steps = STUDY_STEPS;

    for (int i = 0; i < count; i++) {
        int share = steps / MIN(count - i, 4), left = share;

        kernels[i] = kl_binder_study(b, b->outline->kernels->pdata[i], &left);
        steps -= share - MAX(left, 0);
    }
    script->n_chains = count > 1 ? count + 1 : 1;
    script->chains = kl_arena_array(script->script.arena, KlClChain, script->n_chains);
    bind_chain(b, script->chains, kernels, count);
    for (int i = 1; i < script->n_chains; i++)
        bind_alone(b, &kernels[i - 1], &script->chains->passes[i - 1], &script->chains[i]);
    for (int i = 0; i < count; i++)
        kl_cl_study_free(kernels[i].study);
}

gboolean kl_cl_script_bind(KlClScript *self, const KlClToken *tokens, const GArray *comments,
                           KlDiagnostics *diagnostics)
{
    const char *text = self->script.source->text;
    g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(KlClStatement));
    KlBinder b = { self, self->algebra, diagnostics, .statements = statements };

    /* Symbols are written in the order that they are made. */
    kl_binder_side(&b, 0);
    if (!kl_binder_read_params(&b, comments))
        return FALSE;

    g_autoptr(KlClOutline) outline =
        kl_cl_outline_read(text, tokens, self->script.arena, diagnostics);

    b.outline = outline;
    if (!outline || !kl_binder_read_statements(&b, comments))
        return FALSE;
    self->sees_grid = outline->sees_grid;
    bind_chains(&b);
    if (self->n_chains > 1)
        add_kernel_param(&b);
    pass_on_remarks(&b);
    for (int i = 0; i < b.n_declared_params; i++) {
        if (!is_used(&b, i))
            kl_diagnostics_add(diagnostics, KL_SEVERITY_WARNING, text, b.param_spans[i],
                               _("No kernel has an argument named “%s”"), self->params[i].id);
    }
    return !kl_diagnostics_first_error(diagnostics);
}
