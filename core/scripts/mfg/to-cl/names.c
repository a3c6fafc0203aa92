#include "scripts/mfg/to-cl/writer.h"

enum {
    MAX_NAME_LENGTH = 60,
    MAX_TRIES = 32,
};

/* OpenCL C's words and types, and what drivers define as macros. A variable may hide one of its
 * functions, such as length(), as long as the text does not call that. */
#define RESERVED                                                                                   \
    "^((u?(char|short|int|long)|float|double|half|quad|bool)(\\d+(x\\d+)?)?|\\w+_t|asm|auto|"      \
    "break|case|complex|const|constant|continue|default|defined|do|else|enum|extern|false|for|"    \
    "generic|global|goto|if|imaginary|inline|kernel|kernel_exec|linux|local|pipe|printf|private|"  \
    "(read|write)_only|read_write|register|restrict|return|signed|sizeof|static|struct|switch|"    \
    "true|typedef|typeof|uniform|union|unix|unsigned|vec_step|void|volatile|while|main|NAN|NULL|"  \
    "INFINITY|MAXFLOAT)$"

/* No suffix would get a name out of these families. */
#define RESERVED_FAMILY                                                                            \
    "^(_|(cl|cles|CL|CLK|FLT|DBL|HALF|FP|M|HUGE|POCL|LLVM|CLANG|IMG|ATOMIC|S?CHAR|UCHAR|U?SHRT|"   \
    "U?INT|U?LONG|U?INTPTR|PTRDIFF|SIZE)_)"

static void *new_regex(void *pattern)
{
    return g_regex_new(pattern, 0, 0, NULL);
}

static gboolean is_reserved(const char *name)
{
    static GOnce once = G_ONCE_INIT;

    return g_regex_match(g_once(&once, new_regex, RESERVED), name, 0, NULL);
}

static gboolean is_of_reserved_family(const char *name)
{
    static GOnce once = G_ONCE_INIT;

    return g_regex_match(g_once(&once, new_regex, RESERVED_FAMILY), name, 0, NULL);
}

static gboolean is_free(const KlWriter *self, const char *name)
{
    return !g_hash_table_contains(self->taken, name) && !is_reserved(name) &&
           !is_of_reserved_family(name);
}

static const char *take(KlWriter *self, const char *name)
{
    if (g_hash_table_add(self->taken, (void *)name))
        g_ptr_array_add(self->names, (void *)name);
    return name;
}

void kl_writer_reserve_names(KlWriter *self)
{
    static const char *const always[] = { "get_global_id", "get_group_id", "as_int", "as_float",
                                          "clamp",         "nearest",      "run_on", "negate" };
    gboolean called[KL_N_PURE_OPS] = { 0 };

    for (guint i = 0; i < G_N_ELEMENTS(always); i++)
        take(self, always[i]);
    for (int i = 0; i < self->program->n_tasks; i++) {
        KlCode code = self->program->tasks[i].body;

        for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
            if (kl_op_is_pure(op->code) || op->code == KL_OP_FOLD)
                called[op->code == KL_OP_FOLD ? op->word : (int)op->code] = TRUE;
        }
    }
    for (int code = 0; code < KL_N_PURE_OPS; code++) {
        const char *formula = kl_pure_ops[code].opencl;
        int length = (int)strcspn(formula, "( ");

        if (called[code] && length > 0 && formula[length] == '(')
            take(self, kl_writer_printf(self, "%.*s", length, formula));
    }
}

const char *kl_writer_take_name(KlWriter *self, const char *wanted)
{
    char *stem = g_strcanon(kl_writer_printf(self, "%.*s", MAX_NAME_LENGTH, wanted),
                            G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    const char *name = stem;

    for (int number = 2; !is_free(self, name); number++) {
        if (is_of_reserved_family(name))
            name = stem = kl_writer_printf(self, "my_%s", stem);
        else /* Of a great many, most need not be tried. */
            name = kl_writer_printf(self, "%s_%d", stem,
                                    number < MAX_TRIES ? number : number + (int)self->names->len);
    }
    return take(self, name);
}

void kl_writer_drop_names(KlWriter *self, guint count)
{
    while (self->names->len > count)
        g_hash_table_remove(self->taken,
                            g_ptr_array_steal_index(self->names, self->names->len - 1));
}

/* A backslash, or the trigraph for one, would join the next line to the comment. */
const char *kl_writer_clean_text(KlWriter *self, const char *text)
{
    GString *clean = g_string_new(text);

    g_strdelimit(g_strdelimit(clean->str, "\"", '\''), "\\", '/');
    for (char *c = clean->str; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_string_replace(clean, "?\?/", "?? /", 0);
    return kl_arena_take(self->arena, g_string_free(clean, FALSE));
}
