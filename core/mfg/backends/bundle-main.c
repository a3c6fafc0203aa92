/* kernlens-mfgc TABLES.c [KERNELS.o] FILTER.mfg...: run by the build, to give the bundled filters
 * their native code ahead of time. The tables are those that bundle.h declares. Without LLVM,
 * there is no object file, and they list no kernels. */
#include "mfg/backends/bundle.h"
#include "mfg/lower/compile.h"
#include "mfg/passes/passes.h"

#ifdef KL_HAVE_LLVM
#include "mfg/backends/llvm/generator.h"
#define FIRST_FILTER 3
#else
#define FIRST_FILTER 2
#endif

#ifdef KL_HAVE_AVX2
#define LAST_LEVEL KL_CPU_AVX2
#else
#define LAST_LEVEL KL_CPU_BASELINE
#endif

typedef struct {
    GString *tables;
    GTree *specs; /* by name */
} Bundle;

/* For each depth, and with or without alpha. */
static void add_specs(Bundle *self, const KlMfgProgram *lowered, gboolean keeps_alpha,
                      KlArena *arena)
{
    for (int format = 0; format < 4; format++) {
        KlPassOptions options = { KL_TARGET_HOST, format & 1 ? 16 : 8, format / 2,
                                  format / 2 && keeps_alpha };
        const KlMfgProgram *program = kl_mfg_optimise(lowered, &options, arena);

        for (int i = 0; i < program->n_tasks * 2; i++) {
            for (KlCpuLevel level = KL_CPU_BASELINE; level <= LAST_LEVEL; level++) {
                GBytes *spec = kl_kernel_spec_new(program, &program->tasks[i / 2], i % 2, level);

                if (spec)
                    g_tree_replace(self->specs, kl_kernel_spec_name(spec), spec);
            }
        }
    }
}

static gboolean add_filter(Bundle *self, const char *path, GError **error)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    g_autofree char *id = g_path_get_basename(path);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return FALSE;

    g_autofree char *escaped = g_strescape(text, NULL);
    const KlMfgProgram *program = kl_mfg_compile(text, &(KlMfgOptions){ 0 }, arena, diagnostics);

    if (diagnostics->len > 0) {
        g_printerr("%s\n",
                   (char *)kl_arena_take(arena, kl_diagnostics_format(diagnostics, path, text)));
        return FALSE;
    }
    id[strcspn(id, ".")] = '\0';

    KlMfgFacts facts = kl_mfg_find_facts(program, -1);

    g_string_append_printf(self->tables, "    { \"%s\", \"%s\", { %d, %d, %d, %uU } },\n", id,
                           escaped, facts.reads_all, facts.keeps_alpha, facts.scales,
                           facts.lengths);
    if (FIRST_FILTER > 2)
        add_specs(self, program, facts.keeps_alpha || strstr(text, "alpha=kept"), arena);
    return TRUE;
}

static void list_kernels(const Bundle *self)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(self->specs); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);

        g_string_append_printf(self->tables, "KlNativeKernel %s;\n", name);
        g_string_append_printf(list, "    { \"%s\", %s },\n", name, name);
    }
    g_string_append_printf(self->tables,
                           "const KlBundledKernel kl_bundled_kernels[] = {\n%s    { NULL },\n};\n"
                           "const int kl_n_bundled_kernels = %d;\n",
                           list->str, g_tree_nnodes(self->specs));
}

static gboolean write_object(const Bundle *self, const char *path, GError **error)
{
    gboolean written = TRUE;
#ifdef KL_HAVE_LLVM
    LLVMModuleRef module = kl_llvm_module_new();

    for (GTreeNode *node = g_tree_node_first(self->specs); node; node = g_tree_node_next(node))
        kl_llvm_add_kernel(module, g_bytes_get_data(g_tree_node_value(node), NULL),
                           g_tree_node_key(node));

    LLVMMemoryBufferRef object = kl_llvm_compile(module);

    written = object && g_file_set_contents(path, LLVMGetBufferStart(object),
                                            (gssize)LLVMGetBufferSize(object), error);
    LLVMDisposeMemoryBuffer(object);
#endif
    return written;
}

static int compare_names(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

int main(int argc, char **argv)
{
    g_autoptr(GString) tables = g_string_new("#include \"mfg/backends/bundle.h\"\n\n"
                                             "const KlBundledFilter kl_bundled_filters[] = {\n");
    g_autoptr(GTree) specs =
        g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GError) error = NULL;
    Bundle bundle = { tables, specs };
    gboolean compiled = argc > FIRST_FILTER;

    for (int i = FIRST_FILTER; compiled && i < argc; i++)
        compiled = add_filter(&bundle, argv[i], &error);
    g_string_append(tables, "    { NULL },\n};\n\n");
    list_kernels(&bundle);
    if (compiled && write_object(&bundle, argv[2], &error) &&
        g_file_set_contents(argv[1], tables->str, (gssize)tables->len, &error))
        return 0;
    if (error)
        g_printerr("%s\n", error->message);
    return 1;
}
