#include "mfg/passes/edit.h"

enum {
    EACH_TASK = 1 << 0, /* it is called for each kernel and setup; else once */
    REQUIRED = 1 << 1,
    HOST_ONLY = 1 << 2,
    OPENCL_ONLY = 1 << 3,
};

static const struct {
    const char *name;
    void (*run)(KlEdit *edit);
    int flags;
} passes[] = {
    { "pixels", kl_pass_pixels, REQUIRED },
    { "reductions", kl_pass_reductions, EACH_TASK },
    { "nests", kl_pass_nests, EACH_TASK },
    { "ranges", kl_pass_ranges, EACH_TASK },
    { "loops", kl_pass_loops, EACH_TASK },
    { "invariants", kl_pass_invariants, EACH_TASK },
    { "windows", kl_pass_windows, EACH_TASK },
    { "taps", kl_pass_taps, EACH_TASK | HOST_ONLY },
    { "unroll", kl_pass_unroll, EACH_TASK },
    { "tables", kl_pass_tables, EACH_TASK },
    { "unused", kl_pass_unused },
    { "storage", kl_pass_storage },
    { "arithmetic", kl_pass_arithmetic, EACH_TASK },
    { "uniforms", kl_pass_uniforms, EACH_TASK },
    { "fusion", kl_pass_fusion, OPENCL_ONLY | REQUIRED },
    { "addresses", kl_pass_addresses, REQUIRED },
};

const char *kl_pass_name(int index)
{
    return index == 0                           ? KL_NO_PASS
           : index <= (int)G_N_ELEMENTS(passes) ? passes[index - 1].name
                                                : NULL;
}

const KlMfgProgram *kl_mfg_optimise(const KlMfgProgram *program, const KlPassOptions *options,
                                    KlArena *arena)
{
    KlEdit edit = kl_edit_begin(program, options, arena);
    int other_target = options->target == KL_TARGET_HOST ? OPENCL_ONLY : HOST_ONLY;
    gboolean past_last = g_strcmp0(options->last_pass, KL_NO_PASS) == 0;

    for (guint i = 0; i < G_N_ELEMENTS(passes); i++) {
        gboolean wanted = !past_last || (passes[i].flags & REQUIRED && !options->unfinished);

        past_last |= g_strcmp0(options->last_pass, passes[i].name) == 0;
        if (!wanted || passes[i].flags & other_target)
            continue;
        if (passes[i].flags & EACH_TASK)
            kl_edit_each_task(&edit, passes[i].run);
        else
            passes[i].run(&edit);
    }
    return kl_edit_end(&edit);
}
